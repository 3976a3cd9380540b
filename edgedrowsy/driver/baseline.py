"""This driver's open and shut eyelid distances, which turn a distance into openness."""

from collections import deque
from statistics import median

from edgedrowsy.camera.timeline import SLACK_S
from edgedrowsy.driver import thresholds as th
from edgedrowsy.driver.calibration import Calibration
from edgedrowsy.driver.quantile import RollingQuantile

_STORED_OPEN_SAMPLES, _STORED_SHUT_BLINKS = 300, 10  # The weight of a calibration,
_GUESSED_OPEN_SAMPLES = 4  # and of a guess.


class Baseline:
    """Blinks are its evidence: a level counts as this driver's once they have blinked from it.

    Until then it is a guess, a spike or someone else's, and a few blinks overturn it. From then on
    it falls only a little, so that drooping lids never become normal.
    """

    def __init__(self, calibration: Calibration) -> None:
        self._sample_at = -1.0
        self._blinked_at: float | None = None
        self._blink_levels: deque[float] = deque(maxlen=th.PROVING_BLINKS)
        self._proven = 0.0  # The highest open level that blinks have borne out.
        self._widest = th.WIDEST_UNPROVEN  # A spike or a mark teaches no more than this.
        self.shut = 0.0
        self._shut_share = th.OTHER_TRACKER_SHUT_SHARE
        self._start(calibration.open_level, calibration.shut_level, _STORED_OPEN_SAMPLES)

    def _start(self, open_level: float | None, shut_level: float | None, weight: int) -> None:
        self._open = RollingQuantile(
            th.OPEN_SHARE,
            th.OPEN_SAMPLES,
            open_level or th.TYPICAL_OPEN,
            weight if open_level else _GUESSED_OPEN_SAMPLES,
        )
        self._shut = RollingQuantile(
            th.SHUT_SHARE,
            th.SHUT_BLINKS,
            shut_level or 0.0,
            1 if shut_level is None else _STORED_SHUT_BLINKS,
        )
        self._open_learnt, self._shut_learnt = open_level is not None, shut_level is not None
        self._settle()

    def _settle(self) -> None:
        self._level = level = max(self._open.value, self._proven_at(th.LOWEST_NORMAL))
        share = self._shut.value / level
        trust = min(max((share - th.PARTIAL_SHARE) / (th.FLOOR_SHARE - th.PARTIAL_SHARE), 0.0), 1.0)
        self.shut = min(trust * share, self._shut_share) * level
        self.range = max(level - self.shut, th.NARROWEST_RANGE)

    def _proven_at(self, openness: float) -> float:
        return self._proven and self.shut + openness * (self._proven - self.shut)

    def openness(self, distance: float, own_net: bool) -> float:
        shut_share = th.OWN_NET_SHUT_SHARE if own_net else th.OTHER_TRACKER_SHUT_SHARE
        if shut_share != self._shut_share:
            self._shut_share = shut_share
            self._settle()
        return (distance - self.shut) / self.range

    def learn_open(self, distance: float, now: float) -> None:
        """Call it only for lids that are neither shut nor drooping."""
        if now < self._sample_at:
            return
        self._sample_at = now + th.SAMPLE_EVERY_S - SLACK_S
        if self._blinked_at is None:  # The first sight of open eyes vouches for them too.
            self._blinked_at = now
        if now - self._blinked_at < th.LESSON_AFTER_BLINK_S and distance > self._proven_at(
            th.LOWEST_LESSON
        ):
            before, self._open_learnt = self._open.value, True
            self._open.add(distance if distance < self._widest else self._widest)
            if self._open.value != before:
                self._settle()

    def learn_blink(self, trough: float, now: float) -> None:
        self._shut_learnt, self._blinked_at = True, now
        self._shut.add(trough)
        self._settle()

    def is_mark(self, trough: float) -> bool:
        """A tracker whose shut eyes are known to read well above 0 writes 0 for a lost face."""
        return trough <= 0 < min(self.shut, self._proven)

    def learn_sure_blink(self, level: float) -> None:
        levels = self._blink_levels
        levels.append(level)
        self._widest = th.WIDEST_RELATIVE * max(*levels, self._proven)
        if len(levels) < th.PROVING_BLINKS:
            return
        usual = median(levels)
        if not self._proven and usual < self.shut + th.LOWEST_LESSON * self.range:
            if usual < self.shut + th.DROOP_OPENNESS * self.range:
                self._start(usual, None, _GUESSED_OPEN_SAMPLES)
            return
        self._proven = max(self._proven, min(usual, self._open.value))

    def levels(self) -> tuple[float | None, float | None]:
        """The open and the shut level, where known."""
        return (
            self._level if self._open_learnt else None,
            min(self._shut.value, self._shut_share * self._level) if self._shut_learnt else None,
        )
