"""No command destroys a file, and no side file stops the alerts."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import warnings

import cv2
import pytest
from fleets import analyze, table, write_lids
from helpers import DRIVER, OPEN, SHUT, asleep, blinking, film, wait_for, write_video

from edgedrowsy import Calibration
from edgedrowsy.cli import main
from edgedrowsy.cli.output_files import LogFile
from edgedrowsy.io.background import Background
from edgedrowsy.io.setup import Setup

COMMAND = [sys.executable, "-m", "edgedrowsy"]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    frames = film((0.5, [DRIVER]), (1.5, [asleep(DRIVER)]), rate=10)
    return write_video(tmp_path_factory.mktemp("clip") / "drive.mp4", frames)


def run(*words):
    return main(["run", *map(str, words)])


def test_only_a_recording_is_overwritten_by_a_recording(clip, tmp_path, capsys):
    other, view = shutil.copy(clip, tmp_path / "holiday.mp4"), tmp_path / "view.mkv"
    assert run(clip, "--record", other) == 1
    assert "would be overwritten" in capsys.readouterr().err
    assert other.read_bytes() == clip.read_bytes()
    assert [run(clip, "--record", view) for _ in range(2)] == [0, 0]


def test_a_failed_start_empties_nothing(clip, tmp_path):
    outputs = "--record", tmp_path / "view.mp4", "--jsonl", tmp_path / "log.jsonl"
    assert run(clip, *outputs) == 0
    before = [path.read_bytes() for path in outputs[1::2]]
    tiny = write_video(tmp_path / "tiny.mp4", [(i[:16, :16], t) for i, t in film((0.1, []))])
    assert run(tiny, *outputs) == run(clip, *outputs[:3], tmp_path / "no" / "log.jsonl") == 1
    assert [path.read_bytes() for path in outputs[1::2]] == before


def test_other_json_lines_are_no_log(clip, tmp_path):
    (gps := tmp_path / "gps.jsonl").write_text(text := '{"time": 1, "lat": 52.5}\n' * 9)
    assert run(clip, "--jsonl", gps) == 1
    assert gps.read_text() == text


def test_a_restart_keeps_a_live_drives_log(tmp_path, monitor):
    for source in "abc":
        log = LogFile(str(tmp_path / "cabin.jsonl"), source, Setup(), live=True)
        log.write(monitor.update_eyelids(4, 4, 0))
        log.close()
    sources = {path.name: json.loads(path.read_text())["source"] for path in tmp_path.iterdir()}
    assert sources == {"cabin.1.jsonl": "a", "cabin.2.jsonl": "b", "cabin.jsonl": "c"}


@pytest.mark.parametrize(
    ("option", "name"), [("--jsonl", "a.jsonl"), ("--record", "a.mkv"), ("--calibration", "a.json")]
)
def test_a_full_disk_is_loud_and_the_alerts_go_on(clip, tmp_path, option, name):
    limited = ["bash", "-c", 'ulimit -f 0; exec "$@"', "-", *COMMAND]
    done = subprocess.run(
        [*limited, "run", clip, option, tmp_path / name],
        capture_output=True,
        text=True,
        check=False,
    )
    assert "ALERT microsleep" in done.stdout
    assert "20 in 1.9 s" in done.stdout
    assert (done.returncode, done.stderr.count("cannot write")) == (1, 1)


@pytest.mark.parametrize("content", [b"", b"\0" * 99, b'{\n  "format_version": 2,\n  "open_l'])
def test_a_cut_calibration_is_replaced(clip, tmp_path, capsys, content):
    (path := tmp_path / "driver.json").write_bytes(content)
    assert run(clip, "--calibration", path) == 0
    out, errors = capsys.readouterr()
    assert "ALERT microsleep" in out
    assert "Starting without it" in errors
    assert Calibration.load(path).open_level


@pytest.mark.parametrize("content", ["my notes", '{"format_version": 99}', '{"a": 1}'])
def test_a_file_that_is_no_calibration_is_left_alone(clip, tmp_path, capsys, content):
    (path := tmp_path / "driver.json").write_text(content)
    assert run(clip, "--calibration", path) == 1
    assert "ALERT microsleep" in capsys.readouterr().out
    assert path.read_text() == content


def test_a_run_ends_when_its_only_reader_leaves():
    process = subprocess.Popen([*COMMAND, "demo", "--jsonl", "-"], stdout=-1, stderr=-1)
    process.stdout.readline()
    process.stdout.close()
    assert b"Summary" not in process.stderr.read()
    assert process.wait(30) == 1


def test_the_frames_thread_writes_nothing(clip, tmp_path, monkeypatch):
    writers = set()
    for owner, name in (os, "fsync"), (LogFile, "write"):

        def noted(*arguments, original=getattr(owner, name)):  # noqa: B008
            writers.add(threading.current_thread())
            return original(*arguments)

        monkeypatch.setattr(owner, name, noted)
    assert run(clip, "--calibration", tmp_path / "a.json", "--jsonl", tmp_path / "a.jsonl") == 0
    assert len(writers - {threading.current_thread()}) == len(writers) == 2


@pytest.mark.parametrize("live", [False, True])
def test_a_stuck_disk_costs_a_live_source_lines_and_a_file_none(live, capsys):
    written, freed = [], threading.Event()
    writer = Background("a log", lambda item: freed.wait() and written.append(item), live, most=5)
    if not live:
        threading.Timer(0.2, freed.set).start()
    for item in range(50):
        writer.put(item)
    freed.set()
    writer.close()
    assert (written == list(range(50))) != live
    assert ("cannot keep up" in capsys.readouterr().err) == live


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_while_another_thread_feeds_a_monitor(monitor):
    stop, image = threading.Event(), next(film((1, [DRIVER])))[0]

    def feed():
        for frame in range(10**9):
            if stop.is_set():
                return
            monitor.update(image, frame / 30)

    (feeder := threading.Thread(target=feed)).start()
    try:
        for _ in range(10):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)
                child = os.fork()
            if not child:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(10)
                os._exit(monitor.update(image, 1e6).time != 1e6)
            assert os.waitpid(child, 0)[1] == 0
    finally:
        stop.set()
        feeder.join()


def test_a_second_card_at_the_same_path_keeps_both_drives(tmp_path):
    drive, output = tmp_path / "card" / "0001.csv", tmp_path / "reports"
    for middle in SHUT, OPEN, SHUT:  # The same name, size and date; then the first card again.
        write_lids(drive, (2, OPEN), (7, middle), (2, OPEN))
        os.utime(drive, (1e9, 1e9))
        assert analyze(drive.parent, "--output", output) == 0
    assert [row["worst"] for row in table(output / "index.csv")] == ["unresponsive", "no alert"]
    assert "recording 2 at this path" in (output / "index.html").read_text()


def test_a_failed_file_stays_in_the_index_until_it_is_read(tmp_path, clip):
    output, broken = tmp_path / "reports", tmp_path / "monday" / "broken.mp4"
    write_lids(tmp_path / "tuesday" / "a.csv", (2, OPEN))
    write_lids(broken, (2, OPEN))
    assert analyze(broken.parent, "--output", output) == 1
    assert analyze(tmp_path / "tuesday", "--output", output) == 0
    assert "monday/broken.mp4" in (output / "index.html").read_text()
    shutil.copy(clip, broken)
    assert analyze(broken.parent, "--output", output) == 0
    assert "Not analysed" not in (output / "index.html").read_text()


def test_a_folder_run_accounts_for_every_file(tmp_path, capsys):
    drives, others = tmp_path / "drives", ("a.gpx", ".b.mp4", ".trash/c.mp4", "fuel.csv", "d")
    write_lids(tmp_path / "elsewhere" / "linked.csv", (2, OPEN))
    (drives / ".trash").mkdir(parents=True)
    for link, target in ("link", tmp_path / "elsewhere"), ("loop", drives):
        (drives / link).symlink_to(target)
    for name in others:
        (drives / name).write_text("date,litres\n")
    for number, (image, _) in enumerate(film((0.5, [DRIVER]), (1.5, [asleep(DRIVER)]), rate=10)):
        cv2.imwrite(str(drives / f"{number}.png"), image)
    assert analyze(drives, "--output", tmp_path / "out") == 0
    for told in capsys.readouterr().err, (tmp_path / "out" / "index.html").read_text():
        assert all(f"drives/{name.split('/')[0]}" in told for name in others)
        assert "20 numbered pictures; with --fps" in told
    assert analyze(drives, "--output", tmp_path / "out", "--fps", 10) == 0
    ranking = [(row["name"], row["worst"]) for row in table(tmp_path / "out" / "index.csv")]
    assert ranking == [("%d.png", "microsleep"), ("link/linked.csv", "no alert")]


def started(drives, output):
    command = [*COMMAND, "analyze", drives, "--output", output]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def test_two_runs_into_one_folder_and_sigterm(tmp_path):
    drives, output = tmp_path / "drives", tmp_path / "out"
    for name in "abc":
        write_lids(drives / f"{name}.csv", *blinking(900), (2, SHUT))
    first = started(drives, output)
    wait_for(lambda: list(output.glob("[!.]*/summary.json")) and list(output.glob(".*/new")))
    first.terminate()
    assert first.wait(60) == 143
    assert 1 <= len(table(output / "index.csv")) < 3
    assert "the run was stopped first" in (output / "index.html").read_text()
    assert [run.wait(120) for run in (started(drives, output), started(drives, output))] == [0, 0]
    assert [row["microsleep"] for row in table(output / "index.csv")] == ["1"] * 3
    assert "Not analysed" not in (output / "index.html").read_text()
