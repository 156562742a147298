"""What hosts' dialects share: a header with a table of keys, or a file with a fixed name."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from cortex.documents.document import Document, Syntax
from cortex.documents.lists import COLLECTIONS, comma_list, scalar_text, tool_list
from cortex.documents.spelling import closest, fold
from cortex.documents.vocabulary import choose, flag
from cortex.model.atom import Dialect, Reading
from cortex.model.source import Candidate, Claim, SourceFile
from cortex.model.terms import AtomType, BlocType, Status, slug
from cortex.problems import Finding, error, warning

_LIMITS = frozenset({"tools", "disallowedTools"})


@dataclass(frozen=True, slots=True)
class Shape:
    read: Callable[[Any], Any]
    """Gives None for a value of another shape."""
    wanted: str


def _text(value: Any) -> str | None:
    return None if isinstance(value, COLLECTIONS) else scalar_text(value).strip()


def _person(value: Any) -> str | None:
    return _text(value.get("name") if isinstance(value, dict) else value)


TEXT = Shape(_text, "text")
FLAG = Shape(flag, "true or false")
NAMES = Shape(comma_list, "a list")
TOOLS = Shape(tool_list, "a list of tools")
ANY = Shape(lambda value: value, "")

Keys = Mapping[str, tuple[str, Shape]]
"""Each key of a host's, with Cortex's name for it and its shape."""

# Any adopted file may have these, at the top or under `metadata`. Hosts pay them no attention.
_CATALOGUE_KEYS: Keys = {
    "label": ("label", TEXT),
    "status": ("status", Shape(lambda value: choose(_text(value) or "", list(Status)), "")),
    "tags": ("tags", NAMES),
    "keywords": ("keywords", NAMES),
    "category": ("category", TEXT),
    "examples": ("examples", Shape(lambda value: value if isinstance(value, list) else None, "")),
    "sourceDocId": ("sourceDocId", TEXT),
    "contributor": ("contributor", TEXT),
    "author": ("contributor", Shape(_person, "")),
}
_TOLERATED = frozenset({*_CATALOGUE_KEYS, "id", "name", "version", "versionSemver", "metadata"})


class HeaderDialect(Dialect):
    noun: ClassVar[str]
    """What the host calls such files, in the plural."""
    type: ClassVar[AtomType] = AtomType.BLOC
    bloc_type: ClassVar[BlocType | None] = None
    keys: ClassVar[Keys]
    other_keys: ClassVar[frozenset[str]] = frozenset()
    """Keys that the host knows, and that mean nothing special to Cortex."""
    required: ClassVar[tuple[str, ...]] = ()
    confusions: ClassVar[Mapping[str, str]] = {}
    """Keys, folded, that people carry over from another format, with this format's own."""

    def read(self, source: SourceFile) -> Reading:
        values: dict[str, Any] = {"type": self.type}
        if self.bloc_type:
            values["blocType"] = self.bloc_type
        extras = {k: v for k, v in source.document.fields.items() if k != self.body_key}
        findings = [*self._check_file(source), *self._check_keys(source)]
        for key, (name, shape) in {"name": ("name", TEXT), **self.keys}.items():
            if key not in extras:
                continue
            if extras[key] in (None, ""):
                del extras[key]
            elif (value := shape.read(extras[key])) is not None:
                values[name] = value
                del extras[key]
            else:
                # Taking a garbled limit for no limit would misreport what the agent may do.
                report = error if name in _LIMITS else warning
                message = f'"{key}" must be {shape.wanted}'
                hint = (
                    "If it is text, put it in quotes."
                    if shape is TEXT
                    else f"Write {shape.wanted}."
                )
                findings.append(
                    report("invalid-value", message, source.path, source.line(key), hint)
                )
        if isinstance(extras.get("metadata"), dict):
            extras["metadata"] = dict(extras["metadata"])
        for holder in (extras, extras.get("metadata")):
            if isinstance(holder, dict):
                _take_catalogue_keys(holder, values)
        # To every host, a list with "*" in it is no limit at all.
        if "*" in values.get("tools", ()):
            del values["tools"]
        findings += self.refine(source, values)
        return Reading(values, extras, findings)

    def key_for(self, field: str) -> str:
        return next((key for key, (name, _) in self.keys.items() if name == field), field)

    def refine(self, source: SourceFile, values: dict[str, Any]) -> Iterator[Finding]:
        """Adjust `values` to the host's own rules, and report where the file breaks them."""
        return iter(())

    def meant_key(self, key: str) -> str | None:
        """The host's key that an unknown one is a slip for."""
        if key in self.keys or key in self.other_keys or key in _TOLERATED or key == self.body_key:
            return None
        known = [*self.keys, *self.other_keys]
        return self.confusions.get(fold(key)) or closest(key, known, cutoff=0.8)

    def _check_file(self, source: SourceFile) -> Iterator[Finding]:
        document = source.document
        for remark in document.header.remarks:
            if remark.code != "loose-yaml" or remark.key not in self.bare_keys:
                yield remark.finding(source.path)
        yield from check_encoding(source)
        if document.header.first_line > 2:
            message = "blank lines come before the header, so a host may not see it"
            yield warning("header-not-first", message, source.path, 1, 'Start the file with "---".')

    def _check_keys(self, source: SourceFile) -> Iterator[Finding]:
        fields = source.document.fields
        misspelt = {key: meant for key in fields if (meant := self.meant_key(key))}
        for key, meant in misspelt.items():
            message = f'{self.noun} ignore "{key}"'
            if meant == "tools" and "tools" not in fields and self.type is AtomType.PROFILE:
                message += ", so this one may use every tool"
            hint = f'Did you mean "{meant}"? {"Merge the two" if meant in fields else "Rename it"}.'
            yield warning("misspelt-key", message, source.path, source.line(key), hint)
        absent = (key for key in self.required if fields.get(key) in (None, ""))
        if missing := [key for key in absent if key not in misspelt.values()]:
            keys = " and ".join(f'"{key}"' for key in missing)
            # A plugin's agent, and any skill, still loads in some hosts.
            is_certain = self.type is AtomType.PROFILE and source.plugin is None
            message = f"this has no {keys}, so " + (
                "the host skips it" if is_certain else "a host may skip it"
            )
            line, hint = source.line(missing[0]), f"Add {keys} to the header."
            yield warning("missing-field", message, source.path, line, hint)


def at_home(candidate: Candidate, *folders: str, suffix: str = ".md") -> Claim:
    """The claim to a file in one of the folders that its host loads such files from."""
    is_ours = candidate.name.lower().endswith(suffix) and not candidate.is_held
    return Claim.HOME if is_ours and any(map(candidate.is_under, folders)) else Claim.NONE


def check_encoding(source: SourceFile) -> Iterator[Finding]:
    if (encoding := source.document.encoding) != "utf-8":
        message = f"the file is saved as {encoding}, and hosts read UTF-8"
        yield warning("not-utf8", message, source.path, 1, "Save it as UTF-8.")


def over_limit(source: SourceFile, key: str, limit: int) -> Iterator[Finding]:
    if (length := len(source.text(key))) > limit:
        message = f'"{key}" has {length:,} characters, and hosts take {limit:,} at most'
        yield warning("host-limit", message, source.path, source.line(key), "Shorten it.")


def _take_catalogue_keys(holder: dict[str, Any], values: dict[str, Any]) -> None:
    for key, (name, shape) in _CATALOGUE_KEYS.items():
        if key in holder and name not in values and (value := shape.read(holder[key])):
            values[name] = value
            del holder[key]


class FixedNameDialect(Dialect):
    bloc_type: ClassVar[BlocType]
    places: ClassVar[dict[str, str]]
    """How its files' paths end, each with the id that such a file has at the top."""

    def place(self, path: str) -> str | None:
        if not path.endswith(tuple(self.places)):
            return None
        return next((end for end in self.places if f"/{path}".endswith(f"/{end}")), None)

    def is_main_file(self, path: str) -> bool:
        return self.place(path) is not None

    def stem(self, path: str) -> str:
        """A repository may have one in every folder, so the folders are part of the name."""
        if (end := self.place(path)) is None:
            return super().stem(path)
        folders = map(slug, path.removesuffix(end).split("/"))
        return ".".join([*filter(None, folders), self.places[end]])

    def read(self, source: SourceFile) -> Reading:
        values: dict[str, Any] = {"type": AtomType.BLOC, "blocType": self.bloc_type}
        extras = dict(source.document.fields)
        findings = [*check_encoding(source), *self.take(source, extras, values)]
        return Reading(values, extras, findings)

    def take(
        self, source: SourceFile, fields: dict[str, Any], values: dict[str, Any]
    ) -> Iterator[Finding]:
        """Move what Cortex understands from `fields` to `values`, and report the faults."""
        return iter(())


class ProgramsDialect(Dialect):
    """A host's file of hooks, or of MCP servers. Its `settings` say where it is."""

    is_settings = True
    syntax = Syntax.JSONC
    suffixes = (".json",)
    fields: ClassVar[Mapping[str, str]] = {"hooks": "hooks"}
    """Each key that holds them, with Cortex's name for it."""

    def is_main_file(self, path: str) -> bool:
        return self.settings is not None and self.settings.claims(path)

    def claims(self, candidate: Candidate) -> Claim:
        is_ours = not candidate.is_held and self.is_main_file(candidate.path)
        return Claim.NAME if is_ours else Claim.NONE

    def is_atom(self, document: Document, was_one: bool) -> bool:
        return was_one or any(map(document.fields.get, self.fields))

    def key_for(self, field: str) -> str:
        return next((key for key, name in self.fields.items() if name == field), field)

    def stem(self, path: str) -> str:
        """`.cursor/hooks.json` is `cursor.hooks`."""
        return ".".join(dict.fromkeys(filter(None, map(slug, path.rpartition(".")[0].split("/")))))

    def read(self, source: SourceFile) -> Reading:
        values: dict[str, Any] = {"type": AtomType.BLOC, "blocType": BlocType.TOOL}
        extras, findings = dict(source.document.fields), list(check_encoding(source))
        for key, name in self.fields.items():
            if not isinstance(extras.get(key) or {}, dict | list):
                findings.append(wrong_shape(source, "a mapping", key))
            elif extras.get(key) and name not in values:
                values[name] = extras.pop(key)
        return Reading(values, extras, findings)


def wrong_shape(source: SourceFile, wanted: str, *path: str) -> Finding:
    """An error, because a garbled grant would be misreported as none."""
    message = f'"{".".join(path)}" must be {wanted}'
    return error("invalid-value", message, source.path, source.line(*path), f"Write {wanted}.")
