"""Fine-tuning on what an integrator has: crops, whole pictures, or labelled video."""

import re

import cv2
import numpy as np
import pytest
from helpers import DRIVER, asleep, film, write_video
from hypothesis import given
from hypothesis import strategies as st

from edgedrowsy import Monitor
from edgedrowsy.cli import main
from edgedrowsy.errors import DataError
from edgedrowsy.lab.evaluation.photos import show
from edgedrowsy.lab.labelling import own
from edgedrowsy.lab.training.tuning_eyes import hold_out
from edgedrowsy.runtime import model_folder, provenance
from edgedrowsy.synthetic.cabin import Cabin

OPEN_MODEL = model_folder.locate("open")


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), image)[1].tobytes())


def crop(gap):
    return Cabin().film(DRIVER._replace(eyelids=(gap, gap)))[76:124, 112:160]


def tune(data, output, *options):
    return main(["train", "eyelids", "--data", str(data), "--output", str(output), *options])


def test_a_strange_camera_is_learnt_and_the_usual_one_is_kept(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("edgedrowsy.lab.training.fitting.rate_share", lambda step, _: 1.0)
    for number in range(20):  # Only stripes tell this camera's eyes apart, so no net knows them.
        for state, axis in ("open", 0), ("shut", 1):
            image = crop(0) // 2 + 40 * (np.indices((48, 48), np.uint8)[axis] // 3 % 2)
            save(tmp_path / "data" / state / f"person{number % 5}_{number}.png", image)
    (tmp_path / "data" / "sources.csv").write_text("Name;Terms;Open\nOur eyes;ours;Yes\n")
    assert tune(tmp_path / "data", tmp_path / "model") == 1
    assert "--from open" in capsys.readouterr().err
    assert tune(tmp_path / "data", tmp_path / "model", "--from", "open", "--steps", "40") == 0
    said = capsys.readouterr().out
    rows = {
        name.strip(): tuple(map(float, figures))
        for name, *figures in re.findall(r"\| ([^|]+)\| ([\d.]+) +\| ([\d.]+) +\| (\d+)", said)
    }
    before, after, count = np.add(
        rows["Open eyes read as shut, %"], rows["Shut eyes read as open, %"]
    )
    assert (before > 0, after, count) == (True, 0, 8)
    before, after, _ = rows["Forgetting: made-up eyes read as shut, %"]
    assert after == pytest.approx(before, abs=4)
    seen = [show(Monitor(model=m), Cabin().film(DRIVER))[-1] for m in ("open", tmp_path / "model")]
    assert seen[1].eyelids == pytest.approx(seen[0].eyelids, abs=0.5)
    assert seen[1].gaze == pytest.approx(seen[0].gaze, abs=4)

    record, parent = (provenance.read(m, "eyelids") for m in (tmp_path / "model", OPEN_MODEL))
    assert record.sources == (*parent.sources, provenance.Source("Our eyes", "", "ours", True))
    assert record.started_from[-1].startswith("open (")
    assert "All of its data is marked open" in said


def test_crops_are_read_however_they_were_saved(tmp_path):
    eye = crop(5)
    save(tmp_path / "open" / "anna_1.png", eye)
    save(tmp_path / "Open" / "Zoë" / "1.PNG", eye.astype(np.uint16) << 8)
    save(tmp_path / "ben" / "open" / "1.bmp", cv2.cvtColor(eye, cv2.COLOR_GRAY2BGR))
    save(tmp_path / "closed" / "0001.png", cv2.resize(eye, (144, 144))[24:-24])
    (tmp_path / "open" / "._anna_1.png").write_bytes(b"a resource fork")
    (tmp_path / "open" / "Thumbs.db").write_bytes(b"")
    found = own.in_folders(tmp_path, OPEN_MODEL, print)
    assert {(e.state, e.person) for e in found} == {
        *(("open", person) for person in ("anna", "Zoë", "ben")),
        ("shut", ""),
    }
    for example in found:
        assert np.abs(example.picture - eye.astype(int))[10:-10].mean() < 3
    (tmp_path / "open" / "cut.png").write_bytes(b"")
    with pytest.raises(DataError, match=r"cannot read the image .*cut\.png"):
        own.in_folders(tmp_path, OPEN_MODEL, print)


def test_eyes_are_found_in_whole_pictures(tmp_path, capsys):
    for name, people in ("a", [DRIVER]), ("b", [DRIVER]), ("c", []):
        save(tmp_path / "open" / f"{name}.jpg", Cabin().film(*people))
    strip, _ = (example.picture for example in own.in_folders(tmp_path, OPEN_MODEL, print))
    assert "3 whole pictures; 1 with no face" in capsys.readouterr().out
    assert strip.span == pytest.approx(DRIVER.span, rel=0.1)


def test_video_is_labelled_as_for_score_and_unmarked_blinks_are_left_out(tmp_path, capsys):
    shut = [asleep(DRIVER)]
    story = (1.2, [DRIVER]), (0.6, shut), (1.2, [DRIVER]), (1, shut), (1, [DRIVER])
    for name in "ab":
        write_video(tmp_path / f"{name}.mp4", film(*story, rate=10))
    (labels := tmp_path / "labels.csv").write_text(
        "file,start,end,kind\na.mp4,3,4,shut\nb.mp4,3,4,shut\n"
    )
    options = "--from", "open", "--labels", str(labels), "--steps", "1"
    assert tune(tmp_path, tmp_path / "model", *options) == 0
    said = " ".join(capsys.readouterr().out.split())
    assert "Open eyes read as shut, % | 0.00 | 0.00" in said
    assert "Shut eyes read as open, % | 0.00 | 0.00" in said
    assert "not marked open for commercial use: eyelids." in said
    (tmp_path / "b.mp4").unlink()
    assert tune(tmp_path, tmp_path / "model", *options) == 1
    assert "has labels for b" in capsys.readouterr().err


@given(st.lists(st.tuples(st.integers(1, 30), st.integers(1, 30)), min_size=2, max_size=12))
def test_whole_people_are_held_out_with_each_state_on_both_sides(counts):
    examples = [
        own.Example(np.empty(0), state, str(person))
        for person, pair in enumerate(counts)
        for state, count in zip(("open", "shut"), pair, strict=True)
        for _ in range(count)
    ]
    sides = list(zip(examples, hold_out(examples, print), strict=True))
    assert len({(example.person, held) for example, held in sides}) == len(counts)
    assert len({(example.state, held) for example, held in sides}) == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--from", "open"], "has 0 open and 0 shut eyes"),
        (["--from", "opne"], "'open'"),
        (["--forget"], "need --from"),
        (["--from", "default", "--open-only"], "only open data"),
        (["--from", "open", "--output", str(OPEN_MODEL)], "over a shipped model"),
    ],
)
def test_a_wrong_command_names_the_cause(tmp_path, capsys, options, cause):
    assert tune(tmp_path, tmp_path / "model", *options) == 1
    assert cause in capsys.readouterr().err
