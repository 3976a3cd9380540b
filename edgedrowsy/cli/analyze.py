"""Make a report for each recorded drive, and an index that ranks them by risk."""

import argparse
import sys
from pathlib import Path

from edgedrowsy.cli import configuring, options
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
    configuring.add_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    from edgedrowsy.analysis import fleet, jobs, pages

    output, setup = arguments.output, configuring.setup_of(arguments)
    found, problems = jobs.plan(arguments.paths, output, setup, arguments.pictures)
    for problem in problems:
        print(
            f"{'FAILED' if problem.failed else 'passed over'} {problem.name}: {problem.why}",
            file=sys.stderr,
        )
    if not found:
        raise ValueError("found no videos or eyelid CSV files to analyse")
    pages.claim(output)
    missing, outdated = [job for job in found if not jobs.is_done(job)], []
    try:
        for done, (job, why) in enumerate(
            fleet.run(missing, arguments.jobs, arguments.scheduler) if missing else (), 1
        ):
            if why:
                problems.append(Problem(job.name, why))
                outdated.append(job.folder)
                print(f"[{done}/{len(missing)}] FAILED {job.name}: {why}", file=sys.stderr)
            else:
                summary = jobs.read_summary(job.folder)
                if summary is None:
                    raise OSError(
                        f"the workers do not write to this machine's {output}: share it with them"
                    )
                cut = f" (incomplete: {summary['warning']})" if summary["warning"] else ""
                print(
                    f"[{done}/{len(missing)}] {job.name}: {pages.verdict(summary)}{cut}", flush=True
                )
    finally:
        listed = pages.write_index(output, problems, outdated)
    failed = sum(problem.failed for problem in problems)
    print(
        f"{len(missing) - len(outdated)} analysed, {len(found) - len(missing)} already done, "
        f"{failed} failed. {listed} in {output / 'index.html'}"
    )
    return int(failed > 0)
