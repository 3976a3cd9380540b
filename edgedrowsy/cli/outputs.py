"""Everything that `run` and `demo` can send their results to, each only when asked."""

import argparse
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgedrowsy import State, VideoFrame
from edgedrowsy.cli import output_files
from edgedrowsy.cli.background import Background
from edgedrowsy.io.finding import printable
from edgedrowsy.io.setup import Setup
from edgedrowsy.io.video import Video

if TYPE_CHECKING:
    from edgedrowsy.vehicle.output import Output

Sink = Callable[[VideoFrame, State], object]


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
        "--mqtt", metavar="URL", help="publish to mqtt[s]://[user[:password]@]host[:port][/prefix]"
    )
    group.add_argument(
        "--mqtt-ca", metavar="FILE", help="the broker's CA, if the system does not trust it"
    )
    group.add_argument(
        "--can", metavar="BUS", help="send on interface:channel, such as socketcan:can0"
    )


class Outputs:
    def __init__(
        self, arguments: argparse.Namespace, setup: Setup, video: Video, stack: ExitStack
    ) -> None:
        """Files are opened only by the first frame, so a start that fails overwrites nothing."""
        self.sinks: list[Sink] = []
        self._stack, self._writers = stack, list[Background[Any]]()
        self._vehicle: list[Output] = []
        if arguments.mqtt:
            from edgedrowsy.vehicle.mqtt import MqttOutput

            self._add_vehicle(
                stack.enter_context(MqttOutput(arguments.mqtt, ca_file=arguments.mqtt_ca))
            )
        if arguments.can:
            from edgedrowsy.vehicle.can_bus import CanOutput

            self._add_vehicle(stack.enter_context(CanOutput(arguments.can)))
        if arguments.sound:
            from edgedrowsy.view.sound import Alarm

            alarm = stack.enter_context(closing(Alarm()))
            self.sinks.append(lambda _, state: alarm.update(state.alerts, state.time))
        if arguments.show or arguments.record:
            self._add_view(arguments, setup.rotation, video)
        if arguments.jsonl:
            log = output_files.LogFile(arguments.jsonl, video.name, setup, video.live)
            name = "standard output" if arguments.jsonl == "-" else printable(arguments.jsonl)
            lines = self.add_writer(Background(name, log.write, video.live, finish=log.close))
            self.sinks.append(lambda _, state: lines.put(state))

    def add_writer(self, writer: Background[Any]) -> Background[Any]:
        self._writers.append(self._stack.enter_context(closing(writer)))
        return writer

    def errors(self) -> list[Exception]:
        return [writer.error for writer in self._writers if writer.error]

    def _add_view(self, arguments: argparse.Namespace, rotation: int, video: Video) -> None:
        import pygame

        from edgedrowsy.view.dashboard import Dashboard
        from edgedrowsy.view.window import Window

        dashboard = Dashboard(rotation)
        recording = arguments.record and self.add_writer(_recording(arguments.record, video.live))
        window = arguments.show and self._stack.enter_context(closing(Window(video.name)))

        def draw(frame: VideoFrame, state: State) -> None:
            surface = dashboard.draw(frame.image, state)
            if window:
                window.show(surface)
            if recording:
                recording.put((pygame.image.tobytes(surface, "RGBA"), frame.time))

        self.sinks.append(draw)

    def _add_vehicle(self, output: "Output") -> None:
        self._vehicle.append(output)
        self.sinks.append(lambda _, state: output.publish(state))

    def speed_kmh(self) -> float | None:
        for output in self._vehicle:
            if (speed_kmh := output.speed_kmh) is not None:
                return speed_kmh
        return None


def is_watched_live(arguments: argparse.Namespace) -> bool:
    """Whether someone, or something, follows the results as they come."""
    return bool(arguments.show or arguments.sound or arguments.mqtt or arguments.can)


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
        opened[0].add(*picture)

    def finish() -> None:
        for recorder in opened:
            recorder.close()

    return Background(printable(name), write, live, 30, finish)
