"""Driver ids, logs that rotate, and a whole shift through the service."""

import json
import os
import resource
import socket
import subprocess
import sys
import time
from contextlib import closing

import pytest
from broker import Broker, Listener
from helpers import DRIVER, OPEN, SHUT, asleep, blinking, events, film, play_lids, wait_for

from edgedrowsy import Calibration, Monitor, MonitorGroup, open_video
from edgedrowsy.cli import main
from edgedrowsy.cli.output_files import LogFile, Rotation
from edgedrowsy.io.setup import Setup


def test_each_id_has_its_own_calibration_and_a_log_replays_it(monitor, tmp_path):
    states, start = [], 0
    for driver, stored, level in ("a", None, 6), ("b", Calibration(3, 0), 3), ("a", None, 2.2):
        monitor.set_driver(driver, stored)
        states += play_lids(
            monitor, *blinking(20 if level > 2.5 else 0, level), (0.2, level), start=start
        )
        start += 21
    assert [s.driver for s in states if events([s], "driver_change")] == ["b", "a"]
    assert states[-1].openness == pytest.approx(2.2 / 6, abs=0.02)
    assert {d: c.open_level for d, c in monitor.drivers.items()} == pytest.approx({"a": 6, "b": 3})
    with closing(LogFile(str(log := tmp_path / "a.jsonl"), "", Setup())) as file:
        for state in states:
            file.write(state)
    assert main(["replay", str(log), "--jsonl", str(tmp_path / "b.jsonl")]) == 0
    assert log.read_text().splitlines()[1:] == (tmp_path / "b.jsonl").read_text().splitlines()[1:]


def test_a_first_or_repeated_id_ends_no_alert(monitor):
    play_lids(monitor, (1, OPEN), (2, SHUT))
    for start in 3, 4:
        monitor.set_driver("a", Calibration(5, 0))
        states = play_lids(monitor, (1, SHUT), start=start)
        assert all("microsleep" in s.alerts and not s.events and s.driver == "a" for s in states)


def test_an_id_keeps_the_calibration_of_whoever_sat_longest(monitor):
    monitor.set_driver("a")
    long, short = (play_lids(Monitor(), *blinking(s, level)) for s, level in ((40, 6), (8, 3)))
    for occupant, (start, states) in enumerate([(0, long), (41, short)]):
        for seen in (state.measurement for state in states):
            monitor.replay(seen._replace(time=start + seen.time, occupant=occupant, driver="a"))
    assert (monitor.drivers["a"].open_level, monitor.calibration.open_level) == pytest.approx(
        (6, 3)
    )


def test_ids_are_checked_and_go_by_camera():
    group = MonitorGroup(2)
    for bad in "", "a\nb", "x" * 65, 7:
        with pytest.raises((ValueError, TypeError), match="driver's id"):
            group.set_driver(0, bad)
    group.set_driver(1, "b")
    image, _ = next(film((1, [DRIVER])))
    assert [state.driver for state in group.update([image] * 2, [0, 0])] == [None, "b"]


def test_logs_rotate_by_size_and_each_replays(monitor, tmp_path):
    (tmp_path / "log.2.jsonl").write_text("someone else's")
    log = LogFile(str(tmp_path / "log.jsonl"), "0", Setup(), True, Rotation(0.05, 2, monitor))
    for state in play_lids(monitor, *blinking(20)):
        log.write(state, 1.8e9 + state.time)
    log.close()
    last, foreign, *earlier = sorted(
        tmp_path.iterdir(), key=lambda p: [*map(int, p.name.split(".")[1:-1])]
    )
    assert (foreign.read_text(), len(earlier)) == ("someone else's", 2)
    assert all(50_000 <= path.stat().st_size < 52_000 for path in earlier)
    rows = [json.loads(line) for path in (*earlier, last) for line in path.read_text().splitlines()]
    assert [round(30 * (row["unix_time"] - 1.8e9)) for row in rows] == list(range(600))[
        -len(rows) :
    ]
    assert rows[0]["settings"]["calibration"]["open_level"] == OPEN
    assert main(["replay", str(earlier[0])]) == 0


# A virtual bus lives within one process, so the truck's speed comes from a thread of the service's.
TRUCK = """
import sys, threading, time, can
from edgedrowsy.cli import main

def drive(bus=can.Bus("truck", "virtual")):
    while True:
        speed_kmh = int(open("speed").read() or 255)
        bus.send(can.Message(arbitration_id=0x18FEF100, data=[255, 0, speed_kmh, *[255] * 5]))
        time.sleep(0.02)

threading.Thread(target=drive, daemon=True).start()
sys.exit(main(["run", "-", "--raw", "gray:320x240", "--fps", "10", "--config", "truck.toml"]))
"""


class Service:
    def __init__(self, folder):
        self._folder = folder
        self._systemd = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._systemd.bind(f"\0{(name := f'edgedrowsy-test-{os.getpid()}')}")
        self._systemd.setblocking(False)
        self._environment = os.environ | {"NOTIFY_SOCKET": f"@{name}", "STATE_DIRECTORY": "state"}
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            [sys.executable, "-c", TRUCK],
            cwd=self._folder,
            env=self._environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )

    def play(self, *story):
        for image, _ in film(*story, rate=10):
            self.process.stdin.write(image.tobytes())
            self.process.stdin.flush()
            time.sleep(0.01)

    def until(self, condition):
        """The camera goes on meanwhile."""
        for _ in range(200):
            self.play((0.8, [DRIVER]), (0.2, [asleep(DRIVER)]), (0.4, [DRIVER]))
            if condition():
                return
        raise AssertionError("it never happened")

    def newest(self, name):
        lines = (
            (self._folder / "log.jsonl").read_bytes().split(b"\n")[:-1]
            if (self._folder / "log.jsonl").exists()
            else []
        )
        return lines and json.loads(lines[-1])["measurement"][name]

    def notices(self):
        heard = b""
        while True:
            try:
                heard += self._systemd.recv(99) + b"\n"
            except BlockingIOError:
                return heard.decode().split()

    def close(self):
        self.process.kill()
        self.process.communicate()
        self._systemd.close()


@pytest.mark.skipif(sys.platform != "linux", reason="it plays systemd's part")
def test_a_shift(tmp_path):
    broker, doze = Broker(tmp_path), [(1.5, [asleep(DRIVER)]), (1, [DRIVER])]
    (tmp_path / "speed").write_text("0")
    (tmp_path / "truck.toml").write_text(
        f'mqtt = "{broker.url}"\nvehicle = "7"\ndriver_from = "mqtt"\ndrivers = "drivers"\n'
        'can_in = "virtual:truck"\nspeed_from = "j1939"\nevidence = "clips"\njsonl = "log.jsonl"\n'
    )
    with (
        closing(broker),
        closing(Listener(broker)) as office,
        closing(Service(tmp_path)) as service,
    ):

        def sign_in(number):
            topic = "edgedrowsy/7/Vehicle/Driver/Identifier/Subject"
            service.until(
                lambda: office.client.publish(topic, number) and service.newest("driver") == number
            )

        def raised():
            unique = {change["id"]: change for change in office.values("Alerts")}
            return [c for c in unique.values() if c["active"] and c["alert"] == "microsleep"]

        def clips(whole):
            found = (
                json.loads(path.read_text()) for path in tmp_path.glob("clips/*/incident.json")
            )
            return sum(
                i["whole"] >= whole
                for i in found
                for a in i["alerts"]
                if a["alert"] == "microsleep"
            )

        wait_for(lambda: office.values("IsEnabled"))
        assert service.notices() == []  # It runs, but has had no frame.
        sign_in("11")
        assert service.notices()[:2] == ["READY=1", "WATCHDOG=1"]
        service.until(lambda: service.newest("speed_kmh") == 0)
        service.play(*doze)  # Parked, so muted.
        (tmp_path / "speed").write_text("80")
        service.until(lambda: service.newest("speed_kmh") == 80)
        service.play(*doze)
        service.until(lambda: len(raised()) == clips(True) == 1)

        sign_in("22")
        unlimited = resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(
            service.process.pid, resource.RLIMIT_FSIZE, (0, unlimited[1])
        )  # A full disk.
        service.play(*doze, (4, [DRIVER]))
        service.until(lambda: len(raised()) == 2)
        assert clips(False) == 1
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, unlimited)
        service.until(lambda: clips(True) == 2 and (tmp_path / "log.1.jsonl").exists())

        broker.close()
        service.play(*doze)
        wait_for(lambda: len(list(tmp_path.glob("clips/*/log.jsonl"))) >= 3 <= clips(False))
        wait_for(lambda: len(list(tmp_path.glob("state/mqtt/*/*.json"))) >= 2)
        service.process.kill()
        assert b"cannot keep evidence" in service.process.communicate()[1]
        service.start()
        service.play((1, [DRIVER]), *doze)
        broker.start()
        service.until(lambda: len(raised()) == 4)
        service.notices()
        service.process.terminate()
        assert service.process.wait() == 143
        assert service.notices()[-1] == "STOPPING=1"

    assert [(change["vehicle"], change["driver"]) for change in raised()] == [("7", "11")] + [
        ("7", "22")
    ] * 3
    for change in raised():
        folder = tmp_path / "clips" / change["evidence"]
        noted = json.loads((folder / "incident.json").read_text())["alerts"]
        assert (change["time"], change["driver"]) in [(a["time"], a["driver"]) for a in noted]
        with open_video(folder / "clip.mp4") as video:
            assert len(list(video)) > 10
    assert Calibration.load(tmp_path / "drivers" / "11.json").open_level == pytest.approx(
        OPEN, abs=1
    )
    assert Calibration.load(tmp_path / "drivers" / "22.json").open_level
    assert (
        len(list(tmp_path.glob("log*.jsonl"))) == 3
    )  # Before and after the full disk, and the restart.
