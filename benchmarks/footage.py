"""Real frames for the benchmarks, from clips that nothing was tuned on."""

import itertools

import av
import cv2
import numpy as np

from edgedrowsy import Monitor

RATE = 30


def read_bgr(path, count):
    with av.open(str(path)) as container:
        return [
            f.to_ndarray(format="bgr24") for f in itertools.islice(container.decode(video=0), count)
        ]


def resized(bgr, width, height):
    """The same scene at the same share of the height, widened with its own edges."""
    scaled = cv2.resize(bgr, (height * 4 // 3, height), interpolation=cv2.INTER_LINEAR)
    margin = (width - scaled.shape[1]) // 2
    return cv2.copyMakeBorder(scaled, 0, 0, margin, margin, cv2.BORDER_REPLICATE)


def convert(bgr, pixel_format):
    if pixel_format == "nv12":  # Only the chroma differs from I420, and that is never read.
        pixel_format = "i420"
    if pixel_format == "gray16":
        return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY).astype(np.uint16) * 16
    name = pixel_format.upper()
    if name == "BGR":
        return bgr
    return cv2.cvtColor(
        bgr, getattr(cv2, f"COLOR_BGR2{'YUV_' * (name in ('I420', 'YUYV', 'UYVY'))}{name}")
    )


def there_and_back(frames):
    """A loop with no cut in it."""
    return frames + frames[-2:0:-1]


def player(frames, **options):
    """Feeds a new monitor the frame with a given index. The monitor is its attribute."""
    monitor = Monitor(**options)

    def update(index):
        return monitor.update(frames[index % len(frames)], index / RATE)

    update.monitor = monitor
    return update
