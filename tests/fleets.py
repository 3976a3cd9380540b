"""Recordings as dash cameras leave them, and what `analyze` makes of them."""

import csv
import json
from datetime import datetime, timedelta
from itertools import pairwise
from unittest import mock

from helpers import times, write_video

from edgedrowsy.analysis import drive, fleet
from edgedrowsy.cli import main

HOSTILE = "=1+1 <img src=x onerror=alert(1)> Zoë"
MORNING = datetime(2027, 1, 4, 8, 30)


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (f"{t:.4f},{value},{value}\n".replace("None", "") for t, value in rows)
    path.write_text("time,right,left\n" + "".join(lines))
    return path


def write_lids(path, *spells, rate=30):
    return write_rows(path, times(*spells, rate=rate))


def write_lossless(path, frames, rate=15):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_video(path, frames, "rawvideo", "gray", rate=rate)


def named(seconds=0, ending=".csv", start=MORNING):
    return f"{start + timedelta(seconds=seconds):%Y%m%d_%H%M%S}{ending}"


def write_cut(folder, frames, cuts, ending="_I.mov", start=MORNING, overlap=0):
    """Cuts (image, time) frames before the indices `cuts`. Each file's own times begin at 0."""
    paths, rate = [], round(1 / (frames[1][1] - frames[0][1]))
    for number, (first, after) in enumerate(pairwise([0, *cuts, len(frames)])):
        part = frames[max(first - overlap, 0) : after]
        name = named(part[0][1], f"_{number:03}{ending}", start)
        paths.append(write_lossless(folder / name, [(i, t - part[0][1]) for i, t in part], rate))
    return paths


def write_gpx(path, start, speeds_kmh):
    """A fix each second, heading north. `start` is in UTC."""
    points = "".join(
        f'<trkpt lat="{50 + second / 1e4:.4f}" lon="5.5"><time>'
        f"{(start + timedelta(seconds=second)).isoformat()}Z</time>"
        f"<speed>{kmh / 3.6}</speed></trkpt>"
        for second, kmh in enumerate(speeds_kmh)
    )
    space = "http://www.topografix.com/GPX/1/0"
    path.write_text(f'<gpx xmlns="{space}"><trk><trkseg>{points}</trkseg></trk></gpx>')
    return path


def analyze_on_dask(*arguments):
    return main(["analyze", *map(str, arguments)])


def analyze(*arguments):
    """In this process, since a cluster takes seconds to start."""
    with mock.patch.object(fleet, "run", lambda jobs, *_: ((j, drive.analyze(j)) for j in jobs)):
        return analyze_on_dask(*arguments)


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def summaries(output):
    found = sorted(output.glob("[!.]*/summary.json"))
    return [json.loads(path.read_bytes()) | {"folder": path.parent} for path in found]


def results(output):
    return {summary["name"]: summary["folder"] for summary in summaries(output)}


def review(source, *options):
    """Analyses into a folder beside `source`, and returns the one trip that it must hold."""
    output = source.with_name(f"{source.name}-reports")
    assert analyze(source, "--output", output, *options) == 0
    (summary,) = summaries(output)
    return summary


def timed_events(summary):
    rows = table(summary["folder"] / "events.csv")
    return [(row["kind"], float(row["start"]), float(row["end"])) for row in rows]
