"""Who drove a trip, and when."""

import math
from datetime import datetime, tzinfo
from itertools import pairwise
from typing import NamedTuple

from edgedrowsy.analysis.trips import Trip, length_of
from edgedrowsy.io.duties import Duty, DutyRoster
from edgedrowsy.io.moments import seconds_of


class Crew(NamedTuple):
    vehicle: str | None
    drivers: list[tuple[float, str | None]]  # From this many seconds into the trip.


def _hours(duty: Duty, start: datetime | None, zone: tzinfo | None) -> tuple[float, float] | None:
    """In seconds from the trip's start; None if the two clocks cannot be compared."""
    seconds = []
    for moment, unknown in (duty.start, -math.inf), (duty.end, math.inf):
        if moment and start and start.tzinfo and not moment.tzinfo:
            # Metadata that is not in UTC states the camera's own zone.
            moment = moment.replace(tzinfo=zone or (start.tzinfo if start.utcoffset() else None))
        if moment and not (start and (start.tzinfo is None) == (moment.tzinfo is None)):
            return None
        seconds.append(seconds_of(moment) - seconds_of(start) if moment and start else unknown)
    return seconds[0], seconds[1]


def crew_of(trip: Trip, roster: DutyRoster | None, zone: tzinfo | None) -> tuple[Crew, list[str]]:
    """With notes on what the roster leaves in doubt. Where it is silent, the folders count."""
    folders = {role: name for file in trip for role, name in file.segment.crew.items()}
    vehicle, usual = folders.get("vehicle"), folders.get("driver")
    first, length_s, notes = trip[0], length_of(trip), []
    start = first.start_in(zone)
    shifts = []
    for duty in roster.of(first.segment.source, vehicle) if roster else ():
        vehicle = vehicle or duty.vehicle or None
        if (hours := _hours(duty, start, zone)) is None:
            why = "give --timezone" if start else "the recording has no start time"
            notes.append(f"The roster's hours cannot be placed in time: {why}.")
        elif hours[0] < length_s and hours[1] > 0:
            vehicle = duty.vehicle or vehicle
            shifts.append((duty, *hours))
    edges = sorted({0.0, length_s, *(t for _, *hours in shifts for t in hours if 0 < t < length_s)})
    drivers = []
    for since, _ in pairwise(edges):
        on = [duty for duty, begins, ends in shifts if begins <= since < ends]
        on = [duty for duty in on if duty.start or duty.end] or on  # A shift overrides the usual.
        if len(names := {duty.driver for duty in on}) > 1:
            lines = " and ".join(str(duty.line) for duty in on[:4])
            notes.append(f"Lines {lines} of the roster give different drivers at one time.")
        drivers.append((since, usual if not names else names.pop() if len(names) == 1 else None))
    return Crew(vehicle, drivers or [(0.0, usual)]), list(dict.fromkeys(notes))
