"""Make a report for each recorded trip, and an index of the fleet by driver and vehicle."""

import argparse
import signal
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from edgedrowsy.cli import configuring, options
from edgedrowsy.cli.stopping import handling
from edgedrowsy.io.finding import Problem

if TYPE_CHECKING:
    from edgedrowsy.analysis.jobs import Job, Plan
    from edgedrowsy.analysis.ledger import Ledger

_MOST_TOLD = 10
_NOBODYS_LOG = "no recording has this speed log's name, or its times and its vehicle"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_paths(parser, "videos, eyelid CSV files")
    parser.add_argument(
        "--output",
        type=Path,
        required=True,
        metavar="DIR",
        help="a second run does only what is missing or changed",
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--jobs", type=options.positive, default=1, metavar="N", help="local processes (default: 1)"
    )
    where.add_argument(
        "--scheduler", metavar="ADDRESS", help="a Dask cluster whose workers see the same paths"
    )
    parser.add_argument(
        "--pictures",
        action="store_true",
        help="keep a picture and a clip of the driver for each trip's gravest incidents",
    )
    _add_trip_arguments(parser.add_argument_group("trips", "See docs/trips.md."))
    options.add_monitor(parser)
    options.add_reading(parser, "fps", "track", "columns")
    configuring.add_arguments(parser)


def _add_trip_arguments(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--timezone", metavar="ZONE", help="of the cameras' clocks, such as Europe/Berlin or +01:00"
    )
    group.add_argument(
        "--time-pattern",
        metavar="PATTERN",
        help="the start time in unusual file names, such as %%d.%%m.%%Y_%%H-%%M-%%S",
    )
    group.add_argument(
        "--metadata-time",
        choices=("start", "end", "local", "ignore"),
        default="start",
        help="what a video's creation time is: its start or end in UTC, or its start in local time",
    )
    group.add_argument(
        "--join",
        choices=("clock", "names", "never"),
        default="clock",
        help="files form a trip if their times follow on (default), or else also by their numbers",
    )
    group.add_argument(
        "--roster", type=Path, metavar="FILE", help="CSV: driver, vehicle, start, end"
    )
    group.add_argument(
        "--folders",
        metavar="LEVELS",
        help="what the folders inside each PATH are named after, such as vehicle/driver",
    )


def execute(arguments: argparse.Namespace) -> int:
    from edgedrowsy.analysis import catalogue, index, jobs
    from edgedrowsy.analysis.ledger import Ledger
    from edgedrowsy.analysis.segments import Clocks
    from edgedrowsy.io import camera_names, duties, moments

    output, reading = arguments.output, configuring.reading_of(arguments)
    if arguments.time_pattern:
        camera_names.compile_pattern(arguments.time_pattern)
    zone = moments.to_zone(arguments.timezone) if arguments.timezone else None
    clocks = Clocks(zone, arguments.time_pattern, arguments.metadata_time)
    recipe = jobs.Recipe.of(configuring.setup_of(arguments), reading, arguments.pictures, clocks)
    roster = arguments.roster and duties.DutyRoster(arguments.roster)
    levels = arguments.folders and duties.check_levels(arguments.folders)
    found, problems = catalogue.find(arguments.paths, output, reading, levels)
    if not found:
        _report(problems)
        raise ValueError("found no videos or eyelid CSV files to analyse")
    index.claim(output)
    with _alone_in(output), handling(_exit, signal.SIGTERM):
        ledger = Ledger(output)
        plan = jobs.plan(found, output, recipe, roster, arguments.join)
        read = {path for path, used in plan.logs.items() if used}
        read.update([arguments.roster.resolve()] if roster else [])
        problems = _unexplained(problems, plan, read) + plan.problems
        _report(problems)
        missing = [job for job in plan.jobs if not jobs.is_done(job)]
        unfinished = {job.folder for job in missing}
        for path in (*read, *found):
            ledger.settle(path)
        # Until it has been, so that a run that is stopped leaves no file unmentioned.
        ledger.add(Problem(path, "the run was stopped first") for j in missing for path in j.unread)
        try:
            _run(missing, arguments, ledger, problems, unfinished)
        finally:
            jobs.retire_replaced(plan.jobs, unfinished)
            ledger.add(problems)
            listed = index.write(output, ledger.save())
    failed = sum(problem.failed for problem in problems)
    if roster and (nameless := sum(not any(d for _, d in j.crew.drivers) for j in plan.jobs)):
        print(f"The roster gives no driver for {nameless} of {len(plan.jobs)} trips.")
    print(
        f"{len(missing) - len(unfinished)} analysed, {len(plan.jobs) - len(missing)} already done, "
        f"{failed} failed, {len(problems) - failed} passed over. {listed} in {output / index.PAGE}"
    )
    return int(failed > 0)


def _unexplained(problems: list[Problem], plan: "Plan", read: set[Path]) -> list[Problem]:
    """A file that is no recording may since have turned out to be a log."""
    explained = read | {problem.path for problem in plan.problems}
    return [
        problem._replace(why=_NOBODYS_LOG) if path in plan.logs else problem
        for problem in problems
        if (path := problem.path.parent.resolve() / problem.path.name) not in explained
    ]


def _run(
    missing: Sequence["Job"],
    arguments: argparse.Namespace,
    ledger: "Ledger",
    problems: list[Problem],
    unfinished: set[Path],
) -> None:
    """Adds to `problems`, and takes each folder from `unfinished` once it is written."""
    from edgedrowsy.analysis import fleet, results, verdicts

    outcomes = fleet.run(missing, arguments.jobs, arguments.scheduler) if missing else ()
    for done, (job, failed) in enumerate(outcomes, 1):
        count = f"[{done}/{len(missing)}]"
        for segment in (file.segment for file in job.trip):
            ledger.settle(segment.source)
            if why := failed.get(segment.source):
                problems.append(Problem(segment.source, why))
                print(f"{count} FAILED {segment.name}: {why}", file=sys.stderr)
        if failed.keys() >= {*job.sources}:
            continue
        if (summary := results.read_summary(job.folder)) is None:
            raise OSError(
                f"the workers do not write to this machine's {arguments.output}: share it with them"
            )
        unfinished.discard(job.folder)
        files, cut = len(summary["segments"]), summary["warning"]
        remarks = f"{files} files" * (files > 1), summary["note"], cut and f"incomplete: {cut}"
        notes = "".join(f" ({note})" for note in (*remarks, *summary["notes"]) if note)
        print(f"{count} {summary['name']}: {verdicts.verdict(summary)[0]}{notes}", flush=True)


def _report(problems: list[Problem]) -> None:
    """Half a dash camera's files may be of the road, so one reason is not repeated for ever."""
    told: Counter[str] = Counter()
    for problem in problems:
        told[problem.why] += not problem.failed
        if told[problem.why] <= _MOST_TOLD:
            what = "FAILED" if problem.failed else "passed over"
            print(f"{what} {problem.name}: {problem.why}", file=sys.stderr)
    for why, count in told.items():
        if count > _MOST_TOLD:
            print(f"passed over {count - _MOST_TOLD} more, in the index: {why}", file=sys.stderr)


@contextmanager
def _alone_in(output: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(output / "index.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"Another analyze is writing to {output}; waiting for it.", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _exit(number: int, _: object) -> None:
    """As Ctrl-C does, so that the index is still written."""
    sys.exit(128 + number)
