"""What `run` and `demo` print as things happen, and at the end."""

from collections import Counter
from collections.abc import Iterator

from rich.console import Group
from rich.table import Table
from rich.text import Text

from edgedrowsy import Alert, EventKind, Latency, State
from edgedrowsy.io.video import Video
from edgedrowsy.state import TIMESCALES_S


class Summary:
    """Counts only, so its memory does not grow with the drive."""

    def __init__(self) -> None:
        self._last: State | None = None
        self._statuses: Counter[str] = Counter()
        self._events: Counter[str] = Counter()
        self._alerts: Counter[str] = Counter()
        self._longest_s = 0.0

    def add(self, state: State) -> Iterator[Text]:
        """Yields the log lines for this frame."""
        before = self._last.alerts if self._last else frozenset()
        self._last = state
        self._statuses[state.status] += 1
        for kind, start, end in state.events:
            self._events[kind] += 1
            if kind is EventKind.CLOSURE:
                self._longest_s = max(self._longest_s, end - start)
            if kind is not EventKind.BLINK:
                yield Text(f"{state.time:8.2f} s  {kind} from {start:.2f} to {end:.2f} s")
        if state.alerts != before:
            for alert in Alert:
                if alert in state.alerts - before:
                    self._alerts[alert] += 1
                    yield Text(f"{state.time:8.2f} s  ALERT {alert}", "bold red")
                elif alert in before - state.alerts:
                    yield Text(f"{state.time:8.2f} s  {alert} cleared", "dim")

    def render(self, video: Video, latency: Latency, interrupted: bool) -> Group:
        title = Text(f"\nSummary of {video.name}{', stopped early' * interrupted}", "bold")
        if (last := self._last) is None:
            return Group(title, "No frames came.")
        frames, rows = self._statuses.total(), Table.grid(padding=(0, 2))
        rows.add_row("frames", f"{frames} in {last.time:.1f} s")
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
        for name, module in latency.items():
            times = f"median {module.p50_ms:.3f} ms, 99th percentile {module.p99_ms:.3f} ms"
            rows.add_row(name, f"{times}, budget {module.budget_ms:g} ms")
        if video.warning:
            rows.add_row("warning", Text(f"the file is incomplete: {video.warning}", "yellow"))
        return Group(title, rows)
