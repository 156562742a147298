"""What Cortex must know of a host: its dialects, where it loads each form, and its setup."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from cortex.model.atom import Atom, Dialect, Form
from cortex.model.edits import Edit, Entry
from cortex.model.programs import HookFile, Server, ServerFile

MCP_SERVER = Server("cortex", ["mcp"])
"""How a host starts Cortex's own server."""
SUPPORT = ".agents/cortex/"
"""Where the files go that an atom draws in from outside its own folder, for any host."""


@dataclass(frozen=True, slots=True)
class Loss:
    """What an atom says that a host cannot."""

    atom: str
    field: str
    message: str
    restriction: bool = False
    """Whether it was a limit."""


class Conversion(NamedTuple):
    """An atom that is to be written in a dialect that is not its own."""

    atom: Atom
    host: "Host"
    folded: Sequence[Atom] = ()
    """For a profile: the blocs whose text goes into its own."""
    skills: Sequence[str] = ()
    """The names of the skills that go beside it."""
    governance: Sequence[Atom] = ()


class Written(NamedTuple):
    text: str
    losses: list[Loss]


@dataclass(frozen=True, eq=False, repr=False)
class Slot:
    """Where a host loads one form of atom from, and how that is written."""

    dialect: Dialect | None
    """None where the text goes in a marked block of a file that is otherwise the user's."""
    pattern: str
    """The path, with `{}` for the name."""
    write: Callable[[Conversion], Written]
    nests: bool = False
    """Whether the host also looks in folders below."""
    is_named_by_header: bool = False
    """Whether the file's own name means nothing to the host."""
    attaches_on_request: bool = False
    """Whether the host can read a rule only when its description fits."""
    names_agent: bool = False
    """Whether the file's name is the only one that an agent has there."""


class Setup(NamedTuple):
    edits: Sequence[Edit]
    next_step: str


class Marketplace(NamedTuple):
    """How a catalogue is exported as plugins."""

    listing: str
    manifest: str
    dialect: Dialect
    plugin: "Host"
    """What a plugin can hold. Its paths start at the plugin's folder."""
    advice: str
    """How to add it, with `{}` for its folder."""
    own_name: Callable[[str], str]
    plugin_name: Callable[[str], str]
    """Each gives the nearest name that the host does not keep for its maker."""


class Confirmed(NamedTuple):
    """What the host's own client does in the tests with what Cortex writes for it."""

    client: str
    """Its package on npm, with the version that the tests install."""
    has_commands: bool = False

    @property
    def kinds(self) -> set[str]:
        usual = {"skill", "agent", "rule", "hook", "server", "setup", "user"}
        return usual | {"command"} if self.has_commands else usual


@dataclass(frozen=True, eq=False, repr=False)
class Host:
    name: str
    title: str
    slots: Mapping[Form, Slot]
    """The skill's is required. Another form without one is written as a skill."""
    dialects: Sequence[Dialect] = ()
    """Those that it brings. It may also take another host's."""
    aliases: Sequence[str] = ()
    instruction_files: Sequence[str] = ()
    """The names of the files that it loads into every conversation."""
    reads_all_skill_fields: bool = False
    """Whether it obeys more of a skill's header than the open format has."""
    prefers_rules: bool = False
    """Whether knowledge is better written as a rule than as a skill."""
    ignored: frozenset[str] = frozenset()
    """Fields that it pays no attention to, even in an agent of its own dialect."""
    setup: Setup | None = None
    marketplace: Marketplace | None = None
    hooks: HookFile | None = None
    servers: Sequence[ServerFile] = ()
    permissions: Callable[[Atom], Sequence[Entry]] = lambda _: ()
    """The entries for what an atom of its own settings allows and denies."""
    scripts: str | None = None
    """The folder that people keep its hooks' scripts in."""
    marks: Sequence[str] = ()
    """The files and folders by which a repository is seen to use it."""
    user_paths: Mapping[str, str] = field(default_factory=dict)
    """How paths start in a project, each with how they do in the home folder."""
    manual_skills: Mapping[str, str] | None = field(default_factory=dict)
    """The files that keep its model from starting a skill. None if nothing can."""
    bounds_hook: Entry | None = None
    """Has Cortex hold an agent to the arguments in its list of tools, which the host ignores."""
    hook_switches: Sequence[str] = ()
    """The files in which `disableAllHooks` turns off every hook."""
    shares_governance: bool = False
    """Whether its agents read the always-on file, so that a rule need be written only there."""
    most_instruction_bytes: int | None = None
    confirmed: Confirmed | None = None
    is_a_plugin: bool = False
    """Whether its paths start at a plugin's folder, which holds nothing from outside."""

    def for_user(self) -> "Host":
        """With its places in the home folder. A form that has none there becomes a skill."""

        def moved(path: str) -> str:
            starts = (start for start in self.user_paths if path.startswith(start))
            return next((self.user_paths[s] + path.removeprefix(s) for s in starts), "")

        slots = {f: replace(s, pattern=p) for f, s in self.slots.items() if (p := moved(s.pattern))}
        hooks = self.hooks and self.hooks._replace(path=moved(self.hooks.path))
        servers = [each._replace(path=path) for each in self.servers if (path := moved(each.path))]
        places: dict[str, Any] = {"slots": slots, "hooks": hooks, "servers": servers}
        return replace(self, **places, scripts=None, bounds_hook=None)

    def takes_unchanged(self, dialect: Dialect | None) -> bool:
        return dialect is not None and any(slot.dialect is dialect for slot in self.slots.values())


def hook_entry(file: HookFile, event: str, matcher: str, fields: Mapping[str, Any]) -> Entry:
    item = file.item(matcher, fields)
    return Entry(file.path, ("hooks", event), item, True, file.has_comments, file.preamble)


def server_entry(file: ServerFile, name: str, definition: object) -> Entry:
    return Entry(file.path, (file.section, name), definition, has_comments=file.has_comments)


def own_server(file: ServerFile, server: Server = MCP_SERVER) -> Entry:
    return server_entry(file, "cortex", file.write(server))


def own_hooks(file: HookFile, host: str) -> list[Entry]:
    """Has the host run Cortex at the start, and before and after every call."""
    events = (file.events[name] for name in ("SessionStart", "PreToolUse", "PostToolUse"))
    return [hook_entry(file, event, "", file.command(f"cortex hook {host}")) for event in events]
