"""Adds up the looks away from the road."""

import math
from collections import deque

from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.camera.timeline import SLACK_S
from edgedrowsy.records import Behaviour, Cause
from edgedrowsy.state import Reason


class Distraction:
    def __init__(self, settings: AlertSettings) -> None:
        self._settings = settings
        self._glances: deque[list[float]] = deque()  # The start and end of each.
        self._away = False
        self._face_at = self._look_since = self._warned_at = 0.0
        self._counts_from = -math.inf  # No new glance began before this.
        self._reason: Reason | None = None
        self.progress = 0.0
        self.ignored: Reason | None = None  # Set while a look goes on long after its warning.

    def update(self, doing: Behaviour) -> Reason | None:
        settings, glances, now = self._settings, self._glances, doing.now
        was_away = self._away and not doing.interrupted
        if doing.interrupted:
            self._counts_from = now
        if doing.away is None:  # A head lost while turned away has most likely turned further.
            self._away = was_away and now - self._face_at < settings.unavailable_s
        else:
            self._away, self._face_at = doing.away, now
        if not (self._away or self.progress):
            return None
        start = max(now - doing.off_road_s, self._counts_from) if self._away else now
        back_s = start - glances[-1][1] if glances else math.inf
        if not was_away and back_s > settings.attentive_s:
            self._look_since, self.ignored = start, None
            if back_s > settings.hold_s:
                self._reason = None
            self.progress = float(self._reason is not None)
        if self._away:
            if not was_away:
                glances.append([start, now])
            glances[-1][1] = self._counts_from = now
            self._count(now, doing.road_known)
        return self._reason

    def _count(self, now: float, road_known: bool) -> None:
        settings, glances = self._settings, self._glances
        oldest = now - settings.glances_window_s
        while glances[0][1] < oldest:
            glances.popleft()
        away_s = sum(end - max(start, oldest) for start, end in glances)
        look = (now - self._look_since + SLACK_S) / settings.distracted_s
        total = (away_s + SLACK_S) / settings.glances_s
        if self._reason is None:
            self._warned_at = now
            if look >= 1:
                self._reason = Reason(self._look_since, Cause.LONG_LOOK_AWAY)
            elif total >= 1:
                self._reason = Reason(max(glances[0][0], oldest), Cause.MANY_GLANCES)
        elif road_known and (
            now - max(self._warned_at, self._look_since) > settings.respond_s - SLACK_S
        ):
            self.ignored = Reason(self._look_since, Cause.WARNING_IGNORED)
        self.progress = 1.0 if self._reason else max(look, total)

    def forgive(self, since: float, now: float) -> None:
        """Drop the looks made after `since`. One that is going on starts again `now`."""
        kept = [[start, min(end, since)] for start, end in self._glances if start < since]
        self._glances = deque(kept + [[now, now]] * self._away)
        self._look_since = self._counts_from = now
        self._reason, self.ignored, self.progress = None, None, 0.0
