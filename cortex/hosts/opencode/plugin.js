// Written by Cortex. OpenCode has plugins in place of hooks, so this one runs the commands below.
import { spawnSync } from "node:child_process";

const COMMANDS = {};

export const CortexHooks = async ({ directory }) => {
  const briefs = new Map();
  let servers = [];

  const run = (event, input, more) =>
    (COMMANDS[event] ?? []).map((command) => {
      const fields = { hook_event_name: event, cwd: directory, session_id: input.sessionID };
      const { stdout } = spawnSync(command, {
        shell: true,
        cwd: directory,
        encoding: "utf8",
        timeout: 600_000,
        input: JSON.stringify({ ...fields, tool_name: input.tool, servers, ...more }),
      });
      return (stdout?.trim() && JSON.parse(stdout).hookSpecificOutput) || {};
    });
  const context = (answers) => answers.flatMap((answer) => answer.additionalContext || []);
  const notes = new Map();

  return {
    config: async (config) => {
      servers = Object.keys(config.mcp ?? {});
    },
    "experimental.chat.system.transform": async (input, output) => {
      if (!briefs.has(input.sessionID)) {
        briefs.set(input.sessionID, context(run("SessionStart", input)));
      }
      output.system.push(...briefs.get(input.sessionID));
    },
    "tool.execute.before": async (input, output) => {
      const answers = run("PreToolUse", input, { tool_input: output.args });
      const denial = answers.find((answer) => answer.permissionDecision === "deny");
      if (denial) throw new Error(denial.permissionDecisionReason);
      notes.set(input.callID, context(answers));
    },
    "tool.execute.after": async (input, output) => {
      const more = { tool_input: input.args, tool_response: output?.output };
      const said = [...(notes.get(input.callID) ?? []), ...context(run("PostToolUse", input, more))];
      notes.delete(input.callID);
      if (said.length && typeof output?.output === "string") {
        output.output += `\n\n${said.join("\n\n")}`;
      }
    },
  };
};
