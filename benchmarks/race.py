"""Times contenders in alternating rounds, so that a busy or throttled machine slows all alike."""

import time
from dataclasses import dataclass, field

import numpy as np


@dataclass
class Timing:
    walls_s: list = field(default_factory=list)  # One for each call.
    cpu_s: float = 0.0  # Of the whole process, so work on other threads counts.

    def run(self, call, items):
        started = time.process_time()
        for item in items:
            before = time.perf_counter()
            call(item)
            self.walls_s.append(time.perf_counter() - before)
        self.cpu_s += time.process_time() - started

    def summary(self):
        walls_ms = 1e3 * np.array(self.walls_s)
        p50, p99, p999 = np.percentile(walls_ms, (50, 99, 99.9))
        return {
            "cpu_ms": 1e3 * self.cpu_s / len(walls_ms),
            "wall_ms": walls_ms.mean(),
            "p50_ms": p50,
            "p99_ms": p99,
            "p999_ms": p999,
            "max_ms": walls_ms.max(),
        }


def race(benchmark, contenders, rounds, calls):
    """Each contender is called with a running index; one in another process has `run_round`.

    pytest-benchmark times the first contender's rounds. Returns each one's summary.
    """
    timings, batches = (
        {name: Timing() for name in contenders},
        iter(np.arange(rounds * calls).reshape(rounds, calls).tolist()),
    )
    first, *others = contenders

    def play(name, batch):
        contender = contenders[name]
        if hasattr(contender, "run_round"):
            contender.run_round(timings[name], batch)
        else:
            timings[name].run(contender, batch)

    def play_others():
        batch = next(batches)
        for name in others:
            play(name, batch)
        return (first, batch), {}

    benchmark.pedantic(play, setup=play_others, rounds=rounds)
    return {name: timing.summary() for name, timing in timings.items()}
