"""Make a report for each recorded drive, and an index that ranks them by risk."""

import argparse
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edgedrowsy.cli import configuring, options
from edgedrowsy.cli.stopping import handling
from edgedrowsy.io.finding import Problem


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
        help="put the driver's picture at each alert into the pages",
    )
    options.add_monitor(parser)
    options.add_reading(parser, "fps", "track", "columns")
    configuring.add_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    from edgedrowsy.analysis import fleet, jobs, pages
    from edgedrowsy.analysis.ledger import Ledger

    output, setup = arguments.output, configuring.setup_of(arguments)
    reading = configuring.reading_of(arguments)
    found, problems = jobs.find(arguments.paths, output, reading)
    _report(problems)
    if not found:
        raise ValueError("found no videos or eyelid CSV files to analyse")
    pages.claim(output)
    with _alone_in(output), handling(_exit, signal.SIGTERM):
        ledger, analysed = Ledger(output), 0
        planned, unreadable = jobs.plan(found, output, setup, reading, arguments.pictures)
        _report(unreadable)
        problems += unreadable
        missing = [job for job in planned if not jobs.is_done(job)]
        # Until it has been, so that a run that is stopped leaves no drive unmentioned.
        ledger.add(Problem(job.source, "the run was stopped first") for job in missing)
        try:
            for job in set(planned) - set(missing):
                ledger.settle(job.source)
            results = fleet.run(missing, arguments.jobs, arguments.scheduler) if missing else ()
            for done, (job, why) in enumerate(results, 1):
                if why:
                    problems.append(Problem(job.source, why))
                    print(f"[{done}/{len(missing)}] FAILED {job.name}: {why}", file=sys.stderr)
                    continue
                if (summary := jobs.read_summary(job.folder)) is None:
                    raise OSError(
                        f"the workers do not write to this machine's {output}: share it with them"
                    )
                ledger.settle(job.source)
                analysed += 1
                cut = summary["warning"] and f"incomplete: {summary['warning']}"
                notes = "".join(f" ({note})" for note in (summary["note"], cut) if note)
                print(
                    f"[{done}/{len(missing)}] {job.name}: {pages.verdict(summary)}{notes}",
                    flush=True,
                )
        finally:
            ledger.add(problems)
            listed = pages.write_index(output, ledger.save())
    failed = sum(problem.failed for problem in problems)
    print(
        f"{analysed} analysed, {len(planned) - len(missing)} already done, {failed} failed, "
        f"{len(problems) - failed} passed over. {listed} in {output / 'index.html'}"
    )
    return int(failed > 0)


def _report(problems: list[Problem]) -> None:
    for problem in problems:
        what = "FAILED" if problem.failed else "passed over"
        print(f"{what} {problem.name}: {problem.why}", file=sys.stderr)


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
