"""Turns a caller's timestamps into a clock that starts at 0 and only runs forwards."""

# Timestamps are rounded (to 0.2 µs at the Unix epoch, to 1 ms in many files), so a duration that
# comes this close to a limit has reached it.
SLACK_S = 1e-3

_LONGEST_STEP_S = 3600.0  # Longer than any window; larger jumps would cost `now` its precision.
_BACKWARD_STEP_S = 1 / 30
_SLOW_INTERVAL_S = 0.22  # 5 frames a second, with room for jitter.


class Timeline:
    def __init__(self) -> None:
        self.now = 0.0
        self.interval_s = 0.0  # Since the frame before.
        self.frame_time: float | None = None  # The newest frame's, on the caller's clock.
        self._usual_interval_s = 0.1
        self._heard_time: float | None = None  # The newest frame's or poll's.
        self._silent_s = 0.0

    def advance(self, time: float) -> None:
        """A frame has come."""
        if self.frame_time is None:
            self.now = self.silence_s(time)
        else:
            step = time - self.frame_time
            self.interval_s = min(step, _LONGEST_STEP_S) if step > 0 else _BACKWARD_STEP_S
            self.now += self.interval_s
            self._usual_interval_s += 0.1 * (min(self.interval_s, 0.5) - self._usual_interval_s)
        self.frame_time = self._heard_time = time
        self._silent_s = 0.0

    def silence_s(self, time: float) -> float:
        """How long no frame has come. Asking never changes how a later frame is timed."""
        if self._heard_time is not None and time > self._heard_time:
            self._silent_s = min(self._silent_s + time - self._heard_time, _LONGEST_STEP_S)
        self._heard_time = time
        return self._silent_s

    @property
    def slow(self) -> bool:
        """Whether the newest frame, or the stream as a rule, comes at under 5 frames a second."""
        return self.interval_s > _SLOW_INTERVAL_S or self._usual_interval_s > _SLOW_INTERVAL_S

    def callers_time(self, moment: float) -> float:
        assert self.frame_time is not None
        return self.frame_time - (self.now - moment)
