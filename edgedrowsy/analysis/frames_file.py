"""Every frame's state and measurement in Parquet, written and read a batch at a time."""

from collections.abc import Generator, Iterator
from itertools import islice, repeat
from pathlib import Path

import pyarrow
from pyarrow import parquet

from edgedrowsy.analysis.results import FORMAT_VERSION
from edgedrowsy.analysis.timeline import PROBABILITIES, Timeline
from edgedrowsy.errors import DataError
from edgedrowsy.io.jsonl import from_state, to_measurement
from edgedrowsy.io.routes import Place
from edgedrowsy.records import Gaze, Measurement, Stir
from edgedrowsy.state import Alert, State, in_order

_BATCH = 16384
_ANGLES, _BOX = ["yaw", "pitch", "roll"], ["box_x", "box_y", "box_w", "box_h"]
_NUMBERS = ["right", "left", "openness", *PROBABILITIES, "coverage", "perclos", *_ANGLES, *_BOX]
_GAZE = ["gaze_yaw", "gaze_pitch"]
_PLACE = ["latitude", "longitude"]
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
        ("facing_road", pyarrow.bool_()),
        *((name, _NUMBER) for name in _PLACE),
    ],
    {"format_version": str(FORMAT_VERSION)},
)
_ALERTS = tuple(Alert)
# These change on every frame, and shrink by a quarter with their bytes apart. The others repeat.
_SPLIT = [
    *("time", "right", "left", "openness", "coverage", "perclos", "box_x", "box_y", *_GAZE),
    *(f"measurement.{name}" for name in ("time", "head_y", "gaze.yaw", "gaze.pitch")),
    *(f"measurement.{name}.list.element" for name in ("eyelids", "looks")),
    "measurement.face.eyes.list.element.list.element",
]


class FramesFile:
    def __init__(self, path: Path) -> None:
        self.timeline = Timeline()
        self._writer = parquet.ParquetWriter(
            path,
            _SCHEMA,
            compression="zstd",
            use_dictionary=["status", "muted", "eye_state"],
            use_byte_stream_split=_SPLIT,
            write_statistics=["time"],
        )
        self._rows: list[tuple] = []

    def add(self, state: State, place: Place | None) -> None:
        face = state.face
        self._rows.append(
            (
                *(state.time, state.status.value, state.level, *state.eyelids, state.openness),
                *(state.probabilities or (None,) * len(PROBABILITIES)),
                *(state.coverage, state.perclos),
                *((face.yaw, face.pitch, face.roll, *face.box) if face else (None,) * 7),
                *map(state.alerts.__contains__, _ALERTS),
                " ".join(in_order(state.muted)),
                state.measurement,
                *(state.gaze or (None, None)),
                state.eye_state.value,
                state.facing_road,
                *(place or (None, None)),
            )
        )
        if len(self._rows) == _BATCH:
            self._flush()

    def _flush(self) -> None:
        table = pyarrow.table(list(map(list, zip(*self._rows, strict=True))), schema=_SCHEMA)
        self._writer.write_table(table)
        self.timeline.add(table)
        self._rows = []

    def close(self) -> None:
        if self._rows:
            self._flush()
        self._writer.close()


def _read(path: Path) -> Generator[tuple[Measurement, Place | None], None, None]:
    try:
        with parquet.ParquetFile(path) as file:
            names = file.schema_arrow.names
            columns = ["measurement", *_PLACE] if "measurement" in names else None
            for batch in file.iter_batches(_BATCH, columns=columns):
                if columns:
                    rows = map(to_measurement, batch["measurement"].to_pylist())
                else:
                    rows = map(_from_row, batch.to_pylist())
                north, east = (
                    batch[name].to_pylist() if name in names else repeat(None) for name in _PLACE
                )
                for row, latitude, longitude in zip(rows, north, east, strict=False):
                    yield (
                        row,
                        None if latitude is None or longitude is None else (latitude, longitude),
                    )
    except (pyarrow.ArrowException, KeyError, TypeError) as error:
        raise DataError(f"{path} is damaged: {error}") from None


def read_measurements(path: Path) -> Iterator[Measurement]:
    return (measurement for measurement, _ in _read(path))


class StoredFrames:
    """Reads one stretch of rows after another, without starting again for each."""

    def __init__(self, path: Path) -> None:
        self._path, self._rows, self._next = path, _read(path), 0

    def read(self, first: int, count: int) -> Iterator[tuple[Measurement, Place | None]]:
        if first < self._next:
            self._rows, self._next = _read(self._path), 0
        skipped, self._next = first - self._next, first + count
        return islice(self._rows, skipped, skipped + count)

    def close(self) -> None:
        self._rows.close()


def _from_row(row: dict) -> Measurement:
    """Release 0.1.0 did not keep the eyes' places, so the middle of the box stands for both."""
    face = None
    if row["yaw"] is not None:
        x, y, width, height = box = [row[name] for name in _BOX]
        face = row | {"box": box, "eyes": [(x + width / 2, y + height / 2)] * 2}
    return to_measurement(from_state(row | {"face": face, "eyelids": [row["right"], row["left"]]}))
