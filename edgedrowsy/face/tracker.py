"""Runs the tracker net on the crops around known faces."""

from collections.abc import Sequence

from edgedrowsy.camera.frames import Frame
from edgedrowsy.face.track import Track
from edgedrowsy.runtime.backends import Runner
from edgedrowsy.runtime.netspec import TRACKER_HEIGHTS

# The tracker's logits.
SURE_SCORE = 3.0
KEEP_SCORE = -0.5
_HOPELESS_SCORE = -3.0

_WELL_FRAMED = 0.1
_MOST_LOOKS = 3


class Tracker:
    def __init__(self, net: Runner) -> None:
        self._net = net

    def follow(self, faces: Sequence[tuple[Frame, Track]]) -> None:
        """Update each track, and look again at those that the crop had framed badly."""
        for look in range(_MOST_LOOKS):
            for slot, (frame, track) in enumerate(faces):
                side = track.height * TRACKER_HEIGHTS
                frame.crop(self._net.input, slot, track.x, track.y, side, track.roll)
            again = []
            for face, output in zip(faces, self._net.run(len(faces)).tolist(), strict=True):
                track = face[1]
                loose = track.absorb(output) > _WELL_FRAMED or (track.fresh and look == 0)
                if loose and track.score > _HOPELESS_SCORE:
                    again.append(face)
            if not (faces := again):
                return


def holds_face(frame: Frame, track: Track, least_score: float, margin: float = -0.2) -> bool:
    """Whether the tracker's last look showed a face that could be one in this frame.

    `margin` is how far inside the frame its centre must lie, in face heights.
    """
    return (
        track.score > least_score
        and 12 < track.height < 2.5 * min(frame.width, frame.height)
        and min(track.x, track.y, frame.width - track.x, frame.height - track.y)
        > margin * track.height
    )
