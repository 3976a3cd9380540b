"""One driver's lids over time: openness, blinks and closures."""

from edgedrowsy.camera.timeline import SLACK_S
from edgedrowsy.driver.baseline import Baseline
from edgedrowsy.driver.calibration import WIDEST_EYELIDS, Calibration
from edgedrowsy.driver.closures import CLOSURE_S, SHUT_OPENNESS, ClosureTimer
from edgedrowsy.driver.dips import DipFinder
from edgedrowsy.state import Event, EventKind

# Lids that hover about the threshold, as when the driver looks down, are not blinking.
_FULL_BLINK_OPENNESS = 0.05

# The temporal model reads distances relative to the open level alone. Taking off a landmark
# tracker's shut level would stretch its noise and its blinks, until rested drivers looked drowsy.
# Only eyes that stay shut count from the shut level, so that sleep reads the same on any tracker.
_SURELY_SHUT_S = 1.0
_WIDEST_RELATIVE = 1.3


class Lids:
    def __init__(self, calibration: Calibration) -> None:
        self.baseline = Baseline(calibration)
        self.closure = ClosureTimer()
        self.openness: float | None = None
        self.pair: tuple[float, float] | None = None  # An unseen eye copies the other.
        self._asleep = False
        self._dips = DipFinder()
        self._reported_to, self._deepest = -1.0, 1.0
        self._spell: tuple[float, float] | None = None

    @property
    def shut(self) -> bool:
        return self.openness is not None and self.openness < SHUT_OPENNESS

    @property
    def relative(self) -> float | None:
        """The default temporal model's input."""
        return None if self.pair is None else self.to_relative(max(self.pair))

    def to_relative(self, distance: float) -> float:
        floor = self.baseline.shut * self._asleep
        relative = (distance - floor) / (self.baseline.shut + self.baseline.range - floor)
        return min(max(relative, 0.0), _WIDEST_RELATIVE)

    def update(self, right: float | None, left: float | None, now: float) -> tuple[Event, ...]:
        """The more open eye decides, so a wink is no closure. Returns what has just ended."""
        right, left = left if right is None else right, right if left is None else left
        if right is None or left is None:
            self.openness = self.pair = None
            return ()
        self.pair = right, left
        narrower, wider = (right, left) if right < left else (left, right)
        distance, baseline = min(max(wider, 0.0), WIDEST_EYELIDS), self.baseline
        self.openness = (distance - baseline.shut) / baseline.range
        self._spell = self.closure.update(self.openness, now) or self._spell
        self._asleep = self.closure.since is not None and now - self.closure.since > _SURELY_SHUT_S
        dip = self._dips.update(distance, max(narrower, 0.0), baseline.range, now)
        if dip is not None:
            baseline.learn_shut(dip.trough)
        if self.closure.since is None:
            baseline.learn_open(distance, now)
        else:
            self._deepest = min(self._deepest, self.openness)
        # A full blink is both a dip and a shut spell, a partial one only a dip, and a slow one only
        # a spell. Each is reported once.
        if dip is not None and self.closure.since is None:
            self._spell, self._deepest = None, 1.0
            return self._report(dip.start, dip.end)
        if self._spell is None or self._dips.dipping:
            return ()
        (start, end), deepest = self._spell, self._deepest
        self._spell, self._deepest = None, 1.0
        hovered = deepest > _FULL_BLINK_OPENNESS and end - start < CLOSURE_S
        return () if hovered else self._report(start, end)

    def interrupt(self) -> tuple[Event, ...]:
        """The camera has failed, which ends a closure's timer."""
        spell, self._spell = self.closure.end(), None
        return self._report(*spell) if spell else ()

    def _report(self, start: float, end: float) -> tuple[Event, ...]:
        if end - start > CLOSURE_S - SLACK_S:
            self._reported_to = end
            return (Event(EventKind.CLOSURE, start, end),)
        if start <= self._reported_to or end <= start:
            return ()
        self._reported_to = end
        return (Event(EventKind.BLINK, start, end),)
