"""Every pixel format, frame size and number of cameras."""

import cv2
import numpy as np
import pytest
from footage import RATE, convert, player, read_bgr, resized, there_and_back
from race import race

from edgedrowsy import Monitor, MonitorGroup
from edgedrowsy.camera.frames import PIXEL_FORMATS, Frame

SIZES = {"640x480": (640, 480), "320x240": (320, 240), "1080p": (1920, 1080), "4K": (3840, 2160)}


@pytest.mark.parametrize("name", [*PIXEL_FORMATS, "gray16"])
def test_formats_and_sizes(benchmark, report, driver_frames, name):
    """The loop of frames is small enough that it partly stays in the cache; the peers' is not."""
    contenders = {
        label: player(
            there_and_back(
                [convert(resized(frame, *size), name) for frame in driver_frames[90:130]]
            ),
            pixel_format=name.removesuffix("16"),
        )
        for label, size in SIZES.items()
    }
    times = race(benchmark, contenders, rounds=8, calls=300)
    assert all(update(2400).status == "tracking" for update in contenders.values())
    report.add(name, times)
    report.goal(
        f"1080p / 640x480, {name}",
        times["1080p"]["cpu_ms"] / times["640x480"]["cpu_ms"],
        at_most=1.5,
    )


def test_searching(benchmark, report, clips):
    frames = read_bgr(clips / "face_leaves.mov", 169)[-50:]
    sizes = {label: player([cv2.resize(f, size) for f in frames]) for label, size in SIZES.items()}
    report.add("no face", race(benchmark, sizes, rounds=4, calls=150))
    for label in ("640x480", "4K"):
        report.latency(f"cpu, no face, {label}", sizes[label].monitor)


@pytest.mark.parametrize("cameras", [1, 8, 32, 64])
def test_groups(benchmark, report, driver_frames, cameras):
    frames = there_and_back([convert(frame, "gray") for frame in driver_frames])
    group, singles, last = MonitorGroup(cameras), [Monitor() for _ in range(cameras)], {}

    def images(index):
        return [frames[(index + 27 * camera) % len(frames)] for camera in range(cameras)]

    def together(index):
        last["group"] = group.update(images(index), [index / RATE] * cameras)

    def apart(index):
        last["singles"] = [
            m.update(image, index / RATE) for m, image in zip(singles, images(index), strict=True)
        ]

    times = race(benchmark, {"MonitorGroup": together, "Monitors": apart}, rounds=10, calls=60)
    for one, other in zip(*last.values(), strict=True):
        assert one.probabilities == pytest.approx(other.probabilities, abs=1e-3)
    report.add(f"{cameras} cameras", times)
    if cameras == 32:
        report.goal(
            "32 Monitors / a group of 32",
            times["Monitors"]["cpu_ms"] / times["MonitorGroup"]["cpu_ms"],
            at_least=1.4,
        )


@pytest.mark.parametrize("size", ["640x480", "1080p"])
def test_eye_warp(benchmark, report, driver_frames, size):
    """OpenCV converts, shrinks, warps and normalises just the region around the eye."""
    image = resized(driver_frames[0], *SIZES[size])
    (x, y), other = Monitor().update(image, 0).face.eyes
    side, roll, crops = 0.8 * (other[0] - x), 0.1, np.empty((1, 1, 32, 32), np.float32)
    half, frame = round(0.56 * side), Frame(image)

    def opencv(_):
        region = image[round(y) - half : round(y) + half, round(x) - half : round(x) + half]
        small = cv2.resize(
            cv2.cvtColor(region, cv2.COLOR_BGR2GRAY), (36, 36), interpolation=cv2.INTER_AREA
        )
        matrix = cv2.getRotationMatrix2D((17.5, 17.5), np.degrees(roll), 1.0)
        matrix[:, 2] -= 2
        crop = cv2.warpAffine(small, matrix, (32, 32))
        mean, deviation = cv2.meanStdDev(crop)
        return cv2.addWeighted(
            crop, 1 / deviation.item(), crop, 0, -mean.item() / deviation.item(), dtype=cv2.CV_32F
        )

    times = race(
        benchmark,
        {"ours": lambda _: frame.crop(crops, 0, x, y, side, roll), "OpenCV": opencv},
        rounds=10,
        calls=1000,
    )
    assert np.corrcoef(crops.ravel(), opencv(0).ravel())[0, 1] > 0.95
    report.add(f"eye warp, {size}", times)
    report.goal(
        f"OpenCV / eye warp, {size}",
        times["OpenCV"]["cpu_ms"] / times["ours"]["cpu_ms"],
        at_least=2,
    )
