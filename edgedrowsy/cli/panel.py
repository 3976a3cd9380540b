"""The live terminal panel."""

from collections import deque

import rich.panel
from rich.console import Console, ConsoleOptions, RenderResult
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from edgedrowsy import Alert, Monitor, State, Status
from edgedrowsy.io.video import Video
from edgedrowsy.state import TIMESCALES_S

_COLUMN_S = 0.1
_BARS, _ASCII_BARS = "▁▂▃▄▅▆▇█", "_.-=+*#@"
_LEVEL_STYLES = "green", "green", "yellow", "dark_orange", "red"


class Panel:
    def __init__(self, monitor: Monitor, video: Video) -> None:
        self._monitor, self._video = monitor, video
        self._state: State | None = None
        self._trace: deque[float | None] = deque(maxlen=400)
        self._column: int | None = None

    def add(self, state: State) -> None:
        """A column of the trace shows the least openness in its time, so that no blink is lost."""
        self._state, column = state, int(state.time / _COLUMN_S)
        if column != self._column:
            self._column = column
            self._trace.append(state.openness)
        elif state.openness is not None:
            least = self._trace[-1]
            self._trace[-1] = state.openness if least is None else min(least, state.openness)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if (state := self._state) is None:
            return
        width = max(min(options.max_width, 100) - 16, 10)
        rows = Table.grid(padding=(0, 1))
        rows.add_column(style="dim", width=11)
        rows.add_column(width=width, no_wrap=True)
        rows.add_row(
            "status", Text(state.status, "green" if state.status is Status.TRACKING else "yellow")
        )
        right, left = ("unseen" if d is None else f"{d:.1f}" for d in state.eyelids)
        rows.add_row(
            "eyelids", f"right {right}   left {left}   shut {state.perclos:.0%} of the last minute"
        )
        gaze = state.gaze and f"   gaze yaw {state.gaze.yaw:+.0f}, pitch {state.gaze.pitch:+.0f}"
        off_road = "   off the road" * (state.facing_road is False)
        rows.add_row("eyes", f"{state.eye_state:8}{gaze or ''}{off_road}")
        bars = _ASCII_BARS if options.ascii_only else _BARS
        trace = "".join(" " if v is None else bars[round(7 * v)] for v in self._trace)
        rows.add_row("openness", Text(trace[-width:], "cyan"))
        for seconds, value in zip(TIMESCALES_S, state.probabilities or [None] * 4, strict=True):
            shown = (
                "-"
                if value is None
                else _bar(value, f"{value:.2f}", width, "red" if value >= 0.5 else "green")
            )
            rows.add_row(f"drowsy {seconds:2} s", shown)
        if state.level is None:
            rows.add_row("level", "needs 10 s of visible eyes")
        else:
            rows.add_row("level", Text(f"{state.level} of 4", f"bold {_LEVEL_STYLES[state.level]}"))
        alerts = " ".join(alert.upper() for alert in Alert if alert in state.alerts)
        rows.add_row("alerts", Text(f" {alerts} ", "bold white on red") if alerts else "none")
        medians = (f"{name} {module.p50_ms:.2f}" for name, module in self._monitor.latency.items())
        rows.add_row("median ms", "   ".join(medians))
        if total := self._video.duration_s:
            rows.add_row(
                "progress",
                _bar(state.time / total, f"{state.time:.0f} of {total:.0f} s", width, "blue"),
            )
        yield rich.panel.Panel(rows, title=Text(self._video.title), width=width + 16)


def _bar(share: float, label: str, width: int, style: str) -> Table:
    row = Table.grid(padding=(0, 1))
    row.add_row(
        ProgressBar(1.0, share, max(width - 18, 4), complete_style=style, finished_style=style),
        label,
    )
    return row
