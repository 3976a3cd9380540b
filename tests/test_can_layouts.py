"""Other people's buses: their DBC files, J1939 and OBD-II."""

import time

import can
import cantools
import pytest
from helpers import DRIVER, OPEN, SHUT, asleep, blinking, film, play_lids, wait_for, write_video
from hypothesis import given
from hypothesis import strategies as st

from edgedrowsy import Monitor
from edgedrowsy.cli import main
from edgedrowsy.vehicle import can_link, can_map
from edgedrowsy.vehicle.can_bus import CanInput, CanOutput, checksum

ASLEEP = play_lids(Monitor(), *blinking(20), (1, OPEN), (1.5, SHUT))[-1]
TRUCK = """VERSION ""
NS_ :
BS_:
BU_: Cab Brakes
BO_ 2566848638 DSM: 8 Cab
 SG_ Crc : 7|8@0+ (1,0) [0|255] "" Brakes
 SG_ Tired : 15|10@0+ (0.001,0) [0|1] "" Brakes
 SG_ Nod : 24|2@1+ (1,0) [0|1] "" Brakes
 SG_ Count : 26|2@1+ (1,0) [0|3] "" Brakes
 SG_ Look : 32|8@1- (1,0) [-90|90] "°" Brakes
 SG_ Spare : 40|8@1+ (1,0) [0|255] "" Brakes
BO_ 288 Wheels: 4 Brakes
 SG_ Ground : 0|16@1+ (0.01,0) [0|100] "m/s" Cab
 SG_ Ticks : 16|16@1+ (1,0) [0|0] "" Cab
BA_DEF_ SG_ "GenSigStartValue" INT 0 255;
BA_ "GenSigStartValue" SG_ 2566848638 Spare 9;
VAL_ 2566848638 Look -128 "SNA" ;
"""
MAP = "FatigueLevel=DSM.Tired*0.01, Microsleep=DSM.Nod, AliveCounter=DSM.Count, Checksum=DSM.Crc"
MAP += ", GazeYaw=DSM.Look, Speed=Wheels.Ground"


@pytest.fixture
def bus():
    with can.Bus("truck", "virtual") as opened:
        yield opened


@pytest.fixture
def dbc(tmp_path):
    (path := tmp_path / "truck.dbc").write_text(TRUCK, "cp1252")
    return path


def send(bus, number, *data):
    bus.send(can.Message(arbitration_id=number, is_extended_id=number > 0x7FF, data=data))


def ours(bus, number, data):
    send(bus, number, *data, checksum(data))


def test_a_trucks_own_layout(bus, dbc):
    with CanOutput("virtual:truck", dbc=dbc, can_map=MAP) as sender:
        send(bus, 288, 0xD0, 0x07, 0, 0)
        wait_for(lambda: sender.speed_kmh == pytest.approx(72))
        send(bus, 288, 0xFF, 0xFF, 0, 0)
        wait_for(lambda: sender.speed_kmh is None)
        sender.publish(ASLEEP)
    *_, frame, goodbye = frames = list(iter(lambda: bus.recv(0), None))
    assert {(f.arbitration_id, f.is_extended_id) for f in frames} == {(0x18FF007E, True)}
    assert all(f.data[0] == checksum(f.data[1:]) for f in frames)
    message = cantools.database.load_file(dbc).get_message_by_name("DSM")
    values = message.decode(frame.data)
    assert values["Tired"] == pytest.approx(sum(ASLEEP.probabilities[2:]) / 2, abs=0.006)
    assert (values["Nod"], values["Look"], values["Spare"]) == (1, "SNA", 9)
    assert message.decode(goodbye.data, scaling=False)["Tired"] == 1023
    assert [message.decode(f.data)["Count"] for f in frames] == [
        n % 4 for n in range(1, len(frames) + 1)
    ]


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        (None, "none of our messages"),
        ("Fatigue=DSM.Tired", "did you mean FatigueLevel"),
        ("Sleep=DMS.Nod", "no message 'DMS'"),
        ("Sleep=DSM.Nodd", "did you mean Nod"),
        ("Sleep=Nod", "takes OURS=MESSAGE.SIGNAL"),
        ("Sleep=DSM.Nod,Drowsy=DSM.Nod", "two values"),
        ("Speed=Wheels.Ticks", "not in km/h"),
        ("Speed=Wheels.Ground,Sleep=Wheels.Ticks", "both received and sent"),
        ("Checksum=DSM.Nod", "one whole byte"),
    ],
)
def test_a_bad_map_is_refused_with_its_cause(dbc, entries, cause):
    with pytest.raises(ValueError, match=cause):
        can_map.CanMap(dbc, entries)


@given(st.none() | st.floats(-1e6, 1e6))
def test_any_value_fits_and_only_unknown_reads_as_unknown(value):
    signals = cantools.database.load_string(TRUCK).get_message_by_name("DSM").signals
    for wire in (can_map.Wire("", s) for s in signals if s.name in ("Tired", "Look")):
        limited = value and min(max(value, wire.signal.minimum), wire.signal.maximum)
        assert wire.from_raw(wire.to_raw(value)) == pytest.approx(limited, abs=wire.signal.scale)


def test_speed_with_all_bits_set_is_unknown(bus):
    with CanOutput("virtual:truck") as sender:
        ours(bus, 978, bytes([0x10, 0x27, 0, 0, 0, 0, 0x10]))
        wait_for(lambda: sender.speed_kmh == 100)
        ours(bus, 978, bytes([0xFF, 0xFF, 0, 0, 0, 0, 0x20]))
        wait_for(lambda: sender.speed_kmh != 100)
        assert sender.speed_kmh is None


@pytest.mark.parametrize("errors", [1, 12])
def test_speed_goes_on_after_receive_errors(bus, monkeypatch, caplog, errors):
    monkeypatch.setattr(can_link, "_RETRY_S", 0.01)
    left, receive = [errors], type(bus).recv

    def failing(self, timeout):
        if (left.append(left[-1] - 1) or left[-1]) >= 0:
            raise can.CanOperationError("the network is down")
        return receive(self, timeout)

    monkeypatch.setattr(type(bus), "recv", failing)
    with CanInput("virtual:truck", speed="j1939") as heard:
        wait_for(lambda: send(bus, 0x18FEF100, 0, 0, 80, *[255] * 5) or heard.speed_kmh == 80)
    assert caplog.text.count("network is down") == 1


def test_j1939_is_only_listened_to(bus):
    with CanInput("virtual:truck", speed="j1939", driver="j1939") as heard:
        send(bus, 0x18FEF100, 0xFF, 0x80, 0x55, *[0xFF] * 5)
        for other in 0, 0xFE, 0xFF:  # Senders that are wrong, faulty or without the signal.
            send(bus, 0x0CFEF117 + other % 7, 0xFF, other, other, *[0xFF] * 5)
        card = b"D  1234567890123401**"
        for lose in 2, None:
            send(bus, 0x1CECFFEE, 32, len(card), 0, 3, 0xFF, 0x6B, 0xFE, 0)
            for piece in {1, 2, 3} - {lose}:
                send(
                    bus,
                    0x1CEBFFEE,
                    piece,
                    *(card if lose is None else b"*" * 21)[7 * piece - 7 :][:7],
                )
        wait_for(lambda: heard.driver is not None)
        assert (heard.speed_kmh, heard.driver) == (85.5, "D  1234567890123401")
        send(bus, 0x18FE6BEE, *b"**\xff\xff\xff\xff\xff\xff")
        wait_for(lambda: heard.driver == "")
    assert bus.recv(0) is None


def test_a_driver_by_our_own_frame(bus):
    with CanInput("virtual:truck", driver="can") as heard:
        ours(bus, 979, (123456789012).to_bytes(6, "little") + b"\x10")
        wait_for(lambda: heard.driver == "123456789012")


def test_obd_is_asked_only_when_told_to(bus):
    with CanInput("virtual:truck", speed="obd") as heard:
        send(bus, 0x7E8, 4, 0x41, 0x0C, 0x1A, 0xF8, 0, 0, 0)  # The engine's speed.
        send(bus, 0x7E9, 3, 0x41, 0x0D, 63, 0, 0, 0, 0)
        wait_for(lambda: heard.speed_kmh == 63)
        time.sleep(0.2)
    assert bus.recv(0) is None
    with CanInput("virtual:truck", speed="obd-ask") as heard:
        asked = [bus.recv(30), bus.recv(30)]
        send(bus, 0x18DAF110, 3, 0x41, 0x0D, 40, 0, 0, 0, 0)
        wait_for(lambda: heard.speed_kmh == 40)
    assert [frame.arbitration_id for frame in asked] == [0x7DF, 0x18DB33F1]
    assert asked[0].data[:3] == b"\x02\x01\x0d"


def test_run_takes_the_map_from_its_configuration(bus, dbc, tmp_path, capsys):
    clip = write_video(tmp_path / "drive.mp4", film((1.4, [asleep(DRIVER)])))
    (config := tmp_path / "truck.toml").write_text(
        f'can = "virtual:truck"\ncan_dbc = "{dbc}"\n'
        'can_map = ["Microsleep = DSM.Nod", "Level = DSM.Spare"]'
    )
    assert main(["run", str(clip), "--config", str(config)]) == 0
    assert any(frame.data[3] & 3 for frame in iter(lambda: bus.recv(0), None))
    for source, cause in ("can", "no signal for Speed"), ("mqtt", "needs --mqtt"):
        assert main(["run", str(clip), "--config", str(config), "--speed-from", source]) == 1
        assert cause in capsys.readouterr().err
