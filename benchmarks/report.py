"""Gathers what the suites measured into one table, one plot and one JSON file."""

import json
import platform
from importlib.metadata import version

from matplotlib.figure import Figure

from edgedrowsy.io.markdown import markdown

FORMAT_VERSION = 1
_COLUMNS = {
    "cpu_ms": "processor",
    "wall_ms": "wall",
    "p50_ms": "median",
    "p99_ms": "99%",
    "p999_ms": "99.9%",
    "max_ms": "max",
}


class Report:
    def __init__(self):
        self.times, self.goals, self.modules, self.floors, self.not_run = {}, {}, {}, {}, []

    def add(self, prefix, summaries):
        self.times.update({f"{prefix}: {name}": summary for name, summary in summaries.items()})

    def goal(self, name, value, at_least=None, at_most=None):
        met = value >= at_least if at_most is None else value <= at_most
        wanted = f">= {at_least:g}" if at_most is None else f"<= {at_most:g}"
        self.goals[name] = {"value": float(value), "goal": wanted, "met": bool(met)}

    def floor(self, name, ms, floor_ms):
        self.floors[name] = {"ms": ms, "floor_ms": floor_ms}

    def latency(self, prefix, monitor):
        for name, module in monitor.latency.items():
            if module.calls:
                self.modules[f"{prefix}: {name}"] = module._asdict()

    def text(self, earlier):
        goals = [["Figure", "measured", "goal", ""]]
        goals += [
            [n, f"{g['value']:.3g}", g["goal"], "met" if g["met"] else "MISSED"]
            for n, g in self.goals.items()
        ]
        modules = [["Module, ms", "median", "99%", "max", "budget"]]
        modules += [
            [n, *(f"{m[k]:.3f}" for k in ("p50_ms", "p99_ms", "max_ms")), f"{m['budget_ms']:g}"]
            for n, m in self.modules.items()
        ]
        times = [
            ["Call, ms", *_COLUMNS.values(), "processor time against the saved run"][
                : len(_COLUMNS) + 1 + bool(earlier)
            ]
        ]
        for name, summary in self.times.items():
            times.append([name, *(f"{summary[key]:.3f}" for key in _COLUMNS)])
            if earlier:
                before = earlier["times"].get(name)
                times[-1].append(
                    f"{summary['cpu_ms'] / before['cpu_ms'] - 1:+.0%}" if before else "new"
                )
        floors = [["Stage, median ms", "measured", "floor", "ratio"]]
        for name, (ms, floor_ms) in ((name, row.values()) for name, row in self.floors.items()):
            floors.append([name, f"{ms:.4f}", f"{floor_ms:.4f}", f"{ms / floor_ms:.1f}"])
        parts = [
            _machine(),
            *(markdown(rows) for rows in (times, modules, floors, goals) if len(rows) > 1),
        ]
        return "\n\n".join([*parts, "\n".join(f"- Not run: {what}" for what in self.not_run)])

    def write(self, folder, saved):
        earlier = json.loads(saved.read_text()) if saved.exists() else None
        folder.mkdir(parents=True, exist_ok=True)
        content = {"format_version": FORMAT_VERSION, "machine": _machine(), **vars(self)}
        (folder / "report.json").write_text(json.dumps(content, indent=1))
        (folder / "report.md").write_text((text := self.text(earlier)) + "\n")
        self._plot(folder / "report.png")
        return text

    def _plot(self, path):
        figure = Figure(
            figsize=(11, 1.6 + 0.2 * (len(self.times) + len(self.modules))), layout="constrained"
        )
        heights = [len(self.times) + 1, len(self.modules) + 1]
        for axes, rows in zip(
            figure.subplots(2, height_ratios=heights), (self.times, self.modules), strict=True
        ):
            for key, style, label in (
                ("p50_ms", "C0o", "median"),
                ("p99_ms", "C1|", "99%"),
                ("max_ms", "C7.", "max"),
                ("budget_ms", "C3x", "the paper's budget"),
            ):
                if values := [row[key] for row in rows.values() if key in row]:
                    axes.plot(values, list(rows), style, label=label)
            axes.set(xscale="log", xlabel="ms a call", ylim=(len(rows), -1))
            axes.tick_params(labelsize=8)
            axes.grid(alpha=0.25)
            if rows:
                axes.legend(fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
        figure.savefig(path, dpi=90)


def _machine():
    from cpuinfo import get_cpu_info

    processor = get_cpu_info().get("brand_raw", platform.machine())
    software = f"Python {platform.python_version()}, ONNX Runtime {version('onnxruntime')}"
    return f"{processor}, {software}, one thread"
