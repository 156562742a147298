"""What needs attention in a workspace."""

from dataclasses import dataclass

from cortex.context.context import Context
from cortex.install import update
from cortex.install.drift import DriftState, InstanceDrift
from cortex.install.scope import Scope
from cortex.learning.facts import Feedback
from cortex.learning.views import recent_failures
from cortex.missions.overview import Card
from cortex.missions.views import open_work
from cortex.notes.collections import Memory
from cortex.notes.linked import StaleNote
from cortex.problems import Finding, Refusal
from cortex.review import diff
from cortex.versions.change import Change
from cortex.workspace import validation


@dataclass(frozen=True, slots=True)
class Attention:
    atoms: int
    problems: tuple[Finding, ...]
    unreleased: tuple[Change, ...]
    drift: tuple[InstanceDrift, ...]
    """The pins that are not current, or that carry a warning."""
    open_work: tuple[Card, ...]
    recent_failures: tuple[Feedback, ...]
    notices: tuple[str, ...]
    """Why a part could not be worked out."""
    stale_notes: tuple[StaleNote, ...]


def attention(context: Context, offline: bool) -> Attention:
    state = context.state()
    checked = validation.validate_state(context, state, (), None)
    notices = []
    pins: tuple[InstanceDrift, ...] = ()
    # A catalogue that cannot be reached must not hide the edits that are plain on the disk.
    for alone in dict.fromkeys((offline, True)):
        try:
            pins = update.drift(Scope(context, context.root), (), None, alone).instances
            break
        except Refusal as refusal:
            notices.append(f"Drift was not fully checked: {refusal.message}")
    stale: list[StaleNote] = []
    try:
        stale = Memory(context).stale()
    except Refusal as refusal:
        notices.append(f"The notes were not checked: {refusal.message}")
    return Attention(
        atoms=checked.atoms,
        problems=checked.problems,
        unreleased=diff.unreleased(context, state).changes,
        drift=tuple(pin for pin in pins if pin.state is not DriftState.CURRENT or pin.warnings),
        open_work=tuple(open_work(state.tree)),
        recent_failures=tuple(recent_failures(state.tree)),
        notices=tuple(dict.fromkeys(notices)),
        stale_notes=tuple(stale),
    )
