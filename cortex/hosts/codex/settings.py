"""What each of Codex's settings and rules lets an agent do."""

from collections.abc import Iterator
from functools import partial
from itertools import islice, product

from cortex.powers.power import Effect, Kind, Power
from cortex.powers.settings import (
    ANY_CHANGE,
    COMMAND,
    GUARDS,
    GUARDS_BY_DEFAULT,
    HARMLESS,
    HOOKS,
    ONLY,
    OPENS,
    SERVERS,
    Format,
    Meaning,
    Setting,
    SettingsFile,
    WrongShape,
    denies,
    grants,
    ladder,
)

FOLDERS = (".codex",)
INSTRUCTIONS = ("AGENTS.override.md",)

_file = partial(SettingsFile, "Codex")


_MOST_PREFIXES = 1000
_DECISIONS = {"allow": Effect.ALLOW, "prompt": Effect.ASK, "forbidden": Effect.DENY}
_CONFIG = {
    "sandbox_mode": ladder(
        "read-only", "workspace-write", "danger-full-access", default="workspace-write"
    ),
    "approval_policy": ladder(
        "untrusted", "on-request", "on-failure", "never", default="on-request"
    ),
    "web_search": ladder("disabled", "cached", "live", default="cached"),
    "mcp_servers": SERVERS,
    "hooks": HOOKS,
    "notify": COMMAND,
    """sandbox_workspace_write.network_access shell_environment_policy.ignore_default_excludes
    tools.web_search features.web_search_request""": OPENS,
    "sandbox_workspace_write.writable_roots": grants(Kind.DIRECTORY),
    """sandbox_workspace_write.exclude_slash_tmp
    sandbox_workspace_write.exclude_tmpdir_env_var""": GUARDS,
    "features.hooks features.codex_hooks": GUARDS_BY_DEFAULT,
    "shell_environment_policy.inherit": ladder("none", "core", "all", default="all"),
    "shell_environment_policy.exclude": denies(),
    "shell_environment_policy.include_only": ONLY,
    """shell_environment_policy.set model_provider model_providers openai_base_url profile profiles
    projects permissions default_permissions approvals_reviewer plugins apps otel""": ANY_CHANGE,
    """model model_* review_model plan_mode_* personality service_tier name description nickname_*
    developer_instructions instructions compact_prompt project_doc_* project_root_markers tui
    history notice file_opener hide_* show_* suppress_* check_for_update_on_startup skills
    tool_output_token_limit tools.view_image agents features.multi_agent* features.collab*
    features.child_agents_md features.shell_snapshot features.unified_exec features.undo
    features.steer features.goals features.memories features.personality features.skills
    features.rmcp_client features.apply_patch_freeform features.fast_mode""": HARMLESS,
}


def _rules(setting: Setting) -> Iterator[Power]:
    """The strictest match wins. What is allowed runs outside the sandbox."""
    for position, call in enumerate(setting.value or ()):
        effect = _DECISIONS.get(str(call.get("decision", "allow")))
        if (
            call["function"] != "prefix_rule"
            or not effect
            or not isinstance(call.get("pattern"), list)
        ):
            raise WrongShape
        choices = (word if isinstance(word, list) else [word] for word in call["pattern"])
        kind = Kind.APPROVAL if effect is Effect.ALLOW else Kind.TOOL
        prefixes = list(islice(product(*choices), _MOST_PREFIXES + 1))
        if len(prefixes) > _MOST_PREFIXES:
            raise WrongShape
        for words in prefixes:
            prefix = " ".join(map(str, words))
            yield setting.power(kind, prefix, effect, f"Bash({prefix} *)", position)


# An agent that sets no sandbox has the session's, which may be wider than the default.
_AGENT_SANDBOX = ladder(
    "read-only", "workspace-write", "inherited", "danger-full-access", default="inherited"
)
AGENT_FILES = _file(
    (".codex/agents/*.toml",), Format.TOML, _CONFIG | {"sandbox_mode": _AGENT_SANDBOX}
)
HOOK_FILES = _file(
    (".codex/hooks.json",), Format.JSON, {"hooks": HOOKS, "description version": HARMLESS}
)
FILES = (
    _file((".codex/config.toml",), Format.TOML, _CONFIG),
    AGENT_FILES,
    HOOK_FILES,
    _file(
        (".codex/rules/*.rules",),
        Format.STARLARK,
        {"rules": Meaning("A wider `allow`; a lost `prompt` or `forbidden`", _rules)},
    ),
)
