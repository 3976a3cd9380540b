"""The paper's eyelid CNN. It knows nothing of hidden eyes, so the default net stays as the gate."""

from collections.abc import Sequence

from edgedrowsy.camera.frames import Frame
from edgedrowsy.eyes.eyelids import crop_eyes
from edgedrowsy.face.track import Track
from edgedrowsy.paper.spec import EYE_SPANS
from edgedrowsy.runtime.backends import Runner


def remeasure(net: Runner, faces: Sequence[tuple[Frame, Track]]) -> None:
    """Replace the distance of each eye that was seen."""
    crop_eyes(faces, net.input, EYE_SPANS)
    eyes = [eye for _, track in faces for eye in track.eyes]
    for eye, (distance,) in zip(eyes, net.run(len(eyes)).tolist(), strict=True):
        if eye.distance is not None:
            eye.distance = max(distance, 0.0)
