"""This driver's open and shut eyelid distances, which turn a distance into openness."""

from edgedrowsy.camera.timeline import SLACK_S
from edgedrowsy.driver.calibration import Calibration
from edgedrowsy.driver.quantile import RollingQuantile

_TYPICAL_OPEN = 4.0
_NARROWEST_RANGE = 1.5  # Lids that sink slowly must not drag "open" down to "shut".
_SAMPLE_EVERY_S = 0.1
OPEN_SHARE, _OPEN_SAMPLES = 0.8, 3000  # Five minutes.
_SHUT_SHARE, _SHUT_BLINKS = 0.3, 40  # Many blinks are partial, so the deepest ones count.

# How high "shut" can lie, as a share of "open". Our net reads shut eyes near 0, so there a blink
# that stops higher was partial. Landmark trackers read up to about half.
OWN_NET_SHUT_SHARE = 0.15
OTHER_TRACKER_SHUT_SHARE = 0.5

# Troughs a little above 0 come from quick blinks that fell between two frames; only troughs well
# above it show a tracker's floor. In between, they count in part.
_PARTIAL_SHARE, _FLOOR_SHARE = 0.15, 0.3


class Baseline:
    def __init__(self, calibration: Calibration) -> None:
        open_level, shut_level = calibration.open_level, calibration.shut_level
        self._open = RollingQuantile(
            OPEN_SHARE, _OPEN_SAMPLES, open_level or _TYPICAL_OPEN, 300 if open_level else 4
        )
        self._shut = RollingQuantile(
            _SHUT_SHARE, _SHUT_BLINKS, shut_level or 0.0, 1 if shut_level is None else 10
        )
        self._sampled_at = -1.0
        self._open_learnt, self._shut_learnt = open_level is not None, shut_level is not None
        self.shut_share = OTHER_TRACKER_SHUT_SHARE
        self._settle()

    def _settle(self) -> None:
        share = self._shut.value / self._open.value
        trust = min(max((share - _PARTIAL_SHARE) / (_FLOOR_SHARE - _PARTIAL_SHARE), 0.0), 1.0)
        self.shut = min(trust * share, self.shut_share) * self._open.value
        self.range = max(self._open.value - self.shut, _NARROWEST_RANGE)

    def learn_open(self, distance: float, now: float) -> None:
        """Call it only for eyes that are not shut, so that sleep teaches nothing."""
        if now - self._sampled_at > _SAMPLE_EVERY_S - SLACK_S:
            self._sampled_at, self._open_learnt = now, True
            self._open.add(distance)
            self._settle()

    def learn_shut(self, trough: float) -> None:
        self._shut_learnt = True
        self._shut.add(trough)
        self._settle()

    def levels(self) -> tuple[float | None, float | None]:
        """The open and the shut level, where known."""
        return (
            self._open.value if self._open_learnt else None,
            min(self._shut.value, self.shut_share * self._open.value)
            if self._shut_learnt
            else None,
        )
