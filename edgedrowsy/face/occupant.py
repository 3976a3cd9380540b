"""Whether the person in the driver's seat is still the same one."""

from edgedrowsy.camera.frames import Frame
from edgedrowsy.face.likeness import ALIKE, Gallery, Look
from edgedrowsy.face.track import Track
from edgedrowsy.face.tracker import SURE_SCORE

_MISMATCHES = 5  # In a row, where nobody was seen to leave: a tunnel's mouth changes a face too.


class Occupant:
    def __init__(self, number: int) -> None:
        self.number, self.gallery = number, Gallery()
        self.may_have_left = False
        self.mismatches = 0

    def is_replaced(self, frame: Frame, track: Track, could_be: bool) -> bool:
        """Take a look at the face in the seat. Unless it `could_be` another's, it is this one's."""
        if track.score < SURE_SCORE or any(eye.distance is None for eye in track.eyes):
            return False
        look = Look.of(frame, track)
        if could_be and self.gallery.is_stranger(look):
            self.mismatches += 1
            return self.may_have_left or self.mismatches >= _MISMATCHES
        if not (self.may_have_left and could_be) or self.gallery.likeness(look) > ALIKE:
            self.gallery.add(look)
            self.may_have_left, self.mismatches = False, 0
        return False
