"""A camera's frames: checked, seen upright, and cropped straight from the caller's buffer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgedrowsy import _native
from edgedrowsy.records import Point
from edgedrowsy.runtime.netspec import crop_affine

SHORTEST_SIDE, LONGEST_SIDE, WIDEST_ASPECT = 32, 8192, 8

_CHANNELS = {
    **{"gray": 1, "nv12": 1, "i420": 1, "yuyv": 2, "uyvy": 2},
    **{"bgr": 3, "rgb": 3, "bgra": 4, "rgba": 4},
}
PIXEL_FORMATS = tuple(_CHANNELS)
_GUESSES = {1: "gray", 3: "bgr", 4: "bgra"}


class Frame:
    """One image. Positions and sizes refer to the upright picture."""

    __slots__ = ("_level", "_rotation", "height", "pixels", "width")

    def __init__(self, pixels: NDArray[Any], rotation: int = 0, level: float = 1.0) -> None:
        """`pixels` is a grey or BGR view, and `level` the size of one 8-bit grey level in it."""
        self.pixels, self._rotation, self._level = pixels, rotation, level
        rows, columns = pixels.shape[:2]
        self.width, self.height = (rows, columns) if rotation % 180 else (columns, rows)

    def stored(self, x: float, y: float) -> Point:
        """Where an upright position lies in the image as passed in."""
        if self._rotation == 0:
            return x, y
        if self._rotation == 90:
            return y, self.width - x
        if self._rotation == 180:
            return self.width - x, self.height - y
        return self.height - y, x

    def stored_box(
        self, x: float, y: float, width: float, height: float
    ) -> tuple[float, float, float, float]:
        """The (left, top, width, height) of an upright box centred on (x, y)."""
        x, y = self.stored(x, y)
        if self._rotation % 180:
            width, height = height, width
        return x - 0.5 * width, y - 0.5 * height, width, height

    def upright_gray(self) -> NDArray[np.uint8]:
        """A full 8-bit copy, for face stages that cannot read the caller's buffer."""
        luma = np.empty((1, 1, *self.pixels.shape[:2]), np.float32)
        _native.warp(self.pixels, (1, 0, 0, 0, 1, 0), luma, 0, 0.0)
        if self.pixels.dtype == np.uint16:
            luma *= 255 / max(luma.max(), 1)
        return np.rot90(luma[0, 0].round(), -self._rotation // 90).astype(np.uint8, order="C")

    def crop(
        self, crops: NDArray[np.float32], slot: int, x: float, y: float, side: float, roll: float
    ) -> None:
        """Fill `crops[slot]` with normalised network input; a negative `side` mirrors it."""
        if self._rotation:
            x, y = self.stored(x, y)
            roll -= self._rotation * (np.pi / 180)
        self._warp(crop_affine(x, y, side, abs(side), roll, crops.shape[3]), crops, slot)

    def thumbnail(
        self, pixels: int, x: float, y: float, side: float, roll: float
    ) -> NDArray[np.float32]:
        """A crop for the host to read."""
        crops = np.empty((1, 1, pixels, pixels), np.float32)
        self.crop(crops, 0, x, y, side, roll)
        return crops[0, 0]

    def _warp(self, affine: Sequence[float], crops: NDArray[np.float32], slot: int) -> None:
        _native.warp(self.pixels, affine, crops, slot, self._level)

    def digest(self, rows: int) -> int:
        """A hash of that many evenly spread rows."""
        return _native.digest(self.pixels, rows)


class FrameFormat:
    """How one camera lays out its images."""

    def __init__(self, pixel_format: str | None, rotation: int, bit_depth: int | None) -> None:
        if pixel_format is not None and pixel_format not in PIXEL_FORMATS:
            raise ValueError(f"pixel_format must be one of {PIXEL_FORMATS}, not {pixel_format!r}")
        if rotation not in (0, 90, 180, 270):
            raise ValueError(f"rotation must be 0, 90, 180 or 270, not {rotation!r}")
        if bit_depth is not None and bit_depth not in range(8, 17):
            raise ValueError(f"bit_depth must be 8 to 16, not {bit_depth!r}")
        self._name, self.rotation = pixel_format, int(rotation)
        self._wide_level = 2.0 ** ((bit_depth or 8) - 8)
        self._layout: tuple[object, ...] = ()
        self._reading: tuple[Any, float] = None, 1.0

    def read(self, image: NDArray[Any]) -> Frame:
        if not isinstance(image, np.ndarray):
            hint = "; GPU arrays need backend='tensorrt'" * hasattr(
                image, "__cuda_array_interface__"
            )
            raise TypeError(
                f"image must be a numpy array or None, not {type(image).__name__}{hint}"
            )
        index, level = self.check(image.shape, image.dtype)
        return Frame(image if index is None else image[index], self.rotation, level)

    def check(self, shape: tuple[int, ...], dtype: np.dtype) -> tuple[Any, float]:
        """The index that makes such an image a grey or BGR view, if it needs one; and its level."""
        if (shape, dtype) != self._layout:
            index = self._luma_index(shape, dtype)
            self._reading = index, self._wide_level if dtype == np.uint16 else 1.0
            self._layout = shape, dtype
        return self._reading

    def _luma_index(self, shape: tuple[int, ...], dtype: np.dtype) -> Any:
        channels = 1 if len(shape) == 2 else shape[2] if len(shape) == 3 else 0
        name = self._name or _GUESSES.get(channels)
        if name is None:
            raise ValueError(
                f"an image of shape {shape} is neither grey (h, w) nor BGR(A) (h, w, 3 or 4);"
                " for other layouts, set pixel_format"
            )
        if channels != _CHANNELS[name]:
            wanted = "2-D" if _CHANNELS[name] == 1 else f"of shape (h, w, {_CHANNELS[name]})"
            raise ValueError(f"a {name} image is {wanted}, but this one has shape {shape}")
        if dtype != np.uint8 and not (name == "gray" and dtype == np.uint16):
            raise TypeError(f"image must be uint8, or uint16 if grey, not {dtype}")
        height, width = shape[:2]
        planar = name in ("nv12", "i420")
        if planar:
            if height % 3 or width % 2:
                raise ValueError(
                    f"a {name} image has shape (h * 3 / 2, w) with even h and w, not {shape}"
                )
            height = height // 3 * 2
        shorter, longer = sorted((width, height))
        if shorter < SHORTEST_SIDE or longer > min(LONGEST_SIDE, WIDEST_ASPECT * shorter):
            raise ValueError(
                f"an image must be {SHORTEST_SIDE} to {LONGEST_SIDE} pixels a side and at most "
                f"{WIDEST_ASPECT} times as long as wide, not {width}x{height}"
            )
        if name in ("rgb", "rgba"):
            return np.s_[:, :, 2::-1]
        if channels < 3 and len(shape) == 3:
            return np.s_[:height, :, int(name == "uyvy")]
        return np.s_[:height, :] if planar else None
