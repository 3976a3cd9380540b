"""Runs jobs on Dask: a cluster of local processes, or the user's own."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import dask
from distributed import Client, KilledWorker, as_completed

from edgedrowsy.analysis.jobs import Job
from edgedrowsy.io.finding import printable


def _analyze(job: Job) -> dict[Path, str]:
    from edgedrowsy.analysis.drive import analyze  # Only workers need its libraries.

    return analyze(job)


def _connect(workers: int, scheduler: str | None) -> Client:
    if scheduler:
        try:
            return Client(scheduler, timeout=10, set_as_default=False)
        except OSError:
            raise OSError(f"no Dask scheduler answers at {scheduler}") from None
    return Client(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        memory_limit=None,
        silence_logs=logging.CRITICAL,
        set_as_default=False,
    )


def run(
    jobs: Sequence[Job], workers: int, scheduler: str | None
) -> Iterator[tuple[Job, dict[Path, str]]]:
    """Yields each job as it ends, with the files that failed. Dask restarts a dead worker's job."""
    # The profiler would keep taking the interpreter from the work.
    with (
        dask.config.set({"distributed.worker.profile.enabled": False}),
        _connect(min(workers, len(jobs)), scheduler) as client,
    ):
        # The largest go first, so that the last to finish is a short one.
        futures = {
            client.submit(_analyze, job, pure=False, priority=job.unread_bytes): job
            for job in sorted(jobs, key=lambda job: -job.unread_bytes)
        }
        for future in as_completed(futures, loop=client.loop):
            job = futures[future]
            try:
                failed = future.result()
            except KilledWorker:
                failed = dict.fromkeys(job.sources, "it crashed every worker that tried it")
            except Exception as error:  # One trip must not stop a fleet.
                failed = dict.fromkeys(job.sources, printable(f"{type(error).__name__}: {error}"))
            yield job, failed
