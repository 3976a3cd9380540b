"""Finds the drives to analyse, and knows which are already done."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import edgedrowsy
from edgedrowsy.errors import DataError
from edgedrowsy.io.eyelid_csv import NotEyelidsError, check_header
from edgedrowsy.runtime import model_folder

FORMAT_VERSION = 1
SUMMARY = "summary.json"
TABLES = (".csv", ".tsv")
_VIDEOS = (
    ".3gp .asf .avi .flv .h264 .h265 .hevc .m2ts .m4v .mjpeg .mjpg .mkv .mov .mp4 .mpeg .mpg "
    ".mts .ts .webm .wmv"
)


class Job(NamedTuple):
    source: Path
    folder: Path
    name: str  # As shown to people.
    options: Mapping[str, Any]  # For `Monitor`.
    pictures: bool
    fingerprint: str  # Of all that the result depends on.
    size: int


class Problem(NamedTuple):
    name: str
    why: str
    failed: bool = True  # Otherwise it was merely passed over.


def printable(text: object) -> str:
    """File names may hold anything: control characters, or bytes that are not text."""
    return "".join(c if c.isprintable() else "\ufffd" for c in str(text))


def _walk(folder: Path, output: Path) -> Iterator[Path | Problem]:
    errors: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=errors.append):
        folders[:] = sorted(
            f for f in folders if f[0] != "." and Path(parent, f).resolve() != output
        )
        for path in (Path(parent, file) for file in sorted(files) if file[0] != "."):
            if path.suffix.lower() in _VIDEOS.split():
                yield path
            elif path.suffix.lower() in TABLES:
                try:
                    check_header(path)
                    yield path
                except (DataError, OSError) as error:
                    yield Problem(
                        printable(path), str(error), not isinstance(error, NotEyelidsError)
                    )
    yield from (Problem(printable(error.filename), str(error.strerror)) for error in errors)


def plan(
    paths: Sequence[Path], output: Path, options: Mapping[str, Any], pictures: bool
) -> tuple[list[Job], list[Problem]]:
    output, problems = output.resolve(), []
    jobs: dict[Path, Job] = {}
    folder = model_folder.locate(options["model"])
    weights = [hashlib.sha256(graph).hexdigest() for _, graph in model_folder.graphs(folder)]
    recipe = edgedrowsy.__version__, weights, {**options, "model": None}, pictures
    if folder.parent != model_folder.SHIPPED:  # Workers may have another working directory.
        options = {**options, "model": str(folder.resolve())}
    for given in paths:
        for path in _walk(given, output) if given.is_dir() else [given]:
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
                Job(
                    source, result, name, options, pictures, fingerprint.hexdigest(), status.st_size
                ),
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
