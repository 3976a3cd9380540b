"""Logs: one `State` a line. The first line also names the source and the settings."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import orjson

from edgedrowsy.driver.calibration import Calibration
from edgedrowsy.driver.roster import check_id
from edgedrowsy.errors import DataError
from edgedrowsy.io.setup import Setup
from edgedrowsy.records import Camera, Face, Gaze, Measurement, Stir, make
from edgedrowsy.state import State, Status

FORMAT_VERSION = 1
_LONGEST_LINE = 1 << 20
_CAMERAS = {camera.value: camera for camera in Camera}


def wall_clock(unix_time: float) -> str:
    return datetime.fromtimestamp(unix_time, timezone.utc).isoformat(timespec="milliseconds")


class LogWriter:
    def __init__(self, source: str, setup: Setup) -> None:
        self._heading: dict[str, Any] = {"source": source, "settings": setup.to_dict()}

    def line(self, state: State, unix_time: float | None = None) -> bytes:
        line = state.to_dict()
        line["format_version"] = FORMAT_VERSION
        if unix_time is not None:
            line["unix_time"] = round(unix_time, 3)
        if self._heading:
            line |= self._heading
            self._heading = {}
        return orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE)


class Log:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.warning: str | None = None  # Set once the end is reached, if it was cut short.
        first = next(self._lines(), (0, None))[1]
        if first is None:
            raise DataError(f"{path} holds no states: it is not a log that --jsonl wrote")
        try:
            self.source: str = first.get("source", "")
            self.setup = Setup.from_dict(first.get("settings", {}))
        except (ValueError, TypeError, AttributeError) as error:
            raise DataError(f"{path}, line 1: {error}") from None
        self.exact = "measurement" in first

    def _lines(self) -> Iterator[tuple[int, dict[str, Any]]]:
        with self._path.open(encoding="utf-8-sig", errors="replace") as file:
            for number, text in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
                try:
                    line = orjson.loads(text)
                    version = line["format_version"]
                except (ValueError, KeyError, TypeError):
                    if text.isspace():
                        continue
                    if number > 1 and not text.endswith("\n"):  # The power went as it was written.
                        self.warning = f"line {number}, its last, is cut short"
                        return
                    raise DataError(f"{self._path}, line {number}: not a state in UTF-8") from None
                if version != FORMAT_VERSION:
                    raise DataError(f"{self._path} was written by a later edgedrowsy")
                yield number, line

    def __iter__(self) -> Iterator[Measurement]:
        for position, (number, line) in enumerate(self._lines()):
            try:
                if position and "settings" in line:
                    raise ValueError("another log begins here; split the file")
                yield to_measurement(line.get("measurement") or from_state(line))
            except (ValueError, KeyError, TypeError) as error:
                problem = f"it lacks {error}" if isinstance(error, KeyError) else error
                raise DataError(f"{self._path}, line {number}: {problem}") from None


def from_state(state: Mapping[str, Any]) -> dict[str, Any]:
    """What release 0.1.0 kept of a measurement: it has no speed, mouth, or height of the head."""
    if state["status"] == Status.CAMERA_FAULT and state["eyelids"] == [None, None]:
        camera = Camera.FROZEN
    else:
        own = state["face"] is not None or state["status"] == Status.NO_FACE
        camera = Camera.LIVE if own else Camera.EXTERNAL
    return dict.fromkeys(Measurement._fields) | {
        "camera": camera,
        **{name: state[name] for name in ("time", "eyelids", "face")},
    }


def to_measurement(plain: Mapping[str, Any]) -> Measurement:
    """Adding 0.0 refuses whatever is not a number."""
    right, left = plain["eyelids"]
    speed_kmh, mouth, y, size = (
        plain["speed_kmh"],
        plain["mouth"],
        plain["head_y"],
        plain["head_size"],
    )
    if (face := plain["face"]) is not None:
        first, second = face["eyes"]
        angles = face["yaw"] + 0.0, face["pitch"] + 0.0, face["roll"] + 0.0
        face = make(Face, (tuple(face["box"]), (tuple(first), tuple(second)), *angles))
    if (gaze := plain.get("gaze")) is not None:  # Older logs lack these and the rest.
        gaze = make(Gaze, (gaze["yaw"] + 0.0, gaze["pitch"] + 0.0))
    if (looks := plain.get("looks")) is not None:
        up, lowered, narrowed, shut = looks
        if not min(looks) >= 0:
            raise ValueError("looks must be chances")
        looks = up, lowered, narrowed, shut
    if (stir := plain.get("stir")) is not None:
        stir = make(Stir, tuple(abs(stir[name]) for name in Stir._fields))
    if (calibration := plain.get("calibration")) is not None:
        calibration = astuple(Calibration(*calibration))
    return make(
        Measurement,
        (
            plain["time"] + 0.0,
            None if speed_kmh is None else speed_kmh + 0.0,
            _CAMERAS.get(plain["camera"]) or Camera(plain["camera"]),
            (None if right is None else right + 0.0, None if left is None else left + 0.0),
            plain["occupant"],
            face,
            None if mouth is None else mouth + 0.0,
            None if y is None else y + 0.0,
            None if size is None else size + 0.0,
            gaze,
            looks,
            stir,
            plain.get("driver") and check_id(plain["driver"]),
            calibration,
        ),
    )
