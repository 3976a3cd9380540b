"""Decides which alerts are on, and why. Times are on the behaviour's clock."""

from edgedrowsy.alerts.distraction import Distraction
from edgedrowsy.alerts.evidence import Evidence
from edgedrowsy.alerts.fatigue import Fatigue
from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.camera.timeline import SLACK_S
from edgedrowsy.records import Behaviour, Cause
from edgedrowsy.state import NO_ALERTS, Alert, Alerts, Reason

_CLOSURES = Alert.MICROSLEEP, Alert.SLEEP, Alert.UNRESPONSIVE


class AlertPolicy:
    def __init__(self, settings: AlertSettings) -> None:
        self._settings = settings
        self._seen, self._awake = Evidence(settings.unavailable_s), Evidence(settings.unavailable_s)
        self._blind = Cause.NO_FRAMES
        self._stopped_at: float | None = None
        self.new_driver()

    def new_driver(self) -> None:
        """Only the time unseen carries over, or changing drivers could keep it silent."""
        self._fatigue, self.distraction = Fatigue(self._settings), Distraction(self._settings)
        self._active: dict[Alert, Reason] = {}

    def update(self, doing: Behaviour, fatigue: float | None) -> tuple[dict[Alert, Reason], Alerts]:
        """The alerts that are on, and those that low speed mutes."""
        now, frame_s, moving, blind = doing.now, doing.frame_s, doing.moving, doing.blind
        if blind is None:
            self._seen.add(now, frame_s)
            if doing.awake:
                self._awake.add(now, frame_s)
        else:
            self._blind = blind
        if not moving:
            self._stopped_at = now if self._stopped_at is None else self._stopped_at
        elif self._stopped_at is not None:
            if Alert.DISTRACTED not in self._active:
                self.distraction.forgive(self._stopped_at, now)
            self._stopped_at = None

        due: dict[Alert, Reason] = {}
        if reason := self._fatigue.update(fatigue, doing):
            due[Alert.DROWSY] = reason
        if doing.shut_s:
            self._add_closures(due, doing)
        starved_since = self._awake.lacking_since(now)
        if starved_since is not None and blind is None and Alert.MICROSLEEP in self._active:
            # A sleeper's eyes opening is not enough.
            due = {a: why for a, why in self._active.items() if a in _CLOSURES} | due
        if reason := self.distraction.update(doing):
            due[Alert.DISTRACTED] = reason
            if self.distraction.ignored:
                due.setdefault(Alert.UNRESPONSIVE, self.distraction.ignored)

        muted = NO_ALERTS
        if due and not moving:
            # A sleeper's car may slow down, so a closure that has raised an alert keeps escalating.
            kept = {*self._active, *(_CLOSURES if Alert.MICROSLEEP in self._active else ())}
            muted = frozenset(due.keys() - kept)
        if starved_since is not None:
            if (unseen_since := self._seen.lacking_since(now)) is not None:
                due[Alert.UNAVAILABLE] = Reason(unseen_since, self._blind)
            elif moving and Alert.MICROSLEEP not in due:
                due[Alert.UNAVAILABLE] = Reason(starved_since, blind or Cause.RARELY_AWAKE)
        self._active = {a: why for a, why in due.items() if a not in muted} if muted else due
        return self._active, muted

    def _add_closures(self, due: dict[Alert, Reason], doing: Behaviour) -> None:
        settings, shut_s = self._settings, doing.shut_s + SLACK_S
        limits_s = settings.microsleep_s, settings.sleep_s, settings.unresponsive_s
        since = self._active.get(Alert.MICROSLEEP, (doing.now - doing.shut_s,))[0]
        for alert, limit_s in zip(_CLOSURES, limits_s, strict=True):
            if shut_s > limit_s:
                due[alert] = Reason(since, doing.shut_cause)
