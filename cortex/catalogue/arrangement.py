"""Puts the files together: gives each its id, joins references, and checks what is between them."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from cortex.catalogue.discovery import Found, Membership
from cortex.catalogue.file_facts import Arrangement, FileSummary
from cortex.catalogue.identity import Claimant, Known, identify
from cortex.catalogue.linking import Classified, inheritance, less_references, named_references
from cortex.documents.settings import Settings
from cortex.documents.spelling import Speller, did_you_mean, fold, listed
from cortex.hosts.registry import DIALECTS
from cortex.model.atom import Dialect, Form
from cortex.model.terms import CONTAINERS, RELATION_FIELDS, AtomType, Relation, Status, is_id, slug
from cortex.problems import Finding, error, plain, remark, warning
from cortex.storage.tree import Tree

# Each is a search of every id, and the time of a check must not grow with the square of its size.
_MOST_SUGGESTIONS = 200
_TARGET_TYPES = {Relation.EQUIPE_DE: AtomType.BLOC, Relation.DERIVED_FROM: AtomType.PROFILE}


class Node(NamedTuple):
    id: str
    path: str
    dialect: Dialect
    type: str
    status: str
    values: Mapping[str, Any]
    famille: str | None
    sous_famille: str | None
    lines: Mapping[Any, int]
    uses: tuple[tuple[str, Relation], ...] = ()
    """Empty until it is joined."""

    @classmethod
    def of(
        cls, identifier: str, path: str, summary: FileSummary, resolved: Mapping[str, Any]
    ) -> "Node":
        about = (DIALECTS[summary.dialect], summary.kind.partition("/")[0], summary.status)
        taxonomy = (summary.famille, summary.sous_famille)
        return cls(
            identifier, path, *about, {**summary.values, **resolved}, *taxonomy, summary.lines
        )

    def without(self, ids: Collection[str]) -> "Node":
        return self._replace(values=less_references(self.values, ids)) if ids else self

    def line(self, field: str) -> int:
        return self.lines.get(field, 1)

    def line_of_use(self, identifier: str, relation: Relation) -> int:
        field = RELATION_FIELDS[relation]
        position = [i for i, each in self.uses if each is relation].index(identifier)
        return self.lines.get((field, position)) or self.line(field)


def join_all(nodes: Mapping[str, Node]) -> tuple[dict[str, Node], list[list[str]]]:
    """The nodes, joined, with each after those that it uses; and the cycles that were cut."""
    needs = {
        identifier: {used for used, _ in named_references(node.values) if used in nodes}
        for identifier, node in nodes.items()
    }
    needed_by = defaultdict(list)
    for identifier, needed in needs.items():
        for other in needed:
            needed_by[other].append(identifier)
    joined: dict[str, Node] = {}
    cycles = []
    ready = deque(identifier for identifier, needed in needs.items() if not needed)
    while needs:
        if not ready:
            cycles.append(_find_cycle(needs))
            ready.extend(cycles[-1])
        identifier = ready.popleft()
        if needs.pop(identifier, None) is None:
            continue
        joined[identifier] = _join(nodes[identifier], joined)
        for user in needed_by.get(identifier, ()):
            if user in needs:
                needs[user].discard(identifier)
                if not needs[user]:
                    ready.append(user)
    return joined, cycles


def _join(node: Node, joined: Mapping[str, Node]) -> Node:
    if not node.values:
        return node
    parent = joined.get(node.values.get("derivedFrom", ""))
    if parent is not None and parent.type == AtomType.PROFILE:
        node = node._replace(**inheritance(node, parent))
    return node._replace(uses=tuple(dict.fromkeys(named_references(node.values))))


def _find_cycle(needs: Mapping[str, set[str]]) -> list[str]:
    """Everything left waits for something else that is left, so any walk comes round."""
    walked: dict[str, int] = {}
    current = next(iter(needs))
    while current not in walked:
        walked[current] = len(walked)
        current = min(needs[current])
    return list(walked)[walked[current] :]


def check_references(atoms: Mapping[str, Node], unread: Collection[str]) -> Iterator[Finding]:
    @cache
    def speller(wanted: AtomType | None) -> Speller:
        return Speller(atom.id for atom in atoms.values() if wanted in (None, atom.type))

    @cache
    def suggestion(name: str, wanted: AtomType | None) -> str:
        is_spent = suggestion.cache_info().currsize >= _MOST_SUGGESTIONS
        return "" if is_spent else did_you_mean(name, speller(wanted))

    for atom in atoms.values():
        for used, relation in atom.uses:
            target, wanted = atoms.get(used), _TARGET_TYPES.get(relation)
            report, code = error, "broken-reference"
            if target is None and _is_foreign(atom, used):
                report, message = remark, f'{atom.id} uses "{used}", which is another plugin\'s'
                hint = "Whoever installs this needs that plugin too."
            elif target is None and used not in unread:
                message = f'{atom.id} uses "{used}", which is not in the catalogue'
                hint = suggestion(used, wanted) or "Add it, or drop the reference."
            elif target is not None and wanted not in (None, target.type):
                field = RELATION_FIELDS[relation]
                message = f'"{field}" takes a {wanted}, but "{used}" has the type {target.type}'
                hint = f"Name a {wanted} here."
            elif target and target.status == Status.DEPRECATED and atom.status != target.status:
                report, code = warning, "deprecated-use"
                message = f'{atom.id} uses "{used}", which is deprecated'
                hint = "Move to what replaces it."
            else:
                continue
            yield report(code, message, atom.path, atom.line_of_use(used, relation), hint)


def _is_foreign(atom: Node, reference: str) -> bool:
    """As `office:sheets` is, which a host looks for among the plugins that are installed."""
    return ":" in reference and not atom.dialect.is_native


def check_namesakes(found: Mapping[str, Found], ids: Mapping[str, str]) -> Iterator[Finding]:
    """Only those of one kind and place, since a host then loads just one of them."""
    groups = defaultdict(list)
    for each in (found[path] for path in ids):
        dialect = DIALECTS[each.summary.dialect]
        is_named = dialect.form in (Form.AGENT, Form.SKILL) or dialect.members
        if is_named and (name := each.summary.written_name):
            groups[dialect.form, name.casefold(), _collection(each)].append(each)
    for group in (group for group in groups.values() if len(group) > 1):
        for each in group:
            others = listed((other.path for other in group if other is not each), 3)
            message = f'the name "{each.summary.written_name}" is also that of {others}'
            hint = (
                f'A host loads only one of them, so rename this one. Its id is "{ids[each.path]}".'
            )
            yield warning("duplicate-name", message, each.path, each.summary.line, hint)


def _collection(file: Found) -> str:
    """The folder whose files of this kind a host would load together."""
    if file.plugin and not DIALECTS[file.summary.dialect].members:
        return file.plugin
    folders = (file.path if file.folder is None else file.folder).split("/")[:-1]
    depth = next((n for n, name in enumerate(folders) if name.lower() in CONTAINERS), len(folders))
    return "/".join(folders[:depth])


def check_cycles(atoms: Mapping[str, Node], cycles: Iterable[list[str]]) -> Iterator[Finding]:
    for cycle in cycles:
        route = " → ".join([*cycle[:12], *(["…"] if len(cycle) > 12 else []), cycle[0]])
        for identifier, following in zip(cycle, [*cycle[1:], cycle[0]], strict=True):
            atom = atoms[identifier]
            line = next((atom.line_of_use(*use) for use in atom.uses if use[0] == following), 1)
            message = f"{identifier} ends up using itself: {route}"
            yield error("cycle", message, atom.path, line, "Drop one of these references.")


def check_inherited_identity(atoms: Mapping[str, Node]) -> Iterator[Finding]:
    """A variante of an adopted agent has no role or mission to inherit."""
    for atom in atoms.values():
        parent = atoms.get(atom.values.get("derivedFrom", ""))
        if parent and not parent.dialect.is_native:
            for key in (key for key in ("role", "mission") if key not in atom.values):
                message = f'"{key}" is missing, and {parent.id} has none to inherit'
                yield error("missing-field", message, atom.path, 1, f'Add "{key}".')


def declared_familles(atoms: Iterable[Classified]) -> dict[str, set[str]]:
    """Each famille with its sous-familles, from taxonomy atoms and adopted files' folders."""
    familles: dict[str, set[str]] = defaultdict(set)
    for atom in atoms:
        for name, children in atom.values.get("familles", {}).items():
            familles[name].update(children or ())
        if not atom.dialect.is_native and atom.famille:
            familles[atom.famille].update(filter(None, [atom.sous_famille]))
    return dict(familles)


def check_taxonomy(atoms: Mapping[str, Node]) -> Iterator[Finding]:
    familles = declared_familles(atoms.values())
    children: dict[str, set[str]] = defaultdict(set)
    for name, declared in familles.items():
        children[fold(name)].update(declared)
    for atom in atoms.values():
        famille, child = atom.famille, atom.sous_famille
        if not atom.dialect.is_native:
            continue
        if famille and fold(famille) not in children:
            message = f'no taxonomy declares the famille "{famille}"'
            hint = did_you_mean(famille, familles, 'Add it to a taxonomy\'s "familles".')
            yield error("unknown-famille", message, atom.path, atom.line("famille"), hint)
        elif child and fold(child) not in map(fold, children.get(fold(famille or ""), ())):
            parents = [name for name, held in familles.items() if fold(child) in map(fold, held)]
            line = atom.line("sousFamille")
            if parents:
                message = f'the sous-famille "{child}" belongs to {listed(parents)}'
                message += f', not to "{famille}"' if famille else ", but no famille is set"
                yield error(
                    "famille-mismatch", message, atom.path, line, f"Set famille: {parents[0]}"
                )
            else:
                message = f'no taxonomy declares the sous-famille "{child}"'
                choices = children.get(fold(famille or ""), ())
                hint = did_you_mean(child, choices, "Add it to its famille in a taxonomy.")
                yield error("unknown-famille", message, atom.path, line, hint)


def arrange(
    files: Sequence[Found],
    findings: Iterable[Finding],
    tree: Tree,
    settings: Settings,
    known: Sequence[Known],
    hashes: Callable[[list[Found]], Mapping[str, str]],
) -> Arrangement:
    """`hashes` is asked only if an atom may have moved."""
    found = {each.path: each for each in files if each.summary.is_atom or not each.is_whole}
    claimants = {path: _claimant(each) for path, each in found.items()}
    identities = identify(
        list(claimants.values()), known, lambda ps: hashes([found[p] for p in ps])
    )
    findings = [*findings, *identities.findings, *check_namesakes(found, identities.ids)]

    membership = Membership(tree, found, claimants, identities.ids)
    nodes, resolved, unread = {}, {}, dict(identities.undecided)
    for path, identifier in sorted(identities.ids.items(), key=lambda pair: pair[1]):
        if not (each := found[path]).is_read:
            unread[identifier] = path
            continue
        resolved[identifier] = membership.resolve(each)
        nodes[identifier] = Node.of(identifier, path, each.summary, resolved[identifier])
        if each.summary.written_id:
            findings += _check_id(identifier, each)

    joined, cycles = join_all(nodes)
    findings += check_references(joined, unread)
    findings += check_cycles(joined, cycles)
    findings += check_inherited_identity(joined)
    findings += check_taxonomy(joined)
    if excused := _excused_references(joined, unread, settings):
        joined, _ = join_all({i: node.without(excused.get(i, ())) for i, node in nodes.items()})
    return {
        "outlines": [_outline(node, found[node.path]) for node in joined.values()],
        "count": len(joined),
        "governing": [i for i, node in joined.items() if found[node.path].summary.may_govern],
        "plugins": {path: each.plugin for path, each in found.items() if each.plugin is not None},
        "resolved": {i: ids for i, values in resolved.items() for ids in values.values()},
        "excused": excused,
        "unread": unread,
        "partial": {each.path for each in files if not each.is_whole},
        "unclaimed": set(),
        "findings": plain(findings),
    }


def _claimant(found: Found) -> Claimant:
    summary, path = found.summary, found.path
    return Claimant(
        path=path,
        dialect=summary.dialect,
        name=summary.name,
        is_explicit=bool(summary.written_id and slug(summary.written_id)),
        is_read=found.is_read,
        place=path if found.folder is None else found.folder,
        stem=DIALECTS[summary.dialect].stem(path),
        line=summary.line,
    )


def _outline(node: Node, found: Found) -> tuple[Any, ...]:
    """The first fields of an `Outline`: those that an ordinary edit leaves as they are."""
    summary = found.summary
    name = node.id if DIALECTS[summary.dialect].is_native else summary.known_name
    about = (node.id, node.path, summary.dialect, name, summary.kind, summary.status, found.folder)
    return (*about, tuple(found.side_paths), tuple(dict.fromkeys(i for i, _ in node.uses)))


def _excused_references(
    nodes: Mapping[str, Node], unread: Container[str], settings: Settings
) -> dict[str, set[str]]:
    """References that lead nowhere, and are no fault. A release could not pin them, so they go."""
    excused: dict[str, set[str]] = {}
    earlier: set[str] = set()
    for node in nodes.values():
        for used in (i for i, _ in node.uses if i not in earlier and i not in unread):
            code = "cycle" if used in nodes else "broken-reference"
            if _is_foreign(node, used) or settings.silences(code, node.path):
                excused.setdefault(node.id, set()).add(used)
        earlier.add(node.id)
    return excused


def _check_id(identifier: str, found: Found) -> Iterator[Finding]:
    written = found.summary.written_id
    if not DIALECTS[found.summary.dialect].is_native and not is_id(written):
        message = f'"{written}" is not a valid id, so this atom goes by "{identifier}"'
        hint = f"Write id: {identifier}"
        yield remark("invalid-value", message, found.path, found.summary.line, hint)
