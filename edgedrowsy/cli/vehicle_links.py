"""The options that join a run to a vehicle and a fleet."""

import argparse
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgedrowsy.vehicle.inputs import Inputs

if TYPE_CHECKING:
    from edgedrowsy.vehicle.output import Output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("vehicle", "See docs/vehicle.md.").add_argument
    add("--vehicle", metavar="NAME", help="its name in MQTT topics and in evidence")
    add("--mqtt", metavar="URL", help="publish to mqtt[s]://[user[:password]@]host[:port][/prefix]")
    add("--mqtt-ca", metavar="FILE", help="the broker's CA, if the system does not trust it")
    add("--mqtt-spool", metavar="DIR", help="where alerts wait (default: the state folder)")
    add("--can", metavar="BUS", help="send on interface:channel, such as socketcan:can0")
    add("--can-in", metavar="BUS", help="read speed and driver here, and not on --can")
    add("--can-dbc", metavar="FILE", help="your own DBC file")
    add("--can-map", metavar="OURS=MESSAGE.SIGNAL,...", help="which of its signals carry what")
    add(
        "--speed-from",
        choices=("none", "can", "j1939", "obd", "obd-ask", "mqtt"),
        help="default: can, if there is a bus whose map has Speed",
    )
    add("--driver", metavar="ID", help="who drives at the start")
    add("--driver-from", choices=("can", "j1939", "mqtt"), help="what says who drives")
    add("--drivers", type=Path, metavar="DIR", help="keep each id's calibration here")


class Links:
    def __init__(self, arguments: argparse.Namespace, stack: ExitStack) -> None:
        self.outputs: list[Output] = []
        can_bus = arguments.can_in or arguments.can
        speed, driver = arguments.speed_from or ("can" if can_bus else None), arguments.driver_from
        speed = None if speed == "none" else speed
        for option, source in ("--speed-from", speed), ("--driver-from", driver):
            if source and not (arguments.mqtt if source == "mqtt" else can_bus):
                needs = "--mqtt" if source == "mqtt" else "--can or --can-in"
                raise ValueError(f"{option} {source} needs {needs}")
        if (arguments.can_dbc or arguments.can_map) and not can_bus:
            raise ValueError("--can-dbc and --can-map need --can or --can-in")
        by_mqtt = by_can = Inputs()
        if can_bus:
            speed_on_can, driver_on_can = (None if s == "mqtt" else s for s in (speed, driver))
            by_can = self._open_can(arguments, speed_on_can, driver_on_can, stack)
        if arguments.mqtt:
            from edgedrowsy.vehicle.mqtt import MqttOutput

            options = {"ca_file": arguments.mqtt_ca, "spool": arguments.mqtt_spool}
            options |= {"speed": speed == "mqtt", "driver": driver == "mqtt"}
            mqtt = MqttOutput(arguments.mqtt, vehicle=arguments.vehicle, **options)
            self.outputs.append(stack.enter_context(mqtt))
            by_mqtt = mqtt.inputs
        self.speed_source = speed and (by_mqtt if speed == "mqtt" else by_can)
        self.driver_source = driver and (by_mqtt if driver == "mqtt" else by_can)

    def _open_can(
        self, arguments: argparse.Namespace, speed: str | None, driver: str | None, stack: ExitStack
    ) -> Inputs:
        from edgedrowsy.vehicle.can_bus import CanInput, CanOutput

        layout: dict[str, Any] = {"dbc": arguments.can_dbc, "can_map": arguments.can_map}
        heard: dict[str, Any] = {"speed": speed, "driver": driver}
        if arguments.speed_from is None:
            del heard["speed"]
        if arguments.can:
            own = {"speed": None} if arguments.can_in else heard
            self.outputs.append(stack.enter_context(CanOutput(arguments.can, **layout, **own)))
        if arguments.can_in:
            return stack.enter_context(CanInput(arguments.can_in, **layout, **heard))
        return self.outputs[-1].inputs
