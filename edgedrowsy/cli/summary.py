"""What `run`, `demo` and `replay` print as things happen, and at the end."""

from collections import Counter
from collections.abc import Mapping

from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from edgedrowsy import EventKind, ModuleLatency, State
from edgedrowsy.io.setup import Setup
from edgedrowsy.state import NO_ALERTS, TIMESCALES_S, edges, in_order


def open_console(jsonl: str | None) -> Console:
    return Console(stderr=jsonl == "-", markup=False, highlight=False, emoji=False)


class Summary:
    """Counts only, so its memory does not grow with the drive."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._start = setup, 0.0
        self._last: State | None = None
        self._statuses: Counter[str] = Counter()
        self._events: Counter[str] = Counter()
        self._alerts: Counter[str] = Counter()
        self._longest_s = 0.0

    def add(self, state: State) -> list[Text]:
        """Returns the log lines for this frame."""
        last, self._last, lines = self._last, state, []
        if last is None:
            self._start = state.time
        self._statuses[state.status] += 1
        for kind, start, end in state.events:
            self._events[kind] += 1
            if kind is EventKind.CLOSURE:
                self._longest_s = max(self._longest_s, end - start)
            if kind is EventKind.DRIVER_CHANGE:
                lines.append((f"{kind}: someone else now drives", ""))
            elif kind is not EventKind.BLINK:
                lines.append((f"{kind} from {start:.2f} to {end:.2f} s", ""))
        if state.raised or state.cleared or state.muted:
            self._alerts.update(in_order(state.raised))
            for alert in in_order(state.raised):
                since, cause = state.reasons[alert]
                why = f"{cause.replace('_', ' ')} since {since:.2f} s"
                lines.append((f"ALERT {alert}: {why}", "bold red"))
            muted, _ = edges(last.muted if last else NO_ALERTS, state.muted)
            lines += [(f"{alert} muted by low speed", "yellow") for alert in in_order(muted)]
            lines += [(f"{alert} cleared", "dim") for alert in in_order(state.cleared)]
        return [Text(f"{state.time:8.2f} s  {text}", style) for text, style in lines]

    def render(
        self,
        name: str,
        warning: str | None,
        latency: Mapping[str, ModuleLatency] | None = None,
        interrupted: bool = False,
    ) -> Group:
        title = Text(f"\nSummary of {name}{', stopped early' * interrupted}", "bold")
        if (last := self._last) is None:
            return Group(title, "No frames came.")
        frames, rows = self._statuses.total(), Table.grid(padding=(0, 2))
        rows.add_row("frames", f"{frames} in {last.time - self._start:.1f} s")
        rows.add_row("settings", Text(self._setup.changes()))
        shares = (
            f"{status} {count / frames:.0%}" for status, count in self._statuses.most_common()
        )
        rows.add_row("status", ", ".join(shares))
        rows.add_row("blinks", str(self._events[EventKind.BLINK]))
        longest = f", the longest {self._longest_s:.2f} s" if self._longest_s else ""
        rows.add_row("closures", f"{self._events[EventKind.CLOSURE]}{longest}")
        rows.add_row("yawns", str(self._events[EventKind.YAWN]))
        rows.add_row(
            "alerts", ", ".join(f"{alert} ({n})" for alert, n in self._alerts.items()) or "none"
        )
        if last.probabilities is None:
            rows.add_row("final level", "unknown: it needs 10 s of visible eyes in the last minute")
        else:
            each = ", ".join(
                f"{s} s {p:.2f}" for s, p in zip(TIMESCALES_S, last.probabilities, strict=True)
            )
            rows.add_row("final level", f"{last.level} of 4 ({each})")
        for stage, module in (latency or {}).items():
            times = f"median {module.p50_ms:.3f} ms, 99th percentile {module.p99_ms:.3f} ms"
            rows.add_row(stage, f"{times}, budget {module.budget_ms:g} ms")
        if warning:
            rows.add_row("warning", Text(f"the file is incomplete: {warning}", "yellow"))
        return Group(title, rows)
