"""Finds the recordings that a run is given, and those of the same cameras in earlier results."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from edgedrowsy.analysis.results import FRAMES, Summary, source_of
from edgedrowsy.analysis.segments import (
    Clocks,
    Content,
    Facts,
    Segment,
    Stored,
    Timed,
    read_facts,
)
from edgedrowsy.io import numbered
from edgedrowsy.io.camera_names import is_filing, read_name
from edgedrowsy.io.duties import from_folders
from edgedrowsy.io.finding import TABLES, VIDEOS, Problem, printable, walk
from edgedrowsy.io.reading import Reading


class Found(NamedTuple):
    name: str  # As shown to people.
    crew: dict[str, str]


def find(
    paths: Sequence[Path], output: Path, reading: Reading, levels: str | None
) -> tuple[dict[Path, Found], list[Problem]]:
    """Each recording by its full path; and all that is no recording."""
    found: dict[Path, Found] = {}
    output, problems = output.resolve(), []
    for given in paths:
        inside = walk(given, VIDEOS + TABLES, reading, lambda folder: folder.resolve() != output)
        for path in inside if given.is_dir() else [given]:
            if isinstance(path, Problem):
                problems.append(path)
            elif not (os.path.exists(path) or numbered.pictures_of(path)):
                problems.append(Problem(path, "No such file or directory"))
            else:
                name = path.relative_to(given) if len(paths) == 1 and given != path else path
                crew = from_folders(_folders(path, given, levels), levels)
                found.setdefault(path.resolve(), Found(printable(name), crew))
    return found, problems


def _folders(path: Path, given: Path, levels: str | None) -> Sequence[str]:
    """Those that may name the driver and the vehicle."""
    if levels and given != path:
        return path.parent.relative_to(given).parts
    folders = Path(os.path.abspath(path)).parent.parts
    if levels:
        return [folder for folder in folders if not is_filing(folder)][-len(levels.split("/")) :]
    return folders[-2 - len(path.relative_to(given).parts) :]


def gather(
    found: Mapping[Path, Found],
    results: Mapping[Path, Summary],
    seeing: str,
    reading: Reading,
    clocks: Clocks,
) -> tuple[list[Timed], list[Problem]]:
    """`seeing` is the digest of all that stored measurements must have been made with."""
    rigs = {read_name(source, clocks.pattern).rig for source in found}
    known: dict[Path, list[Stored]] = defaultdict(list)
    for folder, summary in results.items():
        records = summary.get("segments", ())
        if records and read_name(source_of(records[0]), clocks.pattern).rig in rigs:
            for index, record in enumerate(records):
                known[source_of(record)].append(Stored(folder, index, record))

    def examine(source: Path) -> list[Segment] | Problem:
        try:
            return _versions(source, found.get(source), known.get(source, []), seeing)
        except OSError as error:
            return Problem(source, str(error.strerror))

    def probe(segment: Segment) -> Timed:
        if not segment.stored:
            segment = segment._replace(facts=read_facts(segment.source, reading))
        return Timed.of(segment, clocks)

    with ThreadPoolExecutor(4) as pool:  # Most of the time is FFmpeg's, or a network disk's.
        examined = list(pool.map(examine, dict.fromkeys([*found, *known])))
        segments = [s for each in examined if not isinstance(each, Problem) for s in each]
        return list(pool.map(probe, segments)), [p for p in examined if isinstance(p, Problem)]


def _versions(source: Path, found: Found | None, known: list[Stored], seeing: str) -> list[Segment]:
    """The recording that is now at this path, and any that were there before it."""
    by_content: dict[Content, list[Stored]] = defaultdict(list)
    for stored in known:
        by_content[Content(*stored.record["content"])].append(stored)
    outdated = any(stored.record["seeing"] != seeing for stored in known)
    now = Content.of(source) if found or (outdated and source.is_file()) else None
    segments, shorter = [], list[Stored]()
    for content, held in by_content.items():
        if (
            found
            and now
            and content.size < now.size
            and content == Content.of(source, content.size)
        ):
            shorter += held
            continue
        usable = [s for s in held if (s.folder / FRAMES).is_file()]
        current = [s for s in usable if s.record["seeing"] == seeing]
        record, given = held[0].record, found if content == now else None
        if content == now or usable:
            segments.append(
                Segment(
                    source,
                    record["name"],
                    content,
                    given.crew or record["crew"] if given else record["crew"],
                    Facts(*record["facts"]),
                    next(iter(current if content == now else current + usable), None),
                    tuple(s.folder for s in held),
                    given is not None,
                )
            )
    if found and now and now not in by_content:
        holders = tuple(s.folder for s in shorter)
        segments.append(Segment(source, found.name, now, found.crew, Facts(), None, holders))
    return segments
