"""Adds up the time for which the eyes have been shut."""

from typing import NamedTuple

from edgedrowsy.camera.timeline import FAULT_S, LONGEST_INTERVAL_S, SLACK_S
from edgedrowsy.driver.thresholds import HELD_S, REOPENED_S, REOPENED_SHARE


class Spell(NamedTuple):
    start: float
    end: float
    wavered: bool = False  # The lids crossed the level within it, and it raised no alert.
    excused: bool = False  # It was a look down, a laugh or a yawn.


class ClosureTimer:
    """Glimpses, noisy frames and gaps do not restart it: only open time that outweighs the shut."""

    def __init__(self, level: float, established_s: float) -> None:
        """Shut is openness under `level`. After `established_s` of it, it is no blink."""
        self.level, self._established_s = level, established_s
        self.since: float | None = None  # When the eyes shut.
        self.shut_s = 0.0
        self.open_s = 0.0  # Since they were last seen shut,
        self.doubt_s = 0.0  # and the time since they were last seen that is not counted.
        self.alerted = False  # This closure has been long enough for an alert in a moving vehicle.
        self._against_s = 0.0  # Open time that shut time has not yet outweighed.
        self._glimpses_s = self._frame_s = 0.0
        self._at, self._openness = -FAULT_S, 1.0
        self._excused, self._unexcused_s = False, 0.0

    @property
    def established(self) -> bool:
        return self.shut_s + self._frame_s > self._established_s - SLACK_S

    def see(self, openness: float, now: float, frame_s: float) -> Spell | None:
        """Take a frame with visible eyes. Returns a spell that is now over."""
        before, at, self._openness, self._at = self._openness, self._at, openness, now
        shut = openness < self.level
        if self.since is None and not shut:
            return None
        passed_s = now - at + self.doubt_s
        if passed_s > LONGEST_INTERVAL_S:
            if self.since is not None and not (shut or self.established):
                return self.end()
            # Eyes that were shut on both sides of a short gap were shut within it.
            bridged = shut and not self.open_s and self.established and passed_s < FAULT_S - SLACK_S
            passed_s = passed_s if bridged else 0.0 if self.since is None else frame_s
            share = 1.0
        elif (before < self.level) != shut:
            share = (openness - self.level) / (openness - before)  # Since they crossed the level.
        else:
            share = 1.0
        shut_s = passed_s * (share if shut else 1 - share)
        self.doubt_s, self._frame_s = 0.0, min(frame_s, 0.1)
        if self.since is None:
            self.since, self.shut_s = now - shut_s, shut_s
            return None
        open_s = passed_s - shut_s
        weight = 1.0 if self.alerted else REOPENED_SHARE
        self._against_s = max(self._against_s + open_s - weight * shut_s, 0.0)
        if shut:
            # It takes truly shut time to raise an alert; from then on, a glimpse delays nothing.
            glimpse_s, self.open_s = self.open_s + open_s, 0.0
            self.shut_s += shut_s + glimpse_s * self.alerted
            self._glimpses_s += glimpse_s * (not self.alerted)
            return None
        self.shut_s += shut_s
        self.open_s += open_s
        enough_s = min(REOPENED_S, REOPENED_SHARE * self.shut_s)
        return self.end() if self._against_s > enough_s + SLACK_S else None

    def excuse(self, awake: bool, counted_s: float) -> None:
        """Time down while `awake` counts only as far as `counted_s`; the spell slides along."""
        self._excused = awake
        if not awake:
            self._unexcused_s = self.shut_s
        elif self.since is not None:
            surplus_s = max(self.shut_s - max(counted_s, self._unexcused_s), 0.0)
            self.shut_s -= surplus_s
            self.since += surplus_s * (not self.alerted)

    def miss(self, now: float, presumed_shut: bool) -> Spell | None:
        """The eyes were not seen up to `now`. Returns a spell that has been in doubt too long."""
        if self.since is None:
            return None
        passed_s, self._at = now - self._at, now
        if presumed_shut:
            self.shut_s += passed_s
            return None
        self.doubt_s += passed_s
        return self.end() if self.doubt_s > HELD_S else None

    def end(self) -> Spell | None:
        spell = None
        if self.since is not None:
            end = self.since + self.shut_s + self._glimpses_s
            doubts = (self._glimpses_s > 0, self._excused)
            spell = Spell(self.since, end, *(doubt and not self.alerted for doubt in doubts))
        self.since, self.alerted, self._excused = None, False, False
        self.shut_s = self.open_s = self.doubt_s = 0.0
        self._against_s = self._glimpses_s = self._frame_s = self._unexcused_s = 0.0
        return spell
