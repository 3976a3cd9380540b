"""Scripted drivers, as eyelid traces and as drawn video."""

from fractions import Fraction
from time import sleep

import av
import cv2
import numpy as np

from edgedrowsy.synthetic.cabin import Cabin, Person

OPEN, SHUT = 4.6, 0.0
DRIVER = Person(160, 100, 48)


def times(*spells, rate=30, start=0.0):
    """Yields (time, value) at a steady rate from (seconds, value) spells."""
    index, end = 0, 0.0
    for seconds, value in spells:
        end += seconds
        while index / rate < end - 1e-9:
            yield start + index / rate, value
            index += 1


def play_lids(monitor, *spells, rate=30, start=0.0, speed_kmh=None):
    """A spell's value is one distance for both eyes, or a pair."""
    return [
        monitor.update_eyelids(*(v if isinstance(v, tuple) else (v, v)), t, speed_kmh=speed_kmh)
        for t, v in times(*spells, rate=rate, start=start)
    ]


def blinking(seconds, open_level=OPEN, shut_level=SHUT):
    return [(3.87, open_level), (0.13, shut_level)] * round(seconds / 4)


def film(*spells, rate=30, start=0.0, size=(320, 240)):
    """Yields (image, time); a spell's value is a list of people."""
    cabin = Cabin(*size)
    for time, people in times(*spells, rate=rate, start=start):
        yield cabin.film(*people), time


def play_people(monitor, *spells, **options):
    return [monitor.update(*frame) for frame in film(*spells, **options)]


def asleep(person):
    return person._replace(eyelids=(SHUT, SHUT))


def events(states, kind):
    return [event for state in states for event in state.events if event.kind == kind]


def ever(states):
    return set().union(*(state.alerts for state in states))


def encode(gray, pixel_format):
    """A grey picture in a camera's layout, with colour that a wrong reading would show."""
    if pixel_format == "gray":
        return gray
    chroma = np.random.default_rng(0).integers(0, 256, gray.shape, np.uint8)
    if pixel_format in ("nv12", "i420"):
        return np.vstack([gray, chroma[: len(gray) // 2]])
    if pixel_format in ("yuyv", "uyvy"):
        return np.dstack([gray, chroma] if pixel_format == "yuyv" else [chroma, gray])
    tint = np.dstack([gray, 128 + chroma // 32, 128 - chroma // 16])
    colour = cv2.cvtColor(
        tint, cv2.COLOR_YCrCb2RGB if "rgb" in pixel_format else cv2.COLOR_YCrCb2BGR
    )
    return np.dstack([colour, chroma]) if pixel_format.endswith("a") else colour


def write_video(
    path, frames, codec="libx264", pix_fmt="yuv420p", rotation=0, options=None, rate=30
):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate, pix_fmt=pix_fmt, bit_rate=2_000_000)
        stream.codec_context.time_base = Fraction(1, 3000)
        quick = {"preset": "ultrafast"} if codec.startswith("libx26") else {}
        stream.codec_context.options = quick | (
            {"x265-params": "log-level=none"} if "265" in codec else {}
        )
        if rotation:
            stream.set_display_rotation(rotation)
        for index, (image, time) in enumerate(frames):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = image.shape
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "gray")
            frame.pts, frame.time_base = round(time * 3000), Fraction(1, 3000)
            frame.duration = 3000 // rate
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def wait_for(condition):
    for _ in range(6000):
        if found := condition():
            return found
        sleep(0.01)
    raise AssertionError("it never happened")
