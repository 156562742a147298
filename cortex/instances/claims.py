"""Which pins need which files. Pins may share a file only if they agree on all of it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cortex.instances.files import InstalledFile, Place
from cortex.instances.instance import Instance

Claim = tuple[Instance, InstalledFile]


@dataclass(frozen=True, slots=True)
class Clash:
    path: str
    first: Claim
    second: Claim

    @property
    def message(self) -> str:
        sides = " and ".join(map(_described, (self.first, self.second)))
        return f"two pins need different versions of {self.path}: {sides}"

    @property
    def hint(self) -> str:
        return (
            'Uninstall one, or move both at once to releases that agree: "cortex update" (with '
            '--major if it holds one back), or "cortex install" with each ID@VERSION.'
        )


def claims(instances: Iterable[Instance]) -> dict[Place, list[Claim]]:
    found = defaultdict(list)
    for instance in instances:
        for file in instance.files:
            found[file.place].append((instance, file))
    return dict(found)


def clashes(instances: Iterable[Instance]) -> Iterator[Clash]:
    # Some file systems ignore letter case, and a repository goes to all of them.
    rivals: dict[Place, list[Claim]] = defaultdict(list)
    for (path, block), found in claims(instances).items():
        rivals[path.casefold(), block] += found
    for first, *others in rivals.values():
        for other in others:
            if _need(*first) != _need(*other):
                yield Clash(first[1].path, first, other)


def _need(instance: Instance, file: InstalledFile) -> set[tuple[str, str, bool]]:
    """A skill is needed as a whole folder: two releases of it must not be mixed."""
    folder = file.path.removesuffix("SKILL.md")
    held = [f for f in instance.files if f.path.startswith(folder)] if folder != file.path else []
    return {(each.path, each.hash, each.executable) for each in held or [file]}


def _described(claim: Claim) -> str:
    instance, file = claim
    used = f", through {file.atom}@{instance.pinned(file.atom)}" if file.atom != instance.id else ""
    origin = f"from {instance.source.url}, project {instance.project}"
    return f"{instance.id}@{instance.version} ({origin}{used})"
