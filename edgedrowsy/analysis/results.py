"""Result folders: what they hold, and how one takes another's place without loss."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes

import orjson

from edgedrowsy.errors import DataError

FORMAT_VERSION = 1
SUMMARY = "summary.json"
FILES = PAGE, EVENTS, INCIDENTS, FRAMES = (
    *("report.html", "events.csv"),
    *("incidents.csv", "frames.parquet"),
)
HANDOVER, PICTURES = "handover.json", "incident-pictures"
_OURS = {SUMMARY, *FILES, HANDOVER, PICTURES}

Summary = dict[str, Any]


def _stored_summary(folder: Path) -> Summary | None:
    try:
        summary = orjson.loads((folder / SUMMARY).read_bytes())
        version, _ = summary["format_version"], summary["files"]
    except (OSError, ValueError, KeyError, TypeError):
        return None
    if version != FORMAT_VERSION:
        raise DataError(f"{folder} was written by a later edgedrowsy")
    return summary


def read_summary(folder: Path) -> Summary | None:
    """None unless the folder holds a whole result."""
    summary = _stored_summary(folder)
    return summary if summary and all((folder / f).is_file() for f in summary["files"]) else None


def source_of(segment: Mapping[str, Any]) -> Path:
    """It is stored as in a URL, since a path may hold bytes that are not text."""
    return Path(os.fsdecode(unquote_to_bytes(segment["source"])))


def drivers_of(summary: Summary) -> list[str]:
    """Those who are known, in the order in which they drove."""
    return list(dict.fromkeys(hour[0] for hour in summary["hours"] if hour[0]))


def summaries(output: Path, whole: bool = True) -> Iterator[tuple[Path, Summary]]:
    read = read_summary if whole else _stored_summary
    for folder in sorted(output.iterdir()):
        if folder.name[0] != "." and (summary := read(folder)):
            yield folder, summary


def _copy_users_files(old: Path, new: Path) -> None:
    """A reviewer's own notes, say."""
    for path in old.iterdir():
        if path.name not in _OURS:
            name = f"{old.name}-{path.name}" if (new / path.name).exists() else path.name
            (shutil.copytree if path.is_dir() else shutil.copy2)(path, new / name)


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """An empty folder, which becomes `folder` at once if all goes well."""
    prefix = f".{folder.name}."
    for abandoned in folder.parent.glob(f"{prefix}*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=prefix, dir=folder.parent) as scratch:
        (draft := Path(scratch, "new")).mkdir()
        yield draft
        if folder.exists():
            _copy_users_files(folder, draft)
            folder.rename(Path(scratch, "old"))
        draft.rename(folder)


def retire(old: Path, successor: Path) -> None:
    """For a result whose recordings have all become part of other trips."""
    _copy_users_files(old, successor)
    with tempfile.TemporaryDirectory(prefix=f".{successor.name}.", dir=old.parent) as scratch:
        old.rename(Path(scratch, "old"))
