"""Clips around alerts."""

import errno
import json
import threading

import numpy as np
import pytest
from helpers import DRIVER, asleep, film, write_video

from edgedrowsy import open_video
from edgedrowsy.cli import main
from edgedrowsy.vehicle import evidence, evidence_store
from edgedrowsy.vehicle.evidence import Evidence
from edgedrowsy.vehicle.evidence_store import EvidenceStore


def about(folder):
    return json.loads((folder / "incident.json").read_text())


def test_one_clip_covers_a_closure_however_far_it_escalates(tmp_path, capsys):
    story = film((10, [DRIVER]), (3.5, [asleep(DRIVER)]), (6, [DRIVER]), rate=10)
    clip = write_video(tmp_path / "drive.mp4", ((np.rot90(i), t) for i, t in story))
    words = ["run", str(clip), "--rotation", "90", "--driver", "7", "--vehicle", "truck"]
    assert main([*words, "--evidence", str(tmp_path / "kept")]) == 0
    (folder,) = (tmp_path / "kept").iterdir()
    found = about(folder)
    assert (found["vehicle"], found["whole"], folder.stat().st_mode & 0o77) == ("truck", True, 0)
    assert [(a["alert"], a["cause"], a["driver"]) for a in found["alerts"]] == [
        ("microsleep", "eyes_shut", "7"),
        ("sleep", "eyes_shut", "7"),
    ]
    assert found["alerts"][0]["wall_clock"].endswith("+00:00")
    assert found["clip_starts_at"] == pytest.approx(11 - evidence.BEFORE_S, abs=0.2)
    with open_video(folder / "clip.mp4") as video:
        frames = list(video)
    assert frames[0].image.shape == (240, 320)
    assert frames[-1].time == pytest.approx(evidence.BEFORE_S + 2 + evidence.AFTER_S, abs=0.3)
    for command in ["replay", folder / "log.jsonl"], ["run", folder / "clip.mp4"]:
        capsys.readouterr()
        assert main(list(map(str, command))) == 0
        assert "ALERT sleep" in capsys.readouterr().out


def test_a_stuck_disk_delays_no_frame_and_loses_no_alert(monitor, tmp_path, monkeypatch):
    freed, write = threading.Event(), evidence_store.write_atomically
    monkeypatch.setattr(evidence_store, "write_atomically", lambda *a: freed.wait() and write(*a))
    buffer = np.empty((240, 320), np.uint8)
    with Evidence(tmp_path, monitor) as kept:
        for buffer[:], time in film(*[(1.2, [asleep(DRIVER)]), (15, [DRIVER])] * 2):
            kept.add(buffer, monitor.update(buffer, time))
        freed.set()
    assert [len(about(folder)["alerts"]) for folder in tmp_path.iterdir()] == [1, 1]


def put(store, name, alert):
    store.put(name, {"alerts": [{"alert": alert}]}, {"clip.mp4": bytes(900)})
    store.flush()


def test_the_least_grave_go_first_and_only_our_own(tmp_path):
    (tmp_path / "holiday").mkdir()
    (tmp_path / "holiday" / "clip.mp4").write_bytes(bytes(9000))
    for name, alert, left in [
        ("1", "sleep", "1"),
        ("2", "distracted", "12"),
        ("3", "microsleep", "123"),
        ("4", "microsleep", "134"),
        ("5", "unavailable", "134"),
        ("6", "microsleep", "146"),
    ]:
        put(EvidenceStore(tmp_path, 3200), name, alert)  # A new one, as after a restart.
        assert sorted(path.name for path in tmp_path.iterdir()) == [*left, "holiday"]


def test_a_full_disk_is_waited_out(tmp_path, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    store = EvidenceStore(tmp_path, 1e6)
    with monkeypatch.context() as patched:
        patched.setattr(evidence_store, "write_atomically", full)
        put(store, "1", "sleep")
        put(store, "2", "drowsy")
    store.flush()
    assert len(list(tmp_path.glob("*/clip.mp4"))) == 2
    assert caplog.text.count("No space left") == 1
