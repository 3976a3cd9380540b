"""Dates, times and time zones as people write them. What could mean two things is refused."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser

from edgedrowsy.errors import DataError

_UNIX_TIMES = 1e9, 4e9  # From 2001 on. No recording is long enough to count this far.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3)  # A date is whole if neither shows through.


def to_zone(name: str) -> tzinfo:
    if parts := re.fullmatch(r"(?:UTC|GMT)?([+-])([01]?\d)(?::?([0-5]\d))?", name, re.IGNORECASE):
        offset = timedelta(hours=int(parts[2]), minutes=int(parts[3] or 0))
        return timezone(offset if parts[1] == "+" else -offset)
    try:
        return timezone.utc if name.upper() in ("UTC", "GMT", "Z") else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise DataError(f"a time zone is like Europe/Berlin or +01:00, not {name!r}") from None


def from_unix(seconds: float) -> datetime | None:
    """None unless it is a Unix time, in seconds or milliseconds."""
    for unit in 1, 1000:
        if _UNIX_TIMES[0] < seconds / unit < _UNIX_TIMES[1]:
            return datetime.fromtimestamp(seconds / unit, timezone.utc)
    return None


def to_moment(text: str, name: str) -> datetime:
    """It has a zone only if the text has one."""
    try:
        return datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError:
        pass
    text = re.sub(r"(UTC|GMT) ?(?=[+-])", "", text)  # dateutil reads UTC+1 as UTC-1.
    if re.match(r"\d{4}\D", text):
        orders = False, False
    else:  # With dots, the day comes first everywhere.
        orders = True, bool(re.match(r"\d\d?\.\d\d?\.", text))
    try:
        first, second = (
            parser.parse(text, default=default, dayfirst=order, tzinfos=_only_offsets)
            for default, order in zip(_DEFAULTS, orders, strict=True)
        )
    except (ValueError, OverflowError):
        raise DataError(f"{name} '{text[:40]}' is not a date and time that can be read") from None
    if first != second:
        raise DataError(f"{name} '{text[:40]}' is no clear date; write it as year-month-day")
    return first


def _only_offsets(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:  # CST is in Chicago, Havana and Beijing.
        raise ValueError(name)
    return offset


def in_zone(moment: datetime, zone: tzinfo | None) -> datetime:
    """A time that a change of the clocks skips or repeats stays without a zone."""
    if zone is None or moment.tzinfo:
        return moment.astimezone(zone) if zone else moment
    early, late = (moment.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    return early if early.utcoffset() == late.utcoffset() else moment


def seconds_of(moment: datetime) -> float:
    """On one scale for all moments with a zone, and on another for all without."""
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()


def after(moment: datetime, seconds: float) -> datetime:
    """Unlike a sum, it is right across a change of the clocks."""
    if moment.tzinfo is None:
        return moment + timedelta(seconds=seconds)
    return (moment.astimezone(timezone.utc) + timedelta(seconds=seconds)).astimezone(moment.tzinfo)
