"""MQTT against a real broker, and CAN on python-can's virtual bus."""

import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing

import can
import cantools
import pytest
from broker import Broker, Listener
from helpers import (
    DRIVER,
    OPEN,
    SHUT,
    asleep,
    blinking,
    film,
    play_lids,
    play_people,
    wait_for,
    write_video,
)
from needs import program

from edgedrowsy import Alert, EyeState, Gaze, Monitor
from edgedrowsy.cli import main
from edgedrowsy.vehicle import can_bus, inputs, signals
from edgedrowsy.vehicle.can_bus import CanOutput
from edgedrowsy.vehicle.mqtt import MqttOutput

STATES = play_lids(Monitor(), *blinking(20), (1, OPEN), (1.5, SHUT), (1, OPEN))
AWAKE, ASLEEP = STATES[-1], STATES[-35]
DBC = cantools.database.load_file(can_bus.DBC_PATH)


def test_unknown_is_never_zero(monitor):
    tracking, lost = (
        signals.to_signals(s) for s in play_people(monitor, (0.1, [DRIVER]), (0.1, []), rate=10)
    )
    ahead = pytest.approx(0, abs=12)
    assert list(tracking.values()) == [None, 0, True, ahead, ahead, "open", True, False, False]
    assert list(lost.values()) == [*[None] * 5, "hidden", True, False, False]
    silent = signals.to_signals(monitor.poll(20))
    assert list(silent.values()) == [*[None] * 5, "hidden", True, False, True]


def until(sender, state, condition):
    """Keep publishing, as a live monitor does."""
    return wait_for(lambda: sender.publish(state) or condition())


@pytest.fixture
def broker(tmp_path):
    with closing(Broker(tmp_path)) as running:
        yield running


@pytest.fixture
def listener(broker):
    with closing(Listener(broker)) as listening:
        yield listening


def test_a_broker_restart_loses_no_alert_and_replays_no_warning(broker, listener):
    with MqttOutput(broker.url) as mqtt:
        until(
            mqtt, ASLEEP, lambda: True in listener.values("IsWarning") and listener.values("Alerts")
        )
        broker.close()
        for state in (AWAKE._replace(time=30), ASLEEP._replace(time=31), AWAKE._replace(time=32)):
            mqtt.publish(state)
        time.sleep(0.3)
        listener.heard.clear()
        broker.start()
        with closing(Listener(broker, "newcomer")) as newcomer:
            until(
                mqtt,
                AWAKE,
                lambda: newcomer.values("IsWarning") and len(listener.values("Alerts")) >= 3,
            )
    assert True not in newcomer.values("IsWarning") + listener.values("IsWarning")
    history = [
        (change["alert"], change["active"], change["time"]) for change in listener.values("Alerts")
    ]
    assert history[-3:] == [
        ("microsleep", False, 30),
        ("microsleep", True, 31),
        ("microsleep", False, 32),
    ]
    wait_for(lambda: listener.values("IsEnabled")[-1] is False)


def test_a_stalled_monitor_shows_as_an_error(broker, listener):
    with MqttOutput(broker.url) as mqtt:
        until(mqtt, AWAKE, lambda: listener.values("IsError")[-1:] == [False])
        assert listener.values("FatigueLevel")[-1] == round(50 * sum(AWAKE.probabilities[2:]))
        wait_for(lambda: listener.values("IsError")[-1])
        assert listener.values("FatigueLevel")[-1] is None


def test_run_publishes_and_its_death_shows(broker, listener, tmp_path):
    clip = write_video(tmp_path / "drive.mp4", film((15, [asleep(DRIVER)]), rate=10))
    run = subprocess.Popen(
        [sys.executable, "-m", "edgedrowsy", "run", clip, "--mqtt", broker.url + "/truck/7"]
    )
    wait_for(lambda: True in listener.values("IsWarning"))
    assert listener.values("IsError")[-1] is False
    run.send_signal(signal.SIGKILL)
    run.wait()
    wait_for(lambda: listener.values("IsError")[-1])


def test_speed_comes_by_mqtt_and_expires(broker, listener):
    listener.client.publish("edgedrowsy/7/Vehicle/Speed", "0", 1, retain=True).wait_for_publish()
    with MqttOutput(broker.url, vehicle="7", speed=True) as mqtt:
        wait_for(lambda: listener.values("IsEnabled"))
        time.sleep(0.2)
        assert mqtt.speed_kmh is None
        listener.client.publish("edgedrowsy/7/Vehicle/Speed", "72.5")
        wait_for(lambda: mqtt.speed_kmh == 72.5)
        wait_for(lambda: mqtt.speed_kmh is None)


def test_one_parked_truck_cannot_mute_another(broker, listener):
    with (
        MqttOutput(broker.url) as unnamed,
        MqttOutput(broker.url, vehicle="1") as unasked,
        MqttOutput(broker.url + "/fleet", vehicle="2", speed=True) as other,
        MqttOutput(broker.url, vehicle="1", speed=True, driver=True) as own,
    ):

        def tell():
            for prefix in "edgedrowsy", "edgedrowsy/1", "fleet":
                listener.client.publish(f"{prefix}/Vehicle/Speed", "0")
            listener.client.publish("edgedrowsy/1/Vehicle/Driver/Identifier/Subject", "42")

        wait_for(lambda: tell() or (own.speed_kmh == 0 and own.inputs.driver == "42"))
        assert [sender.speed_kmh for sender in (unnamed, unasked, other)] == [None] * 3
        wanted = {f"edgedrowsy/{socket.gethostname()}", "edgedrowsy/1", "fleet/2"}
        wait_for(lambda: {f"{p}/Vehicle/ADAS/DMS/IsError" for p in wanted} <= listener.topics)
    with pytest.raises(ValueError, match="name the vehicle"):
        MqttOutput(broker.url, speed=True)
    with pytest.raises(ValueError, match="vehicle's name"):
        MqttOutput(broker.url, vehicle="#")


def test_alerts_outlast_switching_off(broker, listener, tmp_path):
    broker.close()
    for now in 1, 2:
        with MqttOutput(broker.url, spool=tmp_path / "spool") as mqtt:
            mqtt.publish(ASLEEP._replace(time=now, driver="7"), "its clip")
    assert len(list(tmp_path.glob("spool/*/*.json"))) == 2
    broker.start()
    with MqttOutput(broker.url, spool=tmp_path / "spool"):
        wait_for(lambda: len(listener.values("Alerts")) == 2)
    heard = [
        [c[k] for k in ("time", "driver", "cause", "evidence")] for c in listener.values("Alerts")
    ]
    assert heard == [[now, "7", "eyes_shut", "its clip"] for now in (1, 2)]
    assert not list(tmp_path.glob("spool/*/*.json"))


def test_tls_and_a_login(tmp_path, caplog):
    cert, key, logins = (tmp_path / name for name in ("cert.pem", "key.pem", "logins"))
    request = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(
        [program("openssl"), *request.split(), "-out", cert, "-keyout", key],
        check=True,
        capture_output=True,
    )
    subprocess.run(
        [program("mosquitto_passwd"), "-c", "-b", logins, "truck", "s3@cret"], check=True
    )

    def prepare(client):
        client.tls_set(str(cert))
        client.username_pw_set("truck", "s3@cret")

    with (
        closing(
            Broker(tmp_path, f"certfile {cert}", f"keyfile {key}", f"password_file {logins}")
        ) as broker,
        closing(Listener(broker, prepare=prepare)) as listener,
    ):
        url = f"mqtts://truck:s3%40cret@127.0.0.1:{broker.port}"
        with MqttOutput(url):
            wait_for(lambda: "CERTIFICATE_VERIFY_FAILED" in caplog.text)
        with MqttOutput(url.replace("s3", "wrong"), ca_file=cert):
            wait_for(lambda: "Not authorized" in caplog.text)
        assert not listener.heard
        with MqttOutput(url, ca_file=cert) as mqtt:
            until(mqtt, ASLEEP, lambda: True in listener.values("IsWarning"))
    assert "cret" not in caplog.text


@pytest.mark.parametrize(
    "url",
    ["", "127.0.0.1", "http://127.0.0.1", "mqtt://me:s3cret/x@127.0.0.1", "mqtt://127.0.0.1/+"],
)
def test_a_bad_address_connects_nowhere(url):
    with pytest.raises(ValueError, match="the broker must be") as caught:
        MqttOutput(url)
    assert "s3cret" not in str(caught.value)


@pytest.fixture
def bus():
    with can.Bus("cabin", "virtual") as opened:
        yield opened


def received(bus):
    frames = list(iter(lambda: bus.recv(0), None))
    assert all(frame.data[7] == can_bus.checksum(frame.data[:7]) for frame in frames)
    return [DBC.decode_message(frame.arbitration_id, frame.data) for frame in frames]


def test_the_checksum_is_sae_j1850():
    assert can_bus.checksum(b"123456789") == 0x4B  # The standard's check value.


def test_can_frames_decode_to_the_state(bus):
    with CanOutput("virtual:cabin") as sender:
        sender.publish(ASLEEP)
    *_, status, detail, goodbye, _ = frames = received(bus)
    assert [detail[f"Drowsy{s}s"] for s in (5, 15, 30, 60)] == pytest.approx(
        ASLEEP.probabilities, abs=0.0025
    )
    assert (detail["Openness"], detail["Perclos"]) == pytest.approx(
        (ASLEEP.openness, ASLEEP.perclos), abs=0.0025
    )
    assert {alert for alert in Alert if status[alert.title()]} == ASLEEP.alerts == {"microsleep"}
    assert (status["Status"], status["Level"]) == ("tracking", ASLEEP.level)
    for name, value in signals.to_signals(ASLEEP).items():
        assert status[name.rpartition(".")[2]] == ("unknown" if value is None else value)
    assert (goodbye["IsEnabled"], goodbye["FatigueLevel"]) == (0, "unknown")
    assert [frame["AliveCounter"] for frame in frames[::2]] == list(range(1, len(frames) // 2 + 1))


@pytest.mark.parametrize(("gaze", "sent"), [((20.3, -36), (20, -36)), ((-200, 0), (-120, 0))])
def test_gaze_and_eye_state_go_by_can(bus, gaze, sent):
    with CanOutput("virtual:cabin") as sender:
        sender.publish(ASLEEP._replace(gaze=Gaze(*gaze), eye_state=EyeState.LOWERED))
    status = received(bus)[-4]
    assert (status["GazeYaw"], status["GazePitch"], status["EyeState"]) == (*sent, "lowered")


def send_speed(bus, speed_kmh, counter, damaged=False):
    data = DBC.encode_message(
        "Vehicle_Speed", {"Speed": speed_kmh, "AliveCounter": counter, "Checksum": 0}
    )[:7]
    bus.send(
        can.Message(
            arbitration_id=978, is_extended_id=False, data=[*data, can_bus.checksum(data) ^ damaged]
        )
    )


def test_speed_comes_by_can_unless_damaged_or_stuck(bus, monkeypatch):
    monkeypatch.setattr(inputs, "SPEED_LIFE_S", 0.5)
    with CanOutput("virtual:cabin") as sender:
        send_speed(bus, -12.5, 1)
        send_speed(bus, 0, 2, damaged=True)
        wait_for(lambda: sender.speed_kmh == -12.5)
        wait_for(lambda: send_speed(bus, 0, 1) or sender.speed_kmh is None)


def test_a_stuck_bus_never_holds_up_a_frame():
    with can.Bus("stuck", "virtual") as stuck:
        release, entered = threading.Event(), threading.Event()
        stuck.send = lambda *_: entered.set() or release.wait()
        with CanOutput(stuck) as sender:
            entered.wait()
            for state in STATES:
                sender.publish(state)
            assert not release.is_set()
            release.set()


def test_run_sends_on_can(bus, tmp_path):
    clip = write_video(tmp_path / "drive.mp4", film((1.4, [asleep(DRIVER)])))
    assert main(["run", str(clip), "--can", "virtual:cabin"]) == 0
    assert any(frame.get("Microsleep") for frame in received(bus))
