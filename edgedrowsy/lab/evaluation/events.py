"""Scores reported events against marked ones."""

from collections.abc import Sequence
from typing import NamedTuple

from edgedrowsy.state import EventKind, State

Interval = tuple[float, float]
_TOLERANCE_S = 0.25


class Matches(NamedTuple):
    matched: int
    marked: int
    reported: int


def match_blinks(states: Sequence[State], marked: Sequence[Interval]) -> Matches:
    """Each reported blink or closure can answer for one mark that it comes close to."""
    left = [e for state in states for e in state.events if e.kind is not EventKind.YAWN]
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
    active = [alert in state.alerts for state in states]
    return [
        s.time for s, on, was in zip(states, active, [False, *active], strict=False) if on > was
    ]
