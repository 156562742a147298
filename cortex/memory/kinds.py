"""The kinds of note, and the tiers."""

from enum import StrEnum
from typing import TypeVar

from cortex.documents.schemas import schema
from cortex.documents.spelling import did_you_mean
from cortex.documents.vocabulary import choose
from cortex.problems import Refusal

Choice = TypeVar("Choice", bound=StrEnum)


class Kind(StrEnum):
    MEMORY = "memory"
    KNOWLEDGE = "knowledge"
    DECISION = "MemoryDecision"
    ERREUR = "MemoryErreur"
    PATTERN = "MemoryPattern"
    FEEDBACK = "MemoryFeedback"
    BLOCAGE = "MemoryBlocage"
    BESOIN = "MemoryBesoin"
    PROJECT_DECISION = "MemoryProjectDecision"
    RISQUE = "MemoryProjectRisque"
    CONVENTION = "MemoryProjectConvention"
    RESERVE = "MemoryProjectReserve"
    CONTRADICTION = "MemoryContradiction"
    PRAXIS = "NotePraxis"
    CHECKPOINT = "CheckpointTrace"
    RESILIENCE = "MemoryResilienceSignal"

    @property
    def schema_name(self) -> str:
        return f"note-{self.name.lower().replace('_', '-')}"


TEAM_KINDS = frozenset(
    {
        Kind.KNOWLEDGE,
        Kind.PROJECT_DECISION,
        Kind.RISQUE,
        Kind.CONVENTION,
        Kind.RESERVE,
        Kind.CONTRADICTION,
    }
)
"""Knowledge and the project-level memories. They belong to the whole team, and do not fade."""


class Tier(StrEnum):
    IDENTITY_CORE = "IDENTITY_CORE"
    ACTIVE_CONTEXT = "ACTIVE_CONTEXT"
    LONG_TERM = "LONG_TERM"
    ARCHIVE = "ARCHIVE"


def field_choice(key: str, text: str, schema_name: str = "note") -> str:
    """The stored spelling of one of a field's values. Any other text is refused."""
    rules = schema(schema_name)["properties"][key]
    return _chosen(key, text, rules["enum"], rules.get("x-aliases"))


def enum_choice(key: str, text: str, choices: type[Choice]) -> Choice:
    return choices(_chosen(key, text, list(choices)))


def _chosen(key: str, text: str, choices: list[str], aliases: dict[str, str] | None = None) -> str:
    if found := choose(text, choices, aliases):
        return found
    hint = f"{did_you_mean(text, choices)} Use one of: {', '.join(choices)}.".strip()
    raise Refusal("invalid-value", 422, f'"{key}" cannot be "{text}"', hint)
