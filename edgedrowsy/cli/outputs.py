"""Everything that `run` and `demo` can send their results to, each only when asked."""

import argparse
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from edgedrowsy import Monitor, State, VideoFrame
from edgedrowsy.cli import options, output_files, vehicle_links
from edgedrowsy.io.background import Background
from edgedrowsy.io.finding import printable
from edgedrowsy.io.setup import Setup

if TYPE_CHECKING:
    from edgedrowsy.vehicle.evidence import Evidence

Sink = Callable[[VideoFrame, State], object]


class Source(NamedTuple):
    name: str
    live: bool
    borrowed: bool = False  # Its frames may change once they have been judged.


def add_jsonl(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--jsonl", metavar="FILE", help="write one State a frame; - is standard output"
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_jsonl(group := parser.add_argument_group("outputs"))
    group.add_argument(
        "--show", action="store_true", help="open a window with the picture and the readings"
    )
    group.add_argument(
        "--record", metavar="FILE", help="save that view, with the driver's picture, as MP4"
    )
    group.add_argument("--sound", action="store_true", help="warn aloud")
    group.add_argument(
        "--jsonl-mb",
        type=options.positive_number,
        metavar="N",
        help=f"begin a new log at this size (default: {output_files.LIVE_LOG_MB}, if live)",
    )
    group.add_argument(
        "--jsonl-keep", type=options.positive, metavar="N", help="keep only N earlier logs"
    )
    group.add_argument(
        "--evidence", metavar="DIR", help="keep a clip of the driver around each alert"
    )
    group.add_argument(
        "--evidence-mb",
        type=options.positive_number,
        default=500,
        metavar="N",
        help="past this size the least grave clips go (default: %(default)s)",
    )
    vehicle_links.add_arguments(parser)


class Outputs:
    def __init__(
        self,
        arguments: argparse.Namespace,
        monitor: Monitor,
        setup: Setup,
        source: Source,
        stack: ExitStack,
    ) -> None:
        """Files are opened only by the first frame, so a start that fails overwrites nothing."""
        self.sinks: list[Sink] = []
        self.evidence: Evidence | None = None
        self.source, self._stack, self._writers = source, stack, list[Background[Any]]()
        if arguments.sound:
            from edgedrowsy.view.sound import Alarm

            alarm = stack.enter_context(closing(Alarm()))
            self.sinks.append(lambda _, state: alarm.update(state.alerts, state.time))
        if arguments.show or arguments.record:
            self._add_view(arguments, setup.rotation, source)
        if arguments.jsonl:
            self._add_log(arguments, monitor, setup)
        if arguments.evidence:
            from edgedrowsy.vehicle import evidence

            self.evidence = stack.enter_context(
                evidence.Evidence(
                    arguments.evidence,
                    monitor,
                    most_mb=arguments.evidence_mb,
                    vehicle=arguments.vehicle,
                    source=printable(source.name),
                    setup=setup,
                    live=source.live or is_watched_live(arguments),
                )
            )
            self._writers.append(self.evidence.writer)

    def _add_log(self, arguments: argparse.Namespace, monitor: Monitor, setup: Setup) -> None:
        source, live, _ = self.source
        rotation = output_files.Rotation(arguments.jsonl_mb, arguments.jsonl_keep, monitor)
        log = output_files.LogFile(arguments.jsonl, source, setup, live, rotation)
        name = "standard output" if arguments.jsonl == "-" else printable(arguments.jsonl)
        lines = Background[tuple[State, float | None]](
            name, lambda line: log.write(*line), live, finish=log.close, retries=log.resumes
        )
        self.add_writer(lines)
        # A file that runs flat out has no wall-clock time.
        clock = time.time if live or is_watched_live(arguments) else lambda: None
        self.sinks.append(lambda _, state: lines.put((state, clock())))

    def add_writer(self, writer: Background[Any]) -> Background[Any]:
        self._writers.append(self._stack.enter_context(closing(writer)))
        return writer

    def errors(self) -> list[Exception]:
        return [writer.error for writer in self._writers if writer.error]

    def _add_view(self, arguments: argparse.Namespace, rotation: int, source: Source) -> None:
        import pygame

        from edgedrowsy.view.dashboard import Dashboard
        from edgedrowsy.view.window import Window

        dashboard = Dashboard(rotation)
        recording = arguments.record and self.add_writer(_recording(arguments.record, source.live))
        window = arguments.show and self._stack.enter_context(closing(Window(source.name)))

        def draw(frame: VideoFrame, state: State) -> None:
            surface = dashboard.draw(frame.image, state)
            if window:
                window.show(surface)
            if recording:
                recording.put((pygame.image.tobytes(surface, "RGBA"), frame.time))

        self.sinks.append(draw)


def is_watched_live(arguments: argparse.Namespace) -> bool:
    """Whether someone, or something, follows the results as they come."""
    return any(getattr(arguments, name) for name in ("show", "sound", "mqtt", "can", "can_in"))


def _recording(name: str, live: bool) -> Background[tuple[bytes, float]]:
    from edgedrowsy.view.recorder import ENDINGS, Recorder, is_recording

    if (path := Path(name)).suffix.lower() not in ENDINGS:
        raise ValueError("the recording's name must end in .mp4, .mkv or .mov")
    output_files.check(path, "a view that --record saved", is_recording)
    opened: list[Recorder] = []

    def write(picture: tuple[bytes, float]) -> None:
        if not opened:
            if live:
                output_files.set_aside(path)
            opened.append(Recorder(path))
        opened[0].add_rgba(*picture)

    def finish() -> None:
        for recorder in opened:
            recorder.close()

    return Background(printable(name), write, live, 30, finish)
