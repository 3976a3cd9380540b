"""Plans a run: a job for each trip, with the folder that its result goes to."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

import edgedrowsy
from edgedrowsy.analysis import catalogue, results, trips
from edgedrowsy.analysis.crew import Crew, crew_of
from edgedrowsy.analysis.segments import Clocks, Timed
from edgedrowsy.analysis.speed_logs import Log, LogFinder
from edgedrowsy.io.duties import DutyRoster
from edgedrowsy.io.finding import Problem
from edgedrowsy.io.reading import Reading
from edgedrowsy.io.setup import Setup
from edgedrowsy.runtime import model_folder

_OTHER_LENS = "another lens of this camera shows the driver; name this file alone to have it read"


class Recipe(NamedTuple):
    """The same for every trip of a run."""

    setup: Setup
    reading: Reading
    pictures: bool
    clocks: Clocks
    seeing: str  # A digest of all that the measurements depend on.

    @classmethod
    def of(cls, setup: Setup, reading: Reading, pictures: bool, clocks: Clocks) -> "Recipe":
        folder = model_folder.locate(setup.model)
        models = [model_folder.digest(graph) for _, graph in model_folder.graphs(folder)]
        models += [repr(model_folder.load(folder, n).settings) for n in ("eyelids", "drowsiness")]
        made = edgedrowsy.__version__, models, setup._replace(model=""), reading, pictures
        if folder.parent != model_folder.SHIPPED:  # Workers may have another working directory.
            setup = setup._replace(model=str(folder.resolve()))
        return cls(setup, reading, pictures, clocks, _digest(made)[:16])


class Job(NamedTuple):
    trip: trips.Trip
    recipe: Recipe
    crew: Crew
    logs: list[Log]
    notes: list[str]
    folder: Path = Path()
    replaces: tuple[Path, ...] = ()  # Other results that hold some of its files.

    @property
    def name(self) -> str:
        return self.trip[0].segment.name

    @property
    def start(self) -> datetime | None:
        return self.trip[0].start_in(self.recipe.clocks.zone)

    @property
    def sources(self) -> list[Path]:
        return [file.segment.source for file in self.trip]

    @property
    def unread(self) -> list[Path]:
        return [file.segment.source for file in self.trip if not file.segment.stored]

    @property
    def unread_bytes(self) -> int:
        return sum(file.segment.content.size for file in self.trip if not file.segment.stored)

    def without(self, index: int) -> "Job":
        """For a file that cannot be read. If it is a stored one, its source is read instead."""
        trip, broken = list(self.trip), self.trip[index].segment.stored
        if broken:
            trip[index] = trip[index]._replace(segment=trip[index].segment._replace(stored=None))
            return self._replace(trip=trip)
        del trip[index]
        late_s = 0.0
        if not index and trip and trip[0].start and self.trip[0].start:
            late_s = (trip[0].start - self.trip[0].start).total_seconds()
        drivers = [(max(since - late_s, 0.0), driver) for since, driver in self.crew.drivers]
        logs = [log if log.segment else log._replace(zero=log.zero + late_s) for log in self.logs]
        return self._replace(trip=trip, crew=self.crew._replace(drivers=drivers), logs=logs)

    @property
    def fingerprint(self) -> str:
        """Of all that the result depends on."""
        seeing = self.recipe.seeing
        files = [
            (s.content, start, s.stored.record["seeing"] if s.stored else seeing)
            for s, _, start, _ in self.trip
        ]
        logs = [(log.digest, log.zero) for log in self.logs]
        return _digest((files, seeing, str(self.recipe.clocks.zone), self.crew, logs, self.notes))


def _digest(value: object) -> str:
    return model_folder.digest(ascii(value).encode())


def is_done(job: Job) -> bool:
    summary = results.read_summary(job.folder)
    return summary is not None and summary["fingerprint"] == job.fingerprint


class Plan(NamedTuple):
    jobs: list[Job]
    problems: list[Problem]
    logs: dict[Path, bool]  # The speed logs beside the recordings, and whether a trip uses each.


def plan(
    found: Mapping[Path, catalogue.Found],
    output: Path,
    recipe: Recipe,
    roster: DutyRoster | None,
    join_by: str,
) -> Plan:
    output, clocks = output.resolve(), recipe.clocks
    stored = dict(results.summaries(output, whole=False))
    files, problems = catalogue.gather(found, stored, recipe.seeing, recipe.reading, clocks)
    finder = LogFinder(files, stored, clocks)
    files, others = (
        (files, []) if join_by == "never" else trips.choose_lenses(files, recipe.reading)
    )
    problems += [
        Problem(f.segment.source, _OTHER_LENS, False) for f in others if f.segment.is_given
    ]
    jobs = []
    for trip in _affected(trips.join(files, join_by), others):
        crew, notes = crew_of(trip, roster, clocks.zone)
        job = Job(trip, recipe, crew, [], notes)
        logs, notes = finder.find(trip, job.start)
        if clocks.zone and job.start and not job.start.tzinfo:
            notes.append("The clocks changed at this hour, so its offset from UTC is unknown.")
        jobs.append(job._replace(logs=logs, notes=job.notes + notes))
    problems += [problem for path, problem in finder.problems.items() if path not in finder.used]
    uses = {path: path in finder.used for path, log in finder.logs.items() if log}
    return Plan(list(_housed(jobs, others, stored, output)), problems, uses)


def _holders(files: Sequence[Timed]) -> list[Path]:
    return list(dict.fromkeys(folder for file in files for folder in file.segment.holders))


def _affected(all_trips: list[trips.Trip], others: Sequence[Timed]) -> list[trips.Trip]:
    """Those with a file of this run, and the rest of each result that these draw on."""
    affected, rest, drawn_on = list[trips.Trip](), all_trips, {*_holders(others)}
    while True:
        takes = [
            any(file.segment.is_given for file in trip) or not drawn_on.isdisjoint(_holders(trip))
            for trip in rest
        ]
        if not any(takes):
            return affected
        affected += [trip for trip, taken in zip(rest, takes, strict=True) if taken]
        rest = [trip for trip, taken in zip(rest, takes, strict=True) if not taken]
        drawn_on.update(*map(_holders, affected))


def _housed(
    jobs: Sequence[Job],
    others: Sequence[Timed],
    stored: Mapping[Path, results.Summary],
    output: Path,
) -> Iterator[Job]:
    """A trip keeps its folder as it grows, unless another job is to read from there."""
    readers = Counter(folder for job in jobs for folder in _holders(job.trip))
    taken, needless = {*stored}, dict[object, set[Path]]()
    for file in others:
        needless.setdefault(file.named.rig, set()).update(file.segment.holders)
    for job in jobs:
        holders, fingerprint = _holders(job.trip), job.fingerprint
        own = [f for f in holders if stored[f]["fingerprint"] == fingerprint]
        own += [f for f in holders if readers[f] == 1]
        folder = own[0] if own else _new_folder(job.trip[0].segment.source, output, taken)
        taken.add(folder)
        replaced = {*holders, *needless.pop(job.trip[0].named.rig, ())} - {folder}
        yield job._replace(folder=folder, replaces=tuple(sorted(replaced)))


def _new_folder(source: Path, output: Path, taken: set[Path]) -> Path:
    stem = re.sub(r"[^\w-]+", "_", source.stem.replace("%d", ""))[:40].strip("_-") or "drive"
    first = f"{stem}-{model_folder.digest(os.fsencode(source))[:10]}"
    folders = (output / (first if number == 1 else f"{first}-{number}") for number in count(1))
    return next(folder for folder in folders if folder not in taken)


def retire_replaced(jobs: Sequence[Job], unfinished: set[Path]) -> None:
    """Removes each result that finished jobs have made needless."""
    needed = {job.folder for job in jobs}
    needed.update(*(job.replaces for job in jobs if job.folder in unfinished))
    successors = {old: job.folder for job in reversed(jobs) for old in job.replaces}
    for old in successors.keys() - needed:
        results.retire(old, successors[old])
