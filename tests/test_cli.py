import json
import os
import re
import signal
import subprocess
import sys

import pytest
from helpers import DRIVER, asleep, film, write_video
from rtsp_camera import RtspCamera

from edgedrowsy.cli import main
from edgedrowsy.synthetic import drive
from edgedrowsy.synthetic.cabin import Cabin

COMMAND = [sys.executable, "-m", "edgedrowsy"]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    frames = film((1, [DRIVER]), (1.5, [asleep(DRIVER)]), (0.5, [DRIVER]))
    return str(write_video(tmp_path_factory.mktemp("clip") / "[red]drive:smile:.mp4", frames))


def test_the_demo_goes_from_rested_to_asleep(tmp_path, capsys):
    assert main(["demo", "--jsonl", str(tmp_path / "demo.jsonl")]) == 0
    assert "synthetic" in capsys.readouterr().out
    rows = [json.loads(line) for line in (tmp_path / "demo.jsonl").read_text().splitlines()]
    rested, drowsy = (
        rows[round(drive.RATE * s) - 30] for s in (drive.PHONE_S[0], drive.ASLEEP_FROM_S)
    )
    phone, yawn = (rows[round(drive.RATE * (s[1] - 1))] for s in (drive.PHONE_S, drive.YAWN_S))
    assert (phone["eye_state"], phone["alerts"]) == ("lowered", ["distracted"])
    assert (yawn["eye_state"], yawn["alerts"]) == ("narrowed", [])
    assert [e["kind"] for row in rows for e in row["events"]].count("yawn") == 1
    assert (rested["level"], rested["alerts"]) == (0, [])
    assert (drowsy["level"], drowsy["alerts"]) == (4, ["drowsy"])
    assert rows[-1]["alerts"] == ["drowsy", "microsleep", "sleep", "unresponsive"]


def test_run_logs_alerts_and_keeps_standard_output_for_json(clip, capsys):
    assert main(["run", clip, "--jsonl", "-"]) == 0
    out, log = capsys.readouterr()
    assert [json.loads(line)["format_version"] for line in out.splitlines()] == [1] * 90
    assert re.search(r"2\.0\d s  ALERT microsleep", log)
    assert "[red]drive:smile:.mp4" in log.replace("\n", "")


def test_a_terminal_gets_the_panel(clip):
    environment = {**os.environ, "FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "100"}
    shown = subprocess.check_output([*COMMAND, "run", clip], env=environment, text=True)
    assert all(word in shown for word in ("openness", "drowsy 60 s", "progress", "median ms"))


def test_a_bad_source_gets_one_line_and_spares_the_output(tmp_path, capsys):
    (kept := tmp_path / "earlier.jsonl").write_text("kept")
    assert main(["run", str(tmp_path / "missing.mp4"), "--jsonl", str(kept)]) == 1
    assert re.fullmatch(
        r"edgedrowsy: cannot read .*missing.mp4: No such file.*\n", capsys.readouterr().err
    )
    assert kept.read_text() == "kept"


def test_the_video_is_never_overwritten(clip):
    size = os.path.getsize(clip)
    assert main(["run", clip, "--jsonl", clip]) == 1
    assert os.path.getsize(clip) == size


def test_ctrl_c_leaves_complete_output_without_the_password():
    cabin = Cabin()
    with RtspCamera(lambda _: cabin.film(DRIVER)) as camera:
        run = subprocess.Popen(
            [*COMMAND, "run", camera.url, "--jsonl", "-"],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        lines = [run.stdout.readline() for _ in range(10)]
        run.send_signal(signal.SIGINT)
        lines += run.stdout.readlines()
        _, log = run.communicate(timeout=30)
    assert run.returncode == 130
    assert f"{len([json.loads(line) for line in lines])} in" in log
    assert "stopped early" in log
    assert "s3cret" not in log + "".join(lines)


def test_only_a_log_is_overwritten_by_a_log(clip, tmp_path):
    size, notes, view = os.path.getsize(clip), tmp_path / "notes.txt", tmp_path / "view.mp4"
    for path in notes, view:
        path.write_text("mine")
    assert main(["run", f"file://{clip}", "--record", clip]) == 1
    assert main(["run", clip, "--jsonl", str(notes), "--record", str(view)]) == 1
    assert (os.path.getsize(clip), notes.read_text(), view.read_text()) == (size, "mine", "mine")
    assert [main(["run", clip, "--jsonl", str(tmp_path / "a.jsonl")]) for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    "words",
    [
        ["analyze", "rtsp://me:s3cret@127.0.0.1/a", "--output", "reports"],
        ["replay", "rtsp://me:s3cret@127.0.0.1/a"],
        ["score", "rtsp://me:s3cret@127.0.0.1/a", "--labels", "labels.csv"],
        *(["run", f"rtsp{slip}me:s3cret@127.0.0.1/a"] for slip in (":/", "//", ":", ";//")),
    ],
)
def test_a_misplaced_or_mistyped_url_keeps_its_password(words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match=r"[12]"):
        sys.exit(main(words))
    assert "s3cret" not in "".join(capsys.readouterr())
    assert not list(tmp_path.iterdir())
