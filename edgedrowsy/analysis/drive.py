"""Analyses one trip into its result folder, which appears whole or not at all."""

import csv
import os
from contextlib import closing
from pathlib import Path
from typing import Any

import orjson

from edgedrowsy.analysis import pages, results, tables
from edgedrowsy.analysis.frames_file import FramesFile
from edgedrowsy.analysis.incidents import IncidentWatch
from edgedrowsy.analysis.jobs import Job, is_done
from edgedrowsy.analysis.player import Player, SegmentError
from edgedrowsy.analysis.stills import Stills
from edgedrowsy.analysis.tally import Span, Tally
from edgedrowsy.analysis.whereabouts import Whereabouts
from edgedrowsy.files import write_atomically
from edgedrowsy.io.finding import printable
from edgedrowsy.records import EventKind


def analyze(job: Job) -> dict[Path, str]:
    """Returns the files that could not be read, and why. The rest make the trip."""
    failed: dict[Path, str] = {}
    try:
        while job.trip and not is_done(job):  # A worker may have died before it could say so.
            try:
                with results.drafting(job.folder) as draft:
                    _write_result(job, draft)
                break
            except SegmentError as error:
                segment = job.trip[error.index].segment
                if not segment.stored:
                    failed[segment.source] = _why(error, segment.source)
                job = job.without(error.index)
    except (OSError, ValueError) as error:
        failed |= {file.segment.source: _why(error, file.segment.source) for file in job.trip}
    return failed


def _why(error: Exception, source: Path) -> str:
    return printable(error).removeprefix(f"cannot read {printable(source)}: ")


def _write_result(job: Job, folder: Path) -> None:
    setup, player = job.recipe.setup, Player(job, folder)
    tally, watch, where = Tally(setup.settings), IncidentWatch(), Whereabouts(job, player.pieces)
    stills = Stills(folder, setup.rotation) if job.recipe.pictures else None
    events: list[dict[str, Any]] = []  # All but blinks.
    with (
        (folder / results.EVENTS).open("w", encoding=tables.ENCODING, newline="") as file,
        closing(FramesFile(folder / results.FRAMES)) as frames,
    ):
        (table := csv.writer(file)).writerow(tables.EVENT_COLUMNS)

        def write(spans: list[Span]) -> None:
            for kind, start, end in spans:
                row = _rounded(kind=str(kind), start=start, end=end, duration_s=end - start)
                row |= where.at(start)
                table.writerow(tables.cells(row | {"name": job.name}, tables.EVENT_COLUMNS))
                if kind != EventKind.BLINK:
                    events.append(row)

        for state, place, image in player:
            frames.add(state, place)
            where.add(state, place)
            is_alert = watch.add(state)
            if stills:
                stills.add(state.time, image, player.pieces[-1], is_alert)
            if spans := tally.add(state):
                write(spans)
        write(tally.finish())
    for streamed in (results.EVENTS, results.FRAMES):
        with (folder / streamed).open("r+b") as written:
            os.fsync(written.fileno())

    incidents = watch.finish(tally)
    pictures = stills.finish(incidents) if stills else {}
    rows = [
        _rounded(**i._asdict()) | where.at(i.start) | {"picture": pictures.get(i)}
        for i in incidents
    ]
    summary = {
        "format_version": results.FORMAT_VERSION,
        "name": job.name,
        "fingerprint": job.fingerprint,
        "files": results.FILES,
        **_remarks(job, player.records),
        "settings": setup.to_dict(),
        **tally.figures(),
        "start": tally.start,
        "start_time": where.at(tally.start)["start_time"],
        "vehicle": job.crew.vehicle,
        "has_speed": where.has_speed,
        "hours": where.hours(tally),
        "incidents": rows,
        "events": events,
        "segments": player.records,
        "logs": {log.digest: list(log.outline) for log in job.logs},
    }
    named = (row | {"name": job.name} for row in rows)
    write_atomically(folder / results.INCIDENTS, tables.encode(named, tables.INCIDENT_COLUMNS))
    page = pages.trip_page(summary, job, frames.timeline.packed(), where.clock(tally.end))
    write_atomically(folder / results.PAGE, page)
    write_atomically(folder / results.SUMMARY, orjson.dumps(summary, option=orjson.OPT_INDENT_2))


def _rounded(**values: Any) -> dict[str, Any]:
    return {k: round(v, 3) if isinstance(v, float) else v for k, v in values.items()}


def _remarks(job: Job, records: list[dict[str, Any]]) -> dict[str, Any]:
    cut = [record for record in records if record["warning"]]
    warnings = [f"{r['name']}: " * (len(records) > 1) + r["warning"] for r in cut[:3]]
    warnings += [f"and {len(cut) - 3} more files"] * (len(cut) > 3)
    notes = list(job.notes)
    if gone := sum(record["seeing"] != job.recipe.seeing for record in records):
        notes.append(f"{gone} of its files are gone, so they stay as seen with earlier options.")
    return {"note": records[0]["note"], "warning": "; ".join(warnings) or None, "notes": notes}
