"""Tells yawns from talking and laughing, by how wide and how long the mouth is open."""

from edgedrowsy.state import Event, EventKind

# The lips' gap, as a share of the face's height. A broad laugh stays under the second.
_OPEN, _WIDE = 0.1, 0.16
_SHORTEST_S, _WIDE_S = 1.5, 0.8
_DROPOUT_S = 0.5


class YawnTimer:
    def __init__(self) -> None:
        self._since: float | None = None
        self._open_at = self._wide_s = 0.0

    def update(self, mouth: float | None, now: float) -> tuple[Event, ...]:
        ended: tuple[Event, ...] = ()
        shut = mouth is not None and mouth <= _OPEN
        if self._since is not None and (shut or now - self._open_at > _DROPOUT_S):
            if self._open_at - self._since >= _SHORTEST_S and self._wide_s >= _WIDE_S:
                ended = (Event(EventKind.YAWN, self._since, self._open_at),)
            self._since = None
        if mouth is not None and not shut:
            if self._since is None:
                self._since, self._wide_s = now, 0.0
            elif mouth > _WIDE:
                self._wide_s += now - self._open_at
            self._open_at = now
        return ended
