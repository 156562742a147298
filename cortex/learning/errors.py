"""The learning loop's refusal."""

from typing import Any

from cortex.documents.forms import Submission, read_form
from cortex.problems import Refusal


class CordisValidationError(Refusal, ValueError):
    """A preflight or a feedback that is refused. Nothing is written, and the task stays open."""

    def __init__(
        self, message: str, hint: str = "", code: str = "invalid-feedback", status: int = 422
    ) -> None:
        super().__init__(code, status, message, hint)

    def __str__(self) -> str:
        return f"{self.message}. {self.hint}" if self.hint else self.message

    @classmethod
    def of(cls, refusal: Refusal) -> "CordisValidationError":
        same = cls(refusal.message, refusal.hint, refusal.code, refusal.status)
        same.details = refusal.details
        return same


def read_request(submission: Submission, schema_name: str) -> dict[str, Any]:
    try:
        return read_form(submission, schema_name).values
    except Refusal as refusal:
        raise CordisValidationError.of(refusal) from None
