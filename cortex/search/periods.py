"""Reads the days and months that a query names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {form: n for n, name in enumerate(_NAMES.split(), 1) for form in (name, name[:3])}
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|sept)\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
# The most exact come first. Alone, "may" or "2048" is a date only after a word such as "in".
_FORMS = [
    re.compile(rf"\b{form}", re.ASCII)
    for form in (
        rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?(?!\d)",
        rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        rf"(?:in|of|during|last|early|mid|late)[ -]{_MONTH}",
        rf"(?:in|of|during) {_YEAR}",
    )
]
# What happens on one day is often written down in the next few.
_DAYS_LATE = 7


@dataclass(frozen=True, slots=True)
class Period:
    """A day, a month or a year. A part that is None may be any."""

    year: int | None
    month: int | None
    day: int | None

    def fit(self, day: date) -> float:
        """1 for a day in the period, a half for one just after it, and otherwise 0."""
        if self._holds(day):
            return 1.0
        if self.year and not 0 <= day.year - self.year <= 1:
            return 0.0
        days = range(1, min(_DAYS_LATE + 1, day.toordinal()))
        return 0.5 if any(self._holds(day - timedelta(n)) for n in days) else 0.0

    def _holds(self, day: date) -> bool:
        in_month = self.month in (None, day.month) and self.year in (None, day.year)
        return in_month and self.day in (None, day.day)


def named_periods(query: str) -> Iterator[Period]:
    text = " ".join(query.casefold().split())
    for form in _FORMS:
        for found in form.finditer(text):
            parts = found.groupdict()
            yield Period(*(_number(parts.get(name)) for name in ("year", "month", "day")))
        text = form.sub("", text)


def _number(part: str | None) -> int | None:
    return None if part is None else int(part) if part.isdigit() else _MONTHS[part[:3]]
