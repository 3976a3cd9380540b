"""Analyses one drive into its result folder, which appears whole or not at all."""

import base64
import csv
import io
import json
import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from PIL import Image

from edgedrowsy.analysis import chart, pages
from edgedrowsy.analysis.frames_file import FramesFile
from edgedrowsy.analysis.jobs import (
    EVENTS,
    FILES,
    FORMAT_VERSION,
    FRAMES,
    PAGE,
    SUMMARY,
    Job,
    is_done,
)
from edgedrowsy.analysis.recordings import Recording
from edgedrowsy.analysis.tally import Span, Tally
from edgedrowsy.files import write_atomically
from edgedrowsy.io.finding import printable

_MOST_PICTURES, _MOST_LISTED = 24, 200


def analyze(job: Job) -> str | None:
    """Returns why it failed, if it did."""
    try:
        if not is_done(job):  # A worker may have died between finishing it and saying so.
            _replace_result(job)
    except (OSError, ValueError) as error:
        return printable(error).removeprefix(f"cannot read {printable(job.source)}: ")
    return None


def _replace_result(job: Job) -> None:
    prefix = f".{job.folder.name}."
    for abandoned in job.folder.parent.glob(f"{prefix}*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=prefix, dir=job.folder.parent) as scratch:
        (draft := Path(scratch, "new")).mkdir()
        _write_result(job, draft)
        if job.folder.exists():
            for kept in {path.name for path in job.folder.iterdir()} - {*FILES, SUMMARY}:
                copy = shutil.copytree if (job.folder / kept).is_dir() else shutil.copy2
                copy(job.folder / kept, draft / kept)  # A reviewer's own notes, say.
            job.folder.rename(Path(scratch, "old"))
        draft.rename(job.folder)


def _jpeg(picture: Image.Image) -> str:
    picture.thumbnail((320, 320))
    picture.save(file := io.BytesIO(), "JPEG")
    return base64.b64encode(file.getvalue()).decode()


def _write_result(job: Job, folder: Path) -> None:
    if not job.source.parent.is_dir():
        raise OSError("it is not a file that this worker can read")
    recording, tally, name = Recording(job.source, job.reading), Tally(), pages.as_text(job.name)
    pictures: list[tuple[float, str, str]] = []
    with (
        (folder / EVENTS).open("w", encoding="utf-8-sig", newline="") as file,
        closing(FramesFile(folder / FRAMES)) as frames,
    ):
        events = csv.writer(file)
        events.writerow(["name", "kind", "start", "end", "duration_s"])

        def write(spans: list[Span]) -> None:
            events.writerows(
                [name, kind, *(f"{s:.3f}" for s in (start, end, end - start))]
                for kind, start, end in spans
            )

        for state in recording.states(job.setup, threads=1):  # A worker is one core.
            frames.add(state)
            wanted = job.pictures and state.raised and len(pictures) < _MOST_PICTURES
            if wanted and recording.image is not None:
                picture = Image.fromarray(recording.image).rotate(-job.setup.rotation, expand=True)
                pictures.append((state.time, ", ".join(sorted(state.raised)), _jpeg(picture)))
            if spans := tally.add(state):
                write(spans)
        write(tally.finish())
    for streamed in (EVENTS, FRAMES):
        with (folder / streamed).open("r+b") as written:
            os.fsync(written.fileno())

    summary = {
        "format_version": FORMAT_VERSION,
        "name": job.name,
        "fingerprint": job.fingerprint,
        "content": job.content,
        "files": FILES,
        "note": recording.note,
        "warning": recording.warning,
        "settings": job.setup.to_dict(),
        **tally.figures(),
    }
    page = pages.render(
        "drive.html",
        drive=summary,
        chart=chart.script_and_div(
            frames.timeline, tally.alerts, tally.start, summary["duration_s"]
        ),
        span_s=frames.timeline.span_s,
        alerts=sorted(
            ((start - tally.start, kind, end - start) for kind, start, end in tally.alerts)
        )[:_MOST_LISTED],
        total=len(tally.alerts),
        pictures=pictures,
        settings=job.setup.changes(),
    )
    write_atomically(folder / PAGE, page)
    write_atomically(folder / SUMMARY, json.dumps(summary, indent=2).encode() + b"\n")
