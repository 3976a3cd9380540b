"""Sorts files into trips: which lens shows the driver, and which files follow one another."""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from edgedrowsy.analysis.segments import Timed, is_table
from edgedrowsy.io.camera_names import CABIN
from edgedrowsy.io.moments import seconds_of
from edgedrowsy.io.reading import Reading

LONGEST_GAP_S = 302.0  # A lost file of five minutes, the longest that cameras write.
_LONGEST_OVERLAP_S = (
    15.0  # Cameras repeat a second or two. More is another camera, or a clock put back.
)
_SHOWS_THE_DRIVER = 0.1  # Of the frames.

Trip = list[Timed]
_Key = TypeVar("_Key")


def _grouped(files: Iterable[Timed], key: Callable[[Timed], _Key]) -> dict[_Key, list[Timed]]:
    groups: dict[_Key, list[Timed]] = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    return groups


def _span(file: Timed) -> tuple[float, float]:
    start = seconds_of(file.start) if file.start else 0.0
    return start, start + (file.segment.facts.length_s or 0.0)


def length_of(trip: Trip) -> float:
    """By the files' own statements; infinite if they make none."""
    if trip[0].start is None or trip[0].segment.facts.length_s is None:
        return math.inf
    return max(_span(file)[1] for file in trip) - _span(trip[0])[0]


def choose_lenses(files: Sequence[Timed], reading: Reading) -> tuple[list[Timed], list[Timed]]:
    """Those to analyse, and those that filmed something else beside a driver's camera."""
    others: list[Timed] = []
    videos = (f for f in files if f.named.lens and not is_table(f.segment.source))
    for rig in _grouped(videos, lambda f: (f.named.rig, f.start is None)).values():
        lenses = _grouped(sorted(rig, key=_span), lambda f: f.named.lens)
        if len(lenses) > 1 and (drivers := _drivers_lenses(lenses, reading)):
            spans = sorted(_span(f) for lens in drivers for f in lenses[lens])
            others += [f for f in rig if f.named.lens not in drivers and _is_beside(f, spans)]
    left_out = set(map(id, others))
    return [file for file in files if id(file) not in left_out], others


def _is_beside(file: Timed, spans: Sequence[tuple[float, float]]) -> bool:
    """A road filmed long after the cabin's camera stopped is a trip that nobody watched."""
    start, end = _span(file)
    index = bisect_left(spans, (start, end))
    near = spans[max(index - 1, 0) : index + 1]
    return any(start < last + LONGEST_GAP_S and first < end + LONGEST_GAP_S for first, last in near)


def _drivers_lenses(lenses: dict[str, list[Timed]], reading: Reading) -> list[str]:
    from edgedrowsy.io.tracks import showing_a_face

    def has_shown_a_driver(file: Timed) -> bool:
        stored = file.segment.stored
        return stored is not None and stored.record["seen"] > _SHOWS_THE_DRIVER

    known = [
        lens
        for lens, files in lenses.items()
        if CABIN.intersection(lens.split()) or any(map(has_shown_a_driver, files))
    ]
    if known or next(iter(lenses.values()))[0].start is None:
        return known
    # A second letter says high or low resolution.
    names = [n for n in lenses if not (re.fullmatch(".l", n) and f"{n[0]}h" in lenses)]
    for share in 0.5, 0.0:  # Mid-way the driver is seated.
        sample = (lenses[name][int(share * len(lenses[name]))] for name in names)
        if shown := showing_a_face([(str(f.segment.source), reading) for f in sample]):
            return [names[index] for index in shown]
    return []


def join(files: Sequence[Timed], by: str) -> list[Trip]:
    """`by` is "clock", "names" (also files with no time, by their numbers) or "never"."""

    def camera(file: Timed) -> tuple:
        clock = file.start and file.start.tzinfo is not None
        return file.named.rig, file.named.lens, is_table(file.segment.source), clock

    def is_joinable(file: Timed) -> bool:
        readable = file.segment.facts.length_s is not None
        return readable and (by == "names" or (by == "clock" and file.start is not None))

    trips = [[file] for file in files if not is_joinable(file)]
    for own in _grouped(filter(is_joinable, files), camera).values():
        own.sort(key=lambda f: (_span(f)[0], _numbers(f), f.segment.content))
        trips += _chain(own) if own[0].start else [own]
    return trips


def _numbers(file: Timed) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", str(file.segment.source))]


def _chain(files: Sequence[Timed]) -> list[Trip]:
    trips: list[Trip] = []
    going: list[tuple[Trip, float]] = []  # With their ends.
    for file in files:
        start, end = _span(file)
        going = [(trip, until) for trip, until in going if start - until < LONGEST_GAP_S]
        fitting = [n for n, (trip, until) in enumerate(going) if _follows(trip[-1], until, file)]
        if fitting:
            trip, until = going.pop(min(fitting, key=lambda n: abs(start - going[n][1])))
            trip.append(file)
            going.append((trip, max(until, end)))
        else:
            trips.append([file])
            going.append((trips[-1], end))
    return trips


def _follows(last: Timed, until: float, file: Timed) -> bool:
    """Nothing is taken for an overlap, and so left out, that could be another recording."""
    (start, end), (last_start, last_end) = _span(file), _span(last)
    overlap_s = until - start
    if overlap_s < 1:
        return last.segment.source != file.segment.source
    if file.start_from == "metadata":  # It may be when both were copied.
        return overlap_s < min(_LONGEST_OVERLAP_S, (end - start) / 2, (last_end - last_start) / 2)
    if file.segment.source.parent != last.segment.source.parent:  # An event's copy, filed apart.
        return True
    return overlap_s < _LONGEST_OVERLAP_S and start > last_start
