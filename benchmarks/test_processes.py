"""Whole processes: start-up, memory, and `edgedrowsy run` on files."""

import json
import resource
import subprocess
import sys
import time
from types import SimpleNamespace

import av
import numpy as np
import pytest
from footage import RATE, resized
from race import race

FIRST_STATE = """
import json, sys, time
started = time.perf_counter()
import numpy, edgedrowsy
frames = numpy.load(sys.argv[1])
monitor = edgedrowsy.Monitor()
assert monitor.update(frames[0], 0).status == "tracking"
first_s = time.perf_counter() - started
for index in range(1, 3000):
    monitor.update(frames[index % 2], index / 30)
import psutil
print(json.dumps([first_s, psutil.Process().memory_info().rss / 1e6]))
"""
DECODE = "import av, sys\nfor frame in av.open(sys.argv[1]).decode(video=0): pass"


def process(*arguments):
    def run_round(timing, _):
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
        timing.walls_s.append(time.perf_counter() - started)
        timing.cpu_s += sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])

    return SimpleNamespace(run_round=run_round)


def test_start_up_and_memory(benchmark, report, driver_frames, tmp_path):
    np.save(tmp_path / "frames.npy", driver_frames[:2])
    command, runs = [sys.executable, "-c", FIRST_STATE, tmp_path / "frames.npy"], []
    benchmark.pedantic(lambda: runs.append(json.loads(subprocess.check_output(command))), rounds=5)
    first_s, resident_mb = np.median(runs, axis=0)
    report.goal("Import to first State, s", first_s, at_most=0.3)
    report.goal("Resident memory, MB", resident_mb, at_most=100)


def write_h264(path, frames, size, bit_rate, repeats):
    """Encodes the frames once, as a camera would, and repeats the packets."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "veryfast"}, bit_rate=bit_rate)
        stream.width, stream.height = size
        pictures = (av.VideoFrame.from_ndarray(resized(frame, *size), "bgr24") for frame in frames)
        packets = [
            packet for picture in pictures for packet in stream.encode(picture)
        ] + stream.encode()
        for repeat in range(repeats):
            for packet in packets:
                again = av.Packet(bytes(packet))
                again.stream, again.time_base, again.is_keyframe = (
                    stream,
                    packet.time_base,
                    packet.is_keyframe,
                )
                again.pts, again.dts = (
                    stamp + repeat * len(frames) for stamp in (packet.pts, packet.dts)
                )
                container.mux(again)


@pytest.mark.parametrize(
    ("name", "size", "bit_rate", "repeats", "rounds"),
    [
        ("1080p, 10 s", (1920, 1080), 6e6, 1, 3),
        ("1080p, 2 min", (1920, 1080), 6e6, 12, 2),
        ("640x480, 1 h", (640, 480), 1e6, 360, 1),
    ],
)
def test_run(benchmark, report, driver_frames, tmp_path, name, size, bit_rate, repeats, rounds):
    write_h264(path := tmp_path / "drive.mp4", driver_frames[:300], size, int(bit_rate), repeats)
    contenders = {
        "run": process("-m", "edgedrowsy", "run", path),
        "decoding alone": process("-c", DECODE, path),
    }
    times = race(benchmark, contenders, rounds, calls=1)
    path.unlink()
    report.add(name, times)
    if name.startswith("1080p"):
        report.goal(
            f"run / decoding alone, {name}",
            times["run"]["cpu_ms"] / times["decoding alone"]["cpu_ms"],
            at_most=1.5,
        )
