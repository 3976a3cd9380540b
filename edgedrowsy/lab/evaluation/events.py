"""Scores reported events against marked ones."""

from collections.abc import Sequence
from typing import NamedTuple

from edgedrowsy.records import EventKind
from edgedrowsy.state import State

Interval = tuple[float, float]
_TOLERANCE_S = 0.25
_LID_EVENTS = EventKind.BLINK, EventKind.CLOSURE


class Matches(NamedTuple):
    matched: int
    marked: int
    reported: int


def match_blinks(states: Sequence[State], marked: Sequence[Interval]) -> Matches:
    """Each reported blink or closure can answer for one mark that it comes close to."""
    left = [e for state in states for e in state.events if e.kind in _LID_EVENTS]
    reported = len(left)
    for start, end in marked:
        near = [e for e in left if e.start < end + _TOLERANCE_S and e.end > start - _TOLERANCE_S]
        if near:
            left.remove(near[0])
    return Matches(reported - len(left), len(marked), reported)


def f1(matches: Sequence[Matches]) -> float:
    return 2 * sum(m.matched for m in matches) / max(sum(m.marked + m.reported for m in matches), 1)


def onsets(states: Sequence[State], alert: str) -> list[float]:
    """The times at which an alert came on."""
    return [state.time for state in states if alert in state.raised]
