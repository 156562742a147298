"""The rules for side files. They never need an old file's content, which a clone may lack."""

from collections.abc import Iterator

from cortex.catalogue.atom import Atom
from cortex.catalogue.dialects.claude_plugin import listed_paths
from cortex.catalogue.hashing import SideFile
from cortex.documents.text import composed
from cortex.storage.tree import Mode
from cortex.versions.reasons import Reason, Rule


def side_file_reasons(old: Atom, new: Atom) -> Iterator[Reason]:
    before, after = ({composed(f.path): f for f in atom.source.side_files} for atom in (old, new))
    arrived = {f.sha256: path for path, f in after.items() if before.get(path) != f}
    for path, file in before.items():
        if path in after:
            continue
        if file.sha256 in arrived and not _configures_programs(old, path):
            yield Rule.CONTENT_CHANGED.because(path, f"moved to {arrived[file.sha256]}")
        else:
            yield Rule.CAPABILITY_REMOVED.because(path, "removed this file")
    moved = {(f.sha256, f.mode) for path, f in before.items() if path not in after}
    for path, file in after.items():
        was = before.get(path)
        if was == file:
            continue
        if _configures_programs(new, path):
            verb = "changed" if was else "added"
            yield Rule.PRIVILEGE_GAINED.because(path, f"{verb} the plugin's hooks or servers")
        elif was or (file.sha256, file.mode) not in moved:
            yield _written(path, was, file)


def side_texts(atom: Atom) -> Iterator[str]:
    for file in atom.source.side_files:
        if (text := atom.source.side_text(file)) and len(text) < 1_000_000:
            yield text


def _written(path: str, old: SideFile | None, new: SideFile) -> Reason:
    if new.mode is Mode.EXECUTABLE and (old is None or old.mode is not new.mode):
        return Rule.PRIVILEGE_GAINED.because(path, "a new executable")
    if old is None:
        return Rule.CONTENT_ADDED.because(path, "added this file")
    what = "this file's mode" if old.sha256 == new.sha256 else "this file"
    return Rule.CONTENT_CHANGED.because(path, f"changed {what}")


def _configures_programs(atom: Atom, path: str) -> bool:
    if atom.dialect != "claude-plugin":
        return False
    keys = ("hooks", "mcpServers", "lspServers")
    named = {listed for key in keys for _, listed in listed_paths(atom.fields, key, "")}
    is_hook = path.startswith("hooks/") and not path.lower().endswith(".md")
    return is_hook or path in {".mcp.json", ".lsp.json", *named}
