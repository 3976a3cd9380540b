"""Turns the fatigue score and the lids' heaviness into an alert that does not flicker."""

from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.records import Behaviour, Cause
from edgedrowsy.state import Reason

_STILL_HEAVY = 0.75  # Of what raises the alert.
# One closure after another is nobody's rested self, so it need not wait for minutes of evidence.
_CLOSURE_ODDS = 2.5


class Fatigue:
    def __init__(self, settings: AlertSettings) -> None:
        self._settings = settings
        self._reason: Reason | None = None
        self._agreed_at = 0.0

    def update(self, score: float | None, doing: Behaviour) -> Reason | None:
        settings, drowsy, now = self._settings, self._reason is not None, doing.now
        if score is None or doing.heavy is None or doing.deserted:
            self._reason, self._agreed_at = None, now
            return None
        heaviness, closures = doing.heavy
        share, least = (_STILL_HEAVY, settings.drowsy_off) if drowsy else (1.0, settings.drowsy_on)
        if closures >= share * settings.drowsy_closures:
            due = _CLOSURE_ODDS * score * (1 - least) >= least * (1 - score)
        else:
            due = score >= least and heaviness >= share * settings.drowsy_heaviness
        if due == drowsy or doing.interrupted:
            self._agreed_at = now
        elif now - self._agreed_at >= (settings.drowsy_off_s if drowsy else settings.drowsy_on_s):
            self._reason = None if drowsy else Reason(self._agreed_at, Cause.FATIGUE)
            self._agreed_at = now
        return self._reason
