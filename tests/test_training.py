"""A vendor's own small data folder, from training to a running monitor."""

import csv
import re
import shutil
from datetime import datetime, timedelta

import cv2
import numpy as np
import pytest
from helpers import OPEN, SHUT, blinking, play_lids, times

from edgedrowsy import Monitor
from edgedrowsy.cli import main
from edgedrowsy.runtime import model_folder
from edgedrowsy.synthetic.cabin import Cabin, Person

SLOW_BLINKS = [(2.2, 3.6), (0.8, SHUT)]


def write_table(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def write_vigilance_task(folder, name, spells, reaction_ms, rng):
    lids = np.array([(value, value) for _, value in times(*spells)])
    np.save(folder / "eld-seq" / f"{name}.npy", lids + rng.normal(0, 0.1, lids.shape))

    def stamp(seconds):
        return f"{datetime(2026, 1, 1) + timedelta(seconds=seconds):%Y-%m-%d_%H.%M.%S.%f}"

    lines = [f"{stamp(t)};{stamp(t + rng.normal(reaction_ms, 15) / 1000)}" for t in range(2, 80, 3)]
    (folder / "rt" / f"{name}.txt").write_text("\n".join([stamp(0), *lines]))


@pytest.fixture(scope="module")
def own_data(tmp_path_factory):
    root, rng, faces, scenes = tmp_path_factory.mktemp("own"), np.random.default_rng(0), [], []
    for folder in ("faces", "scenes", "pvt/rt", "pvt/eld-seq"):
        (root / folder).mkdir(parents=True)
    for i in range(30):
        gap, split = rng.choice([0, 2, 4, 6]), "train" if i < 26 else "validation"
        cv2.imwrite(
            str(root / "faces" / f"{i}.png"), Cabin().film(Person(160, 100, 48, (gap, gap)))
        )
        places = {
            "box_x": 107,
            "box_y": 47,
            "box_w": 106,
            "box_h": 140,
            "eye0_x": 136,
            "eye0_y": 100,
            "eye1_x": 184,
            "eye1_y": 100,
        }
        gaps = dict.fromkeys(("gap0", "gap1"), gap * 48 / 36.6)
        faces.append({"file": f"{i}.png", "group": i, "split": split, **places, **gaps})
        scene = cv2.resize(rng.integers(0, 256, (3 + i, 4 + i), np.uint8), (256, 192))
        cv2.imwrite(str(root / "scenes" / f"{i}.png"), scene)
        scenes.append({"file": f"{i}.png", "split": split})
    write_table(root / "faces" / "faces.csv", faces)
    write_table(root / "scenes" / "scenes.csv", scenes)
    for subject in (1, 2, 3):
        write_vigilance_task(root / "pvt", f"{subject}-1", blinking(84), 300, rng)
        write_vigilance_task(root / "pvt", f"{subject}-2", SLOW_BLINKS * 28, 600, rng)
    return root


def train(what, data, output, *options):
    return main(["train", what, "--data", str(data), "--output", str(output), *options])


def test_own_models_learn_and_run(own_data, tmp_path, capsys):
    assert train("all", own_data, tmp_path, "--steps", "220") == 0
    assert "Copied" not in capsys.readouterr().out
    monitor = Monitor(model=tmp_path)
    for time, gap in enumerate((5, 0)):
        person = Person(150, 110, 48, (gap, gap))
        state = monitor.update(Cabin().film(person), time / 10)
        np.testing.assert_allclose(state.face.eyes, person.eyes, atol=5)
        assert state.eyelids == pytest.approx((gap, gap), abs=1.5)
        assert state.gaze is None  # Nothing in this data teaches it.
    assert play_lids(Monitor(model=tmp_path), *blinking(60))[-1].level == 0
    assert play_lids(Monitor(model=tmp_path), *SLOW_BLINKS * 20)[-1].level == 4


def test_training_is_seeded_and_says_what_it_borrowed(own_data, tmp_path, capsys):
    graphs = []
    for name, seed in zip("abc", "001", strict=True):
        assert train("eyelids", own_data, tmp_path / name, "--steps", "3", "--seed", seed) == 0
        graphs.append(model_folder.load(tmp_path / name, "eyelids").graphs)
    assert graphs[0] == graphs[1] != graphs[2]
    said = capsys.readouterr().out
    assert "Copied from open: finder, tracker, drowsiness" in said
    assert "not marked open for commercial use: eyelids." in said  # This data states no terms.


def test_a_tracker_is_fine_tuned_and_research_weights_are_borrowed_only_if_asked(
    own_data, tmp_path, capsys
):
    options = "--from", "open", "--borrow", "default", "--steps", "6"
    assert train("tracker", own_data, tmp_path, *options, "--open-only") == 1
    assert "MUCT" in capsys.readouterr().err
    assert train("tracker", own_data, tmp_path, *options) == 0
    said = capsys.readouterr().out
    before, after = map(float, re.search(r"Loss +\| (\S+) +\| (\S+)", said).groups())
    assert after < before
    assert "Copied from default: finder, eyelids, drowsiness" in said


def test_the_papers_models_train_too(own_data, tmp_path):
    for what in ("paper-eyelids", "paper-drowsiness"):
        assert train(what, own_data, tmp_path, "--epochs", "2") == 0
    assert (
        Monitor(model=tmp_path).update(Cabin().film(Person(160, 100, 48)), 0).status == "tracking"
    )
    rested, drowsy = (
        play_lids(Monitor(model=tmp_path), (1, OPEN), *s)[-1]
        for s in (blinking(60), SLOW_BLINKS * 20)
    )
    assert drowsy.probabilities[3] > rested.probabilities[3]


def test_cross_validation_resumes(own_data, tmp_path, capsys):
    command = [
        "evaluate",
        "drowsiness",
        "--data",
        str(own_data),
        "--results",
        str(tmp_path),
        "--systems",
        "default",
        "default-60s",
        "svm-proxy",
    ]
    assert main(command) == 0
    first, kept = (
        capsys.readouterr().out,
        (tmp_path / "default" / "subject-1.npz").stat().st_mtime_ns,
    )
    assert "| 3 rested |" in first
    assert "| 0.68 | 0 (0) |" in " ".join(first.split())
    (tmp_path / "default" / "subject-2.npz").unlink()
    assert main(command) == 0
    assert capsys.readouterr().out == first
    assert (tmp_path / "default" / "subject-1.npz").stat().st_mtime_ns == kept


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (",", "|", "not a table with the columns"),
        (",107,", ",wide,", "line 2: box_x 'wide' is not a number"),
        (",train,", ",tain,", "line 2: split 'tain'"),
        ("\n3.png", "\nlost.png", "cannot read the image"),
    ],
)
def test_a_faulty_table_names_the_cause(own_data, tmp_path, capsys, old, new, cause):
    table = shutil.copytree(own_data, tmp_path / "data") / "faces" / "faces.csv"
    table.write_text(table.read_text().replace(old, new))
    assert train("finder", tmp_path / "data", tmp_path / "model") == 1
    assert cause in capsys.readouterr().err
