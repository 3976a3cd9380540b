"""Plays a day of drawn frames with faults injected: python benchmarks/soak.py [--hours 24]"""

import argparse
import random
import sys
import time
from array import array
from collections import Counter

import numpy as np
import psutil

from edgedrowsy import Monitor
from edgedrowsy.synthetic.cabin import Cabin
from edgedrowsy.synthetic.drive import SyntheticDrive

RATE = 30
FAULTS = (
    "no face",
    "frozen",
    "black",
    "silent",
    "resolution",
    "bad frame",
    "bad time",
    "repeat",
    "back",
    "jump",
    "slow",
)
MOST_GROWTH_MB, MOST_SLOWDOWN = 2.0, 1.25


class FaultyCamera:
    def __init__(self):
        self.frames = [frame.image for frame in SyntheticDrive()]
        self.empty = [Cabin(seed=seed).film() for seed in range(7)]
        self.large = [np.dstack([f.repeat(2, 0).repeat(2, 1)] * 3) for f in self.frames[:30]]
        self.time, self.index = 1.8e9, 0

    def feed(self, monitor, fault):
        self.index += 1
        self.time += {"repeat": 0, "slow": 0.4}.get(fault, 1 / RATE)
        if self.index % 60 == 0:
            self.time += {"back": -500, "jump": 7200}.get(fault, 0)
        image = self.frames[self.index % len(self.frames)]
        if fault in ("bad frame", "bad time"):
            try:
                monitor.update(
                    *((image[:5], self.time) if fault == "bad frame" else (image, np.nan))
                )
            except ValueError:
                pass
            else:
                raise AssertionError(f"a {fault} was accepted")
        others = {
            "no face": self.empty,
            "frozen": self.frames[:1],
            "silent": [None],
            "resolution": self.large,
        }
        if fault in others:
            image = others[fault][self.index % len(others[fault])]
        return monitor.update(image * 0 if fault == "black" else image, self.time)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=24)
    minutes = round(60 * parser.parse_args().hours)
    camera, monitor, dice, process = FaultyCamera(), Monitor(), random.Random(0), psutil.Process()
    seen, costs_ms, sizes_mb = Counter(), array("d", [0] * minutes), array("d", [0] * minutes)
    for minute in range(minutes):
        started = time.thread_time()
        for _ in range(48 * RATE):
            seen.update(camera.feed(monitor, None).alerts)
        costs_ms[minute] = 1e3 * (time.thread_time() - started) / (48 * RATE)
        fault = dice.choice(FAULTS)
        for _ in range(12 * RATE):
            seen[camera.feed(monitor, fault).status] += 1
        sizes_mb[minute] = process.memory_info().rss / 1e6
    growth_mb = max(sizes_mb) - sizes_mb[0]
    quarters = [float(np.median(part)) for part in np.array_split(costs_ms, 4)]
    print(f"{camera.index} frames, no exception; frames by alert or status: {dict(seen)}")
    print(f"Growth after the first minute: {growth_mb:.2f} MB (at most {MOST_GROWTH_MB:g})")
    print(f"Processor ms a frame, by quarter: {', '.join(f'{q:.3f}' for q in quarters)}")
    return int(growth_mb > MOST_GROWTH_MB or quarters[-1] > MOST_SLOWDOWN * quarters[0])


if __name__ == "__main__":
    sys.exit(main())
