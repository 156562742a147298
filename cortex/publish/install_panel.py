"""The install command, and what each host would lose by it."""

import contextlib
import shlex
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from cortex.hosts.registry import DEFAULT_HOST, HOSTS, home_host
from cortex.install.compiler import compile_atom
from cortex.model.atom import Atom
from cortex.model.host import Host, Loss
from cortex.model.terms import AtomType
from cortex.problems import Refusal
from cortex.publish.powers import edited_releases
from cortex.publish.site import Site

_ONLY_A_PLUGIN = (
    "It has no agent, skill or command for Cortex to write. "
    "Install it as a plugin, from your host’s marketplace."
)


class Target(NamedTuple):
    host: Host
    lost_limits: list[Loss]

    @property
    def options(self) -> str:
        return f"--target {self.host.name}" + " --allow-loss" * bool(self.lost_limits)


def install_panel(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    if atom.type is AtomType.TAXONOMY:
        return None
    version, notes = site.state.version(atom.id), []
    if version is None and site.releases:
        notes.append("It can be installed once it has a release.")
    elif version and site.state.history.yanked(atom.id, version):
        version = None
        notes.append("This takes the highest release that is not yanked.")
    if not site.origin.source:
        notes.append("From another repository, add --from and this catalogue’s address.")
    # Cortex enforces rules itself, so they need no host.
    targets = [] if atom.type is AtomType.GOVERNANCE else list(_targets(site, atom))
    if atom.dialect.members and not targets:
        return {"command": None, "targets": [], "notes": [_ONLY_A_PLUGIN]}
    home = home_host(atom.dialect) or DEFAULT_HOST
    return {
        "command": f"cortex install {atom.id}" + (f"@{version}" if version else ""),
        "source": f"--from {shlex.quote(site.origin.source)}" if site.origin.source else "",
        "targets": targets,
        "chosen": min(targets, key=lambda target: target.host is not home, default=None),
        "notes": notes,
    }


def _targets(site: Site, atom: Atom) -> Iterator[Target]:
    """The hosts that can take it. The command installs the release, so that is what is asked."""
    released = site.once(edited_releases).get(atom.id, atom)
    for host in HOSTS.values():
        with contextlib.suppress(Refusal):
            compiled = compile_atom(released, host)
            if compiled.files:
                yield Target(host, [loss for loss in compiled.losses if loss.restriction])
