"""Where people sit, and who else has been seen in the cabin."""

import math
from collections import deque
from typing import NamedTuple

from edgedrowsy.camera.frames import Frame
from edgedrowsy.face.likeness import Gallery, Look
from edgedrowsy.face.track import Track

# Distances between places.
_SAME_PLACE = 0.3
_OWN_SEAT = 0.35  # A face this near the driver's place is not in anyone else's,
_OTHER_SEAT = 1.5  # and one this far from a passenger's is not theirs.
_KNOWN_SIGHTINGS = 2  # Once may have been the driver, on their way in.


class Place(NamedTuple):
    """In frame heights, so that it outlives a change of resolution."""

    x: float
    y: float
    height: float

    @classmethod
    def of(cls, frame: Frame, track: Track) -> "Place":
        return cls(track.x / frame.height, track.y / frame.height, track.height / frame.height)

    def distance(self, other: "Place") -> float:
        """1 is about as far as someone moves in their seat."""
        apart = math.hypot(self.x - other.x, 0.7 * (self.y - other.y)) / self.height
        return math.hypot(apart / 1.3, math.log(other.height / self.height) / 0.65)

    def towards(self, other: "Place", share: float) -> "Place":
        return Place(*(a + share * (b - a) for a, b in zip(self, other, strict=True)))


class Passenger:
    def __init__(self, place: Place) -> None:
        self.place, self.gallery, self.sightings = place, Gallery(), 0

    @property
    def known(self) -> bool:
        return self.sightings >= _KNOWN_SIGHTINGS


class Passengers(deque[Passenger]):
    def __init__(self) -> None:
        super().__init__(maxlen=8)

    def at(self, place: Place) -> Passenger | None:
        return next((p for p in self if p.place.distance(place) < _SAME_PLACE), None)

    def owner(self, place: Place, seat: Place) -> Passenger | None:
        """The passenger whose seat `place` is in, if it is not in the driver's `seat`."""
        if not self or (from_seat := seat.distance(place)) < _OWN_SEAT:
            return None
        nearest = min(self, key=lambda p: p.place.distance(place))
        return nearest if nearest.place.distance(place) < min(from_seat, _OTHER_SEAT) else None

    def note(self, frame: Frame, face: Track, known: bool = False) -> None:
        place = Place.of(frame, face)
        if (passenger := self.at(place)) is None:
            self.append(passenger := Passenger(place))
        passenger.sightings += _KNOWN_SIGHTINGS if known else 1
        passenger.gallery.add(Look.of(frame, face))

    def likeness(self, look: Look) -> float:
        return max((passenger.gallery.likeness(look) for passenger in self), default=0.0)
