"""How each kind of atom is named, explained and drawn."""

from typing import NamedTuple

from cortex.catalogue.atom import Atom


class Kind(NamedTuple):
    key: str
    name: str
    plural: str
    icon: str
    about: str


KINDS = {
    row[0]: Kind(*row)
    for row in (
        ("profile", "Profile", "Profiles", "person", "An agent: its role, its limits, its blocs."),
        ("skill", "Skill", "Skills", "zap", "Something that an agent knows how to do."),
        ("expertise", "Expertise", "Expertise", "book", "What an agent knows of a subject."),
        ("methode", "Methode", "Methodes", "tasklist", "A method: steps to follow, or a command."),
        ("tool", "Tool", "Tools", "tools", "Grants tools or MCP servers to a profile."),
        ("scope", "Scope", "Scopes", "lock", "Sets what a profile may not do."),
        ("governance", "Governance", "Governance", "law", "A rule of conduct, or a pack of them."),
        ("atom", "Atom", "Plugins and other atoms", "package", "Composites, and free-form text."),
        ("taxonomy", "Taxonomy", "Taxonomies", "tag", "Declares the familles (families)."),
    )
}


def kind_of(atom: Atom) -> Kind:
    kind = KINDS[atom.bloc_type or atom.type]
    return kind._replace(name="Plugin") if atom.dialect == "claude-plugin" else kind
