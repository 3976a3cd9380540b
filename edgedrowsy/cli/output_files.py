"""Keeps a command's outputs from destroying anything but an earlier output of the same kind."""

import math
import os
import re
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from edgedrowsy import Monitor, State
from edgedrowsy.io.finding import printable
from edgedrowsy.io.jsonl import LogWriter
from edgedrowsy.io.setup import Setup

LIVE_LOG_MB = 100  # About an hour.
_RETRY_S = 2.0


def refuse_shared_files(names: Sequence[str | Path | None]) -> None:
    paths = [Path(name) for name in names if name and name != "-"]
    identities = [
        (p.stat().st_dev, p.stat().st_ino) if os.path.isfile(p) else p.absolute() for p in paths
    ]
    if len(set(identities)) < len(identities):
        raise ValueError(
            "the source and the outputs must be different files, or one would be overwritten"
        )


def check(path: Path, kind: str, is_ours: Callable[[Path], bool]) -> None:
    """Changes nothing, so that a start that fails later has cost nothing."""
    if path.is_dir() or not path.parent.is_dir():
        raise ValueError(
            f"cannot write {printable(path)}: it needs a file's name, in a folder that exists"
        )
    if path.is_file() and path.stat().st_size and not is_ours(path):
        raise ValueError(f"{printable(path)} is not {kind}, and would be overwritten")


def _earlier(path: Path) -> dict[int, Path]:
    """Those that were set aside, by number, oldest first."""
    form = re.compile(rf"{re.escape(path.stem)}\.([1-9][0-9]*){re.escape(path.suffix)}")
    names = (form.fullmatch(other.name) for other in path.parent.iterdir())
    return dict(sorted((int(name[1]), path.with_name(name[0])) for name in names if name))


def set_aside(path: Path) -> None:
    """A live drive cannot be run again, so a restart keeps its file as NAME.1.EXT, and so on."""
    if path.is_file() and path.stat().st_size:
        path = path.resolve()
        number = max(_earlier(path), default=0) + 1
        path.rename(path.with_name(f"{path.stem}.{number}{path.suffix}"))


def _is_log(path: Path) -> bool:
    """A power cut may have left only its first letters, or zeros."""
    with path.open("rb") as file:
        start = file.read(1 << 20)
    start = start.rstrip(b"\0")
    cut = b"\n" not in start and b'{"time":'.startswith(start[:8])
    return cut or (start.startswith(b'{"time":') and b'"eyelids":' in start.partition(b"\n")[0])


class Rotation(NamedTuple):
    most_mb: float | None = None
    keep: int | None = None  # Earlier files; by default, all.
    monitor: Monitor | None = None  # A later file starts from its calibration.


class LogFile:
    """Opened only by the first state."""

    def __init__(
        self,
        name: str,
        source: str,
        setup: Setup,
        live: bool = False,
        rotation: Rotation = Rotation(),  # noqa: B008
    ) -> None:
        self._path = None if name == "-" else Path(name)
        if self._path:
            check(self._path, "a log", _is_log)
        self._source, self._setup, self._live = printable(source), setup, live
        self._rotation = rotation
        self._file: BinaryIO | None = None
        self._writer: LogWriter | None = None
        # A device or a pipe can be neither renamed nor begun again.
        plain = self._path is not None and (self._path.is_file() or not self._path.exists())
        most_mb = rotation.most_mb or (LIVE_LOG_MB if live else math.inf)
        self._most_bytes, self.resumes = 1e6 * most_mb if plain else math.inf, plain and live
        self._bytes, self._retry_at = 0, 0.0

    def write(self, state: State, unix_time: float | None = None) -> None:
        """If it `resumes`, it goes on in a new file some time after a failure."""
        if self._retry_at and time.monotonic() < self._retry_at:
            return
        try:
            if self._writer is None or self._retry_at or self._bytes >= self._most_bytes:
                self._begin()
            assert self._writer is not None
            self._bytes += len(line := self._writer.line(state, unix_time))
            if self._file:
                self._file.write(line)
            else:
                sys.stdout.write(line.decode())
            if self._live:
                (self._file or sys.stdout).flush()
        except OSError:
            self._retry_at = time.monotonic() + _RETRY_S
            raise

    def _begin(self) -> None:
        _, keep, monitor = self._rotation
        later, path = self._writer is not None, self._path
        if later and monitor:
            self._setup = self._setup._replace(calibration=monitor.calibration)
        if path:
            with suppress(OSError) if self._retry_at else nullcontext():
                self.close()
            if self._retry_at and self._file and path.is_file() and not _has_a_line(path):
                path.unlink()  # Or a disk that stays full would gather stumps.
            if self._live or later:
                set_aside(path)
                logs = list(filter(_is_log, _earlier(path.resolve()).values())) if keep else []
                for old in logs[: -(keep or 0)]:
                    old.unlink()
            self._file = path.open("wb")
        self._writer, self._bytes, self._retry_at = LogWriter(self._source, self._setup), 0, 0.0

    def close(self) -> None:
        (self._file.close if self._file else sys.stdout.flush)()


def _has_a_line(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline().endswith(b"\n")
