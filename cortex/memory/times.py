"""Times as notes and their events write them."""

from datetime import UTC, datetime

TIME_HINT = "Write a date as in 2027-01-31, or a time as in 2027-01-31T09:00:00Z."


def read_time(text: str) -> datetime | None:
    """An ISO date or time, UTC unless it says otherwise. None for any other text."""
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def write_time(moment: datetime) -> str:
    """Fractions are kept, since they order the notes of one second."""
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")
