"""Nothing reaches the network, or leaves a file at home, unless it is asked to."""

import socket

import pytest
from helpers import DRIVER, film, write_video
from watched import addresses, outside

# Telemetry starts on a thread of its own, so the program lingers.
EVERYTHING = """
import sys, time
from edgedrowsy.cli import main
import edgedrowsy.vehicle.can_bus, edgedrowsy.vehicle.mqtt, edgedrowsy.voice.models
clip, out = sys.argv[1:]
assert main(["run", clip, "--jsonl", f"{out}/log.jsonl", "--record", f"{out}/view.mp4"]) == 0
assert main(["analyze", clip, "--output", f"{out}/reports"]) == 0
time.sleep(1)
"""


def test_the_commands_and_their_workers_stay_on_this_machine(tmp_path):
    clip, home = write_video(tmp_path / "drive.mp4", film((1, [DRIVER]))), tmp_path / "home"
    home.mkdir()
    used = addresses(tmp_path, "-c", EVERYTHING, clip, tmp_path, HOME=home, XDG_CACHE_HOME=home)
    assert not outside(used)
    assert not list(home.iterdir())


def test_a_monitor_uses_no_socket_and_starts_no_thread(tmp_path):
    script = (
        "import edgedrowsy, psutil;"
        "threads = psutil.Process().num_threads();"
        "monitor = edgedrowsy.Monitor();"
        "assert psutil.Process().num_threads() == threads"
    )
    assert not addresses(tmp_path, "-c", script, HOME=tmp_path, XDG_CACHE_HOME=tmp_path)


@pytest.mark.parametrize(("host", "seen"), [("127.0.0.1", False), ("127.0.0.2", True)])
def test_the_watch_sees_a_connection(tmp_path, host, seen):
    with socket.create_server((host, 0)) as server:
        script = f"import socket; socket.socket().connect({server.getsockname()})"
        assert bool(outside(addresses(tmp_path, "-c", script))) == seen
