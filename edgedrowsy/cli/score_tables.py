"""What `score` prints. A row is one run's figures, after the setting that a sweep changed."""

from collections.abc import Iterator, Sequence
from typing import Any

from edgedrowsy.io.finding import printable
from edgedrowsy.io.markdown import markdown

Row = dict[str, Any]
_MOST_LISTED = 40
_LEAST_DRIVERS, _USUAL_INTERVAL_S = 10, 300.0  # What the regulation's validation asks for.


def _shown(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _rate(row: Row, name: str) -> str:
    rates = row[f"{name}_per_hour"], *row[f"{name}_per_hour_95"]
    return "{} ({} to {})".format(*(_shown(rate, ".1f") for rate in rates))


def _places(row: Row, kind: str) -> Iterator[str]:
    for title, places in ("Missed", row["missed_at"]), ("False", row["false_at"]):
        if places:
            yield f"\n{title}, {kind}:"
            yield from (f"  {name} at {time:.1f} s" for name, time in places[:_MOST_LISTED])
        if len(places) > _MOST_LISTED:
            yield f"  and {len(places) - _MOST_LISTED} more, which --json lists"


def episodes(rows: Sequence[Row], swept: Sequence[str]) -> Iterator[str]:
    table = [[*swept, "Kind", "Episodes", "Missed", "Delay, s: median, longest", "False alerts"]]
    table[0].append("An hour (95% interval)")
    for row in rows:
        table.append(
            [
                *(str(row[name]) for name in (*swept, "kind", "episodes", "missed")),
                ", ".join(_shown(row[f"{name}_delay_s"], ".2f") for name in ("median", "longest")),
                str(row["false_alerts"]),
                _rate(row, "false_alerts"),
            ]
        )
    yield markdown(table)
    for row in () if swept else rows:
        yield from _places(row, row["kind"])


def validation(rows: Sequence[Row], swept: Sequence[str]) -> Iterator[str]:
    first = rows[0]
    if not swept:
        table = [["Driver", "Spells at KSS 8 or more", "Warned", "Sensitivity"]]
        for driver, own in first["drivers"].items():
            counts = str(own["spells"]), str(own["warned"])
            table.append([printable(driver), *counts, _shown(own["sensitivity"], ".0%")])
        yield markdown(table) + "\n"
    table = [[*swept, "Mean sensitivity", "90% lower bound", "False warnings"]]
    table[0].append("An hour (95% interval)")
    for row in rows:
        shares = row["mean_sensitivity"], row["sensitivity_lower_bound_90"]
        table.append(
            [
                *(str(row[name]) for name in swept),
                *(_shown(share, ".0%") for share in shares),
                str(row["false_warnings"]),
                _rate(row, "false_warnings"),
            ]
        )
    yield markdown(table)
    sleepy, apart_s = first["sleepy_drivers"], first["median_rating_interval_s"]
    few = f" A validation needs {_LEAST_DRIVERS}." * (sleepy < _LEAST_DRIVERS)
    yield f"\nDrivers who reached KSS 8: {sleepy} of {len(first['drivers'])}.{few}"
    yield f"Hours between ratings of 6 or less: {first['awake_hours']:.1f}."
    if apart_s is not None:
        coarse = " Five is usual, so these say little about when." * (
            apart_s > 1.5 * _USUAL_INTERVAL_S
        )
        yield f"Minutes between ratings: {apart_s / 60:.1f}.{coarse}"
    if not swept:
        yield from _places(first, "against the ratings")
