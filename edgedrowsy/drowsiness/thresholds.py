"""Drowsiness with nothing learnt: long closures and PERCLOS, against published thresholds."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

from edgedrowsy.checks import is_number
from edgedrowsy.driver.thresholds import SHUT_OPENNESS
from edgedrowsy.drowsiness.clock import STEPS_PER_S, TICKS_PER_S
from edgedrowsy.drowsiness.stream import Stream
from edgedrowsy.errors import ModelError
from edgedrowsy.state import TIMESCALES_S

# A closure of 0.5 s is the paper's microsleep, and one of 1 s Euro NCAP's. Wierwille and others
# (1994) call a PERCLOS of 0.075 questionable, and one of 0.15 drowsy.
PUBLISHED = {"closure_s": 0.5, "perclos": 0.075}
# A score is 0.5 at its threshold. The sources' next grade lies at twice that, and this power puts
# it at 0.7, where `drowsy` may begin.
_POWER = 1.222
_STEPS = [seconds * STEPS_PER_S for seconds in TIMESCALES_S]


class ThresholdStream(Stream):
    """It needs no net, so it has its answer as soon as a step is complete."""

    def __init__(self, camera: int, closure_s: float, perclos: float) -> None:
        super().__init__(camera, 0)
        self._closure_ticks, self._perclos = closure_s * TICKS_PER_S, perclos
        self._step = self._shut_ticks = self._run = 0
        # Running totals of the ticks seen and shut, step by step.
        self._totals = deque([(0, 0)] * (_STEPS[-1] + 1), maxlen=_STEPS[-1] + 1)
        self._closures: deque[tuple[int, int]] = deque()  # Step and length; the longest first.

    def _tick(self, value: float) -> None:
        """Called with a look down as open lids."""
        if value < SHUT_OPENNESS:
            self._shut_ticks, self._run = self._shut_ticks + 1, self._run + 1
            while self._closures and self._closures[-1][1] <= self._run:
                self._closures.pop()
            self._closures.append((self._step, self._run))
        else:
            self._run = 0
        super()._tick(value)

    def _skip(self, ticks: int, held: float) -> None:
        """A closure goes on across unseen time, but does not grow."""
        steps, self._ticks = divmod(self._ticks + ticks, TICKS_PER_S // STEPS_PER_S)
        if steps:
            self._advance(steps)
            self._seen_ticks = 0

    def _complete_step(self, weight: float) -> None:
        self._advance(1)

    def _advance(self, steps: int) -> None:
        totals, closures = self._totals, self._closures
        seen, shut = totals[-1][0] + self._seen_ticks, self._shut_ticks
        totals.extend([(seen, shut)] * min(steps, len(totals)))
        self._step += steps
        while closures and closures[0][0] < self._step - _STEPS[1]:
            closures.popleft()
        shares = [
            next((ticks for step, ticks in closures if step >= self._step - window), 0)
            / self._closure_ticks
            for window in _STEPS[:2]
        ]
        for window, seconds in zip(_STEPS[2:], TIMESCALES_S[2:], strict=True):
            seen_before, shut_before = totals[-1 - window]
            # A few seconds of blinking must not stand for a whole window.
            ticks = max(seen - seen_before, seconds * TICKS_PER_S / 2)
            shares.append((shut - shut_before) / ticks / self._perclos)
        self.probabilities = tuple(1 - 1 / (1 + share**_POWER) for share in shares)
        self.level = sum(score >= 0.5 for score in self.probabilities)


class Thresholds:
    """Stands in for a `TemporalModel`."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._limits: list[Any] = [settings.get(name) for name in PUBLISHED]
        if not all(is_number(limit) and 1e-3 <= limit < 1e3 for limit in self._limits):
            raise ModelError("drowsiness.json is damaged: closure_s and perclos must be above 0")

    def new_stream(self, camera: int) -> Stream:
        return ThresholdStream(camera, *self._limits)

    def advance(self, streams: Sequence[Stream]) -> None:
        """Its streams never wait."""
