"""The drive pages and the index. Templates escape all text; CSV cells cannot become formulas."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from edgedrowsy.analysis.jobs import read_summary
from edgedrowsy.files import write_atomically
from edgedrowsy.io.finding import Problem
from edgedrowsy.state import GRAVEST_FIRST, Alert

NOT_JUDGED, NO_ALERT = "mostly unseen", "no alert"

# Gravest first. A drive that could not be judged is not a safe one.
_VERDICTS = (*(a for a in GRAVEST_FIRST if a is not Alert.UNAVAILABLE), NOT_JUDGED, NO_ALERT)
_FIGURES = (
    "duration_s",
    "unseen_s",
    "blinks_per_minute",
    "mean_blink_s",
    "perclos",
    "longest_closure_s",
    "highest_level",
)


def verdict(summary: Mapping[str, Any]) -> str:
    unseen = summary["unseen_s"] >= summary["duration_s"] / 2
    raised = (v for v in _VERDICTS if isinstance(v, Alert) and summary["alerts"][v]["count"])
    return str(next(raised, NOT_JUDGED if unseen else NO_ALERT))


def _risk(summary: Mapping[str, Any]) -> tuple:
    worst = verdict(summary)
    seconds = summary["alerts"].get(worst, {}).get("seconds", 0)
    return _VERDICTS.index(worst), -seconds, -(summary["perclos"] or 0), summary["name"]


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{tenths // 10:02}"
        if minutes >= 60
        else f"{minutes}:{tenths / 10:04.1f}"
    )


def render(template: str, **values: Any) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("edgedrowsy.analysis"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "clock": _clock,
        "verdict": verdict,
        "shown": lambda value, form: "–" if value is None else form.format(value),
    }
    return environment.get_template(template).render(values).encode()


def write_index(output: Path, problems: Sequence[Problem]) -> int:
    """Ranks every result in the folder, from this run or earlier ones. Returns their number."""
    folders = (f for f in sorted(output.iterdir()) if f.is_dir() and f.name[0] != ".")
    drives = sorted(({**s, "folder": f.name} for f in folders if (s := read_summary(f))), key=_risk)
    write_atomically(output / "index.html", render("index.html", drives=drives, problems=problems))
    table = csv.writer(text := io.StringIO())
    table.writerow(["rank", "name", "worst", *_FIGURES, *Alert, "folder"])
    for rank, drive in enumerate(drives, 1):
        figures = (drive[name] and round(drive[name], 3) for name in _FIGURES)
        counts = (drive["alerts"][alert]["count"] for alert in Alert)
        table.writerow(
            [rank, as_text(drive["name"]), verdict(drive), *figures, *counts, drive["folder"]]
        )
    write_atomically(output / "index.csv", text.getvalue().encode("utf-8-sig"))
    return len(drives)


def claim(output: Path) -> None:
    """Make the folder, unless that would cost someone an index of their own."""
    page = output / "index.html"
    ours = page.exists() and b"Estimated by edgedrowsy" in page.read_bytes()
    if not ours and (page.exists() or (output / "index.csv").exists()):
        raise ValueError(f"{output} holds an index that is not ours; choose another --output")
    output.mkdir(parents=True, exist_ok=True)
