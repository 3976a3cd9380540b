"""Finds the drives to analyse, and knows which are already done."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import edgedrowsy
from edgedrowsy.errors import DataError
from edgedrowsy.io import numbered
from edgedrowsy.io.finding import TABLES, VIDEOS, Problem, printable, walk
from edgedrowsy.io.reading import Reading
from edgedrowsy.io.setup import Setup
from edgedrowsy.runtime import model_folder

FORMAT_VERSION = 1
SUMMARY = "summary.json"
FILES = PAGE, EVENTS, FRAMES = "report.html", "events.csv", "frames.parquet"

_SAMPLES, _SAMPLE_BYTES = 64, 4096  # Of a video, where any other drive differs throughout.
_HEAD_BYTES = 1 << 20


class Content(NamedTuple):
    """Tells a drive from another that has the same path, as on the next memory card."""

    size: int  # Bytes, or numbered pictures.
    digest: str

    @classmethod
    def of(cls, path: Path, size: int | None = None) -> "Content":
        """Of its first `size`, if given: a recording that has grown is still the same drive."""
        digest = hashlib.sha256()
        if pictures := list(numbered.pictures_of(path).values())[:size]:
            for picture in pictures[:: len(pictures) // _SAMPLES + 1]:
                digest.update(picture.read_bytes())
            return cls(len(pictures), digest.hexdigest())
        if not path.is_file():
            path.stat()
            raise OSError(0, "it is not a plain file")
        size = path.stat().st_size if size is None else size
        length = _HEAD_BYTES if path.suffix.lower() in TABLES else _SAMPLE_BYTES
        step = length if path.suffix.lower() in TABLES else max(size // _SAMPLES, length)
        with path.open("rb") as file:
            for start in range(0, size, step):
                file.seek(start)
                digest.update(file.read(min(length, size - start)))
        return cls(size, digest.hexdigest())


class Job(NamedTuple):
    source: Path
    folder: Path
    name: str  # As shown to people.
    setup: Setup
    reading: Reading
    pictures: bool
    content: Content
    fingerprint: str  # Of all that the result depends on.


def find(
    paths: Sequence[Path], output: Path, reading: Reading
) -> tuple[dict[Path, str], list[Problem]]:
    """Each recording's full path and its name for people; and all that is no recording."""
    found: dict[Path, str] = {}
    output, problems = output.resolve(), []
    for given in paths:
        inside = walk(given, VIDEOS + TABLES, reading, lambda folder: folder.resolve() != output)
        for path in inside if given.is_dir() else [given]:
            if isinstance(path, Problem):
                problems.append(path)
            elif not (os.path.exists(path) or numbered.pictures_of(path)):
                problems.append(Problem(path, "No such file or directory"))
            else:
                name = path.relative_to(given) if len(paths) == 1 and given != path else path
                found.setdefault(path.resolve(), printable(name))
    return found, problems


def plan(
    found: dict[Path, str], output: Path, setup: Setup, reading: Reading, pictures: bool
) -> tuple[list[Job], list[Problem]]:
    folder, jobs, problems = model_folder.locate(setup.model), [], []
    models = [model_folder.digest(graph) for _, graph in model_folder.graphs(folder)]
    models.append(repr(model_folder.load(folder, "eyelids").settings))
    recipe = repr((edgedrowsy.__version__, models, setup._replace(model=""), reading, pictures))
    if folder.parent != model_folder.SHIPPED:  # Workers may have another working directory.
        setup = setup._replace(model=str(folder.resolve()))
    for source, name in found.items():
        try:
            content = Content.of(source)
            result = _result_folder(source, content, output.resolve())
        except OSError as error:
            problems.append(Problem(source, str(error.strerror)))
            continue
        fingerprint = model_folder.digest(f"{content}{recipe}".encode())
        jobs.append(Job(source, result, name, setup, reading, pictures, content, fingerprint))
    return jobs, problems


def _result_folder(source: Path, content: Content, output: Path) -> Path:
    """The one that holds this very drive, or else a new one."""
    stem = re.sub(r"[^\w-]+", "_", source.stem.replace("%d", ""))[:40].strip("_-") or "drive"
    first = f"{stem}-{model_folder.digest(os.fsencode(source))[:10]}"
    for number in count(1):
        folder = output / (first if number == 1 else f"{first}-{number}")
        if (summary := _stored_summary(folder)) is None:
            break
        size, digest = summary.get("content", (content.size + 1, ""))  # Unknown for release 0.1.0.
        if (
            size <= content.size
            and digest == (content if size == content.size else Content.of(source, size)).digest
        ):
            break
    return folder


def _stored_summary(folder: Path) -> dict[str, Any] | None:
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        version, _ = summary["format_version"], summary["files"]
    except (OSError, ValueError, KeyError, TypeError):
        return None
    if version != FORMAT_VERSION:
        raise DataError(f"{folder} was written by a later edgedrowsy")
    return summary


def read_summary(folder: Path) -> dict[str, Any] | None:
    """None unless the folder holds a whole result."""
    summary = _stored_summary(folder)
    return summary if summary and all((folder / f).is_file() for f in summary["files"]) else None


def is_done(job: Job) -> bool:
    summary = read_summary(job.folder)
    return summary is not None and summary["fingerprint"] == job.fingerprint
