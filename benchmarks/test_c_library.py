"""What the C library adds to a frame, and how soon it recovers."""

import ctypes
import math
import subprocess
import time
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest
from c_hosts import INCLUDE, NATIVE, build, sdk, two_poses
from footage import RATE, convert, player, resized, there_and_back
from race import race


class Frame(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), *((n, ctypes.c_int) for n in ("w", "h", "stride", "f"))]


def through_c(frames, borrowed, stack):
    """ctypes adds about 2 µs that a C program would not pay."""
    library, pointer = ctypes.CDLL(INCLUDE.parent / "lib" / "libedgedrowsy.so"), ctypes.c_void_p
    library.ed_open.restype = library.ed_buffer.restype = pointer
    library.ed_update.argtypes = pointer, pointer, ctypes.c_double, ctypes.c_double, pointer
    monitor, state = pointer(library.ed_open(None, None, 0)), ctypes.create_string_buffer(4096)
    stack.callback(library.ed_close, monitor)
    places = [frame.ctypes.data for frame in frames]
    if borrowed:
        size = frames[0].nbytes
        places = [ctypes.memmove(library.ed_buffer(monitor, size), at, size) for at in places]
    described = [ctypes.pointer(Frame(at, *frames[0].shape[::-1], 0, 0)) for at in places]

    def update(index):
        frame = described[index % len(frames)]
        assert library.ed_update(monitor, frame, index / RATE, math.nan, state) == 0

    return update


def at_a_cameras_pace(update):
    """Caches go cold between frames, and cores idle, whichever way the frames come."""

    def run_round(timing, batch):
        for index in batch:
            time.sleep(1 / RATE)
            timing.run(update, [index])

    return SimpleNamespace(run_round=run_round)


@pytest.mark.parametrize(
    ("size", "paced"), [((640, 480), False), ((640, 480), True), ((1920, 1080), False)], ids=str
)
def test_a_frame(benchmark, report, driver_frames, size, paced):
    """The processor time is the host's alone."""
    frames = there_and_back([convert(resized(f, *size), "gray") for f in driver_frames[:60]])
    with ExitStack() as stack:
        contenders = {
            "Python": player(frames),
            "C": through_c(frames, False, stack),
            "C, borrowed": through_c(frames, True, stack),
        }
        if paced:
            contenders = {name: at_a_cameras_pace(each) for name, each in contenders.items()}
        times = race(benchmark, contenders, 20, calls=15 if paced else 500)
    report.add(name := f"grey {size[0]}x{size[1]}{', paced' * paced}", times)
    for way in ("C", "C, borrowed") if size == (640, 480) else ():
        more = {key: 1000 * (times[way][key] - times["Python"][key]) for key in times[way]}
        report.goal(f"{name}: {way} over Python, median, µs", more["p50_ms"], at_most=50)
        if not paced:
            report.goal(f"{name}: {way}, 99.9%, ms", times[way]["p999_ms"], at_most=1)


def test_recovery(benchmark, report, tmp_path):
    host, poses = (
        build(NATIVE / "host.cpp", tmp_path / "host", sdk("--cflags", "--libs")),
        two_poses(),
    )
    shown = benchmark.pedantic(lambda: subprocess.check_output([host, "kills", "100"], input=poses))
    outage_s, call_s = np.loadtxt(shown.splitlines()).max(axis=0)
    report.goal("C, 100 kills and stops: longest outage, s", outage_s, at_most=1)
    report.goal("C, 100 kills and stops: longest call, s", call_s, at_most=0.5)
