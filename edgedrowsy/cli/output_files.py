"""Keeps a command's outputs from destroying anything but an earlier output of the same kind."""

import os
import sys
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import TextIO

from edgedrowsy import State
from edgedrowsy.io.finding import printable
from edgedrowsy.io.jsonl import LogWriter
from edgedrowsy.io.setup import Setup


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


def set_aside(path: Path) -> None:
    """A live drive cannot be run again, so a restart keeps its file as NAME.1.EXT, and so on."""
    if path.is_file() and path.stat().st_size:
        path = path.resolve()
        names = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in count(1))
        path.rename(next(name for name in names if not name.exists()))


def _is_log(path: Path) -> bool:
    """A power cut may have left only its first letters, or zeros."""
    with path.open("rb") as file:
        start = file.read(1 << 20)
    start = start.rstrip(b"\0")
    cut = b"\n" not in start and b'{"time":'.startswith(start[:8])
    return cut or (start.startswith(b'{"time":') and b'"eyelids":' in start.partition(b"\n")[0])


class LogFile:
    """Opened only by the first state."""

    def __init__(self, name: str, source: str, setup: Setup, live: bool = False) -> None:
        self._path = None if name == "-" else Path(name)
        if self._path:
            check(self._path, "a log", _is_log)
        self._heading, self._live = (printable(source), setup), live
        self._file: TextIO = sys.stdout
        self._writer: LogWriter | None = None

    def write(self, state: State) -> None:
        if self._writer is None:
            if self._path:
                if self._live:
                    set_aside(self._path)
                self._file = self._path.open("w", encoding="utf-8")
            self._writer = LogWriter(self._file, *self._heading, flush=self._live)
        self._writer.write(state)

    def close(self) -> None:
        (self._file.flush if self._file is sys.stdout else self._file.close)()
