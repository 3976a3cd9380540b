"""A real Mosquitto broker on loopback, and a subscriber that notes all that it hears."""

import getpass
import json
import socket
import subprocess

from helpers import wait_for
from needs import program
from paho.mqtt.client import CallbackAPIVersion, Client


class Broker:
    def __init__(self, folder, *settings):
        """Sessions and retained messages outlast a restart."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        lines = [
            f"user {getpass.getuser()}",
            "persistence true",
            f"persistence_location {folder}/",
            f"listener {self.port} 127.0.0.1",
        ]
        self._config = folder / "mosquitto.conf"
        self._config.write_text("\n".join([*lines, *(settings or ["allow_anonymous true"]), ""]))
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            [program("mosquitto"), "-c", self._config], stderr=subprocess.DEVNULL
        )
        wait_for(self._is_up)

    def _is_up(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def close(self):
        self.process.terminate()
        self.process.wait()


class Listener:
    def __init__(self, broker, name="listener", prepare=lambda client: None):
        self.heard, self.topics, subscribed = [], set(), []
        self.client = Client(CallbackAPIVersion.VERSION2, name, clean_session=False)
        prepare(self.client)
        self.client.on_connect = lambda client, *_: client.subscribe("#", qos=1)
        self.client.on_subscribe = lambda *_: subscribed.append(True)
        self.client.on_message = lambda _, __, message: self._hear(message)
        self.client.reconnect_delay_set(1, 1)
        self.client.connect("127.0.0.1", broker.port)
        self.client.loop_start()
        wait_for(lambda: subscribed)

    def _hear(self, message):
        self.topics.add(message.topic)
        self.heard.append((message.topic.rpartition("/")[2], json.loads(message.payload)))

    def values(self, name):
        return [value for topic, value in list(self.heard) if topic == name]

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()
