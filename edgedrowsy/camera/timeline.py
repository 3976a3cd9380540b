"""Turns a caller's timestamps into a clock that starts at 0 and only runs forwards."""

# Timestamps are rounded (to 0.2 µs at the Unix epoch, to 1 ms in many files), so a duration that
# comes this close to a limit has reached it.
SLACK_S = 1e-3

FAULT_S = 2.0  # A camera that shows nothing new for this long has failed.
LONGEST_INTERVAL_S = 0.35  # Between frames further apart, the eyes were not seen.

_LONGEST_STEP_S = 3600.0  # Longer than any window; larger jumps would cost `now` its precision.
_SLOW_INTERVAL_S = 0.22  # 5 frames a second, with room for jitter.
_STALLED_INTERVAL_S = 0.002  # No camera is this quick for long: its clock has stopped, or creeps.


class Timeline:
    def __init__(self) -> None:
        self.now = 0.0
        self.interval_s = 0.0  # Since the frame before.
        self.slow = False  # This frame, or the stream as a rule, comes at under 5 a second.
        self.stalled_s = 0.0  # How long the timestamps have stood, going by the frames that came.
        self._frame_time: float | None = None  # The newest judged frame's, on the caller's clock.
        self._stamp = 0.0  # The newest frame's, judged or not.
        self._usual_interval_s = 0.1
        self._heard_time: float | None = None  # The newest frame's or poll's.
        self._silent_s = 0.0

    def now_at(self, time: float) -> float | None:
        """What `now` will be for a frame at `time`; None if that time is nothing new."""
        if self._frame_time is None:
            return self._silence_until(time)
        step = time - self._frame_time
        if step == 0 or (
            self.stalled_s > FAULT_S and 0 <= time - self._stamp < _STALLED_INTERVAL_S
        ):
            return None
        if step < 0:
            step = min(self._usual_interval_s, _SLOW_INTERVAL_S)
        return self.now + (step if step < _LONGEST_STEP_S else _LONGEST_STEP_S)

    def advance(self, time: float) -> bool:
        """A frame has come. Says whether its time is new."""
        now = self.now_at(time)
        stalls = self._frame_time is not None and 0 <= time - self._stamp < _STALLED_INTERVAL_S
        self.stalled_s = self.stalled_s + self._usual_interval_s if stalls else 0.0
        self._stamp = time
        if now is None:
            return False
        if self._frame_time is not None:
            self.interval_s = interval_s = now - self.now
            if not stalls and interval_s < FAULT_S:
                bounded_s = interval_s if interval_s < 0.5 else 0.5
                self._usual_interval_s += 0.1 * (bounded_s - self._usual_interval_s)
            self.slow = interval_s > _SLOW_INTERVAL_S or self._usual_interval_s > _SLOW_INTERVAL_S
        self.now, self._silent_s = now, 0.0
        self._frame_time = self._heard_time = time
        return True

    def _silence_until(self, time: float) -> float:
        if self._heard_time is None or time <= self._heard_time:
            return self._silent_s
        return min(self._silent_s + time - self._heard_time, _LONGEST_STEP_S)

    def silence_s(self, time: float) -> float:
        """How long no frame has come. Asking never changes how a later frame is timed."""
        self._silent_s, self._heard_time = self._silence_until(time), time
        return self._silent_s

    def callers_time(self, moment: float) -> float:
        if self._frame_time is None:
            return (self._heard_time or 0.0) - (self._silent_s - moment)
        return self._frame_time - (self.now - moment)
