"""What the chart draws: each line's mean over equal steps, of which there is a bounded number."""

import base64
import zlib
from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray

from edgedrowsy.camera.timeline import LONGEST_INTERVAL_S
from edgedrowsy.records import EXCUSED
from edgedrowsy.state import TIMESCALES_S, Status, fatigue

MOST_STEPS = 400_000
_FINEST_S = 0.05
_UNKNOWN = 255
PROBABILITIES = [f"probability_{seconds}s" for seconds in TIMESCALES_S]
# A line is stored as bytes: each is this origin plus so many of this unit.
_SCALES = {
    **dict.fromkeys(
        ["openness", "score", *PROBABILITIES, *EXCUSED, "away", "unavailable"], (0, 0.01)
    ),
    **{"level": (0, 0.1), "speed": (0, 1), "gaze_yaw": (-127, 1), "gaze_pitch": (-127, 1)},
}


def _lines(frames: pyarrow.Table) -> NDArray[np.float32]:
    def numbers(name: str) -> Any:
        return frames[name].cast(pyarrow.float32()).to_numpy()

    lines = {name: numbers(name) for name in _SCALES if name in frames.column_names}
    eyes = frames["eye_state"].to_numpy()
    lines |= {state: eyes == state.value for state in EXCUSED}
    lines["unavailable"] = frames["status"].to_numpy() != Status.TRACKING.value
    lines["score"], lines["away"] = (
        fatigue([lines[n] for n in PROBABILITIES]),
        1 - numbers("facing_road"),
    )
    speeds = frames["measurement"].combine_chunks().field("speed_kmh")
    lines["speed"] = abs(speeds.to_numpy(zero_copy_only=False))
    return np.array([lines[name] for name in _SCALES], np.float32)


def _means(values: NDArray[np.float32], starts: NDArray[np.intp]) -> NDArray[np.float32]:
    known = np.add.reduceat(~np.isnan(values), starts, axis=1, dtype=np.float32)
    known[known == 0] = np.nan
    return np.divide(np.add.reduceat(np.nan_to_num(values), starts, axis=1), known, out=known)


class Timeline:
    def __init__(self) -> None:
        self.step_s, self._start = _FINEST_S, np.nan
        self._steps = np.empty((len(_SCALES), 0), np.float32)

    def add(self, frames: pyarrow.Table) -> None:
        times = frames["time"].to_numpy()
        self._start = float(np.fmin(self._start, times[0]))
        while (times[-1] - self._start) / self.step_s >= MOST_STEPS - 1:
            self.step_s *= 2
            if self._steps.size:
                self._steps = _means(self._steps, np.arange(0, self._steps.shape[1], 2))
        steps, starts = np.unique(((times - self._start) / self.step_s).astype(int), True)
        means, done = _means(_lines(frames), starts), self._steps.shape[1]
        # A slow camera's frame stands for several steps. After a longer wait nothing is known.
        new = np.arange(min(done, steps[0]), steps[-1] + 1)
        following = np.searchsorted(steps, new)
        added = means[:, following]
        waited_s = np.diff(steps, prepend=done - 1)[following] * self.step_s
        lost = (waited_s > LONGEST_INTERVAL_S + self.step_s) & (steps[following] != new)
        added[:, lost] = np.nan
        added[list(_SCALES).index("unavailable"), lost] = 1
        self._steps = np.hstack([self._steps[:, : new[0]], added])

    def packed(self) -> dict[str, Any]:
        """The lines that were measured at all, one after another, deflated."""
        scales, rows = {}, []
        for (name, (origin, unit)), values in zip(_SCALES.items(), self._steps, strict=True):
            if not np.isnan(values).all():
                scales[str(name)] = origin, unit
                counts = ((values - origin) / unit).round().clip(0, _UNKNOWN - 1)
                rows.append(np.nan_to_num(counts, nan=_UNKNOWN).astype(np.uint8).tobytes())
        content = base64.b64encode(zlib.compress(b"".join(rows))).decode()
        return {"step_s": self.step_s, "scales": scales, "bytes": content}
