"""Every frame's state and measurement in Parquet, written and read a batch at a time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import parquet

from edgedrowsy.analysis.jobs import FORMAT_VERSION
from edgedrowsy.analysis.timeline import SHOWN_STATES, Timeline
from edgedrowsy.errors import DataError
from edgedrowsy.io.jsonl import from_state, to_measurement
from edgedrowsy.records import Gaze, Measurement, Stir
from edgedrowsy.state import TIMESCALES_S, Alert, State, in_order

_BATCH = 16384
_PROBABILITIES = [f"probability_{seconds}s" for seconds in TIMESCALES_S]
_ANGLES, _BOX = ["yaw", "pitch", "roll"], ["box_x", "box_y", "box_w", "box_h"]
_NUMBERS = ["right", "left", "openness", *_PROBABILITIES, "coverage", "perclos", *_ANGLES, *_BOX]
_GAZE = ["gaze_yaw", "gaze_pitch"]
_NUMBER = pyarrow.float64()  # A replay needs every digit.
_PAIR = pyarrow.list_(_NUMBER)
_FACE = {"box": _PAIR, "eyes": pyarrow.list_(_PAIR), **dict.fromkeys(_ANGLES, _NUMBER)}
_MEASUREMENT = dict.fromkeys(Measurement._fields, _NUMBER) | {
    "camera": pyarrow.string(),
    "eyelids": _PAIR,
    "occupant": pyarrow.int64(),
    "face": pyarrow.struct(_FACE),
    "gaze": pyarrow.struct(dict.fromkeys(Gaze._fields, _NUMBER)),
    "looks": _PAIR,
    "stir": pyarrow.struct(dict.fromkeys(Stir._fields, _NUMBER)),
    "driver": pyarrow.string(),
    "calibration": _PAIR,
}
_SCHEMA = pyarrow.schema(
    [
        ("time", _NUMBER),
        ("status", pyarrow.string()),
        ("level", pyarrow.int8()),
        *((name, pyarrow.float32()) for name in _NUMBERS),
        *((alert.value, pyarrow.bool_()) for alert in Alert),
        ("muted", pyarrow.string()),
        ("measurement", pyarrow.struct(_MEASUREMENT)),
        *((name, pyarrow.float32()) for name in _GAZE),
        ("eye_state", pyarrow.string()),
    ],
    {"format_version": str(FORMAT_VERSION)},
)
_ALERTS = tuple(Alert)


class FramesFile:
    def __init__(self, path: Path) -> None:
        self.timeline = Timeline()
        self._writer = parquet.ParquetWriter(
            path, _SCHEMA, compression="zstd", use_dictionary=["status", "muted", "eye_state"]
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
                " ".join(in_order(state.muted)),
                state.measurement,
                *(state.gaze or (None, None)),
                state.eye_state.value,
            )
        )
        if len(self._rows) == _BATCH:
            self._flush()

    def _flush(self) -> None:
        table = pyarrow.table(list(map(list, zip(*self._rows, strict=True))), schema=_SCHEMA)
        self._writer.write_table(table)
        names = "time", "right", "left", *_GAZE, "eye_state", "level", *_PROBABILITIES
        time, right, left, yaw, pitch, eyes, *others = (table[name].to_numpy() for name in names)
        ranged = np.fmax(right, left), yaw, pitch
        states = (eyes == state.value for state in SHOWN_STATES)
        self.timeline.add(np.column_stack([time, *ranged, *ranged, *others, *states]))
        self._rows = []

    def close(self) -> None:
        if self._rows:
            self._flush()
        self._writer.close()


def read_measurements(path: Path) -> Iterator[Measurement]:
    try:
        with parquet.ParquetFile(path) as file:
            if "measurement" in file.schema_arrow.names:
                for batch in file.iter_batches(_BATCH, columns=["measurement"]):
                    yield from map(to_measurement, batch["measurement"].to_pylist())
            else:
                for batch in file.iter_batches(_BATCH):
                    yield from map(_from_row, batch.to_pylist())
    except (pyarrow.ArrowException, KeyError, TypeError) as error:
        raise DataError(f"{path} is damaged: {error}") from None


def _from_row(row: dict) -> Measurement:
    """Release 0.1.0 did not keep the eyes' places, so the middle of the box stands for both."""
    face = None
    if row["yaw"] is not None:
        x, y, width, height = box = [row[name] for name in _BOX]
        face = row | {"box": box, "eyes": [(x + width / 2, y + height / 2)] * 2}
    return to_measurement(from_state(row | {"face": face, "eyelids": [row["right"], row["left"]]}))
