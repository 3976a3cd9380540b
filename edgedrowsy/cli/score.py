"""Set recordings against labels or sleepiness ratings: misses and false alerts an hour."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path, PurePath
from typing import Any

from edgedrowsy.analysis.recordings import LOGS, Recording
from edgedrowsy.analysis.results import SUMMARY
from edgedrowsy.analysis.scoring import KINDS, Drive, Score
from edgedrowsy.analysis.validation import Validation
from edgedrowsy.cli import configuring, options, score_tables
from edgedrowsy.errors import DataError
from edgedrowsy.io import config
from edgedrowsy.io.finding import TABLES, VIDEOS, Problem, printable, walk
from edgedrowsy.io.labels import Episode, Labels, Rating, Ratings
from edgedrowsy.io.reading import Reading
from edgedrowsy.io.setup import ALERT_SETTINGS, Setup
from edgedrowsy.monitor import MonitorGroup

FORMAT_VERSION = 1
_MOST_STEPS = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_paths(parser, "videos, logs, eyelid CSV files, report folders")
    truth = parser.add_mutually_exclusive_group(required=True)
    truth.add_argument("--labels", type=Path, metavar="FILE", help="CSV: file, start, end, kind")
    truth.add_argument(
        "--kss", type=Path, metavar="FILE", help="CSV of ratings: file, driver, time, kss"
    )
    parser.add_argument(
        "--sweep", metavar="NAME=FROM:TO:STEP", help="score each value of an alert setting"
    )
    parser.add_argument(
        "--shortest",
        type=float,
        default=1.3,
        metavar="S",
        help="shorter episodes need no alert (default: %(default)s)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    options.add_monitor(parser)
    options.add_reading(parser, "fps", "track", "columns")
    configuring.add_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    from edgedrowsy.cli.progress import progress

    sweep, rated = _read_sweep(arguments.sweep), arguments.kss is not None
    labels: Labels | Ratings = Ratings(arguments.kss) if rated else Labels(arguments.labels)
    reading = configuring.reading_of(arguments)
    recordings = [Recording(path, reading) for path in _find(arguments.paths, reading)]
    setups = [configuring.setup_of(arguments, recording.setup) for recording in recordings]
    truths: list[Any] = [
        labels.of_trip(r.path, r.pieces)
        if len(r.pieces) > 1
        else labels.of(r.path, (r.path.resolve(), PurePath(r.source)))
        for r in recordings
    ]
    unused, others = labels.unused(), list[str]()
    scores: list[list[Any]]
    if rated:
        _refuse_unrated(recordings, truths)
        scores = [[Validation()] for _ in sweep]
    else:
        kinds, others = _kinds(truths, unused)
        scores = [[Score(kind, arguments.shortest) for kind in kinds] for _ in sweep]
    seconds = 0.0
    with progress("recordings") as report:
        for done, (recording, setup) in enumerate(zip(recordings, setups, strict=True)):
            drives = _judge(recording, setup, sweep)
            seconds += drives[0].seconds
            for drive, row in zip(drives, scores, strict=True):
                for score in row:
                    score.add(printable(recording.path), drive, truths[done])
            for remark in filter(None, (recording.note, recording.warning)):
                print(f"{printable(recording.path)}: {remark}", file=sys.stderr)
            report(done + 1, len(recordings))
    rows = [
        changed | score.figures()
        for changed, row in zip(sweep, scores, strict=True)
        for score in row
    ]
    distinct = list(dict.fromkeys(setups))
    if arguments.json:
        settings = [setup.to_dict() for setup in distinct]
        print(json.dumps({"format_version": FORMAT_VERSION, "settings": settings, "scores": rows}))
        return 0
    print(
        f"{len(recordings)} recordings ({sum(map(bool, truths))} with labels), "
        f"{seconds / 60:.1f} minutes. Labelled files not among them: {len(unused)}."
    )
    if not rated:
        print(f"Kinds that call for no alert: {printable(', '.join(others)) or 'none'}.")
    print(f"Settings: {'; '.join(dict.fromkeys(setup.changes() for setup in distinct))}.\n")
    describe = score_tables.validation if rated else score_tables.episodes
    print(*describe(rows, list(sweep[0])), sep="\n")
    return 0


def _kinds(episodes: list[list[Episode]], unused: list[str]) -> tuple[list[str], list[str]]:
    """Those that are scored, and the other ones among the labels."""
    if unused and not any(episodes):
        print(
            f"No label is for these recordings; one is for {printable(unused[0])}", file=sys.stderr
        )
    labelled = {episode.kind for found in episodes for episode in found}
    scored = [kind for kind in KINDS if kind == "shut" or kind in labelled]
    return scored, sorted(labelled - KINDS.keys())


def _refuse_unrated(recordings: list[Recording], ratings: list[list[Rating]]) -> None:
    for recording, own in zip(recordings, ratings, strict=True):
        if not own:
            raise DataError(f"{printable(recording.path)} has no rating; rate it or leave it out")


def _read_sweep(text: str | None) -> list[dict[str, float]]:
    """The changes to the settings, for each run."""
    if text is None:
        return [{}]
    name, _, bounds = text.partition("=")
    config.refuse_unknown({name: bounds}, ALERT_SETTINGS, "--sweep takes an alert setting")
    try:
        first, last, step = map(Decimal, bounds.split(":"))
        steps = int((last - first) / step) if first <= last and step > 0 else -1
    except (ValueError, ArithmeticError):
        steps = -1
    if not 0 <= steps < _MOST_STEPS:
        raise DataError(f"--sweep takes NAME=FROM:TO:STEP, rising, with up to {_MOST_STEPS} values")
    return [{name: float(first + i * step)} for i in range(steps + 1)]


def _find(paths: Sequence[Path], reading: Reading) -> list[Path]:
    """A rate must be of all that was given, so a file that cannot be read stops the scoring."""
    found: dict[Path, Path] = {}

    def enters(folder: Path) -> bool:
        if is_report := (folder / SUMMARY).exists():
            found.setdefault(folder.resolve(), folder)
        return not is_report

    for given in (path.parent if path.name == SUMMARY else path for path in paths):
        inside = walk(given, (*VIDEOS, *TABLES, *LOGS), reading, enters)
        for path in [given] if not given.is_dir() else inside if enters(given) else ():
            if not isinstance(path, Problem):
                found.setdefault(path.resolve(), path)
            elif path.failed:
                raise DataError(f"{path.name}: {path.why}")
            else:
                print(f"passed over {path.name}: {path.why}", file=sys.stderr)
    if not found:
        raise DataError("found no videos, logs, eyelid CSV files or report folders to score")
    return list(found.values())


def _judge(recording: Recording, setup: Setup, sweep: list[dict[str, float]]) -> list[Drive]:
    """It is seen once, with the first run's settings, and judged for every run."""
    first, *others = (replace(setup.settings, **changed) for changed in sweep)
    drives = [Drive() for _ in sweep]
    again: dict[str, Any] = setup.without_pixels() | {"settings": others}
    group = MonitorGroup(len(others), **again) if others else None
    for state in recording.states(setup._replace(settings=first)):
        drives[0].add(state)
        if group is not None and state.measurement is not None:
            states = group.replay([state.measurement] * len(others))
            for drive, other in zip(drives[1:], states, strict=True):
                drive.add(other)
    return drives
