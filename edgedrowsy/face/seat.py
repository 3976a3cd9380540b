"""Which face is the driver's: the nearest at first, and from then on whoever is in that seat."""

import math
from collections.abc import Sequence

from edgedrowsy.camera.frames import Frame
from edgedrowsy.face.intrusion import Intrusion, Search
from edgedrowsy.face.occupant import Occupant
from edgedrowsy.face.passengers import Passengers, Place
from edgedrowsy.face.region import Region, contains
from edgedrowsy.face.track import Track
from edgedrowsy.face.tracker import SURE_SCORE

# Earning the seat.
_PROVEN_S = 0.5  # Until tracked for this long, the first face may have been no face at all.
_DOUBTFUL_PACE = 0.2  # A face that is hard to make out earns the seat too, but slowly.
_AWAKE_S = 1.5  # Held for this long with no closure alert, the eyes were open.
_SETTLED_S = 10.0
_FOLLOW_S, _FOLLOW_AFAR_S = 5.0, 60.0  # How slowly the seat's place follows the driver.

# Sizes, as shares of the frame's shorter side. Seen from the mirror, the back seat is high up.
_SMALLEST, _SMALLEST_HIGH_UP, _HIGH_UP = 0.135, 1 / 6, 0.3
# Sizes, as multiples of the driver's. The back seat is half as far again as the front.
_BACK_SEAT, _NEARER, _MUCH_NEARER = 0.68, 1.15, 1.5
_OFF_CENTRE = 0.15  # Of the frame's width. The camera is aimed at the driver, give or take this.

# Distances from the seat's place.
_STRAYED = 0.6
_ROUGHLY_IN_SEAT = 1.4  # The finder's places are rough.

# Losing the seat.
_VACANT_S = 10.0  # An empty seat then goes to a face that was never seen beside the driver,
_FORGOTTEN_S = 120.0  # and after this long to one of any size: the camera has been moved.
_CHALLENGE_S, _PASSENGERS_CHALLENGE_S = 0.9, 20.0  # Nobody leans towards the camera for longer.
_CHECK_EVERY_S = 1.0, 1.5, 4.0  # In doubt, while the seat is new, and once it has settled.
_SWAP_S = 2.0  # Nobody hands over the wheel in less time out of view, or while moving.
_RECOGNISE_S = 5.0  # After a return, every look tries to tell who it is for this long.


class Seat:
    def __init__(self, region: Region | None) -> None:
        self._region = region
        self._place: Place | None = None
        self._former: Place | None = None  # A settled seat that was given away for being empty.
        self._passengers, self.occupant = Passengers(), Occupant(0)
        self._intrusion = Intrusion(self._passengers)
        self._aspect = 0.0
        self._held_s = self._occupied_at = self._checked_at = self._returned_at = 0.0
        self._challenged_at: float | None = None
        self._strayed = self._woke = self._drove = False
        self._now, self._guarded, self._eyes_shut = 0.0, False, False
        self._moving: bool | None = None
        self._unsure_at = 0.0  # When the vehicle was last not known to be moving.

    def advance(self, now: float, moving: bool | None, eyes_shut: bool) -> None:
        """Before each frame. `moving` is None at an unknown speed; `eyes_shut` is a closure alert.

        A sleeper keeps the seat, unless never seen awake: that may be a passenger who dozes.
        """
        self._now, self._moving = now, moving
        self._woke = self._woke or (self._held_s > _AWAKE_S and not eyes_shut)
        self._guarded, self._eyes_shut = eyes_shut and self._woke, eyes_shut
        if not moving:
            self._unsure_at = now
        elif self._held_s > _SETTLED_S:
            self._drove = True

    def allows(self, frame: Frame, track: Track) -> bool:
        region = self._region
        return region is None or contains(region, track.x / frame.width, track.y / frame.height)

    def could_drive(self, frame: Frame, track: Track) -> bool:
        """Whether `choose` might take a face at about this place; others need no verifying."""
        seat, place = self._seat_in(frame), Place.of(frame, track)
        if seat is None:
            return self.allows(frame, track)
        near = self._is_open() or seat.distance(place) < _ROUGHLY_IN_SEAT
        return near and self.allows(frame, track) and not self._passengers.owner(place, seat)

    def is_news(self, frame: Frame, driver: Track, track: Track) -> bool:
        """Whether `review` could learn anything from a face at about this place."""
        if track.overlaps(driver) or not self.allows(frame, track):
            return False
        passenger = self._passengers.at(Place.of(frame, track))
        return passenger is None or not passenger.known or track.height > _NEARER * driver.height

    def holds(self, frame: Frame, track: Track) -> bool:
        seat, place = self._seat_in(frame), Place.of(frame, track)
        return seat is not None and seat.distance(place) < 1 and not self._is_behind(place)

    def _seat_in(self, frame: Frame) -> Place | None:
        """A frame of another shape is another view altogether."""
        return self._place if abs(frame.width / frame.height - self._aspect) < 0.05 else None

    def _is_open(self) -> bool:
        """At a stop the driver may have stepped out, and whoever gets in first is a passenger."""
        if self._held_s < _PROVEN_S:
            return True
        waits = self._moving is False and self._held_s > _SETTLED_S
        return self._now - self._occupied_at > _VACANT_S and not (self._eyes_shut or waits)

    def _is_behind(self, place: Place) -> bool:
        remembered = self._held_s > _PROVEN_S and self._now - self._occupied_at < _FORGOTTEN_S
        assert self._place is not None
        return remembered and place.height < _BACK_SEAT * self._place.height

    def could_take(self, frame: Frame, face: Track) -> bool:
        """Whether a face outside the seat could be given it."""
        if self._seat_in(frame) is not None and (
            self.holds(frame, face) or not self._is_open() or self._is_behind(Place.of(frame, face))
        ):
            return False
        high_up = self._region is None and face.y < _HIGH_UP * frame.height
        share = _SMALLEST_HIGH_UP if high_up else _SMALLEST
        return face.height > share * min(frame.width, frame.height)

    def choose(self, frame: Frame, faces: Sequence[Track], search: Search) -> Track | None:
        """The driver among `faces`, which come largest first, while nobody is tracked."""
        seat = self._seat_in(frame)
        free = [face for face in faces if not self.is_intruder(frame, face, search, found=True)]
        if seat is not None and (seated := [face for face in free if self.holds(frame, face)]):
            return min(seated, key=lambda face: seat.distance(Place.of(frame, face)))
        driver = next((face for face in free if self.could_take(frame, face)), None)
        if driver is not None:
            former = seat if self._held_s > _SETTLED_S else None
            self._take(frame, driver, faces, same_person=seat is None)
            self._former = former
        return driver

    def is_intruder(self, frame: Frame, face: Track, search: Search, found: bool = False) -> bool:
        """Whether a face that was followed, or just `found`, is someone else's, leaning across."""
        if (seat := self._seat_in(frame)) is None:
            return False
        return self._intrusion.is_on(
            frame, face, seat, self.occupant.gallery, search, self._now, found, self._eyes_shut
        )

    def occupy(self, frame: Frame, driver: Track) -> None:
        """The tracker has just seen the driver."""
        assert self._place is not None
        now, place = self._now, Place.of(frame, driver)
        away_s, stopped = now - self._occupied_at, self._unsure_at > self._occupied_at
        if away_s > _SWAP_S and stopped:
            self.occupant.may_have_left, self._returned_at = True, now
        elapsed_s, self._occupied_at = min(away_s, 0.35), now
        self._held_s += elapsed_s * (1 if driver.score > SURE_SCORE else _DOUBTFUL_PACE)
        self._intrusion.driver_at, self._strayed = place, self._place.distance(place) > _STRAYED
        if driver.score > SURE_SCORE:
            slowest_s = _FOLLOW_AFAR_S if self._strayed else _FOLLOW_S
            self._place = self._place.towards(
                place, elapsed_s / min(self._held_s + 1e-6, slowest_s)
            )

    def recognise(self, frame: Frame, driver: Track) -> None:
        """Call it after each look of the tracker, once the eyes have been read and so placed."""
        occupant, now = self.occupant, self._now
        # Whoever comes up from a slump is the sleeper, unless many looks say otherwise.
        if self._eyes_shut or now - self._returned_at > _RECOGNISE_S:
            occupant.may_have_left = False
        if (occupant.may_have_left or self._checked_at == now) and not self._eyes_shut:
            could_be = occupant.may_have_left or not self._moving
            if occupant.is_replaced(frame, driver, could_be):
                self.occupant = Occupant(occupant.number + 1)

    def check_due(self) -> bool:
        doubt = self._strayed or self._challenged_at is not None or self.occupant.mismatches
        every_s = _CHECK_EVERY_S[0 if doubt else 1 if self._held_s < _SETTLED_S else 2]
        return self._now - self._checked_at > every_s

    def review(self, frame: Frame, driver: Track, others: Sequence[Track]) -> Track:
        """Note who else is there, and hand over if one of them is plainly the real driver."""
        self._checked_at, seat = self._now, self._place
        assert seat is not None
        if self._strayed:
            for other in others:  # The track has gone off with someone who leant across.
                if seat.distance(Place.of(frame, other)) < _STRAYED / 2:
                    self._passengers.note(frame, driver)
                    return other
        wait_s, rival = min(
            ((self._wait_s(frame, driver, other), index) for index, other in enumerate(others)),
            default=(math.inf, 0),
        )
        if wait_s == math.inf or self._guarded:
            self._challenged_at = None
        elif self._challenged_at is None:
            self._challenged_at = self._now
        if self._challenged_at is not None and self._now - self._challenged_at >= wait_s:
            self._take(frame, others[rival], [driver, *others], same_person=False)
            return others[rival]
        boards = self._drove and self._moving is False  # Someone who joins at a stop.
        for index, other in enumerate(others):
            if wait_s > _CHALLENGE_S or index != rival:
                owner = self._passengers.owner(Place.of(frame, other), seat)
                self._passengers.note(frame, other, known=boards or bool(owner and owner.known))
        return driver

    def _wait_s(self, frame: Frame, driver: Track, other: Track) -> float:
        """How long `other` must stay as they are, to be taken for the real driver."""
        seat, place = self._place, Place.of(frame, other)
        assert seat is not None
        nearness = place.height / max(driver.height / frame.height, seat.height)
        if self._held_s < _PROVEN_S:
            return 0.0 if self.could_take(frame, other) else math.inf
        if self._former and self._held_s < _FORGOTTEN_S and self._former.distance(place) < _STRAYED:
            return _CHALLENGE_S
        owner = self._passengers.owner(place, seat)
        if (owner is not None and owner.known) or (self._drove and self._moving is False):
            return _PASSENGERS_CHALLENGE_S if nearness > _MUCH_NEARER else math.inf
        aside = (abs(other.x - frame.width / 2) - abs(driver.x - frame.width / 2)) / frame.width
        new = self._held_s < _SETTLED_S
        if nearness > (_NEARER if new or aside < _OFF_CENTRE else _MUCH_NEARER):
            return 0.0 if new else _CHALLENGE_S
        return math.inf

    def _take(self, frame: Frame, driver: Track, faces: Sequence[Track], same_person: bool) -> None:
        if not same_person:
            self.occupant = Occupant(self.occupant.number + (self._held_s > _PROVEN_S))
        self._place, self._former, self._held_s = Place.of(frame, driver), None, 0.0
        self._challenged_at, self._strayed, self._woke, self._drove = None, False, False, False
        self._occupied_at = self._checked_at = self._now
        self._aspect = frame.width / frame.height
        self._passengers.clear()
        for face in faces:
            if face is not driver:
                self._passengers.note(frame, face)
