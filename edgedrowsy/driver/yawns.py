"""Tells yawns from talking and laughing, by how wide and how long the mouth is open."""

from edgedrowsy.driver import thresholds as th
from edgedrowsy.records import Event, EventKind


class YawnTimer:
    def __init__(self) -> None:
        self._since: float | None = None
        self._open_at = self._wide_s = 0.0

    def update(self, mouth: float | None, now: float) -> tuple[Event, ...]:
        ended: tuple[Event, ...] = ()
        shut = mouth is not None and mouth <= th.MOUTH_OPEN
        if self._since is not None and (shut or now - self._open_at > th.YAWN_DROPOUT_S):
            if self._open_at - self._since >= th.YAWN_S and self._wide_s >= th.YAWN_WIDE_S:
                ended = (Event(EventKind.YAWN, self._since, self._open_at),)
            self._since = None
        if mouth is not None and not shut:
            if self._since is None:
                self._since, self._wide_s = now, 0.0
            elif mouth > th.MOUTH_WIDE:
                self._wide_s += now - self._open_at
            self._open_at = now
        return ended
