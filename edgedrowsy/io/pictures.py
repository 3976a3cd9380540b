"""From a decoded frame to an upright grey array."""

import av
import numpy as np
from numpy.typing import NDArray

# Formats whose first plane is 8-bit luma, which needs no conversion and no copy.
_LUMA_FIRST = {"gray", "nv12", "nv21", "nv16"} | {
    f"yuv{full}{sampling}p" for full in ("", "j") for sampling in (411, 420, 422, 440, 444)
}


def upright_gray(frame: av.VideoFrame) -> NDArray[np.uint8]:
    quarter_turns = round(frame.rotation / 90) % 4
    if frame.format.name not in _LUMA_FIRST:
        frame = frame.reformat(format="gray")
    plane = frame.planes[0]
    rows = np.frombuffer(plane, np.uint8).reshape(plane.height, -1)  # type: ignore[call-overload]
    image = rows[:, : plane.width]
    image.flags.writeable = False  # The decoder predicts later frames from this memory.
    return np.rot90(image, quarter_turns) if quarter_turns else image
