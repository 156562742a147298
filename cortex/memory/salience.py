"""How vivid a note is, and the tier that a sweep sees it in."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from cortex.memory.counters import Recalls
from cortex.memory.events import Story
from cortex.memory.kinds import Tier
from cortex.memory.note import Note
from cortex.memory.thresholds import Gap

_HALF_LIVES = {
    Tier.ACTIVE_CONTEXT: timedelta(hours=6),
    Tier.LONG_TERM: timedelta(days=90),
    Tier.ARCHIVE: timedelta(days=30),
}
_AT_BIRTH = 0.5
# The share of the way to 1 that each one covers.
_RECALL_GAIN, _CLAIM_GAIN = 0.1, 0.5


def fades(note: Note) -> bool:
    return note.tier is not Tier.IDENTITY_CORE and not note.is_team


def salience(note: Note, story: Story, recalls: Recalls, now: datetime) -> float:
    if note.tier is Tier.IDENTITY_CORE:
        return 1.0
    lacking = (1 - _RECALL_GAIN) ** recalls.times * (1 - _CLAIM_GAIN) ** story.claims
    strength = 1 - (1 - _AT_BIRTH) * lacking
    if fades(note):
        idle = now - max(note.created_at, story.touched, recalls.last or story.touched)
        promoted = swept_tier(note, story, recalls) is Tier.LONG_TERM
        half_life = _HALF_LIVES[Tier.LONG_TERM if promoted else note.tier]
        strength *= 0.5 ** (max(idle / half_life, 0) / (1 + story.claims))
    return round(strength, 4)


def swept_tier(note: Note, story: Story, recalls: Recalls) -> Tier:
    """Where the last sweep put the note. Reclassifying it since then overrules that."""
    if fades(note) and recalls.sweep and recalls.sweep.basis == sweep_basis(note, story):
        return recalls.sweep.tier
    return note.tier


def sweep_basis(note: Note, story: Story) -> str:
    return f"{note.tier} {story.reclassified.isoformat()}"


def tier_after_sweep(note: Note, before: Tier, vividness: float, gaps: Mapping[Tier, Gap]) -> Tier:
    if not fades(note):
        return note.tier
    # A note that was promoted lives by its new tier's thresholds. One that was demoted has to
    # climb its own tier's gap, so that no choice of thresholds can make it go to and fro.
    gap = gaps[note.tier]
    if vividness >= gap.promotion:
        return Tier.LONG_TERM
    floor = gaps[before].demotion if before is Tier.LONG_TERM else gap.demotion
    return Tier.ARCHIVE if vividness < floor else before
