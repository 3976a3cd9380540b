"""How long each of the paper's three modules takes."""

from array import array
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

BUDGETS_MS = {"eye_image": 12.0, "eyelids": 1.2, "drowsiness": 2.5}  # Massoz et al., section 6.4
_KEPT = 16384


class ModuleLatency(NamedTuple):
    """Wall time a call: percentiles of the newest 16,384 calls, and the maximum of all."""

    p50_ms: float
    p99_ms: float
    max_ms: float
    budget_ms: float
    calls: int


class Stopwatch:
    def __init__(self, budget_ms: float) -> None:
        self._budget_ms = budget_ms
        self._seconds = array("f", bytes(4 * _KEPT))
        self._calls, self._longest_s = 0, 0.0

    def add(self, seconds: float) -> None:
        self._seconds[self._calls % _KEPT] = seconds
        self._calls += 1
        if seconds > self._longest_s:
            self._longest_s = seconds

    def read(self) -> ModuleLatency:
        recent = np.array(self._seconds[: max(self._calls, 1)])
        p50, p99 = (1e3 * min(float(s), self._longest_s) for s in np.percentile(recent, (50, 99)))
        return ModuleLatency(p50, p99, 1e3 * self._longest_s, self._budget_ms, self._calls)


class Latency(Mapping[str, ModuleLatency]):
    """The three modules, as attributes and as a mapping."""

    def __init__(self, watches: Mapping[str, Stopwatch]) -> None:
        self._modules = {name: watch.read() for name, watch in watches.items()}
        self.eye_image, self.eyelids, self.drowsiness = map(self._modules.__getitem__, BUDGETS_MS)

    def __getitem__(self, name: str) -> ModuleLatency:
        return self._modules[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)

    def __len__(self) -> int:
        return len(self._modules)

    def __repr__(self) -> str:
        return f"Latency({self._modules})"
