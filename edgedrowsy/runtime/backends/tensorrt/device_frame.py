"""Frames that are already in GPU memory, read in place through `__cuda_array_interface__`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.camera.frames import Frame, FrameFormat

_LEGACY_STREAM = 1


class DeviceFrame(Frame):
    __slots__ = ("_reader", "address", "plane", "stream")

    def __init__(self, image: Any, layout: FrameFormat, kernels: Any, reader: Any) -> None:
        """`reader` brings hashes and thumbnails to the host."""
        interface = image.__cuda_array_interface__
        shape, dtype = tuple(interface["shape"]), np.dtype(interface["typestr"])
        if interface.get("mask") is not None:
            raise ValueError("a masked array is not an image")
        index, level = layout.check(shape, dtype)
        strides = interface.get("strides") or [
            dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))
        ]
        offset, shape, strides = _select(index or (), shape, strides)
        self.address = interface["data"][0] + offset
        self.plane = kernels.Plane(self.address, shape, strides, dtype.itemsize)
        # torch names no stream, and pycuda says None while a copy on the default one is under way.
        self.stream = interface.get("stream") or _LEGACY_STREAM
        self._reader = reader
        # Only the shape of `pixels` is real; the caller keeps the memory alive during the call.
        super().__init__(np.broadcast_to(dtype.type(0), shape), layout.rotation, level)

    def _warp(self, affine: Sequence[float], crops: NDArray[np.float32], slot: int) -> None:
        crops.warper.add(self.plane, affine, slot, self._level)  # type: ignore[attr-defined]

    def digest(self, rows: int) -> int:
        return self._reader.digests([self], rows)[0]

    def thumbnail(
        self, pixels: int, x: float, y: float, side: float, roll: float
    ) -> NDArray[np.float32]:
        return self._reader.thumbnail(pixels, lambda crops: self.crop(crops, 0, x, y, side, roll))

    def upright_gray(self) -> NDArray[np.uint8]:
        raise AssertionError("the paper's face stage is refused with this backend")


def _select(
    index: Sequence[slice | int], shape: Sequence[int], strides: Sequence[int]
) -> tuple[int, tuple[int, ...], list[int]]:
    """The byte offset, shape and strides of `array[index]`."""
    offset, kept = 0, []
    for axis, (size, stride) in enumerate(zip(shape, strides, strict=True)):
        chosen = range(size)[index[axis]] if axis < len(index) else range(size)
        offset += stride * (chosen if isinstance(chosen, int) else chosen.start)
        if isinstance(chosen, range):
            kept.append((len(chosen), stride * chosen.step))
    return offset, tuple(size for size, _ in kept), [stride for _, stride in kept]
