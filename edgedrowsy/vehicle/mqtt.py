"""The VSS signals and a history of alerts, to an MQTT broker."""

import json
import os
import ssl
import sys
import time
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion

from edgedrowsy.io.video import hide_secrets
from edgedrowsy.state import State
from edgedrowsy.vehicle import signals
from edgedrowsy.vehicle.output import MOST_CHANGES, AlertChange, Output

FORMAT_VERSION = 1
HISTORY = "Alerts"
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_REPEAT_S = 1.0
_KEEPALIVE_S = 3

# A broker replays what it retains, so a warning must never be among it.
_RETAINED = (signals.ENABLED, signals.ERROR)


class MqttOutput(Output):
    def __init__(self, url: str, *, ca_file: str | os.PathLike[str] | None = None) -> None:
        """`url` is mqtt[s]://[user[:password]@]host[:port][/prefix]; the prefix is "edgedrowsy".

        Without a password in it, the variable EDGEDROWSY_MQTT_PASSWORD is used. The broker need not
        be up yet: this connects, and reconnects, in the background.
        """
        super().__init__()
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
        self._prefix = parts.path.strip("/") or "edgedrowsy"
        self._sent: signals.Signals = {}
        self._repeated_at = 0.0
        self._last: MQTTMessageInfo | None = None

        client = self._client = Client(CallbackAPIVersion.VERSION2)
        if parts.username:
            password = parts.password and unquote(parts.password)
            client.username_pw_set(
                unquote(parts.username), password or os.environ.get("EDGEDROWSY_MQTT_PASSWORD")
            )
        if parts.scheme == "mqtts":
            client.tls_set_context(ssl.create_default_context(cafile=ca_file))
        client.will_set(self._topic(signals.ERROR), "true", qos=1, retain=True)
        client.max_queued_messages_set(MOST_CHANGES)
        client.reconnect_delay_set(1, 2)
        client.on_connect, client.on_message = self._on_connect, self._on_speed
        client.on_connect_fail = lambda *_: self._complain(
            f"cannot connect to {self._name}: {sys.exc_info()[1]}; still trying"
        )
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
        client.subscribe(self._topic(signals.SPEED))

    def _on_speed(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        if message.retain:  # Of unknown age, and an old 0 would mute the alerts.
            return
        try:
            self._hear_speed(float(message.payload))
        except ValueError:
            self._hear_speed(None)

    def _send(self, state: State | None, changes: list[AlertChange], enabled: bool) -> None:
        for change in changes:  # With QoS 1, these wait out an outage.
            payload = json.dumps({**change._asdict(), "format_version": FORMAT_VERSION})
            self._last = self._client.publish(self._topic(HISTORY), payload, qos=1)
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
        while (
            self._last
            and self._last.rc == 0
            and not self._last.is_published()
            and time.monotonic() < deadline
        ):
            time.sleep(0.01)
        self._client.disconnect()
        self._client.loop_stop()
