"""Tells open eyes from a picture of them."""

from edgedrowsy.driver import thresholds as th
from edgedrowsy.records import Cause


class LifeSigns:
    def __init__(self) -> None:
        self.blinkless_s = self._sample_at = self._still = 0.0
        self._sample = 0.0, 0.0

    def lids_moved(self) -> None:
        self.blinkless_s = self._still = 0.0

    def doubt(
        self, pair: tuple[float, float], own_net: bool, now: float, frame_s: float
    ) -> Cause | None:
        """Take a frame of open eyes, and say why they may not be a living person's, if so.

        Other trackers may round or smooth their readings, so only our own count as frozen.
        """
        self.blinkless_s += frame_s
        if own_net and now > self._sample_at:
            change = abs(pair[0] - self._sample[0]) + abs(pair[1] - self._sample[1])
            self._still += th.STILL_GAIN * ((change < th.STILL_UNITS) - self._still)
            self._sample, self._sample_at = pair, now + th.STILL_SAMPLE_S
        if own_net and self._still > th.STILL_SHARE:
            return Cause.FROZEN_PICTURE
        return Cause.NO_BLINKS if self.blinkless_s > th.BLINKLESS_S else None
