"""Remembers the files that were not analysed, so that the index lists them until they are."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from edgedrowsy.errors import DataError
from edgedrowsy.files import write_atomically
from edgedrowsy.io.finding import Problem

FORMAT_VERSION = 1
_NAME = "not-analysed.json"


class Ledger:
    def __init__(self, output: Path) -> None:
        self._path = output / _NAME
        self._problems: dict[str, Problem] = {}
        if self._path.exists():
            try:
                stored = json.loads(self._path.read_bytes())
                if stored["format_version"] != FORMAT_VERSION:
                    raise DataError(f"{self._path} was written by a later edgedrowsy")
                for key, (name, why, failed) in stored["files"].items():
                    self._problems[key] = Problem(Path(name), why, failed)
            except (json.JSONDecodeError, UnicodeError, KeyError, TypeError, AttributeError):
                raise DataError(f"{self._path} is damaged, or is not ours; move it away") from None

    def add(self, problems: Iterable[Problem]) -> None:
        self._problems |= {os.path.realpath(problem.path): problem for problem in problems}

    def settle(self, source: Path) -> None:
        self._problems.pop(os.fspath(source), None)

    def save(self) -> list[Problem]:
        """Returns them all, the failed first."""
        files = {key: (str(p.path), p.why, p.failed) for key, p in self._problems.items()}
        stored = {"format_version": FORMAT_VERSION, "files": files}
        write_atomically(self._path, json.dumps(stored, indent=1).encode() + b"\n")
        return sorted(
            self._problems.values(), key=lambda problem: (not problem.failed, problem.name)
        )
