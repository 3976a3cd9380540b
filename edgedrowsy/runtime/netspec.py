"""What the image nets read and write. Training and inference both build on these definitions.

A change here makes stored model folders unreadable: see `model_folder.FORMAT_VERSION`.
"""

import math

# Finder: a tile in; out, a grid of (face logit, dx, dy in cells, log of height / FINDER_HEIGHT).
FINDER_PIXELS = 128
FINDER_STRIDE = 8
FINDER_HEIGHT = 32.0
FINDER_HEIGHTS = (15.0, 60.0)  # The face heights that it learns, in tile pixels.
MOST_CANDIDATES = 6  # How many of its proposals the tracker checks.

# Tracker: an upright crop around a face in; out, (face logit, centre x and y, log width, log
# height, roll, right eye x and y, left eye x and y, yaw, pitch, mouth gap). Positions are fractions
# of the crop's side from its middle, sizes are relative to the face that the crop was cut for,
# angles are radians, and the mouth gap is a share of the face's height.
TRACKER_PIXELS = 64
TRACKER_HEIGHTS = 1.4  # The crop's side, in face heights.
TRACKER_OUTPUTS = 13

# Eye net: upright crops around the eyes in, each right eye followed by its left one, mirrored. Its
# manifest names each eye's outputs, which come in this order; release 0.1.0 has the first four.
EYE_PIXELS = 32
EYE_SPANS = 0.8  # The crop's side, in eye spans.
# The eyelid distance in units, a logit, and the eye's centre as fractions of the crop's side.
EYELID_OUTPUTS = ("distance", "visible", "x", "y")
GAZE_OUTPUTS = ("gaze_yaw", "gaze_pitch")  # Radians from the line to the camera, in the crop.
EYE_LOOKS = ("open", "lowered", "narrowed", "shut")  # Logits.
EYE_OUTPUTS = (*EYELID_OUTPUTS, *GAZE_OUTPUTS, *EYE_LOOKS)

UNITS_PER_SPAN = 36.6  # The paper's eye-image pixels between the two eye centres.
SPANS_PER_HEIGHT = 2.9


def eye_span(eye_distance: float, face_height: float, yaw: float) -> float:
    """The distance between the eyes as it would be if the face looked at the camera.

    Between 25 and 50 degrees of `yaw` (radians) the face's height takes over from the eyes.
    """
    by_height = min(max((abs(math.degrees(yaw)) - 25.0) / 25.0, 0.0), 1.0)
    span = face_height / SPANS_PER_HEIGHT
    if by_height == 1.0:
        return span
    by_eyes = min(max(eye_distance / math.cos(yaw), 0.7 * span), 1.4 * span)
    return by_eyes + by_height * (span - by_eyes)


def rolled_gaze(yaw: float, pitch: float, roll: float) -> tuple[float, float]:
    """A gaze in a crop that was cut with `roll`, as it lies in the picture."""
    cos, sin = math.cos(roll), math.sin(roll)
    return cos * yaw + sin * pitch, cos * pitch - sin * yaw


def crop_affine(
    x: float, y: float, width: float, height: float, roll: float, pixels: int
) -> tuple[float, float, float, float, float, float]:
    """The map from a square crop to a box centred on (x, y); a negative width mirrors it."""
    cos, sin = math.cos(roll) / pixels, math.sin(roll) / pixels
    xu, xv, yu, yv = cos * width, -sin * height, sin * width, cos * height
    half = 0.5 * pixels
    return xu, xv, x - half * (xu + xv), yu, yv, y - half * (yu + yv)
