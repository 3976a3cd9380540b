"""Which face is the driver's: the nearest at first, and from then on whoever is in that seat."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from edgedrowsy import checks
from edgedrowsy.camera.frames import Frame
from edgedrowsy.face.track import Track
from edgedrowsy.face.tracker import SURE_SCORE

Region = tuple[float, float, float, float]

_PROVEN_S = 0.5  # Until tracked for this long, the first face may have been no face at all.
_DOUBTFUL_PACE = 0.2  # A face that is hard to make out earns the seat too, but slowly.
_SETTLED_S = 10.0  # Until then, a somewhat nearer face takes over: the driver may have come late.
_NEARER, _MUCH_NEARER, _MUCH_NEARER_CHECKS = 1.2, 1.5, 6
_VACANT_S = 10.0  # An empty seat then goes to a face that was never seen beside the driver.
_CHECK_EVERY_S = 1.5, 20.0  # While the seat is in doubt, and once it has settled.
_ROUGHLY_IN_SEAT = 1.4  # The finder's places are rough.
_FOLLOW_S = 5.0  # How slowly the seat's place follows the driver.


def check_region(region: Sequence[float] | None) -> Region | None:
    if region is None:
        return None
    if isinstance(region, str) or not hasattr(region, "__len__") or len(region) != 4:
        raise ValueError(f"driver_region must be (x, y, w, h), not {region!r}")
    x, y, width, height = (checks.finite("driver_region", value) for value in region)
    if min(x, y) < 0 or min(width, height) <= 0 or max(x + width, y + height) > 1 + 1e-6:
        raise ValueError(f"driver_region must lie within 0 to 1 of the frame, not {region!r}")
    return x, y, width, height


class _Place(NamedTuple):
    """In frame heights, so that it outlives a change of resolution."""

    x: float
    y: float
    height: float

    @classmethod
    def of(cls, frame: Frame, track: Track) -> "_Place":
        return cls(track.x / frame.height, track.y / frame.height, track.height / frame.height)

    def distance(self, other: "_Place") -> float:
        """1 is about as far as someone moves in their seat."""
        apart = math.hypot(self.x - other.x, 0.7 * (self.y - other.y)) / self.height
        return math.hypot(apart / 1.3, math.log(other.height / self.height) / 0.65)


class Seat:
    def __init__(self, region: Region | None) -> None:
        self._region = region
        self._place: _Place | None = None
        self._passengers: deque[_Place] = deque(maxlen=8)
        self._aspect = 0.0
        self._held_s = self._occupied_at = self._checked_at = 0.0
        self._challenges = 0

    def allows(self, frame: Frame, track: Track) -> bool:
        if self._region is None:
            return True
        x, y, width, height = self._region
        u = min(max(track.x / frame.width, 0.0), 1.0)
        v = min(max(track.y / frame.height, 0.0), 1.0)
        return x <= u <= x + width + 1e-6 and y <= v <= y + height + 1e-6

    def could_drive(self, frame: Frame, now: float, track: Track) -> bool:
        """Whether `choose` might take a face at about this place; others need no verifying."""
        seat, place = self._seat_in(frame), _Place.of(frame, track)
        if seat is None:
            return self.allows(frame, track)
        near = self._is_open(now) or seat.distance(place) < _ROUGHLY_IN_SEAT
        return near and self.allows(frame, track) and not self._is_passenger(place, seat)

    def is_news(self, frame: Frame, driver: Track, track: Track) -> bool:
        """Whether `review` could learn anything from a face at about this place."""
        if track.overlaps(driver) or not self.allows(frame, track):
            return False
        place = _Place.of(frame, track)
        return track.height > driver.height or not self._is_noted(place)

    def holds(self, frame: Frame, track: Track) -> bool:
        seat = self._seat_in(frame)
        return seat is not None and seat.distance(_Place.of(frame, track)) < 1

    def _seat_in(self, frame: Frame) -> _Place | None:
        """A frame of another shape is another view altogether."""
        return self._place if abs(frame.width / frame.height - self._aspect) < 0.05 else None

    def _is_open(self, now: float) -> bool:
        return self._held_s < _PROVEN_S or now - self._occupied_at > _VACANT_S

    def _is_noted(self, place: _Place) -> bool:
        return any(known.distance(place) < 0.3 for known in self._passengers)

    def choose(self, frame: Frame, faces: Sequence[Track], now: float) -> Track | None:
        """The driver among `faces`, which come largest first, while nobody is tracked."""
        seat, places = self._seat_in(frame), {face: _Place.of(frame, face) for face in faces}
        if seat is None:
            return self._take(frame, faces[0], faces, now) if faces else None
        strangers = [face for face in faces if not self._is_passenger(places[face], seat)]
        nearest = min(strangers, key=lambda face: seat.distance(places[face]), default=None)
        if nearest is None or self.holds(frame, nearest):
            return nearest
        return self._take(frame, strangers[0], faces, now) if self._is_open(now) else None

    def occupy(self, frame: Frame, driver: Track, now: float) -> None:
        """The tracker has just seen the driver."""
        assert self._place is not None
        elapsed_s, self._occupied_at = min(now - self._occupied_at, 0.35), now
        self._held_s += elapsed_s * (1 if driver.score > SURE_SCORE else _DOUBTFUL_PACE)
        if driver.score > SURE_SCORE:
            gain = elapsed_s / min(self._held_s + 1e-6, _FOLLOW_S)
            (x, y, height), (u, v, h) = self._place, _Place.of(frame, driver)
            self._place = _Place(
                x + gain * (u - x), y + gain * (v - y), height + gain * (h - height)
            )

    def check_due(self, now: float) -> bool:
        settled = self._held_s > _SETTLED_S and not self._challenges
        return now - self._checked_at > _CHECK_EVERY_S[settled]

    def review(self, frame: Frame, driver: Track, others: Sequence[Track], now: float) -> Track:
        """Note who else is there, and hand over if one of them is plainly the real driver."""
        assert self._place is not None
        self._checked_at = now
        nearness = (
            others[0].height / max(driver.height, self._place.height * frame.height)
            if others
            else 0.0
        )
        self._challenges = self._challenges + 1 if nearness > _MUCH_NEARER else 0
        if others and (
            self._held_s < _PROVEN_S
            or (self._held_s < _SETTLED_S and nearness > _NEARER)
            or self._challenges >= _MUCH_NEARER_CHECKS
        ):
            return self._take(frame, others[0], [driver, *others], now)
        self._note(frame, others)
        return driver

    def _take(self, frame: Frame, driver: Track, faces: Sequence[Track], now: float) -> Track:
        self._place, self._held_s, self._challenges = _Place.of(frame, driver), 0.0, 0
        self._occupied_at = self._checked_at = now
        self._aspect = frame.width / frame.height
        self._passengers.clear()
        self._note(frame, [face for face in faces if face is not driver])
        return driver

    def _note(self, frame: Frame, passengers: Sequence[Track]) -> None:
        for place in (_Place.of(frame, face) for face in passengers):
            if not self._is_noted(place):
                self._passengers.append(place)

    def _is_passenger(self, place: _Place, seat: _Place) -> bool:
        from_seat = seat.distance(place)
        nearest = min((known.distance(place) for known in self._passengers), default=math.inf)
        return nearest < min(from_seat, 1.5) and from_seat > 0.35
