"""The zoomable timeline of a drive."""

from collections.abc import Sequence

import numpy as np
from bokeh.embed import components
from bokeh.layouts import gridplot
from bokeh.models import (
    ColumnDataSource,
    CompositeTicker,
    CustomJSTickFormatter,
    HoverTool,
    Range1d,
    SingleIntervalTicker,
)
from bokeh.plotting import figure
from bokeh.resources import Resources
from bokeh.transform import factor_cmap

from edgedrowsy.analysis import timeline as columns
from edgedrowsy.analysis.tally import Span
from edgedrowsy.state import TIMESCALES_S, Alert

_BLUES = "#9ecae1", "#4292c6", "#6a51a3", "#111827"
_ALERT_COLOURS = {
    Alert.DROWSY: "#d97706",
    Alert.DISTRACTED: "#7c3aed",
    Alert.UNAVAILABLE: "#6b7280",
}
_GAZE_LINES = {"yaw, to the picture's right": "#2563eb", "pitch, up": "#db2777"}
_CLOCK = """
const tenths = Math.round(tick * 10), two = n => String(n).padStart(2, "0")
const hours = Math.floor(tenths / 36000), minutes = Math.floor(tenths / 600) % 60
return (hours ? `${hours}:${two(minutes)}` : minutes)
  + `:${two(Math.floor(tenths / 10) % 60)}` + (tenths % 10 ? `.${tenths % 10}` : "")
"""
_TICKS_S = 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200


def _legend_above(plot: figure) -> None:
    plot.legend.update(
        orientation="horizontal",
        click_policy="hide",
        padding=0,
        margin=0,
        border_line_color=None,
        location="left",
    )
    plot.add_layout(plot.legend[0], "above")


def script_and_div(
    timeline: columns.Timeline, alerts: Sequence[Span], start: float, duration_s: float
) -> str:
    """HTML with the plotting library inside. It holds numbers and our own words only."""
    rows = timeline.rows - start * (np.arange(columns.COLUMNS) == columns.TIME)
    gaps = np.flatnonzero(np.diff(rows[:, columns.TIME]) > max(1.0, 2 * timeline.span_s))
    rows = np.insert(rows, gaps + 1, np.nan, axis=0).astype(np.float32)  # No line across a gap.
    time, end = rows[:, columns.TIME], max(duration_s, 1.0)
    shared = Range1d(0, end, bounds=(0, end), min_interval=1.0)

    def panel(title: str, height: int, y_range: object) -> figure:
        plot = figure(
            title=title,
            height=height,
            x_range=shared,
            y_range=y_range,
            sizing_mode="stretch_width",
            tools="xpan,xwheel_zoom,xbox_zoom,reset",
            active_scroll="xwheel_zoom",
            min_border_left=95,
        )
        plot.xaxis.formatter = CustomJSTickFormatter(code=_CLOCK)
        plot.xaxis.ticker = plot.xgrid.ticker = CompositeTicker(
            tickers=[SingleIntervalTicker(interval=s, num_minor_ticks=0) for s in _TICKS_S],
            desired_num_ticks=8,
        )
        return plot

    widest = np.nanpercentile(np.r_[6, rows[:, columns.WIDEST]], 99.5)
    eyelids = panel(
        "Eyelid distance of the more open eye (gaps: not seen)", 210, (-0.3, max(1.15 * widest, 6))
    )
    eyelids.line(
        time.repeat(2), rows[:, [columns.WIDEST, columns.NARROWEST]].ravel(), color="#0f766e"
    )

    gazes = []
    if np.isfinite(rows[:, columns.MOST_GAZE]).any():
        gazes = [gaze := panel("Gaze, in degrees from the line to the camera", 210, (-90, 90))]
        ranges = np.stack([rows[:, columns.LEAST_GAZE].T, rows[:, columns.MOST_GAZE].T], axis=2)
        for values, (label, colour) in zip(ranges, _GAZE_LINES.items(), strict=True):
            gaze.line(time.repeat(2), values.ravel(), color=colour, legend_label=label)
        _legend_above(gaze)

    shown = [state.value for state in columns.SHOWN_STATES]
    eye_states = panel("Eye state, where not open", 150, shown[::-1])
    for state, held in zip(shown, rows[:, columns.EYE_STATES].T, strict=True):
        first, after = np.flatnonzero(np.diff(held == 1, prepend=0, append=0)).reshape(-1, 2).T
        left, right = time[first], np.fmax(time[after - 1], time[np.minimum(after, len(time) - 1)])
        eye_states.hbar([state] * len(left), 0.6, right, left, color="#0f766e")

    source = ColumnDataSource({"time": time, "level": rows[:, columns.LEVEL]})
    drowsiness = panel("Probability of drowsiness, by timescale", 230, (-0.03, 1.03))
    for seconds, values, colour in zip(
        TIMESCALES_S, rows[:, columns.PROBABILITIES].T, _BLUES, strict=True
    ):
        source.data[f"p{seconds}"] = values
        drowsiness.line(
            "time",
            f"p{seconds}",
            source=source,
            color=colour,
            line_width=1.5,
            legend_label=f"{seconds} s",
        )
    _legend_above(drowsiness)
    level = panel("Level", 140, (-0.3, 4.3))
    level.step("time", "level", source=source, mode="after", color="#111827", line_width=1.5)
    level.yaxis.ticker = list(range(5))

    lanes = panel("Alerts", 190, [alert.value for alert in reversed(Alert)])
    spans = {
        "alert": [str(kind) for kind, _, _ in alerts],
        "start": np.array([first - start for _, first, _ in alerts], np.float32),
        "end": np.array([last - start for _, _, last in alerts], np.float32),
    }
    colours = factor_cmap(
        "alert", [_ALERT_COLOURS.get(alert, "#dc2626") for alert in Alert], [a.value for a in Alert]
    )
    # The outline keeps a one-second alert visible across ten hours.
    lanes.hbar(
        y="alert",
        left="start",
        right="end",
        height=0.6,
        source=ColumnDataSource(spans),
        color=colours,
        line_width=2,
        name="alerts",
    )
    lanes.add_tools(HoverTool(tooltips="@alert, @start{00:00:00} to @end{00:00:00}", visible=False))

    grid = gridplot(
        [eyelids, eye_states, *gazes, drowsiness, level, lanes],
        ncols=1,
        sizing_mode="stretch_width",
        toolbar_options={"logo": None},
    )
    script, div = components(grid)
    return Resources("inline", components=["bokeh"], log_level="warn").render_js() + div + script
