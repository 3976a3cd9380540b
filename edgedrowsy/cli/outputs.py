"""Everything that `run` and `demo` can send their results to, each only when asked."""

import argparse
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from edgedrowsy import State, VideoFrame
from edgedrowsy.io.finding import printable
from edgedrowsy.io.jsonl import LogWriter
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
        """Files are opened last, so that a mistake in another option overwrites nothing."""
        refuse_other_than_log(arguments.jsonl)
        self.sinks: list[Sink] = []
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
            self.sinks.append(_view(arguments, setup.rotation, video, stack))
        if arguments.jsonl:
            log = open_log(arguments.jsonl, video.name, setup, stack, video.live)
            self.sinks.append(lambda _, state: log.write(state))

    def _add_vehicle(self, output: "Output") -> None:
        self._vehicle.append(output)
        self.sinks.append(lambda _, state: output.publish(state))

    def speed_kmh(self) -> float | None:
        for output in self._vehicle:
            if (speed_kmh := output.speed_kmh) is not None:
                return speed_kmh
        return None


def refuse_shared_files(names: Sequence[str | Path | None]) -> None:
    paths = [Path(name) for name in names if name]
    identities = [
        (p.stat().st_dev, p.stat().st_ino) if p.is_file() else p.absolute() for p in paths
    ]
    if len(set(identities)) < len(identities):
        raise ValueError(
            "the source and the outputs must be different files, or one would be overwritten"
        )


def refuse_other_than_log(name: str | None) -> None:
    if name and name != "-" and (path := Path(name)).is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if not file.read(20).startswith(b'{"time":'):
                raise ValueError(f"{printable(name)} is not a log, and would be overwritten")


def _set_aside(path: Path) -> None:
    """A live drive cannot be run again, so a restart keeps its log as NAME.1.jsonl, and so on."""
    if path.is_file() and not path.is_symlink() and path.stat().st_size:
        names = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in count(1))
        path.rename(next(name for name in names if not name.exists()))


def open_log(
    path: str, source: str, setup: Setup, stack: ExitStack, live: bool = False
) -> LogWriter:
    file = sys.stdout
    if path != "-":
        if live:
            _set_aside(Path(path))
        file = stack.enter_context(Path(path).open("w", encoding="utf-8"))  # noqa: SIM115
    return LogWriter(file, printable(source), setup, flush=live)


def is_watched_live(arguments: argparse.Namespace) -> bool:
    """Whether someone, or something, follows the results as they come."""
    return bool(arguments.show or arguments.sound or arguments.mqtt or arguments.can)


def _view(arguments: argparse.Namespace, rotation: int, video: Video, stack: ExitStack) -> Sink:
    from edgedrowsy.view.dashboard import Dashboard
    from edgedrowsy.view.recorder import Recorder
    from edgedrowsy.view.window import Window

    dashboard = Dashboard(rotation)
    window = stack.enter_context(closing(Window(video.name))) if arguments.show else None
    recorder = (
        stack.enter_context(closing(Recorder(arguments.record))) if arguments.record else None
    )

    def draw(frame: VideoFrame, state: State) -> None:
        surface = dashboard.draw(frame.image, state)
        if window:
            window.show(surface)
        if recorder:
            recorder.add(surface, frame.time)

    return draw
