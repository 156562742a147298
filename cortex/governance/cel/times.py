"""CEL's timestamps and durations: their text, and their parts."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from cortex.governance.cel.values import Duration, NoValue, Timestamp, checked

SECOND = 10**9
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_UNITS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": SECOND, "m": 60 * SECOND, "h": 3600 * SECOND}
_SPAN = r"(?=\.?\d)(\d{0,30})(?:\.(\d{0,30}))?(ns|us|ms|s|m|h)"
_MOMENT = r"\s*(\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d)(?:\.(\d+))?([Zz]|[+-]\d\d:\d\d)\s*"

TIME_PARTS: dict[str, Callable[[datetime], int]] = {
    "getFullYear": lambda time: time.year,
    "getMonth": lambda time: time.month - 1,
    "getDayOfYear": lambda time: time.timetuple().tm_yday - 1,
    "getDayOfMonth": lambda time: time.day - 1,
    "getDate": lambda time: time.day,
    "getDayOfWeek": lambda time: time.isoweekday() % 7,
    "getHours": lambda time: time.hour,
    "getMinutes": lambda time: time.minute,
    "getSeconds": lambda time: time.second,
    "getMilliseconds": lambda time: time.microsecond // 1000,
}
DURATION_PARTS: dict[str, Callable[[int], int]] = {
    "getHours": lambda length: length // _UNITS["h"],
    "getMinutes": lambda length: length // _UNITS["m"],
    "getSeconds": lambda length: length // SECOND,
    "getMilliseconds": lambda length: length // _UNITS["ms"] % 1000,
}


def read_timestamp(text: str) -> Timestamp:
    if (parts := re.fullmatch(_MOMENT, text)) is None:
        raise NoValue("a timestamp is written as in 2027-01-04T09:00:00Z")
    seconds = (datetime.fromisoformat((parts[1] + parts[3]).upper()) - _EPOCH).total_seconds()
    fraction = int((parts[2] or "")[:9].ljust(9, "0"))
    moment: Timestamp = checked(Timestamp, int(seconds) * SECOND + fraction)
    return moment


def read_duration(text: str) -> Duration:
    if len(text) > 1000 or not re.fullmatch(f"[-+]?(?:0|(?:{_SPAN})+)", text):
        raise NoValue("a duration is written as in 1h30m")
    length = sum(
        int(whole + fraction) * _UNITS[unit] // 10 ** len(fraction)
        for whole, fraction, unit in re.findall(_SPAN, text)
    )
    span: Duration = checked(Duration, -length if text[0] == "-" else length)
    return span


def timestamp_text(moment: Timestamp) -> str:
    return f"{local(moment).isoformat()[:19]}{_fraction(moment % SECOND)}Z"


def duration_text(span: Duration) -> str:
    return f"{'-' * (span < 0)}{abs(span) // SECOND}{_fraction(abs(span) % SECOND)}s"


def local(moment: Timestamp, zone: str = "+00:00") -> datetime:
    return (_EPOCH + timedelta(microseconds=moment // 1000)).astimezone(_zone(zone))


def _zone(name: str) -> tzinfo:
    if offset := re.fullmatch(r"([-+]?)(\d\d?):(\d\d)", name):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        return timezone(-span if offset[1] == "-" else span)
    from zoneinfo import ZoneInfo

    try:
        return UTC if name in ("UTC", "") else ZoneInfo(name)
    except (LookupError, OSError):
        raise NoValue(f'there is no time zone "{name[:60]}"') from None


def _fraction(nanoseconds: int) -> str:
    return re.sub("(?:000)+$", "", f".{nanoseconds:09}").rstrip(".")
