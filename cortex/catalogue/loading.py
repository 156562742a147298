"""Builds the catalogue of a tree."""

from collections.abc import Collection

from cortex.catalogue.atom import Atom
from cortex.catalogue.catalogue import Catalogue
from cortex.catalogue.contents import Contents
from cortex.catalogue.dialects import DIALECTS
from cortex.catalogue.identity import NO_PAST, Known, Past
from cortex.catalogue.reading import known_name
from cortex.documents.settings import Settings, read_settings
from cortex.layout import SETTINGS_PATH
from cortex.problems import Unreadable
from cortex.storage.tree import Tree


def load_settings(tree: Tree) -> Settings:
    if SETTINGS_PATH not in tree.entries:
        return Settings()
    try:
        return read_settings(tree.get(tree.follow(SETTINGS_PATH) or "") or tree.read(SETTINGS_PATH))
    except Unreadable as fault:
        raise fault.refusal(SETTINGS_PATH) from None


def load_catalogue(
    tree: Tree,
    settings: Settings,
    past: Past = NO_PAST,
    skip: Collection[str] = (),
    like: Catalogue | None = None,
) -> Catalogue:
    """`past` has the atoms whose ids must be kept, and `skip` the paths that are no atoms.

    `like` is a catalogue that has many of the same files, which then need not be examined again.
    """
    contents = Contents(tree, settings, past, skip, like.contents if like else None)
    return Catalogue(tree, settings, contents).with_findings(
        [*settings.findings, *contents.findings]
    )


def as_known(atom: Atom) -> Known:
    name = atom.id if atom.dialect == "cortex" else known_name(DIALECTS[atom.dialect], atom.source)
    return Known(atom.id, atom.path, atom.dialect, name, atom.hash)
