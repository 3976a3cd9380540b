"""Notices someone who has come between the camera and the driver."""

import math
from collections.abc import Callable, Sequence

from edgedrowsy.camera.frames import Frame
from edgedrowsy.face.likeness import ALIKE, Gallery, Look
from edgedrowsy.face.passengers import Passengers, Place
from edgedrowsy.face.track import Track

Search = Callable[[], Sequence[Track]]  # Every face in the frame.

# Distances between places.
_JUMP = 0.1  # From one look to the next: the tracker may have changed faces.
_LEANING, _BESIDE = 0.2, 0.6
_PLAINLY = 0.1  # More like one person than another.
_LEAN_S = 5.0  # Whoever was last seen leaning may be right in front of the driver for this long.
_BENDS_OVER_S = 20.0  # A stranger who stays in a sleeper's seat for longer is driving.


class Intrusion:
    def __init__(self, passengers: Passengers) -> None:
        self._passengers = passengers
        self.driver_at = Place(0.0, 0.0, 1.0)  # At the last look.
        self._leant_at = -math.inf
        self._stranger_since: float | None = None

    def is_on(
        self,
        frame: Frame,
        face: Track,
        seat: Place,
        driver: Gallery,
        search: Search,
        now: float,
        found: bool,
        eyes_shut: bool,
    ) -> bool:
        """Whether `face` is an intruder's. It is examined if it leans, jumps or is `found`."""
        if not eyes_shut:
            self._stranger_since = None
            if not self._passengers:
                return False
        place, passengers = Place.of(frame, face), self._passengers
        found = found or self.driver_at.distance(place) > _JUMP
        leans = seat.distance(place) > _LEANING and any(
            p.place.distance(place) < p.place.distance(seat) - _LEANING for p in passengers
        )
        if not (leans or found):
            return False
        look = Look.of(frame, face)
        as_driver, as_passenger = driver.likeness(look), passengers.likeness(look)
        if as_driver > max(ALIKE, as_passenger + _PLAINLY):
            return False
        if passengers.owner(place, seat) or as_passenger > max(ALIKE, as_driver + _PLAINLY):
            return True
        if eyes_shut and found and seat.distance(place) > _BESIDE:
            return True
        if eyes_shut and found and driver.is_stranger(look):
            self._stranger_since = self._stranger_since or now
            return now - self._stranger_since < _BENDS_OVER_S
        if not (leans or now - self._leant_at < _LEAN_S) or not (found or as_passenger > ALIKE):
            return False
        # Looks cannot tell, so it is the driver only if the passenger is still to be seen.
        others = (Place.of(frame, other) for other in search() if not other.overlaps(face))
        if any(passengers.owner(other, seat) for other in others):
            return False
        self._leant_at = now if leans else self._leant_at
        return True
