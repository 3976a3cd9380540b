"""From decoded frames to grey arrays, as a player would show them."""

from typing import SupportsFloat

import av
import numpy as np
from numpy.typing import NDArray

# Formats whose first plane is 8-bit luma, which needs no conversion and no copy.
_LUMA_FIRST = {"gray", "nv12", "nv21", "nv16"} | {
    f"yuv{full}{sampling}p" for full in ("", "j") for sampling in (411, 420, 422, 440, 444)
}
# Television's pixels are within a tenth of square, which the nets take in their stride.
_NEARLY_SQUARE, _WIDEST_PIXEL = 1.101, 4.0


class Developer:
    """One stream's. It squares the pixels, and turns or mirrors by the display matrix."""

    def __init__(self, pixel_aspect: SupportsFloat | None = None) -> None:
        aspect = float(pixel_aspect or 1)
        self._aspect = aspect if _NEARLY_SQUARE < max(aspect, 1 / aspect) <= _WIDEST_PIXEL else 1.0
        self._matrix: list[int] | None = None
        self._spare_bits = 0

    def develop(self, frame: av.VideoFrame, turn: bool = True) -> NDArray[np.uint8]:
        if self._matrix is None:
            stored = turn and frame.side_data.get("DISPLAYMATRIX")
            self._matrix = np.frombuffer(bytes(stored), np.int32).tolist() if stored else []
        image = self._gray(frame)
        image.flags.writeable = False  # The decoder may predict later frames from this memory.
        if self._matrix:
            across, x_down, _, y_across, down = self._matrix[:5]
            if abs(x_down) > abs(across):
                image, across, down = image.T, y_across, x_down
            image = image[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]
        return image

    def _gray(self, frame: av.VideoFrame) -> NDArray[np.uint8]:
        deep = frame.format.name.startswith("gray16")
        width = round(frame.width * max(self._aspect, 1))
        height = round(frame.height / min(self._aspect, 1))
        if frame.format.name not in _LUMA_FIRST or (width, height) != (frame.width, frame.height):
            frame = frame.reformat(width, height, "gray16le" if deep else "gray")
        plane = frame.planes[0]
        rows = np.frombuffer(plane, "<u2" if deep else np.uint8).reshape(plane.height, -1)  # type: ignore[call-overload]
        image = rows[:, : plane.width]
        if not deep:
            return image
        # Sensors put 10 or 12 bits at either end of the 16, and nothing says which.
        self._spare_bits = max(self._spare_bits, int(image.max()).bit_length() - 8)
        return (image >> self._spare_bits).astype(np.uint8)
