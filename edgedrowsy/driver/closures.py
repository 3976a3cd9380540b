"""Times how long the eyes have been shut."""

from edgedrowsy.camera.timeline import SLACK_S

SHUT_OPENNESS = 0.3
CLOSURE_S = 0.5  # A blink this long is a closure.
FAULT_S = 2.0  # A camera that shows nothing new for this long says nothing about the driver.

# None of these restarts a sleeper's timer: one noisy frame, a flutter of half-open lids, or a few
# frames in which the eyes were missed.
_GLITCH_S = 0.06
_FLUTTER_S, _FLUTTER_OPENNESS = 0.15, 0.6
_DROPOUT_S = 0.25


class ClosureTimer:
    def __init__(self) -> None:
        self.since: float | None = None  # When the eyes shut.
        self._shut_at = 0.0  # When they were last seen shut,
        self._frame_s = 0.0  # and how long that frame stands for.
        self._reopened_at: float | None = None
        self._seen_at, self._openness = -FAULT_S, 1.0

    def update(self, openness: float, now: float) -> tuple[float, float] | None:
        """Take a frame with visible eyes. Returns the start and end of a spell that is now over."""
        ended = self.end() if not self._runs_unseen(now) else None
        if openness < SHUT_OPENNESS:
            if self.since is None:
                self.since = self._crossing(openness, now)
            self._shut_at, self._reopened_at = now, None
            self._frame_s = min(now - self._seen_at, 0.1)
        elif self.since is not None:
            if self._reopened_at is None:
                self._reopened_at = self._crossing(openness, now)
            grace_s = _FLUTTER_S if openness < _FLUTTER_OPENNESS else _GLITCH_S
            if not self._long() or now - self._reopened_at > grace_s:
                ended = self.end()
        self._seen_at, self._openness = now, openness
        return ended

    def end(self) -> tuple[float, float] | None:
        """Stop the timer where it was last known to run."""
        if self.since is None:
            return None
        spell = self.since, self._shut_at if self._reopened_at is None else self._reopened_at
        self.since = self._reopened_at = None
        return spell

    def shut_s(self, now: float) -> float:
        if self.since is None or not self._runs_unseen(now):
            return 0.0
        counts = self._reopened_at is None and self._long()
        return (now if counts else self._shut_at) - self.since

    def _long(self) -> bool:
        assert self.since is not None
        return self._shut_at + self._frame_s - self.since > CLOSURE_S - SLACK_S

    def _runs_unseen(self, now: float) -> bool:
        """Eyes lost during a closure are taken to stay shut: the head has probably slumped."""
        if self.since is None or now - self._seen_at < _DROPOUT_S + SLACK_S:
            return True
        return self._reopened_at is None and self._long()

    def _crossing(self, openness: float, now: float) -> float:
        """When the lids passed the threshold, between the last frame and this one."""
        before = self._openness
        crossed = (before < SHUT_OPENNESS) != (openness < SHUT_OPENNESS)
        if not crossed or now - self._seen_at > _DROPOUT_S:
            return now
        return now - (now - self._seen_at) * (openness - SHUT_OPENNESS) / (openness - before)
