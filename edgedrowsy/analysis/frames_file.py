"""Writes every frame's state to Parquet, a batch at a time, and feeds the timeline."""

from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import parquet

from edgedrowsy.analysis.jobs import FORMAT_VERSION
from edgedrowsy.analysis.timeline import Timeline
from edgedrowsy.state import TIMESCALES_S, Alert, State

_BATCH = 16384
_PROBABILITIES = [f"probability_{seconds}s" for seconds in TIMESCALES_S]
_NUMBERS = [
    "right",
    "left",
    "openness",
    *_PROBABILITIES,
    "coverage",
    "perclos",
    "yaw",
    "pitch",
    "roll",
    "box_x",
    "box_y",
    "box_w",
    "box_h",
]
_SCHEMA = pyarrow.schema(
    [
        ("time", pyarrow.float64()),
        ("status", pyarrow.string()),
        ("level", pyarrow.int8()),
        *((name, pyarrow.float32()) for name in _NUMBERS),
        *((alert.value, pyarrow.bool_()) for alert in Alert),
    ],
    {"format_version": str(FORMAT_VERSION)},
)
_ALERTS = tuple(Alert)


class FramesFile:
    def __init__(self, path: Path) -> None:
        self.timeline = Timeline()
        self._writer = parquet.ParquetWriter(
            path, _SCHEMA, compression="zstd", use_dictionary=["status"]
        )
        self._rows: list[tuple] = []

    def add(self, state: State) -> None:
        face = state.face
        self._rows.append(
            (
                *(state.time, state.status.value, state.level, *state.eyelids, state.openness),
                *(state.probabilities or (None,) * len(_PROBABILITIES)),
                *(state.coverage, state.perclos),
                *((face.yaw, face.pitch, face.roll, *face.box) if face else (None,) * 7),
                *map(state.alerts.__contains__, _ALERTS),
            )
        )
        if len(self._rows) == _BATCH:
            self._flush()

    def _flush(self) -> None:
        table = pyarrow.table(list(map(list, zip(*self._rows, strict=True))), schema=_SCHEMA)
        self._writer.write_table(table)
        time, right, left, *others = (
            table[name].to_numpy() for name in ("time", "right", "left", "level", *_PROBABILITIES)
        )
        wider = np.fmax(right, left)
        self.timeline.add(np.column_stack([time, wider, wider, *others]))
        self._rows = []

    def close(self) -> None:
        if self._rows:
            self._flush()
        self._writer.close()
