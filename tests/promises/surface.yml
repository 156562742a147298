# Everything that is public. Nothing here is ever changed or taken out.
# "python -m tests.promises.surface" adds to it, and entries.py says how to read it.
python:
  cortex.Finding: {gives: problems.Finding}
  cortex.Refusal:
    choices:
      except: [Refusal]
  cortex.Refusal.code: {}
  cortex.Refusal.details: {}
  cortex.Refusal.finding: {}
  cortex.Refusal.hint: {}
  cortex.Refusal.message: {}
  cortex.Refusal.status: {}
  cortex.Workspace: {}
  cortex.Workspace.approve:
    order: ['*']
    needs: [message]
    takes: {base: null, dry_run: false}
    gives: authoring.NewApproval
  cortex.Workspace.audit:
    order: ['*']
    takes: {atom: optional, power: optional, jobs: 8, timeout: 120, start: null, progress: optional}
    gives: audit.Audit
  cortex.Workspace.bump:
    order: ['*']
    takes: {level: null, base: null, dry_run: false}
    gives: versions.Bump
  cortex.Workspace.change:
    order: [id]
    needs: [id]
    takes: {level: null, message: '', dry_run: false}
    gives: authoring.NotedChange
  cortex.Workspace.diff:
    order: [old, new]
    takes: {old: null, new: null}
    gives: versions.Diff
  cortex.Workspace.diverge:
    order: [a, b]
    needs: [a]
    takes: {b: null}
    gives: divergence.Divergence
  cortex.Workspace.drift:
    order: ['*']
    takes: {project: null, offline: false, user: false}
    gives: install.ProjectDrift
  cortex.Workspace.explain:
    order: [code]
    needs: [code]
    gives: codes.Explanation
  cortex.Workspace.export_marketplace:
    order: [folder]
    needs: [folder]
    takes: {name: null, owner: null, allow_loss: false, dry_run: false}
    gives: install.Export
  cortex.Workspace.file_notes:
    order: ['*']
    takes: {project: null}
    gives: memory.NoteView
  cortex.Workspace.governance: {}
  cortex.Workspace.governance.check:
    order: [variables]
    needs: [variables]
    takes: {event: tool.call, project: null}
    gives: context.Clearance
  cortex.Workspace.governance.list:
    takes: {project: null}
    gives: context.RuleView
  cortex.Workspace.graph:
    order: [id]
    takes: {id: null}
    gives: catalogue.Graph
  cortex.Workspace.hash:
    order: ['*']
  cortex.Workspace.init:
    takes: {starter: false, ci: null, cortex_url: null, owner: null, dry_run: false}
    gives: authoring.Adoption
  cortex.Workspace.install:
    order: ['*']
    takes: {target: null, source: null, all: false, adopt: false, name: null, into: null, user: false,
      project: null, allow_loss: false, allow_commands: false, confirm: null, discard_edits: false,
      dry_run: false}
    gives: install.Installation
  cortex.Workspace.install_hook:
    takes: {dry_run: false}
    gives: authoring.GitHook
  cortex.Workspace.knowledge: {}
  cortex.Workspace.knowledge.deprecate:
    order: [id]
    needs: [id]
    takes: {superseded_by: null, valid_until: null, reason: null, project: null, dry_run: false}
    gives: notes.Recorded
  cortex.Workspace.knowledge.export:
    takes: {project: null}
  cortex.Workspace.knowledge.list:
    takes: {limit: null, offset: 0, project: null, kind: optional, tier: optional, agent_id: optional,
      session_id: optional, branch: optional, category: optional, hall_type: optional, tags: optional,
      metadata: optional, as_of: optional, include_archived: optional}
    gives: memory.Results memory.NoteView
  cortex.Workspace.knowledge.search:
    order: [query, limit]
    needs: [query]
    takes: {limit: null, associations: true, project: null, kind: optional, tier: optional, agent_id: optional,
      session_id: optional, branch: optional, category: optional, hall_type: optional, tags: optional,
      metadata: optional, as_of: optional, include_archived: optional}
    gives: memory.Results memory.NoteHit
  cortex.Workspace.knowledge.store:
    order: [content]
    needs: [content]
    takes: {title: null, category: null, hall_type: null, tags: optional, files: optional, valid_from: null,
      agent_id: null, supersedes: null, project: null, dry_run: false}
    gives: notes.Stored
  cortex.Workspace.learning: {}
  cortex.Workspace.learning.collect:
    order: [source]
    needs: [source]
    takes: {project: null, dry_run: false}
    gives: missions.Collected
  cortex.Workspace.learning.feedback:
    order: [request]
    needs: [request]
    takes: {project: null, dry_run: false}
  cortex.Workspace.learning.preflight:
    order: [request]
    needs: [request]
    takes: {project: null, dry_run: false}
  cortex.Workspace.learning.status:
    takes: {project: null}
  cortex.Workspace.learning.suggest:
    order: [id]
    takes: {id: null}
    gives: missions.Suggestion
  cortex.Workspace.list:
    takes: {type: null, famille: null, tag: optional, status: null, profile: null, installed: false}
    gives: context.AtomSummary
  cortex.Workspace.log:
    order: [id]
    takes: {id: null, since: null, all: false, scope: null, project: null}
    gives: workspace.LogEntry
  cortex.Workspace.memory: {}
  cortex.Workspace.memory.about:
    order: ['*']
    takes: {limit: 3, project: null}
    gives: memory.FileNote
  cortex.Workspace.memory.associate:
    order: [a, b, type, strength]
    needs: [a, b]
    takes: {type: THEMATIC, strength: 0.5, project: null, dry_run: false}
    gives: notes.Recorded
  cortex.Workspace.memory.claim:
    order: [id]
    needs: [id]
    takes: {project: null, dry_run: false}
    gives: notes.Recorded
  cortex.Workspace.memory.confirm:
    order: [id]
    needs: [id]
    takes: {files: optional, project: null, dry_run: false}
    gives: notes.Recorded
  cortex.Workspace.memory.delete:
    order: [id]
    needs: [id]
    takes: {project: null, dry_run: false}
    gives: notes.Recorded
  cortex.Workspace.memory.export:
    takes: {project: null}
  cortex.Workspace.memory.import_notes:
    order: [source]
    needs: [source]
    takes: {project: null, dry_run: false}
    gives: notes.Imported
  cortex.Workspace.memory.list:
    takes: {limit: null, offset: 0, project: null, kind: optional, tier: optional, agent_id: optional,
      session_id: optional, branch: optional, category: optional, hall_type: optional, tags: optional,
      metadata: optional, as_of: optional, include_archived: optional}
    gives: memory.Results memory.NoteView
  cortex.Workspace.memory.reclassify:
    order: [id, tier, reason]
    needs: [id, tier, reason]
    takes: {project: null, dry_run: false}
    gives: notes.Recorded
  cortex.Workspace.memory.reflect:
    order: [scope]
    takes: {scope: all, days: 7, limit: 10, project: null}
    gives: notes.Reflection
  cortex.Workspace.memory.retire:
    order: [id]
    needs: [id]
    takes: {reason: null, project: null, dry_run: false}
    gives: notes.Recorded
  cortex.Workspace.memory.search:
    order: [query, limit]
    needs: [query]
    takes: {limit: null, associations: true, project: null, kind: optional, tier: optional, agent_id: optional,
      session_id: optional, branch: optional, category: optional, hall_type: optional, tags: optional,
      metadata: optional, as_of: optional, include_archived: optional}
    gives: memory.Results memory.NoteHit
  cortex.Workspace.memory.show:
    order: [id]
    needs: [id]
    takes: {project: null}
    gives: memory.NoteView
  cortex.Workspace.memory.stale:
    takes: {project: null}
    gives: notes.StaleNote
  cortex.Workspace.memory.store:
    order: [content]
    needs: [content]
    takes: {kind: null, title: null, tier: null, agent_id: null, session_id: null, branch: null, tags: optional,
      files: optional, metadata: null, fields: null, supersedes: null, project: null, dry_run: false}
    gives: notes.Stored
  cortex.Workspace.memory.sweep:
    takes: {project: null, dry_run: false}
    gives: notes.Sweep
  cortex.Workspace.memory.thresholds:
    takes: {project: null}
    gives: memory.Tier memory.Gap
  cortex.Workspace.memory.walk:
    order: ['*']
    takes: {depth: 3, limit: 20, project: null}
    gives: memory.Results memory.Reached
  cortex.Workspace.missions: {}
  cortex.Workspace.missions.board:
    takes: {mission: null, project: null}
    gives: missions.Board
  cortex.Workspace.missions.check:
    order: [reference]
    needs: [reference]
    takes: {actor: cortex, timeout: 600.0, project: null, dry_run: false}
    gives: missions.CheckRun
  cortex.Workspace.missions.create:
    order: [mission]
    needs: [mission]
    takes: {project: null, dry_run: false}
    gives: missions.MissionChange
  cortex.Workspace.missions.dispatch:
    order: [reference]
    needs: [reference, actor]
    takes: {project: null, dry_run: false}
    gives: missions.Dispatch
  cortex.Workspace.missions.list:
    takes: {project: null}
    gives: missions.MissionSummary
  cortex.Workspace.missions.move:
    order: [reference, to]
    needs: [reference, to, actor]
    takes: {reason: '', project: null, dry_run: false}
    gives: missions.MissionChange
  cortex.Workspace.missions.next:
    order: [actor]
    needs: [actor]
    takes: {project: null}
    gives: missions.Job
  cortex.Workspace.missions.reconcile:
    order: [mission]
    needs: [mission, actor]
    takes: {keep: optional, reason: '', project: null, dry_run: false}
    gives: missions.Reconciliation
  cortex.Workspace.missions.report:
    order: [reference, report]
    needs: [reference, report, actor]
    takes: {project: null, dry_run: false}
    gives: missions.MissionChange
  cortex.Workspace.missions.show:
    order: [reference]
    needs: [reference]
    takes: {project: null}
    gives: missions.SubjectView
  cortex.Workspace.missions.summary:
    order: [reference]
    needs: [reference]
    takes: {project: null}
    gives: missions.FinalReport
  cortex.Workspace.missions.waive:
    order: [reference]
    needs: [reference, actor, reason]
    takes: {project: null, dry_run: false}
    gives: missions.MissionChange
  cortex.Workspace.mv:
    order: [id, path]
    needs: [id, path]
    takes: {dry_run: false}
    gives: authoring.Relocation
  cortex.Workspace.new:
    order: [type, id]
    needs: [type, id]
    takes: {dry_run: false}
    gives: authoring.NewAtom
  cortex.Workspace.open:
    order: [path]
    takes: {path: ., clock: optional}
  cortex.Workspace.pollinate:
    order: [a, b]
    needs: [a]
    takes: {b: null, all: false, meaning: true}
    gives: divergence.Signals
  cortex.Workspace.powers:
    order: ['*']
    gives: powers.Powers
  cortex.Workspace.projects: {}
  cortex.Workspace.projects.archive:
    order: [id]
    takes: {id: null, dry_run: false}
    gives: catalogue.Project
  cortex.Workspace.projects.create:
    order: [id]
    needs: [id]
    takes: {label: '', description: '', dry_run: false}
    gives: catalogue.Project
  cortex.Workspace.projects.list: {gives: catalogue.Project}
  cortex.Workspace.projects.pause:
    order: [id]
    takes: {id: null, dry_run: false}
    gives: catalogue.Project
  cortex.Workspace.projects.resume:
    order: [id]
    takes: {id: null, dry_run: false}
    gives: catalogue.Project
  cortex.Workspace.projects.show:
    order: [id]
    takes: {id: null}
    gives: catalogue.Project
  cortex.Workspace.promote:
    order: [id, source]
    needs: [id, source]
    takes: {theirs: false, dry_run: false}
    gives: divergence.Promotion
  cortex.Workspace.propose:
    order: [id, text]
    needs: [id, text]
    takes: {old: null, file: null, content_hash: null, dry_run: false}
    gives: authoring.Proposal
  cortex.Workspace.root: {}
  cortex.Workspace.search:
    order: [query, limit]
    needs: [query]
    takes: {limit: 5}
    gives: context.AtomHit
  cortex.Workspace.search_method:
    takes: {wait: true}
    gives: context.SearchMethod
  cortex.Workspace.sessions: {}
  cortex.Workspace.sessions.brief:
    order: [agent_id]
    takes: {agent_id: null, branch: null, project: null}
    gives: notes.Brief
  cortex.Workspace.sessions.end:
    order: [id, summary]
    needs: [id]
    takes: {summary: null, reason: null, dry_run: false}
    gives: notes.Ended
  cortex.Workspace.sessions.expire: {gives: memory.Session}
  cortex.Workspace.sessions.heartbeat:
    order: [id]
    needs: [id]
    gives: memory.Session
  cortex.Workspace.sessions.list: {gives: memory.Session}
  cortex.Workspace.sessions.show:
    order: [id]
    needs: [id]
    gives: memory.Session
  cortex.Workspace.sessions.start:
    order: [agent_id]
    takes: {agent_id: null, mind_type: null, branch: null, project: null, attached: false}
    gives: notes.Started
  cortex.Workspace.setup:
    order: [host]
    needs: [host]
    takes: {gate: false, undo: false, dry_run: false}
    gives: install.HostSetup
  cortex.Workspace.show:
    order: [reference]
    needs: [reference]
    gives: context.AtomView
  cortex.Workspace.show_as:
    order: [reference, host]
    needs: [reference, host]
    takes: {project: null}
    gives: install.Delivery
  cortex.Workspace.similar:
    order: [id]
    takes: {id: null, all: false, meaning: true}
    gives: divergence.Signals
  cortex.Workspace.snapshots: {}
  cortex.Workspace.snapshots.create:
    order: [name]
    needs: [name]
    takes: {message: '', dry_run: false}
    gives: divergence.Snapshot
  cortex.Workspace.snapshots.export:
    order: [file, name]
    needs: [file]
    takes: {name: null, dry_run: false}
    gives: divergence.Exported
  cortex.Workspace.snapshots.list: {gives: divergence.Snapshot}
  cortex.Workspace.snapshots.show:
    order: [name]
    needs: [name]
    gives: divergence.SnapshotView
  cortex.Workspace.snapshots.verify:
    order: [name]
    needs: [name]
    gives: divergence.Verification
  cortex.Workspace.status:
    takes: {offline: false}
    gives: workspace.Attention
  cortex.Workspace.uninstall:
    order: ['*']
    takes: {target: null, user: false, project: null, discard_edits: false, dry_run: false}
    gives: install.Installation
  cortex.Workspace.uninstall_hook:
    takes: {dry_run: false}
    gives: authoring.GitHook
  cortex.Workspace.update:
    order: ['*']
    takes: {target: null, user: false, project: null, major: false, allow_loss: false, discard_edits: false,
      dry_run: false}
    gives: install.Update
  cortex.Workspace.validate:
    order: ['*']
    takes: {staged: false, since: null, fix: false, dry_run: false}
    gives: workspace.Validation
  cortex.Workspace.yank:
    order: [reference]
    needs: [reference]
    takes: {reason: '', dry_run: false}
    gives: authoring.Yanked
  cortex.detect_change_type:
    order: [old, new, path]
    needs: [old, new]
    takes: {path: .claude/agents/agent.md}
    gives: versions.Classification
  cortex.learning.COGNITIVE_IR_SCHEMA:
    takes: {value: cordis.cognitive.v1}
  cortex.learning.CordisRuntime:
    order: [path]
    needs: [path]
  cortex.learning.CordisRuntime.feedback:
    order: [result]
    needs: [result]
  cortex.learning.CordisRuntime.preflight:
    order: [task]
    needs: [task]
  cortex.learning.CordisRuntime.status: {}
  cortex.learning.CordisValidationError:
    choices:
      except: [CordisValidationError, Refusal, ValueError]
commands:
  cortex:
    takes: {-C: value, --version: flag}
  cortex approve:
    needs: [-m, --message]
    takes: {argument 1: values, -m: value, --message: value, --base: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-approve
  cortex audit:
    takes: {argument 1: values, --atom: values, --power: values, --check: flag, --jobs: value, --timeout: value,
      --format: value}
    choices:
      --format: [text, json, csv, cyclonedx]
    gives: cortex-audit
  cortex bump:
    takes: {argument 1: values, --level: value, --base: value, --check: flag, --dry-run: flag, --format: value}
    choices:
      --level: [patch, minor, major]
      --format: [text, json]
    gives: cortex-bump
  cortex change:
    needs: [argument 1]
    takes: {argument 1: value, --level: value, -m: value, --message: value, --dry-run: flag, --format: value}
    choices:
      --level: [patch, minor, major]
      --format: [text, json]
    gives: cortex-change
  cortex ci:
    takes: {--fail-on: value}
    choices:
      --fail-on: [patch, minor, major, privilege, never]
  cortex diff:
    takes: {argument 1: value, argument 2: value, --fail-on: value, --format: value}
    choices:
      --fail-on: [patch, minor, major, privilege]
      --format: [text, json, markdown]
    gives: cortex-diff
  cortex diverge:
    needs: [argument 1]
    takes: {argument 1: value, argument 2: value, --fail-above: value, --all: flag, --format: value}
    choices:
      --format: [text, json, markdown]
    gives: cortex-diverge
  cortex drift:
    takes: {argument 1: values, --check: flag, --offline: flag, --user: flag, --project: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-drift
  cortex explain:
    takes: {argument 1: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-explain
  cortex export:
    needs: [--marketplace]
    takes: {--marketplace: value, --name: value, --owner: value, --allow-loss: flag, --dry-run: flag,
      --format: value}
    choices:
      --format: [text, json]
    gives: cortex-export
  cortex governance: {}
  cortex governance check:
    takes: {--tool: value, --input: value, --profile: value, --event: value, --project: value, --format: value}
    choices:
      --event: [catalogue.atom, catalogue.change, mission.move, memory.store, tool.call]
      --format: [text, json]
    gives: cortex-governance-check
  cortex governance list:
    takes: {--project: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-governance-list
  cortex graph:
    takes: {argument 1: value, --format: value}
    choices:
      --format: [mermaid, json]
    gives: cortex-graph
  cortex hash:
    takes: {argument 1: values, --format: value}
    choices:
      --format: [text, json]
  cortex hook:
    needs: [argument 1]
    takes: {argument 1: value, --rules-only: flag, --run: value, --matcher: value, --project: value,
      --format: value}
    choices:
      argument 1: [claude, copilot, cursor, codex, gemini, opencode]
      --format: [text, json]
  cortex hooks: {}
  cortex hooks install:
    takes: {--dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-hooks-install
  cortex hooks uninstall:
    takes: {--dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-hooks-uninstall
  cortex init:
    takes: {--starter: flag, --ci: value, --cortex-url: value, --owner: value, --dry-run: flag, --format: value}
    choices:
      --ci: [github, gitlab]
      --format: [text, json]
    gives: cortex-init
  cortex install:
    takes: {argument 1: values, --from: value, --all: flag, --adopt: flag, --target: values, --into: value,
      --as: value, --allow-commands: flag, --allow-loss: flag, --discard-edits: flag, --user: flag,
      --project: value, --dry-run: flag, --format: value}
    choices:
      --target: [claude, copilot, cursor, codex, gemini, opencode, agents, windsurf]
      --format: [text, json]
    gives: cortex-install
  cortex knowledge: {}
  cortex knowledge deprecate:
    needs: [argument 1]
    takes: {argument 1: value, --superseded-by: value, --by: value, --valid-until: value, --until: value,
      --reason: value, --agent: value, --agent-id: value, --project: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-knowledge-deprecate
  cortex knowledge export:
    takes: {argument 1: value, -o: value, --output: value, --project: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-knowledge-export
  cortex knowledge list:
    takes: {--limit: value, --category: value, --hall-type: value, --as-of: value, --agent: value,
      --agent-id: value, --tag: values, --tags: values, --archived: flag, --include-archived: flag,
      --project: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-knowledge-list
  cortex knowledge search:
    needs: [argument 1]
    takes: {argument 1: values, --limit: value, --category: value, --hall-type: value, --as-of: value,
      --agent: value, --agent-id: value, --tag: values, --tags: values, --archived: flag, --include-archived: flag,
      --project: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-knowledge-search
  cortex knowledge store:
    needs: [argument 1]
    takes: {argument 1: value, --title: value, --category: value, --hall-type: value, --tag: values,
      --tags: values, --file: values, --files: values, --valid-from: value, --supersedes: value, --agent: value,
      --agent-id: value, --project: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-knowledge-store
  cortex learn: {}
  cortex learn collect:
    needs: [argument 1]
    takes: {argument 1: value, --project: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-learn-collect
  cortex learn feedback:
    needs: [--file, -f]
    takes: {--file: value, -f: value, --project: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-learn-feedback
  cortex learn preflight:
    needs: [--file, -f]
    takes: {--file: value, -f: value, --project: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-learn-preflight
  cortex learn status:
    takes: {--project: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-learn-status
  cortex learn suggest:
    takes: {argument 1: value, --apply: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-learn-suggest
  cortex list:
    takes: {--type: value, --famille: value, --family: value, --tag: values, --status: value, --profile: value,
      --installed: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-list
  cortex log:
    takes: {argument 1: value, --since: value, --all: flag, --scope: value, --project: value, --format: value}
    choices:
      --scope: [catalogue, workspace, memory]
      --format: [text, json]
    gives: cortex-log
  cortex mcp:
    takes: {--tools: values}
  cortex memory: {}
  cortex memory associate:
    needs: [argument 1, argument 2]
    takes: {argument 1: value, argument 2: value, --type: value, --strength: value, --agent: value,
      --agent-id: value, --project: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-memory-associate
  cortex memory claim:
    needs: [argument 1]
    takes: {argument 1: value, --agent: value, --agent-id: value, --project: value, --dry-run: flag,
      --format: value}
    choices:
      --format: [text, json]
    gives: cortex-memory-claim
  cortex memory confirm:
    needs: [argument 1]
    takes: {argument 1: value, --file: values, --files: values, --agent: value, --agent-id: value,
      --project: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-memory-confirm
  cortex memory delete:
    needs: [argument 1]
    takes: {argument 1: value, --agent: value, --agent-id: value, --project: value, --dry-run: flag,
      --format: value}
    choices:
      --format: [text, json]
    gives: cortex-memory-delete
  cortex memory export:
    takes: {argument 1: value, -o: value, --output: value, --project: value, --format: value}
    choices:
      --format: [jsonl, json]
    gives: cortex-memory-export
  cortex memory import:
    needs: [argument 1]
    takes: {argument 1: value, --project: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-memory-import
  cortex memory list:
    takes: {--limit: value, --kind: value, --tier: value, --agent: value, --agent-id: value, --session: value,
      --session-id: value, --branch: value, --tag: values, --tags: values, --archived: flag, --include-archived: flag,
      --project: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-memory-list
  cortex memory reclassify:
    needs: [argument 1, argument 2, --reason]
    takes: {argument 1: value, argument 2: value, --reason: value, --agent: value, --agent-id: value,
      --project: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-memory-reclassify
  cortex memory reflect:
    takes: {--scope: value, --days: value, --limit: value, --project: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-memory-reflect
  cortex memory retire:
    needs: [argument 1]
    takes: {argument 1: value, --reason: value, --agent: value, --agent-id: value, --project: value,
      --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-memory-retire
  cortex memory search:
    needs: [argument 1]
    takes: {argument 1: values, --limit: value, --kind: value, --tier: value, --agent: value, --agent-id: value,
      --session: value, --session-id: value, --branch: value, --tag: values, --tags: values, --archived: flag,
      --include-archived: flag, --project: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-memory-search
  cortex memory show:
    needs: [argument 1]
    takes: {argument 1: value, --project: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-memory-show
  cortex memory stale:
    takes: {--project: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-memory-stale
  cortex memory store:
    needs: [argument 1]
    takes: {argument 1: value, --kind: value, --title: value, --tier: value, --agent: value, --agent-id: value,
      --session: value, --session-id: value, --branch: value, --tag: values, --tags: values, --file: values,
      --files: values, --field: values, --meta: values, --supersedes: value, --project: value, --dry-run: flag,
      --format: value}
    choices:
      --format: [text, json]
    gives: cortex-memory-store
  cortex memory sweep:
    takes: {--project: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-memory-sweep
  cortex memory walk:
    needs: [argument 1]
    takes: {argument 1: values, --depth: value, --limit: value, --project: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-memory-walk
  cortex mission: {}
  cortex mission board:
    takes: {argument 1: value, --project: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-mission-board
  cortex mission check:
    needs: [argument 1]
    takes: {argument 1: value, --as: value, --timeout: value, --project: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-mission-check
  cortex mission create:
    needs: [--file, -f]
    takes: {--file: value, -f: value, --project: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-mission-create
  cortex mission dispatch:
    needs: [argument 1, --as]
    takes: {argument 1: value, --as: value, --project: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-mission-dispatch
  cortex mission list:
    takes: {--project: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-mission-list
  cortex mission move:
    needs: [argument 1, argument 2, --as]
    takes: {argument 1: value, argument 2: value, --as: value, --reason: value, --project: value,
      --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-mission-move
  cortex mission next:
    needs: [--as]
    takes: {--as: value, --project: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-mission-next
  cortex mission reconcile:
    needs: [argument 1, --as]
    takes: {argument 1: value, --as: value, --keep: values, --reason: value, --project: value, --dry-run: flag,
      --format: value}
    choices:
      --format: [text, json]
    gives: cortex-mission-reconcile
  cortex mission report:
    needs: [argument 1, --file, -f, --as]
    takes: {argument 1: value, --file: value, -f: value, --as: value, --project: value, --dry-run: flag,
      --format: value}
    choices:
      --format: [text, json]
    gives: cortex-mission-report
  cortex mission show:
    needs: [argument 1]
    takes: {argument 1: value, --project: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-mission-show
  cortex mission summary:
    needs: [argument 1]
    takes: {argument 1: value, --project: value, --format: value}
    choices:
      --format: [text, json, markdown]
    gives: cortex-mission-summary
  cortex mission waive:
    needs: [argument 1, --as, --reason]
    takes: {argument 1: value, --as: value, --reason: value, --project: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-mission-waive
  cortex mv:
    needs: [argument 1, argument 2]
    takes: {argument 1: value, argument 2: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-mv
  cortex new:
    needs: [argument 1, argument 2]
    takes: {argument 1: value, argument 2: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-new
  cortex notes:
    needs: [argument 1]
    takes: {argument 1: values, --limit: value, --project: value, --format: value}
    choices:
      --format: [text, json]
  cortex pollinate:
    needs: [argument 1]
    takes: {argument 1: value, argument 2: value, --all: flag, --copies-only: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-pollinate
  cortex powers:
    takes: {argument 1: values, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-powers
  cortex project: {}
  cortex project archive:
    takes: {argument 1: value, --project: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-project-archive
  cortex project create:
    needs: [argument 1]
    takes: {argument 1: value, --label: value, --description: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-project-create
  cortex project list:
    takes: {--format: value}
    choices:
      --format: [text, json]
    gives: cortex-project-list
  cortex project pause:
    takes: {argument 1: value, --project: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-project-pause
  cortex project resume:
    takes: {argument 1: value, --project: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-project-resume
  cortex project show:
    takes: {argument 1: value, --project: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-project-show
  cortex promote:
    needs: [argument 1, --from]
    takes: {argument 1: value, --from: value, --theirs: flag, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-promote
  cortex search:
    needs: [argument 1]
    takes: {argument 1: values, --limit: value, --wait-for-model: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-search
  cortex serve:
    takes: {--port: value, --host: value, --allow-host: values, --require-token: flag, --no-token: flag,
      --tools: values}
  cortex session: {}
  cortex session end:
    needs: [argument 1]
    takes: {argument 1: value, --summary: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-session-end
  cortex session heartbeat:
    needs: [argument 1]
    takes: {argument 1: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-session-heartbeat
  cortex session list:
    takes: {--format: value}
    choices:
      --format: [text, json]
    gives: cortex-session-list
  cortex session start:
    takes: {argument 1: value, --branch: value, --project: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-session-start
  cortex setup:
    needs: [argument 1]
    takes: {argument 1: value, --gate: flag, --undo: flag, --dry-run: flag, --format: value}
    choices:
      argument 1: [claude, copilot, cursor, codex, gemini, opencode]
      --format: [text, json]
    gives: cortex-setup
  cortex show:
    needs: [argument 1]
    takes: {argument 1: value, --as: value, --project: value, --format: value}
    choices:
      --as: [claude, copilot, cursor, codex, gemini, opencode, agents, windsurf]
      --format: [text, json]
    gives: cortex-show
  cortex similar:
    takes: {argument 1: value, --all: flag, --copies-only: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-similar
  cortex site: {}
  cortex site build:
    takes: {--out: value, --audit: values, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-site-build
  cortex site export:
    needs: [argument 1]
    takes: {argument 1: value, --audit: values, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-site-export
  cortex site serve:
    takes: {--port: value}
  cortex snapshot: {}
  cortex snapshot create:
    needs: [argument 1]
    takes: {argument 1: value, -m: value, --message: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-snapshot-create
  cortex snapshot export:
    needs: [argument 1]
    takes: {argument 1: values, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-snapshot-export
  cortex snapshot list:
    takes: {--format: value}
    choices:
      --format: [text, json]
    gives: cortex-snapshot-list
  cortex snapshot show:
    needs: [argument 1]
    takes: {argument 1: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-snapshot-show
  cortex snapshot verify:
    needs: [argument 1]
    takes: {argument 1: value, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-snapshot-verify
  cortex status:
    takes: {--offline: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-status
  cortex token: {}
  cortex token create:
    needs: [argument 1]
    takes: {argument 1: value, --write: flag, --read-only: flag, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-token-create
  cortex token list:
    takes: {--format: value}
    choices:
      --format: [text, json]
    gives: cortex-token-list
  cortex token revoke:
    needs: [argument 1]
    takes: {argument 1: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-token-revoke
  cortex uninstall:
    needs: [argument 1]
    takes: {argument 1: values, --target: values, --discard-edits: flag, --user: flag, --project: value,
      --dry-run: flag, --format: value}
    choices:
      --target: [claude, copilot, cursor, codex, gemini, opencode, agents, windsurf]
      --format: [text, json]
    gives: cortex-uninstall
  cortex update:
    takes: {argument 1: values, --major: flag, --target: values, --allow-loss: flag, --discard-edits: flag,
      --user: flag, --project: value, --dry-run: flag, --format: value}
    choices:
      --target: [claude, copilot, cursor, codex, gemini, opencode, agents, windsurf]
      --format: [text, json]
    gives: cortex-update
  cortex validate:
    takes: {argument 1: values, --strict: flag, --all: flag, --staged: flag, --since: value, --fix: flag,
      --dry-run: flag, --format: value}
    choices:
      --format: [text, json, github, sarif]
    gives: cortex-validate
  cortex yank:
    needs: [argument 1]
    takes: {argument 1: value, -m: value, --message: value, --reason: value, --dry-run: flag, --format: value}
    choices:
      --format: [text, json]
    gives: cortex-yank
mcp:
  prompt {profile}:
    takes: {task: string}
  resource cortex://atoms/{id}: {}
  resource cortex://sessions/{id}: {}
  resource cortex://walks/{id}: {}
  resource skill://{id}/{path}: {}
  set catalogue: {}
  set knowledge: {}
  set learning: {}
  set missions: {}
  set recall: {}
  tool associate_memories:
    needs: [memory_a, memory_b, type, strength]
    takes: {memory_a: string, memory_b: string, type: string, strength: number}
    gives: associate_memories
  tool claim_memory:
    needs: [memory_id]
    takes: {memory_id: string}
    gives: claim_memory
  tool cortex_atom_get:
    needs: [id]
    takes: {id: string}
    gives: cortex_atom_get
  tool cortex_atom_propose:
    needs: [id, text]
    takes: {id: string, text: string, old: string, file: string, contentHash: string, dryRun: boolean}
    gives: cortex_atom_propose
  tool cortex_catalogue_search:
    needs: [query]
    takes: {query: string, limit: integer, offset: integer}
    gives: cortex_catalogue_search
  tool cortex_checkpoint:
    needs: [content, status]
    takes: {content: string, status: string, fromAgent: string, toAgent: string, missionId: string,
      taskId: string, validationMode: string, projectId: string}
    gives: cortex_checkpoint
  tool cortex_diff:
    takes: {old: string, new: string, limit: integer, offset: integer}
    gives: cortex_diff
  tool cortex_drift:
    takes: {projectId: string, limit: integer, offset: integer}
    gives: cortex_drift
  tool cortex_file_notes:
    needs: [files]
    takes: {files: array, repo: string, limit: integer}
  tool cortex_knowledge_search:
    needs: [query]
    takes: {query: string, tags: array, category: string, hallType: string, asOf: string, projectId: string,
      agentId: string, limit: integer, offset: integer}
    gives: cortex_knowledge_search
  tool cortex_knowledge_store:
    needs: [title, content]
    takes: {title: string, content: string, tags: array, category: string, hallType: string, validFrom: string,
      files: array, supersedes: string, projectId: string, agentId: string}
    gives: cortex_knowledge_store
  tool cortex_learning_feedback:
    needs: [task_id, outcome, evidence]
    takes: {task_id: string, outcome: string, evidence: array, attribution: string, lesson: string,
      outcome_score: number, project_id: string}
  tool cortex_learning_preflight:
    needs: [task]
    takes: {task: object, complexity: number, unknowns: array, acceptance_evidence: array, files: array,
      project_id: string}
    gives: cortex_learning_preflight
  tool cortex_learning_status:
    takes: {project_id: string}
  tool cortex_memory_delete:
    needs: [id]
    takes: {id: string, projectId: string}
    gives: cortex_memory_delete
  tool cortex_memory_search:
    needs: [query]
    takes: {query: string, branch: string, projectId: string, agentId: string, limit: integer, offset: integer}
    gives: cortex_memory_search
  tool cortex_memory_store:
    needs: [content]
    takes: {content: string, branch: string, tags: array, supersedes: string, projectId: string, agentId: string}
    gives: cortex_memory_store
  tool cortex_mission_create:
    needs: [mission]
    takes: {mission: object, projectId: string}
    gives: cortex_mission_create
  tool cortex_mission_dispatch:
    needs: [id]
    takes: {id: string, actor: string, projectId: string}
    gives: cortex_mission_dispatch
  tool cortex_mission_move:
    needs: [id, to]
    takes: {id: string, to: string, actor: string, reason: string, projectId: string}
    gives: cortex_mission_move
  tool cortex_mission_next:
    takes: {actor: string, projectId: string, limit: integer, offset: integer}
    gives: cortex_mission_next
  tool cortex_mission_report:
    needs: [id, report]
    takes: {id: string, report: object, actor: string, projectId: string}
    gives: cortex_mission_report
  tool cortex_mission_show:
    needs: [id]
    takes: {id: string, projectId: string}
    gives: cortex_mission_show
  tool cortex_note_review:
    needs: [id, holds]
    takes: {id: string, holds: boolean, projectId: string}
    gives: cortex_note_review
  tool cortex_note_store:
    needs: [kind, content]
    takes: {kind: string, content: string, fields: object, files: array, actor: string, projectId: string}
    gives: cortex_note_store
  tool cortex_powers:
    takes: {id: string, limit: integer, offset: integer}
    gives: cortex_powers
  tool cortex_profile_get:
    needs: [id]
    takes: {id: string, host: string, projectId: string}
    gives: cortex_profile_get
  tool cortex_session_end:
    needs: [sessionId, summary]
    takes: {sessionId: string, summary: string}
    gives: cortex_session_end
  tool cortex_session_start:
    takes: {repo: string, agentId: string, branch: string}
    gives: cortex_session_start
  tool heartbeat:
    takes: {session_id: string, instance_id: string}
    gives: heartbeat
  tool reclassify_memory:
    needs: [memory_id, new_tier, reason]
    takes: {memory_id: string, new_tier: string, reason: string}
    gives: reclassify_memory
  tool reflect:
    takes: {scope: string, time_span_days: number, max_candidates: integer}
    gives: reflect
  tool search_memory:
    needs: [query, session_id]
    takes: {query: string, session_id: string, filters: object, filters.kind: string, filters.tier: string,
      filters.agentId: string, filters.sessionId: string, filters.branch: string, filters.tags: array,
      filters.metadata: object, filters.asOf: string, filters.includeArchived: boolean, max_results: integer,
      include_associations: boolean, offset: integer}
    gives: search_memory
  tool session_end:
    needs: [instance_id]
    takes: {instance_id: string, reason: string}
    gives: session_end
  tool session_start:
    needs: [instance_id, mind_type]
    takes: {instance_id: string, mind_type: string, project_id: string}
    gives: session_start
  tool store_memory:
    needs: [content, session_id]
    takes: {content: string, session_id: string, tier: string, metadata: object}
    gives: store_memory
rest:
  DELETE /api/memory/{id}:
    needs: [id]
    takes: {id: string, projectId: string}
    gives: cortex_memory_delete
  GET /: {}
  GET /api/atoms:
    takes: {type: string, limit: integer, offset: integer}
    gives: list_atoms
  GET /api/atoms/{id}:
    needs: [id]
    takes: {id: string}
    gives: cortex_atom_get
  GET /api/board:
    takes: {projectId: string, mission: string}
    gives: show_board
  GET /api/catalogue/search:
    needs: [query]
    takes: {query: string, limit: integer, offset: integer}
    gives: cortex_catalogue_search
  GET /api/diff:
    takes: {old: string, new: string, limit: integer, offset: integer}
    gives: cortex_diff
  GET /api/drift:
    takes: {projectId: string, limit: integer, offset: integer}
    gives: cortex_drift
  GET /api/file-notes:
    needs: [files]
    takes: {files: array, repo: string, limit: integer}
  GET /api/knowledge:
    takes: {projectId: string, limit: integer, offset: integer}
    gives: list_knowledge
  GET /api/knowledge/export:
    takes: {projectId: string}
    gives: export_knowledge
  GET /api/knowledge/search:
    needs: [query]
    takes: {query: string, tags: array, category: string, hallType: string, asOf: string, projectId: string,
      agentId: string, limit: integer, offset: integer}
    gives: cortex_knowledge_search
  GET /api/learning/status:
    takes: {project_id: string}
  GET /api/memory/search:
    needs: [query]
    takes: {query: string, branch: string, projectId: string, agentId: string, limit: integer, offset: integer}
    gives: cortex_memory_search
  GET /api/missions/next:
    takes: {actor: string, projectId: string, limit: integer, offset: integer}
    gives: cortex_mission_next
  GET /api/missions/{id}:
    needs: [id]
    takes: {id: string, projectId: string}
    gives: cortex_mission_show
  GET /api/notes/{id}:
    needs: [id]
    takes: {id: string, projectId: string}
    gives: show_note
  GET /api/powers:
    takes: {id: string, limit: integer, offset: integer}
    gives: cortex_powers
  GET /api/profiles/{id}:
    needs: [id]
    takes: {id: string, host: string, projectId: string}
    gives: cortex_profile_get
  GET /api/projects:
    takes: {limit: integer, offset: integer}
    gives: list_projects
  GET /api/recall/reflection:
    takes: {scope: string, time_span_days: number, max_candidates: integer}
    gives: reflect
  GET /api/walks/{id}:
    needs: [id]
    takes: {id: string}
    gives: show_walk
  GET /knowledge/: {}
  GET /missions/: {}
  GET /openapi.json: {}
  POST /api/atoms/{id}/proposals:
    needs: [id, text]
    takes: {id: string, text: string, old: string, file: string, contentHash: string, dryRun: boolean}
    gives: cortex_atom_propose
  POST /api/checkpoints:
    needs: [content, status]
    takes: {content: string, status: string, fromAgent: string, toAgent: string, missionId: string,
      taskId: string, validationMode: string, projectId: string}
    gives: cortex_checkpoint
  POST /api/knowledge:
    needs: [title, content]
    takes: {title: string, content: string, tags: array, category: string, hallType: string, validFrom: string,
      files: array, supersedes: string, projectId: string, agentId: string}
    gives: cortex_knowledge_store
  POST /api/learning/feedback:
    needs: [task_id, outcome, evidence]
    takes: {task_id: string, outcome: string, evidence: array, attribution: string, lesson: string,
      outcome_score: number, project_id: string}
  POST /api/learning/preflight:
    needs: [task]
    takes: {task: object, complexity: number, unknowns: array, acceptance_evidence: array, files: array,
      project_id: string}
    gives: cortex_learning_preflight
  POST /api/memory:
    needs: [content]
    takes: {content: string, branch: string, tags: array, supersedes: string, projectId: string, agentId: string}
    gives: cortex_memory_store
  POST /api/missions:
    needs: [mission]
    takes: {mission: object, projectId: string}
    gives: cortex_mission_create
  POST /api/missions/{id}/dispatch:
    needs: [id]
    takes: {id: string, actor: string, projectId: string}
    gives: cortex_mission_dispatch
  POST /api/missions/{id}/moves:
    needs: [id, to]
    takes: {id: string, to: string, actor: string, reason: string, projectId: string}
    gives: cortex_mission_move
  POST /api/missions/{id}/reports:
    needs: [id, report]
    takes: {id: string, report: object, actor: string, projectId: string}
    gives: cortex_mission_report
  POST /api/notes:
    needs: [kind, content]
    takes: {kind: string, content: string, fields: object, files: array, actor: string, projectId: string}
    gives: cortex_note_store
  POST /api/notes/{id}/review:
    needs: [id, holds]
    takes: {id: string, holds: boolean, projectId: string}
    gives: cortex_note_review
  POST /api/recall/associations:
    needs: [memory_a, memory_b, type, strength]
    takes: {memory_a: string, memory_b: string, type: string, strength: number}
    gives: associate_memories
  POST /api/recall/heartbeat:
    takes: {session_id: string, instance_id: string}
    gives: heartbeat
  POST /api/recall/memories:
    needs: [content, session_id]
    takes: {content: string, session_id: string, tier: string, metadata: object}
    gives: store_memory
  POST /api/recall/memories/{memory_id}/claim:
    needs: [memory_id]
    takes: {memory_id: string}
    gives: claim_memory
  POST /api/recall/memories/{memory_id}/reclassify:
    needs: [memory_id, new_tier, reason]
    takes: {memory_id: string, new_tier: string, reason: string}
    gives: reclassify_memory
  POST /api/recall/search:
    needs: [query, session_id]
    takes: {query: string, session_id: string, filters: object, filters.kind: string, filters.tier: string,
      filters.agentId: string, filters.sessionId: string, filters.branch: string, filters.tags: array,
      filters.metadata: object, filters.asOf: string, filters.includeArchived: boolean, max_results: integer,
      include_associations: boolean, offset: integer}
    gives: search_memory
  POST /api/recall/sessions:
    needs: [instance_id, mind_type]
    takes: {instance_id: string, mind_type: string, project_id: string}
    gives: session_start
  POST /api/recall/sessions/{instance_id}/end:
    needs: [instance_id]
    takes: {instance_id: string, reason: string}
    gives: session_end
  POST /api/sessions:
    takes: {repo: string, agentId: string, branch: string}
    gives: cortex_session_start
  POST /api/sessions/{sessionId}/end:
    needs: [sessionId, summary]
    takes: {sessionId: string, summary: string}
    gives: cortex_session_end
others:
  code:
    choices:
      explain: [already-yanked, ambiguous-id, ambiguous-move, approved, atom-added, atom-removed,
        author-note, broken-reference, cannot-splice, cannot-write, capability-removed, changed-after-delivery,
        commands-not-allowed, conflict-markers, content-added, content-changed, content-missing, contract-changed,
        cycle, dead-link, dependency-changed, deprecated, deprecated-use, draft, duplicate-id, duplicate-key,
        duplicate-name, edit-conflict, extra-missing, famille-mismatch, field-changed, foreign-request,
        fork-healed, format-too-new, git-failed, governance-violation, header-not-first, hidden-text,
        hook-exists, host-limit, ignored-key, ignored-record, illegal-move, internal-error, invalid-delivery,
        invalid-feedback, invalid-json, invalid-name, invalid-rule, invalid-source, invalid-toml,
        invalid-value, invalid-version, invalid-yaml, level-raised, limit-exceeded, linked-file, loose-yaml,
        merge-conflict, metadata-changed, misplaced-key, misplaced-note, misplaced-rule, missing-axis,
        missing-field, mission-conflict, misspelt-key, model-changed, move-blocked, name-changed,
        no-check, no-forge, no-git, no-repository, not-initialised, not-installed, not-utf8, nothing-to-approve,
        nothing-to-install, obligation-changed, out-of-scope, path-taken, pin-conflict, privilege-gained,
        project-inactive, project-required, promotion-conflict, protected-edit, read-only-token, record-altered,
        record-missing, release-fork, release-understated, restriction-lost, routing-changed, rule-changed,
        rule-example-failed, secret, session-closed, several-workspaces, shallow-clone, snapshot-exists,
        source-repaired, stale-note, stale-version, stray-marker, system-error, target-required, task-closed,
        task-reused, token-required, type-changed, unclosed-block, unclosed-header, uncommitted-changes,
        unfinished-merge, unknown-atom, unknown-code, unknown-famille, unknown-key, unknown-note,
        unknown-path, unknown-project, unknown-ref, unknown-resource, unknown-session, unknown-snapshot,
        unknown-subject, unknown-target, unknown-task, unknown-token, unknown-tool, unknown-version,
        unportable-name, unreachable-source, unread, unreadable-file, unsafe-link, unsafe-path, untrusted-source,
        unused-change, uses-left-out, wording-fixed, workspace-busy, wrong-actor, yaml-retyped, yaml-surprise]
  mkdocs plugin:
    takes: {workspace: ., path: catalogue, title: Catalogue}
  pre-commit hook cortex-validate: {}
results:
  associate_memories: [id]
  audit.Audit: [repositories -> audit.AuditedRepository, distinct -> audit.AuditedRepository, passes,
    places -> audit.Place, unread -> audit.AuditedRepository]
  audit.AuditedAtom: [path, id, origin -> audit.Origin, version, latest, yanked, powers -> audit.Grant,
    gained -> audit.Grant, edited, behind, yank_reason, name, hash, outside -> audit.Outside]
  audit.AuditedRepository: [source, commit, error, atoms -> audit.AuditedAtom]
  audit.Grant: [kind, subject, path, line, message]
  audit.Origin: [=pinned, =copy, =edited-copy, =local]
  audit.Outside: [installer, source, ref]
  audit.Place: [source, atom -> audit.AuditedAtom]
  authoring.Adoption: [atoms, dialects, problems -> problems.Finding, plan -> storage.Write storage.Delete,
    kept, renamed, cortex_url, notices]
  authoring.GitHook: [path, action]
  authoring.NewApproval: [path, reason, powers -> powers.Entry, plan -> storage.Write storage.Delete]
  authoring.NewAtom: [id, path, plan -> storage.Write storage.Delete]
  authoring.NotedChange: [id, level -> releases.Level, message, path, plan -> storage.Write storage.Delete]
  authoring.Proposal: [id, path, content_hash, changes -> versions.Change, problems -> problems.Finding,
    plan -> storage.Write storage.Delete]
  authoring.Relocation: [id, from_, to, plan -> storage.Write storage.Delete]
  authoring.Yanked: [id, version, reason, path, latest, used_by, plan -> storage.Write storage.Delete]
  catalogue.Dna: [spe, auto, div, exp, core, met, stab, pop, sec]
  catalogue.Edge: [from_, to, type, weight -> model.Weight]
  catalogue.Graph: [nodes -> catalogue.Node, edges -> catalogue.Edge]
  catalogue.Node: [id, type, label]
  catalogue.Project: [id, label, status -> catalogue.ProjectStatus, path, description, governance]
  catalogue.ProjectStatus: [=ACTIVE, =PAUSED, =ARCHIVED]
  claim_memory: [id]
  codes.Explanation: [code, kind, summary, fix, before, after]
  context.AtomHit: [id, score, type, bloc_type, label, description, status, path]
  context.AtomSummary: [id, type -> model.AtomType, dialect, path, label, description, version_semver,
    content_hash, unreleased, status -> model.Status, bloc_type -> model.BlocType, installed_from]
  context.AtomView: [id, type -> model.AtomType, dialect, path, label, description, version_semver,
    content_hash, unreleased, status -> model.Status, bloc_type -> model.BlocType, installed_from,
    source_doc_id, created_at, famille, sous_famille, occurrence, occurrence_kind, selection_nature,
    data, profiles, contributor, markdown, examples, tags, structure, composes, equipe_de -> context.Equipment,
    tools, disallowed_tools, preapproved_tools, uses, side_files -> model.SideFile, fields, details,
    dna -> catalogue.Dna, yanked -> releases.Yank, track_record -> learning.TrackRecord]
  context.Clearance: [event, rules, allowed]
  context.Equipment: [bloc, weight -> model.Weight]
  context.RuleView: [id, label, axis, event, deny, message, enforced_by, enforcement, source, path,
    fault]
  context.SearchMethod: [mode, model, notice]
  cortex-approve: [path, plan, plan.action, plan.path, powers, powers.atom, powers.kind, powers.line,
    powers.message, powers.path, powers.subject, reason]
  cortex-audit: [repositories, repositories.atoms, repositories.commit, repositories.error, repositories.source]
  cortex-bump: [changes, changes.action, changes.affects, changes.fields, changes.from, changes.id,
    changes.level, changes.path, changes.projects, changes.projects.project, changes.projects.version,
    changes.reasons, changes.reasons.field, changes.reasons.level, changes.reasons.message, changes.reasons.rule,
    changes.to, leftOut, moves, plan, plan.action, plan.path, problems, upToDate, withdrawn]
  cortex-change: [id, level, message, path, plan, plan.action, plan.path]
  cortex-diff: [changes, changes.action, changes.affects, changes.fields, changes.from, changes.id,
    changes.level, changes.path, changes.projects, changes.projects.project, changes.projects.version,
    changes.reasons, changes.reasons.field, changes.reasons.level, changes.reasons.message, changes.reasons.rule,
    changes.to, files, files.level, files.message, files.path, powers, powers.changedCode, powers.gained,
    powers.gained.atom, powers.gained.kind, powers.gained.line, powers.gained.message, powers.gained.path,
    powers.gained.subject, powers.narrowed, powers.unread, problems, settings, yanks]
  cortex-diverge: [a, ancestor, axes, axes.catalogue, axes.catalogue.added, axes.catalogue.created,
    axes.catalogue.emergingCategories, axes.catalogue.items, axes.catalogue.modified, axes.catalogue.removed,
    axes.catalogue.score, axes.catalogue.unused, axes.catalogue.weight, axes.governance, axes.governance.added,
    axes.governance.items, axes.governance.modified, axes.governance.removed, axes.governance.score,
    axes.governance.sopsModified, axes.governance.weight, axes.learning, axes.learning.added, axes.learning.items,
    axes.learning.learned, axes.learning.learned.a, axes.learning.learned.a.id, axes.learning.learned.a.kind,
    axes.learning.learned.a.text, axes.learning.learned.b, axes.learning.learned.b.id, axes.learning.learned.b.kind,
    axes.learning.learned.b.text, axes.learning.modified, axes.learning.removed, axes.learning.score,
    axes.learning.weight, axes.profiles, axes.profiles.added, axes.profiles.customCreated, axes.profiles.items,
    axes.profiles.modelesUnused, axes.profiles.modelesUsed, axes.profiles.modified, axes.profiles.removed,
    axes.profiles.score, axes.profiles.variantsCreated, axes.profiles.weight, axes.topology, axes.topology.added,
    axes.topology.density, axes.topology.density.a, axes.topology.density.b, axes.topology.densityRatio,
    axes.topology.items, axes.topology.modified, axes.topology.removed, axes.topology.score, axes.topology.weight,
    b, changedOnBoth, differences, differences.changedBy, differences.cost, differences.id, differences.kind,
    differences.level, differences.reasons, differences.state, notice, problems, score, versionClashes]
  cortex-drift: [instances, instances.added, instances.fields, instances.files, instances.id, instances.latest,
    instances.level, instances.missing, instances.pinned, instances.project, instances.reasons, instances.reasons.field,
    instances.reasons.level, instances.reasons.message, instances.reasons.rule, instances.source,
    instances.state, instances.target, instances.warnings]
  cortex-explain: [after, before, code, fix, kind, summary]
  cortex-export: [losses, losses.atom, losses.field, losses.message, losses.restriction, name, plan,
    plan.action, plan.path, plugins, plugins.description, plugins.id, plugins.name, plugins.version,
    unreleased]
  cortex-governance-check: [allowed, event, rules]
  cortex-governance-list: [axis, deny, enforcedBy, enforcement, event, fault, id, label, message,
    path, source]
  cortex-graph: [edges, edges.from, edges.to, edges.type, edges.weight, nodes, nodes.id, nodes.label,
    nodes.type]
  cortex-hooks-install: [action, path]
  cortex-hooks-uninstall: [action, path]
  cortex-init: [atoms, cortexUrl, dialects, kept, notices, plan, problems, renamed]
  cortex-install: [instances, instances.files, instances.id, instances.into, instances.losses, instances.name,
    instances.project, instances.source, instances.source.commit, instances.source.folder, instances.source.ref,
    instances.source.url, instances.target, instances.version, kept, leftOut, merged, offered, plan,
    plan.action, plan.path, powers, warnings]
  cortex-knowledge-deprecate: [event, event.action, event.id, event.note, event.time, event.validUntil,
    id, note, note.agentId, note.associations, note.associations.content, note.associations.freshness,
    note.associations.id, note.associations.strength, note.associations.tier, note.associations.title,
    note.associations.type, note.associations.warning, note.branch, note.category, note.claims, note.conflicts,
    note.content, note.createdAt, note.deprecated, note.files, note.freshness, note.hallType, note.id,
    note.kind, note.lastReferencedAt, note.linkedFiles, note.linkedFiles.freshness, note.linkedFiles.now,
    note.linkedFiles.path, note.metadata, note.path, note.project, note.recalls, note.salience, note.sessionId,
    note.sweptTier, note.tags, note.tier, note.title, note.validUntil, note.warning, plan, plan.action,
    plan.path]
  cortex-knowledge-export: [exported, path]
  cortex-knowledge-list: [problems, results, results.agentId, results.associations, results.associations.content,
    results.associations.freshness, results.associations.id, results.associations.strength, results.associations.tier,
    results.associations.title, results.associations.type, results.associations.warning, results.branch,
    results.category, results.claims, results.conflicts, results.content, results.createdAt, results.deprecated,
    results.files, results.freshness, results.hallType, results.id, results.kind, results.lastReferencedAt,
    results.linkedFiles, results.linkedFiles.freshness, results.linkedFiles.now, results.linkedFiles.path,
    results.metadata, results.path, results.project, results.recalls, results.salience, results.scope,
    results.sessionId, results.status, results.subject, results.supersededBy, results.sweptTier, results.tags,
    results.tier, results.title, results.validUntil, results.warning, results.why]
  cortex-knowledge-search: [fellBack, mode, notice, problems, results, results.agentId, results.associations,
    results.associations.content, results.associations.freshness, results.associations.id, results.associations.strength,
    results.associations.tier, results.associations.title, results.associations.type, results.associations.warning,
    results.branch, results.category, results.claims, results.conflicts, results.content, results.createdAt,
    results.deprecated, results.files, results.freshness, results.hallType, results.id, results.kind,
    results.lastReferencedAt, results.linkedFiles, results.linkedFiles.freshness, results.linkedFiles.now,
    results.linkedFiles.path, results.metadata, results.path, results.project, results.recalls, results.salience,
    results.score, results.sessionId, results.supersededBy, results.sweptTier, results.tags, results.tier,
    results.title, results.validUntil, results.warning]
  cortex-knowledge-store: [id, kind, notice, path, plan, plan.action, plan.path, problems, project,
    similar, tier, understood]
  cortex-learn-collect: [consumer, known, outcomes, plan]
  cortex-learn-feedback: [event, event.at, event.attribution, event.attribution_source, event.difference,
    event.evidence, event.evidence.acceptance_id, event.evidence.kind, event.evidence.passed, event.evidence.summary,
    event.expected_success_probability, event.files, event.id, event.lesson, event.outcome, event.outcome_score,
    event.restates, event.task_id, next_preflight_effect, next_preflight_effect.expected_success_probability,
    next_preflight_effect.strategy, next_preflight_effect.strategy.avoid, next_preflight_effect.strategy.exploration_required,
    next_preflight_effect.strategy.id, next_preflight_effect.strategy.prefer, next_preflight_effect.strategy.status,
    state_updates, state_updates.domain, state_updates.domain.calibration_error, state_updates.domain.capability_uncertainty,
    state_updates.domain.failures, state_updates.domain.partials, state_updates.domain.review_pressure,
    state_updates.domain.strategy_entropy, state_updates.domain.successes, state_updates.domain.uses,
    state_updates.domain.world_uncertainty, state_updates.strategy, state_updates.strategy.calibration_error,
    state_updates.strategy.failures, state_updates.strategy.partials, state_updates.strategy.successes,
    state_updates.strategy.uses, state_updates.world_patterns, suggestions]
  cortex-learn-preflight: [escalation, escalation.advisor_required, prediction, prediction.borrowed_sample_size,
    prediction.expected_success_probability, prediction.risk_score, prediction.sample_size, prediction.strategy_entropy,
    prediction.strategy_evidence, prediction.strategy_evidence.calibration_error, prediction.strategy_evidence.failures,
    prediction.strategy_evidence.partials, prediction.strategy_evidence.successes, prediction.strategy_evidence.uses,
    schema, state, state.capability_uncertainty, state.qa_findings, state.relevant_memory, state.relevant_notes,
    state.relevant_world_patterns, strategy, strategy.avoid, strategy.exploration_required, strategy.id,
    strategy.prefer, strategy.status, task, task.domain, task.goal, task.id, task.project_id, task.stakes,
    task.strategy_id, verification, verification.acceptance_evidence, verification.acceptance_evidence.description,
    verification.acceptance_evidence.id, verification.acceptance_evidence.required, verification.unknowns]
  cortex-learn-status: [domains, episode_count, feedback_count, recent_failures, recent_failures.at,
    recent_failures.attribution, recent_failures.attribution_source, recent_failures.difference, recent_failures.evidence,
    recent_failures.evidence.acceptance_id, recent_failures.evidence.kind, recent_failures.evidence.passed,
    recent_failures.evidence.summary, recent_failures.expected_success_probability, recent_failures.files,
    recent_failures.id, recent_failures.lesson, recent_failures.outcome, recent_failures.outcome_score,
    recent_failures.restates, recent_failures.task_id, strategies, task_count, world_pattern_count]
  cortex-learn-suggest: [proposals, suggestions]
  cortex-list: [blocType, contentHash, description, dialect, id, installedFrom, label, path, status,
    type, unreleased, versionSemver]
  cortex-log: [action, actor, bump, changedFields, hash, id, previous, project, reasons, reasons.field,
    reasons.level, reasons.message, reasons.rule, scope, summary, time, version]
  cortex-memory-associate: [event, event.action, event.id, event.note, event.other, event.strength,
    event.time, event.type, id, note, note.agentId, note.associations, note.associations.content,
    note.associations.freshness, note.associations.id, note.associations.strength, note.associations.tier,
    note.associations.title, note.associations.type, note.associations.warning, note.branch, note.claims,
    note.conflicts, note.content, note.createdAt, note.deprecated, note.files, note.freshness, note.id,
    note.kind, note.lastReferencedAt, note.linkedFiles, note.linkedFiles.freshness, note.linkedFiles.now,
    note.linkedFiles.path, note.metadata, note.path, note.project, note.recalls, note.salience, note.sessionId,
    note.sweptTier, note.tags, note.tier, note.title, note.warning, note.writtenAbout, note.writtenAbout.hash,
    note.writtenAbout.path, plan, plan.action, plan.path]
  cortex-memory-claim: [event, event.action, event.id, event.note, event.time, id, note, note.agentId,
    note.associations, note.branch, note.claims, note.conflicts, note.content, note.createdAt, note.deprecated,
    note.files, note.freshness, note.id, note.kind, note.lastReferencedAt, note.linkedFiles, note.metadata,
    note.path, note.project, note.recalls, note.salience, note.sessionId, note.sweptTier, note.tags,
    note.tier, note.title, note.warning, plan, plan.action, plan.path]
  cortex-memory-confirm: [event, event.action, event.files, event.id, event.note, event.time, event.writtenAbout,
    event.writtenAbout.hash, event.writtenAbout.path, id, note, note.agentId, note.associations, note.branch,
    note.claims, note.conflicts, note.content, note.createdAt, note.deprecated, note.files, note.freshness,
    note.id, note.kind, note.lastReferencedAt, note.linkedFiles, note.linkedFiles.freshness, note.linkedFiles.now,
    note.linkedFiles.path, note.metadata, note.path, note.project, note.recalls, note.salience, note.sessionId,
    note.sweptTier, note.tags, note.tier, note.title, note.warning, note.writtenAbout, note.writtenAbout.hash,
    note.writtenAbout.path, plan, plan.action, plan.path]
  cortex-memory-delete: [event, event.action, event.createdAt, event.id, event.note, event.time, id,
    note, plan, plan.action, plan.path]
  cortex-memory-export: [exported, path]
  cortex-memory-import: [events, ids, imported, problems, project, skipped]
  cortex-memory-list: [problems, results, results.agentId, results.associations, results.associations.content,
    results.associations.freshness, results.associations.id, results.associations.strength, results.associations.tier,
    results.associations.title, results.associations.type, results.associations.warning, results.branch,
    results.cause, results.claims, results.conflicts, results.content, results.correction, results.createdAt,
    results.deprecated, results.direction, results.files, results.freshness, results.fromAgent, results.id,
    results.kind, results.lastReferencedAt, results.level, results.linkedFiles, results.linkedFiles.freshness,
    results.linkedFiles.now, results.linkedFiles.path, results.metadata, results.occurrences, results.path,
    results.project, results.recalls, results.recovery, results.salience, results.scope, results.sessionEnd,
    results.sessionId, results.severity, results.status, results.subject, results.sweptTier, results.tags,
    results.tier, results.title, results.toAgent, results.warning, results.why, results.workaround]
  cortex-memory-reclassify: [event, event.action, event.id, event.note, event.reason, event.tier,
    event.time, id, note, note.agentId, note.associations, note.associations.content, note.associations.freshness,
    note.associations.id, note.associations.strength, note.associations.tier, note.associations.title,
    note.associations.type, note.associations.warning, note.branch, note.claims, note.conflicts, note.content,
    note.createdAt, note.deprecated, note.files, note.freshness, note.id, note.kind, note.lastReferencedAt,
    note.linkedFiles, note.linkedFiles.freshness, note.linkedFiles.now, note.linkedFiles.path, note.metadata,
    note.path, note.project, note.recalls, note.salience, note.sessionId, note.sweptTier, note.tags,
    note.tier, note.title, note.warning, note.writtenAbout, note.writtenAbout.hash, note.writtenAbout.path,
    plan, plan.action, plan.path]
  cortex-memory-reflect: [nearDuplicates, recent, recent.agentId, recent.associations, recent.associations.content,
    recent.associations.freshness, recent.associations.id, recent.associations.strength, recent.associations.tier,
    recent.associations.title, recent.associations.type, recent.associations.warning, recent.branch,
    recent.category, recent.claims, recent.conflicts, recent.content, recent.createdAt, recent.deprecated,
    recent.direction, recent.files, recent.freshness, recent.fromAgent, recent.hallType, recent.id,
    recent.kind, recent.lastReferencedAt, recent.level, recent.linkedFiles, recent.linkedFiles.freshness,
    recent.linkedFiles.now, recent.linkedFiles.path, recent.metadata, recent.path, recent.project,
    recent.recalls, recent.recovery, recent.salience, recent.sessionEnd, recent.sessionId, recent.severity,
    recent.status, recent.subject, recent.supersededBy, recent.sweptTier, recent.tags, recent.tier,
    recent.title, recent.toAgent, recent.validUntil, recent.warning, stale, stale.agentId, stale.associations,
    stale.branch, stale.claims, stale.conflicts, stale.content, stale.createdAt, stale.deprecated,
    stale.files, stale.freshness, stale.id, stale.kind, stale.lastReferencedAt, stale.linkedFiles,
    stale.metadata, stale.path, stale.project, stale.recalls, stale.salience, stale.sessionId, stale.sweptTier,
    stale.tags, stale.tier, stale.title, stale.warning, totals, totals.nearDuplicates, totals.recent,
    totals.stale, totals.weaklyLinked, weaklyLinked, weaklyLinked.agentId, weaklyLinked.associations,
    weaklyLinked.branch, weaklyLinked.claims, weaklyLinked.conflicts, weaklyLinked.content, weaklyLinked.createdAt,
    weaklyLinked.deprecated, weaklyLinked.direction, weaklyLinked.files, weaklyLinked.freshness, weaklyLinked.fromAgent,
    weaklyLinked.id, weaklyLinked.kind, weaklyLinked.lastReferencedAt, weaklyLinked.level, weaklyLinked.linkedFiles,
    weaklyLinked.metadata, weaklyLinked.occurrences, weaklyLinked.path, weaklyLinked.project, weaklyLinked.recalls,
    weaklyLinked.recovery, weaklyLinked.salience, weaklyLinked.sessionEnd, weaklyLinked.sessionId,
    weaklyLinked.severity, weaklyLinked.status, weaklyLinked.sweptTier, weaklyLinked.tags, weaklyLinked.tier,
    weaklyLinked.title, weaklyLinked.toAgent, weaklyLinked.warning, weaklyLinked.why]
  cortex-memory-retire: [event, event.action, event.id, event.note, event.time, event.validUntil,
    id, note, note.agentId, note.associations, note.associations.content, note.associations.freshness,
    note.associations.id, note.associations.strength, note.associations.tier, note.associations.title,
    note.associations.type, note.associations.warning, note.branch, note.claims, note.conflicts, note.content,
    note.createdAt, note.deprecated, note.files, note.freshness, note.id, note.kind, note.lastReferencedAt,
    note.linkedFiles, note.linkedFiles.freshness, note.linkedFiles.now, note.linkedFiles.path, note.metadata,
    note.path, note.project, note.recalls, note.salience, note.sessionId, note.sweptTier, note.tags,
    note.tier, note.title, note.validUntil, note.warning, note.writtenAbout, note.writtenAbout.hash,
    note.writtenAbout.path, plan, plan.action, plan.path]
  cortex-memory-search: [fellBack, mode, notice, problems, results, results.agentId, results.associations,
    results.associations.content, results.associations.freshness, results.associations.id, results.associations.strength,
    results.associations.tier, results.associations.title, results.associations.type, results.associations.warning,
    results.branch, results.cause, results.claims, results.conflicts, results.content, results.correction,
    results.createdAt, results.deprecated, results.files, results.freshness, results.id, results.kind,
    results.lastReferencedAt, results.linkedFiles, results.metadata, results.path, results.project,
    results.recalls, results.salience, results.score, results.sessionId, results.status, results.sweptTier,
    results.tags, results.tier, results.title, results.warning, results.workaround]
  cortex-memory-show: [agentId, associations, branch, claims, conflicts, content, createdAt, deprecated,
    files, freshness, id, kind, lastReferencedAt, linkedFiles, metadata, path, project, recalls, salience,
    sessionId, sweptTier, tags, tier, title, warning]
  cortex-memory-stale: [results, results.files, results.files.freshness, results.files.now, results.files.path,
    results.freshness, results.headline, results.id, results.project]
  cortex-memory-store: [id, kind, notice, path, plan, plan.action, plan.path, problems, project, similar,
    tier, understood]
  cortex-memory-sweep: [demoted, demoted.after, demoted.before, demoted.id, demoted.salience, notes,
    promoted, promoted.after, promoted.before, promoted.id, promoted.salience, thresholds, thresholds.ACTIVE_CONTEXT,
    thresholds.ACTIVE_CONTEXT.demotion, thresholds.ACTIVE_CONTEXT.promotion, thresholds.ARCHIVE, thresholds.ARCHIVE.demotion,
    thresholds.ARCHIVE.promotion, thresholds.LONG_TERM, thresholds.LONG_TERM.demotion, thresholds.LONG_TERM.promotion]
  cortex-memory-walk: [problems, results, results.agentId, results.associations, results.branch, results.category,
    results.claims, results.conflicts, results.content, results.createdAt, results.deprecated, results.files,
    results.freshness, results.hallType, results.id, results.kind, results.lastReferencedAt, results.linkedFiles,
    results.linkedFiles.freshness, results.linkedFiles.now, results.linkedFiles.path, results.metadata,
    results.path, results.project, results.recalls, results.salience, results.score, results.sessionId,
    results.sweptTier, results.tags, results.tier, results.title, results.via, results.warning]
  cortex-mission-board: [missions, missions.assignee, missions.dependencies, missions.id, missions.kind,
    missions.mission, missions.parent, missions.path, missions.priority, missions.problems, missions.project,
    missions.signed, missions.status, missions.summary, missions.tasks, missions.verdict, missions.waived,
    odms, odms.assignee, odms.dependencies, odms.id, odms.kind, odms.mission, odms.parent, odms.path,
    odms.priority, odms.project, odms.status, odms.summary, odms.verdict, odms.waived, tasks, tasks.assignee,
    tasks.dependencies, tasks.id, tasks.kind, tasks.mission, tasks.parent, tasks.path, tasks.priority,
    tasks.project, tasks.status, tasks.summary, tasks.verdict, tasks.waived]
  cortex-mission-check: [commands, commands.steady, event, event.action, event.actor, event.attempt,
    event.binding, event.binding.commit, event.binding.files, event.binding.files.hash, event.binding.files.path,
    event.binding.profile, event.context, event.from, event.hash, event.mission, event.number, event.reason,
    event.reopened, event.report, event.results, event.results.command, event.results.criterion, event.results.exitStatus,
    event.results.output, event.settles, event.subject, event.time, event.to, event.waived, feedback,
    id, kind, mission, notes, passed, path, plan, plan.action, plan.path, preflight, problems, project,
    status]
  cortex-mission-create: [event, feedback, id, kind, mission, notes, path, plan, plan.action, plan.path,
    preflight, problems, project, status]
  cortex-mission-dispatch: [event, feedback, id, kind, mission, moves, moves.action, moves.actor,
    moves.attempt, moves.binding, moves.context, moves.from, moves.hash, moves.mission, moves.number,
    moves.reason, moves.reopened, moves.report, moves.results, moves.settles, moves.subject, moves.time,
    moves.to, moves.waived, notes, path, plan, plan.action, plan.path, preflight, problems, project,
    status, waiting]
  cortex-mission-list: [assignee, dependencies, id, kind, mission, parent, path, priority, problems,
    project, signed, status, summary, tasks, verdict, waived]
  cortex-mission-move: [event, event.action, event.actor, event.attempt, event.binding, event.context,
    event.from, event.hash, event.mission, event.number, event.reason, event.reopened, event.report,
    event.results, event.settles, event.subject, event.time, event.to, event.waived, feedback, feedback.event,
    feedback.event.at, feedback.event.attribution, feedback.event.attribution_source, feedback.event.difference,
    feedback.event.evidence, feedback.event.evidence.kind, feedback.event.evidence.passed, feedback.event.evidence.summary,
    feedback.event.expected_success_probability, feedback.event.files, feedback.event.id, feedback.event.lesson,
    feedback.event.outcome, feedback.event.outcome_score, feedback.event.restates, feedback.event.task_id,
    feedback.next_preflight_effect, feedback.next_preflight_effect.expected_success_probability, feedback.next_preflight_effect.strategy,
    feedback.next_preflight_effect.strategy.avoid, feedback.next_preflight_effect.strategy.exploration_required,
    feedback.next_preflight_effect.strategy.id, feedback.next_preflight_effect.strategy.prefer, feedback.next_preflight_effect.strategy.status,
    feedback.state_updates, feedback.state_updates.domain, feedback.state_updates.domain.calibration_error,
    feedback.state_updates.domain.capability_uncertainty, feedback.state_updates.domain.failures,
    feedback.state_updates.domain.partials, feedback.state_updates.domain.review_pressure, feedback.state_updates.domain.strategy_entropy,
    feedback.state_updates.domain.successes, feedback.state_updates.domain.uses, feedback.state_updates.domain.world_uncertainty,
    feedback.state_updates.strategy, feedback.state_updates.strategy.calibration_error, feedback.state_updates.strategy.failures,
    feedback.state_updates.strategy.partials, feedback.state_updates.strategy.successes, feedback.state_updates.strategy.uses,
    feedback.state_updates.world_patterns, feedback.suggestions, id, kind, mission, notes, path, plan,
    plan.action, plan.path, preflight, preflight.escalation, preflight.escalation.advisor_required,
    preflight.prediction, preflight.prediction.borrowed_sample_size, preflight.prediction.expected_success_probability,
    preflight.prediction.risk_score, preflight.prediction.sample_size, preflight.prediction.strategy_entropy,
    preflight.prediction.strategy_evidence, preflight.prediction.strategy_evidence.calibration_error,
    preflight.prediction.strategy_evidence.failures, preflight.prediction.strategy_evidence.partials,
    preflight.prediction.strategy_evidence.successes, preflight.prediction.strategy_evidence.uses,
    preflight.schema, preflight.state, preflight.state.capability_uncertainty, preflight.state.qa_findings,
    preflight.state.relevant_memory, preflight.state.relevant_memory.at, preflight.state.relevant_memory.attribution,
    preflight.state.relevant_memory.goal, preflight.state.relevant_memory.id, preflight.state.relevant_memory.lesson,
    preflight.state.relevant_memory.outcome, preflight.state.relevant_memory.strategy_id, preflight.state.relevant_memory.task_id,
    preflight.state.relevant_notes, preflight.state.relevant_notes.content, preflight.state.relevant_notes.files,
    preflight.state.relevant_notes.freshness, preflight.state.relevant_notes.id, preflight.state.relevant_notes.kind,
    preflight.state.relevant_world_patterns, preflight.strategy, preflight.strategy.avoid, preflight.strategy.exploration_required,
    preflight.strategy.id, preflight.strategy.prefer, preflight.strategy.status, preflight.task, preflight.task.domain,
    preflight.task.goal, preflight.task.id, preflight.task.project_id, preflight.task.stakes, preflight.task.strategy_id,
    preflight.verification, preflight.verification.acceptance_evidence, preflight.verification.acceptance_evidence.description,
    preflight.verification.acceptance_evidence.id, preflight.verification.acceptance_evidence.required,
    preflight.verification.unknowns, problems, project, status]
  cortex-mission-next: [assignee, check, dependencies, id, kind, mission, moves, parent, path, priority,
    project, report, status, summary, verdict, waived]
  cortex-mission-reconcile: [event, feedback, id, kind, mission, notes, path, plan, preflight, problems,
    project, settled, status, waiting]
  cortex-mission-report: [event, event.action, event.actor, event.attempt, event.binding, event.binding.commit,
    event.binding.files, event.binding.files.hash, event.binding.files.path, event.binding.profile,
    event.binding.profile.hash, event.binding.profile.id, event.binding.profile.unreleased, event.binding.profile.version,
    event.context, event.from, event.hash, event.mission, event.number, event.reason, event.reopened,
    event.report, event.results, event.settles, event.subject, event.time, event.to, event.waived,
    feedback, id, kind, mission, notes, path, plan, plan.action, plan.path, preflight, problems, project,
    status]
  cortex-mission-show: [assignee, attempts, audit, audit.action, audit.actor, audit.attempt, audit.binding,
    audit.context, audit.from, audit.hash, audit.mission, audit.number, audit.reason, audit.reopened,
    audit.report, audit.results, audit.settles, audit.subject, audit.time, audit.to, audit.waived,
    changedAfterDelivery, changedFiles, children, conflicts, criteria, criteria.check, criteria.description,
    criteria.evidence, criteria.evidence.acceptance_id, criteria.evidence.kind, criteria.evidence.passed,
    criteria.evidence.summary, criteria.id, criteria.result, criteria.state, dependencies, fields,
    hash, history, history.action, history.actor, history.attempt, history.binding, history.context,
    history.from, history.hash, history.mission, history.number, history.reason, history.reopened,
    history.report, history.results, history.settles, history.subject, history.time, history.to, history.waived,
    id, interventions, interventions.action, interventions.actor, interventions.attempt, interventions.binding,
    interventions.context, interventions.from, interventions.hash, interventions.mission, interventions.number,
    interventions.reason, interventions.reopened, interventions.report, interventions.results, interventions.settles,
    interventions.subject, interventions.time, interventions.to, interventions.waived, kind, learning,
    learning.chance, learning.id, learning.lesson, learning.outcome, learning.preflight, markdown,
    mission, moves, parent, path, priority, problems, project, promises, renewals, reports, reports.actor,
    reports.binding, reports.counts, reports.fields, reports.kind, reports.path, reports.time, reports.verdict,
    status, summary, verdict, waived, waiver]
  cortex-mission-summary: [assignee, dependencies, id, kind, mission, parent, parts, parts.assignee,
    parts.attempts, parts.audit, parts.audit.action, parts.audit.actor, parts.audit.attempt, parts.audit.binding,
    parts.audit.context, parts.audit.from, parts.audit.hash, parts.audit.mission, parts.audit.number,
    parts.audit.reason, parts.audit.reopened, parts.audit.report, parts.audit.results, parts.audit.settles,
    parts.audit.subject, parts.audit.time, parts.audit.to, parts.audit.waived, parts.changedAfterDelivery,
    parts.changedFiles, parts.children, parts.children.assignee, parts.children.dependencies, parts.children.id,
    parts.children.kind, parts.children.mission, parts.children.parent, parts.children.path, parts.children.priority,
    parts.children.project, parts.children.status, parts.children.summary, parts.children.verdict,
    parts.children.waived, parts.conflicts, parts.criteria, parts.criteria.check, parts.criteria.description,
    parts.criteria.evidence, parts.criteria.evidence.acceptance_id, parts.criteria.evidence.kind,
    parts.criteria.evidence.passed, parts.criteria.evidence.summary, parts.criteria.id, parts.criteria.result,
    parts.criteria.state, parts.dependencies, parts.fields, parts.hash, parts.history, parts.history.action,
    parts.history.actor, parts.history.attempt, parts.history.binding, parts.history.context, parts.history.from,
    parts.history.hash, parts.history.mission, parts.history.number, parts.history.reason, parts.history.reopened,
    parts.history.report, parts.history.results, parts.history.settles, parts.history.subject, parts.history.time,
    parts.history.to, parts.history.waived, parts.id, parts.interventions, parts.interventions.action,
    parts.interventions.actor, parts.interventions.attempt, parts.interventions.binding, parts.interventions.context,
    parts.interventions.from, parts.interventions.hash, parts.interventions.mission, parts.interventions.number,
    parts.interventions.reason, parts.interventions.reopened, parts.interventions.report, parts.interventions.results,
    parts.interventions.settles, parts.interventions.subject, parts.interventions.time, parts.interventions.to,
    parts.interventions.waived, parts.kind, parts.learning, parts.learning.chance, parts.learning.id,
    parts.learning.lesson, parts.learning.outcome, parts.learning.preflight, parts.markdown, parts.mission,
    parts.moves, parts.moves.actors, parts.moves.blockedBy, parts.moves.to, parts.parent, parts.path,
    parts.priority, parts.problems, parts.project, parts.promises, parts.renewals, parts.reports,
    parts.reports.actor, parts.reports.binding, parts.reports.counts, parts.reports.fields, parts.reports.kind,
    parts.reports.path, parts.reports.time, parts.reports.verdict, parts.status, parts.summary, parts.verdict,
    parts.waived, parts.waiver, parts.waiver.action, parts.waiver.actor, parts.waiver.attempt, parts.waiver.binding,
    parts.waiver.context, parts.waiver.from, parts.waiver.hash, parts.waiver.mission, parts.waiver.number,
    parts.waiver.reason, parts.waiver.reopened, parts.waiver.report, parts.waiver.results, parts.waiver.settles,
    parts.waiver.subject, parts.waiver.time, parts.waiver.to, parts.waiver.waived, path, priority,
    problems, project, signed, status, summary, tasks, verdict, waived]
  cortex-mission-waive: [event, event.action, event.actor, event.attempt, event.binding, event.context,
    event.from, event.hash, event.mission, event.number, event.reason, event.reopened, event.report,
    event.results, event.settles, event.subject, event.time, event.to, event.waived, feedback, id,
    kind, mission, notes, path, plan, plan.action, plan.path, preflight, problems, project, status]
  cortex-mv: [from, id, plan, plan.action, plan.path, to]
  cortex-new: [id, path, plan, plan.action, plan.path]
  cortex-pollinate: [notice, signals]
  cortex-powers: [powers, powers.atom, powers.kind, powers.line, powers.message, powers.path, powers.subject,
    unread]
  cortex-project-archive: [description, governance, id, label, path, status]
  cortex-project-create: [description, governance, id, label, path, status]
  cortex-project-list: [description, governance, id, label, path, status]
  cortex-project-pause: [description, governance, id, label, path, status]
  cortex-project-resume: [description, governance, id, label, path, status]
  cortex-project-show: [description, governance, id, instances, label, path, status]
  cortex-promote: [atoms, plan, plan.action, plan.path, problems]
  cortex-search: [mode, model, notice, results, results.blocType, results.description, results.id,
    results.label, results.path, results.score, results.status, results.type]
  cortex-session-end: [id, session, session.agentId, session.branch, session.endedAt, session.ending,
    session.id, session.lastHeartbeatAt, session.mindType, session.project, session.startedAt, summary,
    summary.id, summary.kind, summary.notice, summary.path, summary.plan, summary.plan.action, summary.plan.path,
    summary.problems, summary.project, summary.similar, summary.tier, summary.understood]
  cortex-session-heartbeat: [agentId, branch, endedAt, ending, id, lastHeartbeatAt, mindType, project,
    startedAt]
  cortex-session-list: [sessions, sessions.agentId, sessions.branch, sessions.endedAt, sessions.ending,
    sessions.id, sessions.lastHeartbeatAt, sessions.mindType, sessions.project, sessions.startedAt]
  cortex-session-start: [brief, brief.blockers, brief.blockers.agentId, brief.blockers.associations,
    brief.blockers.branch, brief.blockers.claims, brief.blockers.conflicts, brief.blockers.content,
    brief.blockers.createdAt, brief.blockers.deprecated, brief.blockers.files, brief.blockers.freshness,
    brief.blockers.id, brief.blockers.kind, brief.blockers.lastReferencedAt, brief.blockers.linkedFiles,
    brief.blockers.metadata, brief.blockers.path, brief.blockers.project, brief.blockers.recalls,
    brief.blockers.salience, brief.blockers.sessionId, brief.blockers.status, brief.blockers.sweptTier,
    brief.blockers.tags, brief.blockers.tier, brief.blockers.title, brief.blockers.warning, brief.blockers.workaround,
    brief.conventions, brief.conventions.agentId, brief.conventions.associations, brief.conventions.branch,
    brief.conventions.claims, brief.conventions.conflicts, brief.conventions.content, brief.conventions.createdAt,
    brief.conventions.deprecated, brief.conventions.files, brief.conventions.freshness, brief.conventions.id,
    brief.conventions.kind, brief.conventions.lastReferencedAt, brief.conventions.linkedFiles, brief.conventions.metadata,
    brief.conventions.path, brief.conventions.project, brief.conventions.recalls, brief.conventions.salience,
    brief.conventions.scope, brief.conventions.sessionId, brief.conventions.sweptTier, brief.conventions.tags,
    brief.conventions.tier, brief.conventions.title, brief.conventions.warning, brief.decisions, brief.decisions.agentId,
    brief.decisions.associations, brief.decisions.branch, brief.decisions.claims, brief.decisions.conflicts,
    brief.decisions.content, brief.decisions.createdAt, brief.decisions.deprecated, brief.decisions.files,
    brief.decisions.freshness, brief.decisions.id, brief.decisions.kind, brief.decisions.lastReferencedAt,
    brief.decisions.linkedFiles, brief.decisions.metadata, brief.decisions.path, brief.decisions.project,
    brief.decisions.recalls, brief.decisions.salience, brief.decisions.sessionId, brief.decisions.status,
    brief.decisions.sweptTier, brief.decisions.tags, brief.decisions.tier, brief.decisions.title,
    brief.decisions.warning, brief.decisions.why, brief.identity, brief.identity.agentId, brief.identity.associations,
    brief.identity.branch, brief.identity.claims, brief.identity.conflicts, brief.identity.content,
    brief.identity.createdAt, brief.identity.deprecated, brief.identity.files, brief.identity.freshness,
    brief.identity.id, brief.identity.kind, brief.identity.lastReferencedAt, brief.identity.linkedFiles,
    brief.identity.metadata, brief.identity.path, brief.identity.project, brief.identity.recalls,
    brief.identity.salience, brief.identity.sessionId, brief.identity.sweptTier, brief.identity.tags,
    brief.identity.tier, brief.identity.title, brief.identity.warning, brief.openBlockers, brief.project,
    brief.summaries, brief.summaries.agentId, brief.summaries.associations, brief.summaries.branch,
    brief.summaries.claims, brief.summaries.conflicts, brief.summaries.content, brief.summaries.createdAt,
    brief.summaries.deprecated, brief.summaries.files, brief.summaries.freshness, brief.summaries.id,
    brief.summaries.kind, brief.summaries.lastReferencedAt, brief.summaries.linkedFiles, brief.summaries.metadata,
    brief.summaries.path, brief.summaries.project, brief.summaries.recalls, brief.summaries.salience,
    brief.summaries.sessionEnd, brief.summaries.sessionId, brief.summaries.sweptTier, brief.summaries.tags,
    brief.summaries.tier, brief.summaries.title, brief.summaries.warning, brief.thresholds, brief.thresholds.ACTIVE_CONTEXT,
    brief.thresholds.ACTIVE_CONTEXT.demotion, brief.thresholds.ACTIVE_CONTEXT.promotion, brief.thresholds.ARCHIVE,
    brief.thresholds.ARCHIVE.demotion, brief.thresholds.ARCHIVE.promotion, brief.thresholds.LONG_TERM,
    brief.thresholds.LONG_TERM.demotion, brief.thresholds.LONG_TERM.promotion, closed, id, session,
    session.agentId, session.branch, session.endedAt, session.ending, session.id, session.lastHeartbeatAt,
    session.mindType, session.project, session.startedAt]
  cortex-setup: [host, notices, plan, plan.action, plan.path]
  cortex-show: [blocType, composes, contentHash, contributor, createdAt, data, derivedFrom, description,
    dialect, disallowedTools, dna, dna.auto, dna.core, dna.div, dna.exp, dna.met, dna.pop, dna.sec,
    dna.spe, dna.stab, equipeDe, equipeDe.bloc, equipeDe.weight, examples, famille, fields, files,
    files.atom, files.path, files.text, id, installedFrom, keywords, label, losses, markdown, mindset,
    mission, model, occurrence, occurrenceKind, origin, path, preapprovedTools, profiles, responsibilities,
    role, scopeIn, scopeOut, sectors, selectionNature, sideFiles, sourceDocId, sousFamille, status,
    structure, tags, target, text, tools, type, unreleased, uses, versionSemver, yanked]
  cortex-similar: [notice, signals]
  cortex-site-build: [atoms, index, leftOut, problems]
  cortex-site-export: [atoms, index, leftOut, problems]
  cortex-snapshot-create: [commit, dialects, hash, message, name, time]
  cortex-snapshot-export: [commit, hash, path]
  cortex-snapshot-list: [commit, dialects, hash, message, name, time]
  cortex-snapshot-show: [atoms, commit, counts, dialects, hash, message, name, time]
  cortex-snapshot-verify: [actual, hash, name, valid]
  cortex-status: [atoms, drift, drift.added, drift.fields, drift.files, drift.id, drift.latest, drift.level,
    drift.missing, drift.pinned, drift.project, drift.reasons, drift.reasons.field, drift.reasons.level,
    drift.reasons.message, drift.reasons.rule, drift.source, drift.state, drift.target, drift.warnings,
    notices, openWork, openWork.assignee, openWork.dependencies, openWork.id, openWork.kind, openWork.mission,
    openWork.parent, openWork.path, openWork.priority, openWork.project, openWork.status, openWork.summary,
    openWork.verdict, openWork.waived, problems, recentFailures, recentFailures.at, recentFailures.attribution,
    recentFailures.attribution_source, recentFailures.difference, recentFailures.evidence, recentFailures.evidence.acceptance_id,
    recentFailures.evidence.kind, recentFailures.evidence.passed, recentFailures.evidence.summary,
    recentFailures.expected_success_probability, recentFailures.files, recentFailures.id, recentFailures.lesson,
    recentFailures.outcome, recentFailures.outcome_score, recentFailures.restates, recentFailures.task_id,
    staleNotes, staleNotes.files, staleNotes.files.freshness, staleNotes.files.now, staleNotes.files.path,
    staleNotes.freshness, staleNotes.headline, staleNotes.id, staleNotes.project, unreleased, unreleased.action,
    unreleased.affects, unreleased.fields, unreleased.from, unreleased.id, unreleased.level, unreleased.path,
    unreleased.projects, unreleased.projects.project, unreleased.projects.version, unreleased.reasons,
    unreleased.reasons.field, unreleased.reasons.level, unreleased.reasons.message, unreleased.reasons.rule,
    unreleased.to]
  cortex-token-create: [actor, createdAt, id, mayWrite, token]
  cortex-token-list: [tokens, tokens.actor, tokens.createdAt, tokens.id, tokens.mayWrite]
  cortex-token-revoke: [revoked, revoked.actor, revoked.createdAt, revoked.id, revoked.mayWrite]
  cortex-uninstall: [instances, instances.files, instances.id, instances.into, instances.losses, instances.name,
    instances.project, instances.source, instances.source.commit, instances.source.folder, instances.source.ref,
    instances.source.url, instances.target, instances.version, kept, leftOut, merged, offered, plan,
    plan.action, plan.path, powers, warnings]
  cortex-update: [held, held.from, held.id, held.level, held.reasons, held.reasons.field, held.reasons.level,
    held.reasons.message, held.reasons.rule, held.target, held.to, leftOut, losses, merged, plan,
    plan.action, plan.path, updated, updated.from, updated.id, updated.level, updated.reasons, updated.reasons.field,
    updated.reasons.level, updated.reasons.message, updated.reasons.rule, updated.target, updated.to,
    warnings]
  cortex-validate: [atoms, fixed, known, plan, problems, settings]
  cortex-yank: [id, latest, path, plan, plan.action, plan.path, reason, usedBy, version]
  cortex_atom_get: [contentHash, id, markdown]
  cortex_atom_propose: [changes, changes.id, changes.level, id, path]
  cortex_catalogue_search: [nextOffset, results, results.content, results.id, results.score]
  cortex_checkpoint: [id]
  cortex_diff: [changes, changes.id, changes.level, nextOffset]
  cortex_drift: [instances, instances.id, instances.state, nextOffset]
  cortex_knowledge_search: [nextOffset, results, results.content, results.id, results.score]
  cortex_knowledge_store: [id]
  cortex_learning_preflight: [prediction, task]
  cortex_memory_delete: [id]
  cortex_memory_search: [nextOffset, results, results.content, results.id, results.score]
  cortex_memory_store: [id]
  cortex_mission_create: [id, status]
  cortex_mission_dispatch: [id, status]
  cortex_mission_move: [id, status]
  cortex_mission_next: [nextOffset, results, results.id]
  cortex_mission_report: [id, status]
  cortex_mission_show: [id, status]
  cortex_note_review: [id]
  cortex_note_store: [id]
  cortex_powers: [nextOffset, powers]
  cortex_profile_get: [governance, governance.id, id, text]
  cortex_session_end: [session_id]
  cortex_session_start: [session_id]
  divergence.Artefact: [id, path]
  divergence.AxisReport: [weight, score, items, added, removed, modified, details]
  divergence.Difference: [id, kind, state, level -> releases.Level, cost, changed_by, reasons -> releases.Reason]
  divergence.Divergence: [score, a, b, ancestor, axes -> divergence.AxisReport, differences -> divergence.Difference,
    changed_on_both, version_clashes -> divergence.VersionClash, problems -> problems.Finding, notice]
  divergence.Exported: [path, commit, hash]
  divergence.Promoted: [id, path, action]
  divergence.Promotion: [atoms -> divergence.Promoted, plan -> storage.Write storage.Delete, problems
      -> problems.Finding]
  divergence.Recommendation: [=promote_to_souche, =investigate, =ignore]
  divergence.Signal: [a -> divergence.Artefact, b -> divergence.Artefact, confidence, recommendation
      -> divergence.Recommendation, reason]
  divergence.Signals: [signals -> divergence.Signal, notice]
  divergence.Snapshot: [name, commit, hash, time, message, dialects]
  divergence.SnapshotView: [name, commit, hash, time, message, dialects, counts, atoms]
  divergence.Verification: [name, valid, hash, actual]
  divergence.VersionClash: [id, version, a, b]
  documents.SettingsChange: [path, line, message]
  export_knowledge: [content, id]
  heartbeat: [session_id]
  install.Advance: [id, target, from_, to, level -> releases.Level, reasons -> releases.Reason]
  install.DeliveredFile: [path, atom, text]
  install.Delivery: [id, target, text, files -> install.DeliveredFile, losses -> model.Loss]
  install.DriftState: [=current, =outdated, =edited, =both, =removed]
  install.Export: [name, plugins -> install.Plugin, unreleased, losses -> model.Loss, plan -> storage.Write
      storage.Delete]
  install.HostSetup: [host, plan -> storage.Write storage.Delete, notices]
  install.Installation: [instances -> install.Pinned, merged, kept, warnings, plan -> storage.Write
      storage.Delete, left_out -> install.LeftOut, powers -> powers.Entry, offered -> install.Offered]
  install.InstanceDrift: [id, project, target, source, state -> install.DriftState, pinned, latest,
    level -> releases.Level, fields -> versions.FieldChange, files, missing, reasons -> releases.Reason,
    warnings, added]
  install.LeftOut: [id, target, code, message, hint]
  install.Offered: [id, kind, version, description, path, fault]
  install.Pinned: [id, version, project, target, source -> pins.Provenance, files, losses -> model.Loss,
    name, into]
  install.Plugin: [name, id, version, description]
  install.ProjectDrift: [instances -> install.InstanceDrift, is_current]
  install.Update: [updated -> install.Advance, held -> install.Advance, merged, losses -> model.Loss,
    warnings, plan -> storage.Write storage.Delete, left_out -> install.LeftOut]
  learning.Attribution: [=world, =capability, =strategy, =evidence, =unknown]
  learning.Evidence: [kind, summary, passed, acceptance_id, source_id]
  learning.Feedback: [id, at, task_id, outcome -> learning.Outcome, expected_success_probability,
    attribution -> learning.Attribution, attribution_source, evidence -> learning.Evidence, lesson,
    files, restates, difference]
  learning.Outcome: [=success, =partial, =failure]
  learning.TrackRecord: [version, uses, successes, partials, failures]
  list_atoms: [nextOffset, results, results.id]
  list_knowledge: [nextOffset, results, results.id]
  list_projects: [nextOffset, results, results.id]
  memory.Anchors: [note, hashes]
  memory.Association: [id, type -> memory.AssociationType, strength, title, content, tier -> memory.Tier,
    warning, freshness -> memory.Freshness]
  memory.AssociationType: [=TEMPORAL, =CAUSAL, =THEMATIC, =EMOTIONAL, =PERSON]
  memory.Deed: [=claim, =associate, =reclassify, =deprecate, =delete, =restore]
  memory.Ending: [=explicit, =timeout, =crash]
  memory.Event: [project, id, time, action -> memory.Deed, note, details, notes]
  memory.FileNote: [note -> memory.Note, salience, claims, recalls, last_referenced_at, swept_tier
      -> memory.Tier, deprecated, warning, associations -> memory.Association, freshness -> memory.Freshness,
    linked_files -> memory.LinkedFile, conflicts, not_shown, content, id]
  memory.Freshness: [=current, =changed, =gone]
  memory.Gap: [promotion, demotion]
  memory.Kind: [=memory, =knowledge, =MemoryDecision, =MemoryErreur, =MemoryPattern, =MemoryFeedback,
    =MemoryBlocage, =MemoryBesoin, =MemoryProjectDecision, =MemoryProjectRisque, =MemoryProjectConvention,
    =MemoryProjectReserve, =MemoryContradiction, =NotePraxis, =CheckpointTrace, =MemoryResilienceSignal]
  memory.LinkedFile: [path, now, freshness -> memory.Freshness]
  memory.Note: [project, path, fields, agent_id, anchors -> memory.Anchors, branch, content, created_at,
    files, id, kind -> memory.Kind, passage, session_id, tags, tier -> memory.Tier, title, valid_from,
    valid_until]
  memory.NoteHit: [note -> memory.Note, salience, claims, recalls, last_referenced_at, swept_tier
      -> memory.Tier, deprecated, warning, associations -> memory.Association, freshness -> memory.Freshness,
    linked_files -> memory.LinkedFile, conflicts, score, content, id]
  memory.NoteView: [note -> memory.Note, salience, claims, recalls, last_referenced_at, swept_tier
      -> memory.Tier, deprecated, warning, associations -> memory.Association, freshness -> memory.Freshness,
    linked_files -> memory.LinkedFile, conflicts, content, id]
  memory.Reached: [note -> memory.Note, salience, claims, recalls, last_referenced_at, swept_tier
      -> memory.Tier, deprecated, warning, associations -> memory.Association, freshness -> memory.Freshness,
    linked_files -> memory.LinkedFile, conflicts, score, via, content, id]
  memory.Results: [problems, mode, notice, fell_back]
  memory.Session: [id, project, agent_id, mind_type, branch, started_at, last_heartbeat_at, ended_at,
    ending -> memory.Ending]
  memory.Setting: [tier -> memory.Tier, threshold, value]
  memory.Tier: [=IDENTITY_CORE, =ACTIVE_CONTEXT, =LONG_TERM, =ARCHIVE]
  missions.Action: [=move, =report, =waiver, =check, =reconcile]
  missions.Attempt: [id, chance, preflight, outcome -> learning.Outcome, lesson]
  missions.Binding: [commit, files -> missions.BoundFile, profile -> missions.BoundProfile]
  missions.Board: [missions -> missions.MissionSummary, odms -> missions.Card, tasks -> missions.Card]
  missions.BoundFile: [path, hash]
  missions.BoundProfile: [id, version, hash, unreleased]
  missions.Card: [id, kind -> missions.Kind, project, mission, parent, status -> missions.Status,
    summary, priority, assignee, dependencies, waived, path, verdict, reference]
  missions.CheckResult: [criterion, command, exit_status, output, ending, passed]
  missions.CheckRun: [id, kind -> missions.Kind, project, mission, status -> missions.Status, path,
    plan -> storage.Write storage.Delete, event -> missions.Event, preflight, feedback, notes, problems
      -> problems.Finding, commands, passed]
  missions.Collected: [consumer, outcomes, known, plan -> storage.Write storage.Delete]
  missions.Conflict: [subject, message, reopens]
  missions.Dispatch: [id, kind -> missions.Kind, project, mission, status -> missions.Status, path,
    plan -> storage.Write storage.Delete, event -> missions.Event, preflight, feedback, notes, problems
      -> problems.Finding, moves -> missions.Event, waiting]
  missions.Event: [action -> missions.Action, mission, subject, number, from_ -> missions.Status,
    to -> missions.Status, actor, time, reason, hash, report, attempt, waived, context, binding ->
      missions.Binding, results -> missions.CheckResult, settles -> missions.Settlement, reopened,
    amends, mark, name, name_before]
  missions.FiledReport: [kind -> missions.ReportKind, actor, time, verdict, counts, path, fields,
    binding -> missions.Binding]
  missions.FinalReport: [id, kind -> missions.Kind, project, mission, parent, status -> missions.Status,
    summary, priority, assignee, dependencies, waived, path, verdict, tasks, signed, problems -> problems.Finding,
    parts -> missions.SubjectView, reference]
  missions.Job: [id, kind -> missions.Kind, project, mission, parent, status -> missions.Status, summary,
    priority, assignee, dependencies, waived, path, verdict, moves -> missions.Status, report -> missions.ReportKind,
    check, reference]
  missions.Kind: [=contract, =odm, =task]
  missions.MissionChange: [id, kind -> missions.Kind, project, mission, status -> missions.Status,
    path, plan -> storage.Write storage.Delete, event -> missions.Event, preflight, feedback, notes,
    problems -> problems.Finding]
  missions.MissionSummary: [id, kind -> missions.Kind, project, mission, parent, status -> missions.Status,
    summary, priority, assignee, dependencies, waived, path, verdict, tasks, signed, problems -> problems.Finding,
    reference]
  missions.Option: [to -> missions.Status, actors, blocked_by]
  missions.Promise: [kind, name, kept_by]
  missions.Proof: [id, description, check, state -> missions.State, evidence -> learning.Evidence,
    result -> missions.CheckResult]
  missions.Reconciliation: [id, kind -> missions.Kind, project, mission, status -> missions.Status,
    path, plan -> storage.Write storage.Delete, event -> missions.Event, preflight, feedback, notes,
    problems -> problems.Finding, settled -> missions.Conflict, waiting]
  missions.Recurring: [lesson, attempts, versions]
  missions.ReportKind: [=task, =qa, =closing]
  missions.Settlement: [subject, records]
  missions.State: [=met, =failed, =unproven]
  missions.Status: [=DRAFT, =SUBMITTED, =REFUSED, =VALIDATED, =READY_TO_DISPATCH, =PENDING, =READY,
    =IN_PROGRESS, =AMENDED, =PAUSED_ASK, =DELIVERED, =QA_IN_PROGRESS, =VERDICT_READY, =REWORK, =SIGNED,
    =FAILED, =COMPLETED, =CANCELLED, =ARCHIVED]
  missions.SubjectView: [id, kind -> missions.Kind, project, mission, parent, status -> missions.Status,
    summary, priority, assignee, dependencies, waived, path, verdict, hash, fields, markdown, children
      -> missions.Card, moves -> missions.Option, audit -> missions.Event, interventions -> missions.Event,
    reports -> missions.FiledReport, waiver -> missions.Event, attempts, problems -> problems.Finding,
    criteria -> missions.Proof, promises -> missions.Promise, changed_files, renewals, changed_after_delivery,
    learning -> missions.Attempt, history -> missions.Event, conflicts -> missions.Conflict, reference]
  missions.Suggestion: [id, path, lessons -> missions.Recurring, old, text, content_hash]
  model.AtomType: [=atom, =bloc, =profile, =governance, =taxonomy]
  model.BlocType: [=skill, =expertise, =methode, =tool, =scope]
  model.Loss: [atom, field, message, restriction]
  model.SideFile: [path, sha256, mode -> storage.Mode, powers, code]
  model.Status: [=draft, =active, =deprecated]
  model.Weight: [=core, =support]
  notes.Brief: [project, identity -> memory.NoteView, summaries -> memory.NoteView, blockers -> memory.NoteView,
    open_blockers, thresholds -> memory.Tier memory.Gap, conventions -> memory.NoteView, decisions
      -> memory.NoteView]
  notes.Ended: [id, session -> memory.Session, summary -> notes.Stored]
  notes.Imported: [project, imported, skipped, events, ids, problems -> problems.Finding]
  notes.NearDuplicate: [a -> memory.NoteView, b -> memory.NoteView, similarity, size, others]
  notes.Recorded: [id, event -> memory.Event, note -> memory.NoteView, plan -> storage.Write storage.Delete]
  notes.Reflection: [stale -> memory.NoteView, recent -> memory.NoteView, weakly_linked -> memory.NoteView,
    near_duplicates -> notes.NearDuplicate, totals]
  notes.Similar: [id, headline, similarity, may_contradict]
  notes.StaleNote: [id, project, headline, freshness -> memory.Freshness, files -> memory.LinkedFile]
  notes.Started: [id, session -> memory.Session, brief -> notes.Brief, closed -> memory.Session]
  notes.Stored: [id, path, project, kind, tier -> memory.Tier, understood -> memory.Setting, notice,
    plan -> storage.Write storage.Delete, problems -> problems.Finding, similar -> notes.Similar]
  notes.Sweep: [notes, promoted -> notes.TierMove, demoted -> notes.TierMove, thresholds -> memory.Tier
      memory.Gap]
  notes.TierMove: [id, before -> memory.Tier, after -> memory.Tier, salience]
  pins.Provenance: [url, ref, folder, commit, short_name]
  powers.Consent: [reason, path, is_new]
  powers.Entry: [path, line, atom, kind, subject, reason, approval -> powers.Consent]
  powers.PowerDiff: [gained -> powers.Entry, narrowed -> powers.Entry, changed_code -> powers.Entry,
    unread -> powers.Entry, approved -> powers.Consent powers.Entry, unapproved -> powers.Entry]
  powers.Powers: [powers -> powers.Entry, unread -> powers.Entry]
  problems.Finding: [code, severity -> problems.Severity, message, path, line, hint, is_error]
  problems.Severity: [=error, =warning, =remark]
  reclassify_memory: [id]
  reflect: [nearDuplicates, recent, recent.content, recent.id, stale, stale.content, stale.id, weaklyLinked,
    weaklyLinked.content, weaklyLinked.id]
  releases.Action: [=CREATE, =UPDATE, =DELETE]
  releases.Level: [=patch, =minor, =major]
  releases.Reason: [rule, level -> releases.Level, field, message]
  releases.Yank: [id, version, hash, time, reason]
  search_memory: [nextOffset, results, results.content, results.id, results.score]
  session_end: [session_id]
  session_start: [session_id]
  show_board: [missions, missions.id, missions.status, odms, odms.id, odms.status, tasks, tasks.id,
    tasks.status]
  show_note: [content, id]
  show_walk: [results, results.content, results.id, results.score]
  storage.Delete: [path]
  storage.Mode: [=100644, =100755, =120000]
  storage.Write: [path, data, executable, may_be_ignored]
  store_memory: [id]
  versions.Bump: [changes -> versions.Change, moves -> versions.Moved, withdrawn, left_out -> versions.LeftOut,
    problems -> problems.Finding, plan -> storage.Write storage.Delete, up_to_date]
  versions.Change: [id, path, action -> releases.Action, level -> releases.Level, from_, to, reasons
      -> releases.Reason, fields -> versions.FieldChange, affects, projects -> versions.ProjectPin]
  versions.Classification: [level -> releases.Level, reasons -> releases.Reason]
  versions.Diff: [changes -> versions.Change, problems -> problems.Finding, yanks -> releases.Yank,
    powers -> powers.PowerDiff, files -> versions.FileChange, settings -> documents.SettingsChange]
  versions.FieldChange: [field, old, new]
  versions.FileChange: [path, level -> releases.Level, message]
  versions.LeftOut: [id, path, code, message]
  versions.Moved: [id, from_, to]
  versions.ProjectPin: [project, version]
  workspace.Attention: [atoms, problems -> problems.Finding, unreleased -> versions.Change, drift
      -> install.InstanceDrift, open_work -> missions.Card, recent_failures -> learning.Feedback,
    notices, stale_notes -> notes.StaleNote]
  workspace.LogEntry: [time, id, action -> releases.Action, version, previous, bump -> releases.Level,
    changed_fields, hash, reasons -> releases.Reason, scope -> workspace.Scope, project, actor, summary]
  workspace.Scope: [=catalogue, =workspace, =memory]
  workspace.Validation: [atoms, problems -> problems.Finding, known, fixed -> problems.Finding, plan
      -> storage.Write storage.Delete, settings -> documents.SettingsChange]
