"""Finds the drives to analyse, and knows which are already done."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import edgedrowsy
from edgedrowsy.errors import DataError
from edgedrowsy.io.finding import TABLES, VIDEOS, Problem, printable, walk
from edgedrowsy.io.setup import Setup
from edgedrowsy.runtime import model_folder

FORMAT_VERSION = 1
SUMMARY = "summary.json"
FILES = PAGE, EVENTS, FRAMES = "report.html", "events.csv", "frames.parquet"


class Job(NamedTuple):
    source: Path
    folder: Path
    name: str  # As shown to people.
    setup: Setup
    pictures: bool
    fingerprint: str  # Of all that the result depends on.
    size: int


def plan(
    paths: Sequence[Path], output: Path, setup: Setup, pictures: bool
) -> tuple[list[Job], list[Problem]]:
    output, problems = output.resolve(), []
    jobs: dict[Path, Job] = {}
    folder = model_folder.locate(setup.model)
    weights = [hashlib.sha256(graph).hexdigest() for _, graph in model_folder.graphs(folder)]
    recipe = edgedrowsy.__version__, weights, setup._replace(model=""), pictures
    if folder.parent != model_folder.SHIPPED:  # Workers may have another working directory.
        setup = setup._replace(model=str(folder.resolve()))
    for given in paths:
        inside = walk(given, VIDEOS + TABLES, lambda folder: folder.resolve() != output)
        for path in inside if given.is_dir() else [given]:
            if isinstance(path, Problem):
                problems.append(path)
                continue
            try:
                source, status = path.resolve(), path.stat()
            except OSError as error:
                problems.append(Problem(printable(path), str(error.strerror)))
                continue
            stem = re.sub(r"[^\w-]+", "_", path.stem)[:40].strip("_-") or "drive"
            result = output / f"{stem}-{hashlib.sha256(os.fsencode(source)).hexdigest()[:10]}"
            name = printable(path.relative_to(given) if len(paths) == 1 and given != path else path)
            fingerprint = hashlib.sha256(
                repr((status.st_size, status.st_mtime_ns, recipe)).encode()
            )
            jobs.setdefault(
                source,
                Job(source, result, name, setup, pictures, fingerprint.hexdigest(), status.st_size),
            )
    return list(jobs.values()), problems


def read_summary(folder: Path) -> dict[str, Any] | None:
    """None unless the folder holds a whole result."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        version, files = summary["format_version"], summary["files"]
    except (OSError, ValueError, KeyError, TypeError):
        return None
    if version != FORMAT_VERSION:
        raise DataError(f"{folder} was written by a later edgedrowsy")
    return summary if all((folder / file).is_file() for file in files) else None


def is_done(job: Job) -> bool:
    summary = read_summary(job.folder)
    return summary is not None and summary["fingerprint"] == job.fingerprint
