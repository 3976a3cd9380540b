"""Turns the fatigue score into an alert that does not flicker."""

from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.records import Cause
from edgedrowsy.state import Reason


class Fatigue:
    def __init__(self, settings: AlertSettings) -> None:
        self._settings = settings
        self._reason: Reason | None = None
        self._agreed_at = 0.0

    def update(self, score: float | None, now: float, resumed: bool) -> Reason | None:
        settings, drowsy = self._settings, self._reason is not None
        if score is None:
            self._reason, self._agreed_at = None, now
        elif (
            score >= (settings.drowsy_off if drowsy else settings.drowsy_on)
        ) == drowsy or resumed:
            self._agreed_at = now
        elif now - self._agreed_at >= (settings.drowsy_off_s if drowsy else settings.drowsy_on_s):
            self._reason = None if drowsy else Reason(self._agreed_at, Cause.FATIGUE)
            self._agreed_at = now
        return self._reason
