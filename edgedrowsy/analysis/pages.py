"""Renders the pages. Each is one file: its data, its styles and its scripts."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
import orjson
from markupsafe import Markup

from edgedrowsy.analysis import verdicts
from edgedrowsy.analysis.jobs import Job
from edgedrowsy.analysis.results import Summary, drivers_of
from edgedrowsy.driver.thresholds import CLOSURE_S, SHUT_OPENNESS
from edgedrowsy.io.finding import printable
from edgedrowsy.state import GRAVEST_FIRST


def _data(value: Any) -> Markup:
    """JSON that no name can break out of."""
    return Markup(orjson.dumps(value).decode().replace("<", "\\u003c"))


def _asset(name: str) -> Markup:
    """Less its comments and indentation, since every trip has a copy."""
    text = (files("edgedrowsy.analysis") / "templates" / name).read_text("utf-8")
    return Markup(re.sub(r"(?m)^\s*(//.*\n|/\*.*\*/\n)?\s*", "", text))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("edgedrowsy.analysis"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["data"] = _data
    environment.globals |= {"asset": cache(_asset), "kinds": list(GRAVEST_FIRST)}
    return environment


def render(template: str, **values: Any) -> bytes:
    return _environment().get_template(template).render(values).encode()


def trip_page(
    summary: Summary, job: Job, lines: dict[str, Any], clock: list[tuple[float, float]]
) -> bytes:
    left_out = "fingerprint", "files", "logs", "events", "segments", "hours", "alerts"
    shown = "name", "shift_s", "first_s", "end_s", "start_from", "warning"
    driving_s, blind_s = verdicts.driving(summary)
    trip = {name: value for name, value in summary.items() if name not in left_out} | {
        "events": [[e["kind"], e["start"], e["end"]] for e in summary["events"]],
        "segments": [
            {name: record[name] for name in shown} | {"id": record["content"][1][:10]}
            for record in summary["segments"]
        ],
        "drivers": drivers_of(summary),
        "verdict": verdicts.verdict(summary)[0],
        "driving_s": driving_s,
        "blind_s": blind_s,
        "limits": {"shut": SHUT_OPENNESS, "closure_s": CLOSURE_S, "blind": verdicts.BLIND_SHARE},
        "clock": clock,
        "lines": lines,
    }
    return render(
        "trip.html",
        trip=trip,
        folder=job.folder.name,
        pictures=job.recipe.pictures,
        logs=[printable(log.path.name) for log in job.logs],
        changes=printable(job.recipe.setup.changes()),
    )
