"""Decides which alerts are active."""

from collections import deque
from typing import NamedTuple

from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.camera.timeline import SLACK_S
from edgedrowsy.state import Alert

_NONE: frozenset[Alert] = frozenset()


class Observation(NamedTuple):
    now: float  # Seconds since monitoring began; never goes back.
    eyes_seen: bool = True
    shut_s: float = 0.0
    head_away: bool | None = False  # None while there is no face.
    probabilities: tuple[float, ...] | None = None
    speed_kmh: float | None = None
    camera_failed: bool = False  # Since the last observation.
    head_down: bool = False


class _Drowsiness:
    def __init__(self, settings: AlertSettings) -> None:
        self._settings = settings
        self._drowsy = False
        self._agreed_at = 0.0

    def update(self, probabilities: tuple[float, ...] | None, now: float, resumed: bool) -> bool:
        settings = self._settings
        if probabilities is None:
            self._drowsy, self._agreed_at = False, now
            return False
        slow = 0.5 * (probabilities[2] + probabilities[3])
        says_drowsy = slow >= (settings.drowsy_off if self._drowsy else settings.drowsy_on)
        if says_drowsy == self._drowsy or resumed:
            self._agreed_at = now
        elif now - self._agreed_at >= (
            settings.drowsy_off_s if self._drowsy else settings.drowsy_on_s
        ):
            self._drowsy, self._agreed_at = says_drowsy, now
        return self._drowsy


class _Distraction:
    def __init__(self, settings: AlertSettings) -> None:
        self._settings = settings
        self._glances: deque[list[float]] = deque()  # The start and end of each.
        self._away = self._distracted = False
        self._face_at = self._look_since = 0.0
        self.progress = 0.0

    def update(self, head_away: bool | None, now: float, resumed: bool) -> bool:
        settings, glances = self._settings, self._glances
        was_away = self._away and not resumed
        if head_away is None:  # A head lost while turned away has most likely turned further.
            self._away = was_away and now - self._face_at < settings.unavailable_s
        else:
            self._away, self._face_at = head_away, now
        looking_on = bool(glances) and now - glances[-1][1] <= settings.attentive_s
        if not self._away:
            self._distracted = self._distracted and looking_on
            self.progress *= looking_on
            return self._distracted
        if was_away:
            glances[-1][1] = now
        else:
            glances.append([now, now])
            if not looking_on:
                self._look_since, self._distracted = now, False
        oldest = now - settings.glances_window_s
        while glances[0][1] < oldest:
            glances.popleft()
        away_s = sum(end - max(start, oldest) for start, end in glances)
        self.progress = max(
            (now - self._look_since + SLACK_S) / settings.distracted_s,
            (away_s + SLACK_S) / settings.glances_s,
            self._distracted,
        )
        self._distracted = self.progress >= 1
        return self._distracted


class AlertPolicy:
    def __init__(self, settings: AlertSettings) -> None:
        self._settings = settings
        self._drowsiness, self._distraction = _Drowsiness(settings), _Distraction(settings)
        self._seen_at = 0.0
        self._looking_down = False
        self._active = _NONE

    @property
    def distraction(self) -> float:
        """How near the present look away is to raising `distracted`: 0 to 1."""
        return min(float(self._distraction.progress), 1.0)

    def update(self, observation: Observation) -> frozenset[Alert]:
        now, eyes_seen, shut_s, head_away, probabilities, speed_kmh, failed, head_down = observation
        settings, alerts = self._settings, []
        if self._drowsiness.update(probabilities, now, failed):
            alerts.append(Alert.DROWSY)
        if self._distraction.update(head_away, now, failed):
            alerts.append(Alert.DISTRACTED)
        moving = settings.is_moving(speed_kmh)
        if not moving:
            alerts = [alert for alert in alerts if alert in self._active]

        # From above, lids that follow a look down at the lap seem shut. A nod differs in that the
        # eyes shut first; if the head went first, wait until either would be an emergency.
        self._looking_down = head_down and (self._looking_down or shut_s < settings.nod_s)
        first_s = settings.sleep_s if self._looking_down else settings.microsleep_s

        # A sleeper's car may slow down, so a closure that has raised an alert keeps escalating.
        shut_s += SLACK_S
        if shut_s > first_s and (moving or Alert.MICROSLEEP in self._active):
            alerts.append(Alert.MICROSLEEP)
            if shut_s > settings.sleep_s:
                alerts.append(Alert.SLEEP)
            if shut_s > settings.unresponsive_s:
                alerts.append(Alert.UNRESPONSIVE)

        if eyes_seen:
            self._seen_at = now
        elif now - self._seen_at > settings.unavailable_s - SLACK_S:
            alerts.append(Alert.UNAVAILABLE)
        self._active = frozenset(alerts) if alerts else _NONE
        return self._active
