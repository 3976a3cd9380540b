"""Adds up the looks away from the road."""

from collections import deque

from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.camera.timeline import SLACK_S
from edgedrowsy.records import Cause
from edgedrowsy.state import Reason


class Distraction:
    def __init__(self, settings: AlertSettings) -> None:
        self._settings = settings
        self._glances: deque[list[float]] = deque()  # The start and end of each.
        self._away = False
        self._face_at = self._look_since = 0.0
        self._reason: Reason | None = None
        self.progress = 0.0

    def update(self, head_away: bool | None, now: float, resumed: bool) -> Reason | None:
        settings, glances = self._settings, self._glances
        was_away = self._away and not resumed
        if head_away is None:  # A head lost while turned away has most likely turned further.
            self._away = was_away and now - self._face_at < settings.unavailable_s
        else:
            self._away, self._face_at = head_away, now
        if not (self._away or self.progress):
            return None
        looking_on = bool(glances) and now - glances[-1][1] <= settings.attentive_s
        if not self._away:
            if not looking_on:
                self._reason, self.progress = None, 0.0
            return self._reason
        if was_away:
            glances[-1][1] = now
        else:
            glances.append([now, now])
            if not looking_on:
                self._look_since, self._reason = now, None
        oldest = now - settings.glances_window_s
        while glances[0][1] < oldest:
            glances.popleft()
        away_s = sum(end - max(start, oldest) for start, end in glances)
        look = (now - self._look_since + SLACK_S) / settings.distracted_s
        total = (away_s + SLACK_S) / settings.glances_s
        if self._reason is None and look >= 1:
            self._reason = Reason(self._look_since, Cause.LONG_LOOK_AWAY)
        elif self._reason is None and total >= 1:
            self._reason = Reason(max(glances[0][0], oldest), Cause.MANY_GLANCES)
        self.progress = 1.0 if self._reason else max(look, total)
        return self._reason

    def forgive(self, since: float, now: float) -> None:
        """Drop the looks made after `since`. One that is going on starts again `now`."""
        kept = [[start, min(end, since)] for start, end in self._glances if start < since]
        self._glances = deque(kept + [[now, now]] * self._away)
        self._look_since, self._reason, self.progress = now, None, 0.0
