"""Keeps a short clip around each alert, with its log. The frame loop only hands frames over."""

import io
import math
import os
import re
import secrets
import time
from collections import deque
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from edgedrowsy import checks
from edgedrowsy.camera.frames import Frame
from edgedrowsy.io.background import Background
from edgedrowsy.io.film import Film
from edgedrowsy.io.jsonl import LogWriter, wall_clock
from edgedrowsy.io.setup import Setup
from edgedrowsy.monitor import Monitor
from edgedrowsy.state import State, in_order
from edgedrowsy.vehicle.evidence_store import CLIP, LOG, EvidenceStore

BEFORE_S, AFTER_S, LONGEST_S = 8.0, 4.0, 30.0  # Each further alert extends a clip, up to the last.
_PICTURE_EVERY_S, _LONGEST_SIDE = 0.09, 800
_SAVE_EVERY_S = 2.0  # The power may go at any moment, and most of all in a crash.


class _Moment(NamedTuple):
    at: float  # On a clock that never goes back.
    unix_time: float
    state: State
    picture: NDArray[Any] | None
    incident: str | None


class _Incident:
    def __init__(self, name: str, source: str, setup: Setup, about: dict[str, Any]) -> None:
        self.name = name
        self._about: dict[str, Any] = about | {"alerts": []}
        self._writer, self._rotation = LogWriter(source, setup), setup.rotation
        self._lines, self._clip = bytearray(), io.BytesIO()
        self._film: Film | None = None
        self._filmed_from = 0.0

    def add(self, moment: _Moment) -> None:
        at, unix_time, state, picture, incident = moment
        self._lines += self._writer.line(state, unix_time)
        for alert in in_order(state.raised) if incident == self.name else ():
            since, cause = state.reasons[alert]
            speed_kmh = state.measurement and state.measurement.speed_kmh
            raised = {"alert": alert, "cause": cause, "time": state.time, "since": since}
            raised |= {"wall_clock": wall_clock(unix_time), "unix_time": unix_time}
            self._about["alerts"].append(raised | {"driver": state.driver, "speed_kmh": speed_kmh})
        if picture is not None:
            gray = Frame(picture, self._rotation).upright_gray()
            if self._film is None:
                size = gray.shape[1] // 2 * 2, gray.shape[0] // 2 * 2
                self._film, self._filmed_from = Film(self._clip, size, "edgedrowsy evidence"), at
                self._about["clip_starts_at"] = state.time
            self._film.add(av.VideoFrame.from_ndarray(gray, "gray"), at - self._filmed_from)
        time.sleep(0)  # Or the frame loop could wait 5 ms for the interpreter.

    def save(self, store: EvidenceStore, whole: bool) -> None:
        if whole and self._film:
            self._film.close()
        files = {CLIP: self._clip.getvalue(), LOG: bytes(self._lines)}
        store.put(self.name, self._about | {"whole": whole}, {k: v for k, v in files.items() if v})


class Evidence:
    def __init__(
        self,
        folder: str | os.PathLike[str],
        monitor: Monitor,
        *,
        most_mb: float = 500,
        vehicle: str | None = None,
        source: str = "",
        setup: Setup | None = None,
        live: bool = True,
    ) -> None:
        """Unless it is `live`, `add` waits for the writing rather than leave frames out."""
        if not checks.finite("the evidence's size", most_mb) > 0:
            raise ValueError("the evidence's size must be above 0")
        if Path(folder).exists() and not Path(folder).is_dir():
            raise ValueError(f"the evidence needs a folder, and {folder} is a file")
        self._store, self._monitor = EvidenceStore(Path(folder), 1e6 * most_mb), monitor
        self._source, self._setup, self._vehicle = source, setup or Setup(), vehicle
        self.name: str | None = None  # Of the folder for the alerts that are being raised.
        self._at, self._time = 0.0, math.inf
        self._picture_at = self._began = self._until = self._save_at = 0.0
        self._recent: deque[_Moment] = deque()
        self._incident: _Incident | None = None
        self.writer = Background("the evidence", self._write, live, 300, self._finish, retries=True)

    def add(self, image: NDArray[Any] | None, state: State, borrowed: bool = True) -> None:
        """`image` is grey or BGR. What is `borrowed`, and so may change, is copied at once."""
        at = self._at = self._at + max(state.time - self._time, 0.0)
        self._time, unix_time, picture = state.time, time.time(), None
        if at > self._until or (state.raised and at > self._began + LONGEST_S):
            self.name = None
        if state.raised:
            if self.name is None:
                stamp = re.sub(r"[-:]|\..*", "", wall_clock(unix_time))
                self.name, self._began = f"{stamp}Z-{secrets.token_hex(3)}", at
            self._until = at + AFTER_S
        if image is not None and at >= self._picture_at:
            self._picture_at, every = (
                at + _PICTURE_EVERY_S,
                -(-max(image.shape[:2]) // _LONGEST_SIDE),
            )
            picture = image[::every, ::every]
            picture = np.array(picture) if borrowed else picture
        self.writer.put(_Moment(at, unix_time, state, picture, self.name), bool(state.raised))

    def _write(self, moment: _Moment) -> None:
        if moment.picture is not None and moment.picture.base is not None:
            moment = moment._replace(picture=np.array(moment.picture))  # Frees the whole frame.
        if self._incident and self._incident.name != moment.incident:
            self._finish()
        while self._recent and self._recent[0].at < moment.at - BEFORE_S:
            self._recent.popleft()
        self._recent.append(moment)
        if self._incident:
            self._incident.add(moment)
        elif moment.incident:
            setup = self._setup._replace(calibration=self._monitor.calibration)
            self._incident = _Incident(
                moment.incident, self._source, setup, {"vehicle": self._vehicle}
            )
            for earlier in self._recent:
                self._incident.add(earlier)
        if moment.at >= self._save_at or moment.state.raised:
            self._save_at = moment.at + _SAVE_EVERY_S
            if self._incident:
                self._incident.save(self._store, whole=False)
            self._store.flush()

    def _finish(self) -> None:
        incident, self._incident = self._incident, None
        if incident:
            incident.save(self._store, whole=True)
        self._store.flush()

    def close(self) -> None:
        self.writer.close()
        if lost := self._store.unwritten:
            self.writer.fail(OSError(f"{lost} incidents are lost"))

    def __enter__(self) -> "Evidence":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
