"""Makes an instance of a release, and gives back the content of any file that one names."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from cortex.catalogue.terms import AtomType
from cortex.documents.hidden_text import find_hidden
from cortex.documents.text import as_text
from cortex.instances.compiling import Compilation
from cortex.instances.files import InstalledFile, as_bytes
from cortex.instances.instance import Instance
from cortex.instances.supplier import Supplier
from cortex.instances.targets import TARGETS, Target
from cortex.problems import Refusal
from cortex.secrets import find_secrets
from cortex.versions.release import Release


def pin(
    project: str,
    supplier: Supplier,
    release: Release,
    target: Target | None,
    governance: Sequence[Release],
    time: datetime,
) -> Instance:
    records = supplier.closure(release)
    supplier.prefetch(records)
    for record in records:
        supplier.history.atom(record)  # This checks its source against its hash.
    if place := supplier.credential_in(records):
        hint = "Its maintainer must revoke it, take it out and release again."
        raise Refusal("secret", 422, place, hint)
    if target is None:
        _check_is_pack(release, records)
        compilation = Compilation((), ())
    else:
        compilation = supplier.compile(release, target, governance)
        _check_has_files(release, target, compilation)
    sources = {record.id: record.source for record in records}
    files = (replace(f, text=None) if f.text == sources[f.atom] else f for f in compilation.files)
    return Instance(
        project=project,
        id=release.id,
        version=release.version,
        target=target.name if target else None,
        source=supplier.provenance,
        time=time,
        files=tuple(files),
        losses=compilation.losses,
        records=records,
        governance=tuple(governance),
    )


def content(instance: Instance, file: InstalledFile, supplier: Callable[[], Supplier]) -> bytes:
    """Only a side file needs the catalogue: the record has every other text."""
    release = next((record for record in instance.records if record.id == file.atom), None)
    if release is not None and file.side_file is not None:
        catalogue = supplier()
        catalogue.prefetch(instance.records)
        data = catalogue.side_file(release, file.side_file)
    else:
        data = as_bytes(text_of(instance, file))
    if not file.is_content(data):
        message = f"{instance.record_path}: what it holds for {file.path} has another hash"
        raise Refusal("record-altered", 422, message, "Restore the record from git.")
    return data


def text_of(instance: Instance, file: InstalledFile) -> str:
    sources = (record.source for record in instance.records if record.id == file.atom)
    return file.text if file.text is not None else next(sources, None) or ""


def cautions(instance: Instance, supplier: Supplier) -> Iterator[str]:
    """What whoever installs this should know, though it is no reason to refuse."""
    yield from yank_warnings(instance, supplier)
    for atom in instance.atoms:
        if atom.status == "deprecated":
            yield f"{atom.id} is deprecated"
    for file in instance.files:
        text = as_text(content(instance, file, lambda: supplier)) or ""
        for secret in find_secrets(text, file.path)[:1]:
            yield f"{file.path}:{secret.line} holds a credential ({secret.kind})"
        for hidden in [each for each in find_hidden(text) if each.is_error][:1]:
            yield f"{file.path}:{hidden.line} has text that people cannot see: {hidden.description}"


def yank_warnings(instance: Instance, supplier: Supplier) -> Iterator[str]:
    for yank in supplier.yanks((*instance.records, *instance.governance)):
        reason = yank.reason and f": {yank.reason}"
        yield f"{yank.id}@{yank.version} has been yanked{reason}"


def _check_is_pack(release: Release, records: Sequence[Release]) -> None:
    kinds = {record.type for record in records}
    if kinds - {AtomType.ATOM} != {AtomType.GOVERNANCE}:
        message = f'"{release.id}" is not a governance pack, so it is installed for a host'
        raise Refusal("target-required", 422, message, f"Add --target {'|'.join(TARGETS)}.")


def _check_has_files(release: Release, target: Target, compilation: Compilation) -> None:
    if not compilation.files:
        message = f'"{release.id}" has nothing that can be written for {target.title}'
        hint = 'Choose another target. A plugin\'s hooks and servers need "cortex export".'
        raise Refusal("nothing-to-install", 422, message, hint)
