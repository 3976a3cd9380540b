"""The inputs, cache, progress and output that the voice commands share."""

import argparse
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from edgedrowsy import voice
from edgedrowsy.cli.progress import progress
from edgedrowsy.files import cache_folder
from edgedrowsy.voice.cache import Memory, Store
from edgedrowsy.voice.recording import Progress, Recording

FORMAT_VERSION = 1


def recordings_in(paths: Sequence[Path], text: str | None) -> list[Recording]:
    """Audio files, and the rows of any corpus among them."""
    recordings = []
    for path in paths:
        is_corpus = path.is_dir() or path.suffix.lower() == ".csv"
        recordings += voice.load_corpus(path, None, ()) if is_corpus else [Recording(path)]
    return [replace(recording, text=recording.text or text) for recording in recordings]


def given(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The options that were typed, so that each default stands only in the library."""
    return {n: value for n in names if (value := getattr(arguments, n, None)) is not None}


def cache_for(arguments: argparse.Namespace, long_run: bool) -> Store:
    """Even a run that keeps nothing measures each file once."""
    on_disk = long_run and not arguments.no_cache
    return arguments.cache or (cache_folder("voice") if on_disk else Memory())


@contextmanager
def stages() -> Iterator[Progress]:
    """Print nothing to standard output inside it: the bar would take that over."""
    with progress("starting") as report:
        yield lambda stage, done, total: report(done, total, stage=stage) if total > 1 else None


def tell(message: object) -> None:
    print(message, file=sys.stderr)


def print_json(content: Mapping[str, Any]) -> None:
    print(json.dumps({**content, "format_version": FORMAT_VERSION}, allow_nan=False))


def shown(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(shown, value)) or "none"
    if isinstance(value, float):
        return f"{value:.{3 if abs(value) < 1 else 4}g}" if abs(value) < 1000 else f"{value:.0f}"
    return str(value)


def print_values(values: Mapping[str, Any], indent: str = "") -> None:
    width = max(map(len, values), default=0)
    for name, value in values.items():
        if isinstance(value, Mapping):
            print(f"{indent}{name}")
            print_values(value, indent + "  ")
        elif isinstance(value, list) and len(value) > 3:
            print(f"{indent}{name}", *value, sep=f"\n{indent}  ")
        else:
            print(f"{indent}{name:<{width}}  {shown(value)}")
