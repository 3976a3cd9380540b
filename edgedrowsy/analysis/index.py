"""The fleet's page and tables, of every result in the output folder."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.analysis import incidents, pages, results, tables, verdicts
from edgedrowsy.files import write_atomically
from edgedrowsy.io.finding import Problem
from edgedrowsy.records import EventKind
from edgedrowsy.state import Alert

PAGE, TRIPS = "index.html", "index.csv"
_SIGNATURE = b"Estimated by edgedrowsy"
_FIGURES = (
    *("duration_s", "unseen_s", "blinks_per_minute", "mean_blink_s"),
    *("perclos", "longest_closure_s", "highest_level"),
)
_TRIP_COLUMNS = (
    *("rank", "name", "worst", *_FIGURES, *Alert, "folder"),
    *("worst_s", "start_time", "driver", "vehicle", "driving_s", "files"),
)
# What the page shows of each.
_INCIDENT = (
    *("kind", "cause", "start_time", "duration_s", "unavailable_s", "low_speed"),
    *("driver", "speed_kmh", "latitude", "longitude", "file", "file_time"),
)


def claim(output: Path) -> None:
    """Make the folder, unless that would cost someone a file of their own."""
    page = output / PAGE
    ours = page.exists() and _SIGNATURE in page.read_bytes()
    for name in PAGE, TRIPS, results.EVENTS, results.INCIDENTS:
        if (path := output / name).exists() and not (ours and _could_be_ours(path)):
            raise ValueError(f"{output} holds an {name} that is not ours; choose another --output")
    output.mkdir(parents=True, exist_ok=True)


def _could_be_ours(path: Path) -> bool:
    """Release 0.1.0 wrote no events here, so such a file beside its index is the user's."""
    if path.name in (PAGE, TRIPS):
        return True
    with path.open("rb") as file:
        return b"start_time" in file.readline(1000)


def _completed(folder: Path, summary: results.Summary) -> results.Summary:
    """Gives a result of release 0.1.0 what its files can tell."""
    if "incidents" in summary:
        return summary
    try:
        with (folder / results.EVENTS).open(encoding=tables.ENCODING, newline="") as file:
            spans = [(r["kind"], float(r["start"]), float(r["end"])) for r in csv.DictReader(file)]
    except (ValueError, KeyError, TypeError, csv.Error):  # Someone has saved over it.
        spans = []
    spans = [span for span in spans if span[0] != EventKind.BLINK]
    events: list[dict[str, Any]] = [
        {"kind": k, "start": a, "end": b, "duration_s": b - a} for k, a, b in spans
    ]
    found = [incident._asdict() for incident in incidents.from_events(spans)]
    return summary | {
        "start_time": None,
        "vehicle": None,
        "hours": [[None, None, summary["duration_s"], summary["unseen_s"]]],
        "segments": [{}],
        **{
            name: [
                row | {"file": summary["name"], "file_time": tables.position(row["start"])}
                for row in rows
            ]
            for name, rows in (("events", events), ("incidents", found))
        },
    }


def _trips(output: Path) -> Iterator[dict[str, Any]]:
    for folder, summary in results.summaries(output):
        trip = _completed(folder, summary)
        worst, worst_s, _ = verdicts.verdict(trip)
        yield {
            **{name: trip[name] for name in ("name", "start_time", "vehicle", "warning")},
            **{name: trip[name] for name in ("hours", "incidents", "events")},
            **{name: trip[name] and round(trip[name], 3) for name in _FIGURES},
            **{alert: trip["alerts"][alert]["count"] for alert in Alert},
            "folder": folder.name,
            "risk": verdicts.risk(trip),
            "worst": worst,
            "worst_s": round(worst_s, 3),
            "driver": "; ".join(results.drivers_of(trip)),
            "driving_s": round(verdicts.driving(trip)[0], 3),
            "files": len(trip["segments"]),
            "has_face": trip["yawns"] is not None,
            "is_old": "incidents" not in summary,
        }


def _of_all(trips: Sequence[dict[str, Any]], what: str) -> Iterator[dict[str, Any]]:
    """Trip by trip, in order of time."""
    for trip in sorted(trips, key=lambda trip: (trip["start_time"] or "", trip["name"])):
        for row in sorted(trip[what], key=lambda row: row["start"]):
            yield row | {"name": trip["name"], "folder": trip["folder"]}


def _shown_name(trip: dict[str, Any]) -> str:
    copy = trip["folder"].rpartition("-")[2]
    is_copy = len(copy) < 10 and copy.isdecimal()
    return trip["name"] + f" (recording {copy} at this path)" * is_copy


def write(output: Path, problems: Sequence[Problem]) -> int:
    """Ranks every result in the folder, from this run or earlier ones. Returns their number."""
    trips = sorted(_trips(output), key=lambda trip: trip["risk"])
    shown = "folder", "start_time", "vehicle", "worst", "worst_s", "duration_s", "perclos", "hours"
    fleet = {
        "trip": ["name", "incomplete", "is_old", "has_face", *shown, "incidents"],
        "incident": _INCIDENT,
        "trips": [
            [
                *(_shown_name(trip), bool(trip["warning"]), trip["is_old"], trip["has_face"]),
                *(trip[name] for name in shown),
                [[row.get(name) for name in _INCIDENT] for row in trip["incidents"]],
            ]
            for trip in trips
        ],
        "problems": [[problem.name, problem.why, problem.failed] for problem in problems],
        "settings": asdict(AlertSettings()),
        "blind": verdicts.BLIND_SHARE,
    }
    failed = sum(problem.failed for problem in problems)
    write_atomically(output / PAGE, pages.render("index.html", fleet=fleet, failed=failed))
    ranked = (trip | {"rank": rank} for rank, trip in enumerate(trips, 1))
    write_atomically(output / TRIPS, tables.encode(ranked, _TRIP_COLUMNS))
    for name, what, columns in (
        (results.EVENTS, "events", tables.EVENT_COLUMNS),
        (results.INCIDENTS, "incidents", tables.INCIDENT_COLUMNS),
    ):
        write_atomically(output / name, tables.encode(_of_all(trips, what), (*columns, "folder")))
    return len(trips)
