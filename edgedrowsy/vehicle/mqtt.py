"""The VSS signals and a history of alerts, to an MQTT broker."""

import hashlib
import json
import os
import re
import secrets
import socket
import ssl
import sys
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion

from edgedrowsy.files import state_folder
from edgedrowsy.io.video import hide_secrets
from edgedrowsy.state import State
from edgedrowsy.vehicle import signals
from edgedrowsy.vehicle.inputs import Complaints, Inputs
from edgedrowsy.vehicle.outbox import Outbox
from edgedrowsy.vehicle.output import MOST_CHANGES, AlertChange, Output

FORMAT_VERSION = 1
HISTORY, DRIVER = "Alerts", "Vehicle.Driver.Identifier.Subject"
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_REPEAT_S = 1.0
_KEEPALIVE_S = 3
_MOST_UNDER_WAY = 100

# A broker replays what it retains, so a warning must never be among it.
_RETAINED = (signals.ENABLED, signals.ERROR)


class MqttOutput(Output):
    def __init__(
        self,
        url: str,
        *,
        ca_file: str | os.PathLike[str] | None = None,
        vehicle: str | None = None,
        speed: bool = False,
        driver: bool = False,
        spool: str | os.PathLike[str] | None = None,
    ) -> None:
        """`url` is mqtt[s]://[user[:password]@]host[:port][/prefix]; docs/vehicle.md has the rest.

        Without a password in it, the variable EDGEDROWSY_MQTT_PASSWORD is used. The broker need not
        be up yet: this connects, and reconnects, in the background.
        """
        super().__init__(Inputs())
        self._complain = Complaints()
        self._name, parts, port = hide_secrets(url), None, None
        with suppress(ValueError):  # Its text could quote the password.
            parts = urlsplit(url)
            port = parts.port or _PORTS.get(parts.scheme)
        if (
            not (parts and port and parts.scheme in _PORTS and parts.hostname)
            or parts.query
            or parts.fragment
            or {*"@+"} & {*parts.path}
        ):
            raise ValueError(
                "the broker must be mqtt[s]://[user[:password]@]host[:port][/prefix], "
                "with special characters %-encoded"
            )
        if ca_file and parts.scheme != "mqtts":
            raise ValueError("a CA file needs an mqtts:// address")
        prefix = parts.path.strip("/")
        if vehicle is not None and not (
            vehicle.isprintable() and re.fullmatch(r"[^/+#]+", vehicle)
        ):
            raise ValueError("the vehicle's name must be printable, with no /, + or #")
        if (speed or driver) and not (prefix or vehicle):
            raise ValueError(
                "to take speed or driver from MQTT, name the vehicle: a host's name may be shared"
            )
        name = vehicle or (None if prefix else socket.gethostname())
        self._prefix = "/".join(filter(None, (prefix or "edgedrowsy", name)))
        self._vehicle = name or prefix
        self._wanted = [signals.SPEED] * speed + [DRIVER] * driver
        # A folder for each broker and prefix, so that no alert goes to another.
        key = hashlib.sha256(f"{parts.hostname}:{port}/{self._prefix}".encode()).hexdigest()[:16]
        self._sent: signals.Signals = {}
        self._repeated_at = 0.0
        self._under_way: dict[str, MQTTMessageInfo] = {}

        client = self._client = Client(CallbackAPIVersion.VERSION2)
        if parts.username:
            password = parts.password and unquote(parts.password)
            client.username_pw_set(
                unquote(parts.username), password or os.environ.get("EDGEDROWSY_MQTT_PASSWORD")
            )
        if parts.scheme == "mqtts":
            client.tls_set_context(ssl.create_default_context(cafile=ca_file))
        client.will_set(self._topic(signals.ERROR), "true", qos=1, retain=True)
        client.reconnect_delay_set(1, 2)
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.on_connect_fail = lambda *_: self._complain(
            f"cannot connect to {self._name}: {sys.exc_info()[1]}; still trying"
        )
        self._outbox = Outbox(Path(spool or state_folder("mqtt")) / key, MOST_CHANGES)
        client.connect_async(parts.hostname, port, _KEEPALIVE_S)
        client.loop_start()
        self._thread.start()

    def _topic(self, signal: str) -> str:
        return f"{self._prefix}/{signal.replace('.', '/')}"

    def _on_connect(
        self, client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any
    ) -> None:
        self._complain(
            f"{self._name} refused the connection: {reason}" if reason.is_failure else None
        )
        self._repeated_at = 0.0
        for signal in self._wanted:
            client.subscribe(self._topic(signal), qos=int(signal == DRIVER))

    def _on_message(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        if message.topic == self._topic(DRIVER):
            self.inputs.hear_driver(message.payload.decode(errors="surrogateescape"))
        elif not message.retain:  # Of unknown age, and an old 0 would mute the alerts.
            try:
                self.inputs.hear_speed(float(message.payload))
            except ValueError:
                self.inputs.hear_speed(None)

    def _deliver(self) -> None:
        """An alert leaves the outbox once the broker has it; until then the client repeats it."""
        for name, info in list(self._under_way.items()):
            if info.rc or info.is_published():
                del self._under_way[name]
                if not info.rc:
                    self._outbox.remove(name)
        if self._client.is_connected():
            for name, payload in islice(self._outbox.waiting().items(), _MOST_UNDER_WAY):
                if name not in self._under_way:
                    self._under_way[name] = self._client.publish(self._topic(HISTORY), payload, 1)

    def _send(self, state: State | None, changes: list[AlertChange], enabled: bool) -> None:
        for change in changes:
            more = {"vehicle": self._vehicle, "id": secrets.token_hex(8)}
            payload = json.dumps({**change._asdict(), **more, "format_version": FORMAT_VERSION})
            self._outbox.add(more["id"], payload.encode())
        self._deliver()
        if not self._client.is_connected():
            return
        if time.monotonic() - self._repeated_at > _REPEAT_S:
            self._repeated_at, self._sent = time.monotonic(), {}
        for signal, value in signals.to_signals(state, enabled).items():
            if signal not in self._sent or self._sent[signal] != value:
                self._sent[signal] = value
                self._client.publish(
                    self._topic(signal), json.dumps(value), retain=signal in _RETAINED
                )

    def _disconnect(self) -> None:
        deadline = time.monotonic() + 1.0
        while self._under_way and self._client.is_connected() and time.monotonic() < deadline:
            time.sleep(0.01)
            self._deliver()
        self._outbox.close()
        self._client.disconnect()
        self._client.loop_stop()
