"""Set recordings against labelled intervals: misses, false alerts an hour, and delays."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path, PurePath
from typing import Any

from edgedrowsy.analysis.jobs import SUMMARY
from edgedrowsy.analysis.recordings import LOGS, Recording
from edgedrowsy.analysis.scoring import KINDS, Drive, Score
from edgedrowsy.cli import configuring, options
from edgedrowsy.errors import DataError
from edgedrowsy.io import config
from edgedrowsy.io.finding import TABLES, VIDEOS, Problem, printable, walk
from edgedrowsy.io.labels import Labels
from edgedrowsy.io.markdown import markdown
from edgedrowsy.io.reading import Reading
from edgedrowsy.io.setup import ALERT_SETTINGS, Setup
from edgedrowsy.monitor import MonitorGroup

FORMAT_VERSION = 1
_MOST_STEPS, _MOST_LISTED = 200, 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_paths(parser, "videos, logs, eyelid CSV files, report folders")
    parser.add_argument(
        "--labels", type=Path, required=True, metavar="FILE", help="CSV: file, start, end, kind"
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

    sweep, labels = _read_sweep(arguments.sweep), Labels(arguments.labels)
    reading = configuring.reading_of(arguments)
    recordings = [Recording(path, reading) for path in _find(arguments.paths, reading)]
    setups = [configuring.setup_of(arguments, recording.setup) for recording in recordings]
    episodes = [labels.of(r.path, (r.path.resolve(), PurePath(r.source))) for r in recordings]
    unused = labels.unused()
    if unused and not any(episodes):
        print(
            f"No label is for these recordings; one is for {printable(unused[0])}", file=sys.stderr
        )
    labelled = {episode.kind for found in episodes for episode in found}
    kinds = [kind for kind in KINDS if kind == "shut" or kind in labelled]
    scores = [[Score(kind, arguments.shortest) for kind in kinds] for _ in sweep]
    with progress("recordings") as report:
        for done, (recording, setup) in enumerate(zip(recordings, setups, strict=True)):
            for drive, row in zip(_judge(recording, setup, sweep), scores, strict=True):
                for score in row:
                    score.add(printable(recording.path), drive, episodes[done])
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
    else:
        others = sorted(labelled - KINDS.keys())
        print(
            f"{len(recordings)} recordings ({sum(map(bool, episodes))} with labels), "
            f"{60 * rows[0]['hours']:.1f} minutes. Labelled files not among them: {len(unused)}.\n"
            f"Kinds that call for no alert: {printable(', '.join(others)) or 'none'}.\n"
            f"Settings: {'; '.join(dict.fromkeys(setup.changes() for setup in distinct))}.\n"
        )
        print(*_describe(rows, list(sweep[0])), sep="\n")
    return 0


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


def _describe(rows: list[dict[str, Any]], swept: list[str]) -> Iterator[str]:
    def shown(value: float | None, form: str) -> str:
        return "-" if value is None else format(value, form)

    table = [[*swept, "Kind", "Episodes", "Missed", "Delay, s: median, longest", "False alerts"]]
    table[0].append("An hour (95% interval)")
    for row in rows:
        low, high = (shown(rate, ".1f") for rate in row["false_alerts_per_hour_95"])
        table.append(
            [
                *(str(row[name]) for name in (*swept, "kind", "episodes", "missed")),
                ", ".join(shown(row[f"{name}_delay_s"], ".2f") for name in ("median", "longest")),
                str(row["false_alerts"]),
                f"{shown(row['false_alerts_per_hour'], '.1f')} ({low} to {high})",
            ]
        )
    yield markdown(table)
    for row in () if swept else rows:
        for title, places in ("Missed", row["missed_at"]), ("False", row["false_at"]):
            if places:
                yield f"\n{title}, {row['kind']}:"
                yield from (f"  {name} at {time:.1f} s" for name, time in places[:_MOST_LISTED])
            if len(places) > _MOST_LISTED:
                yield f"  and {len(places) - _MOST_LISTED} more, which --json lists"
