"""The open model: what its recipe may read, and the record that each model keeps."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from helpers import DRIVER, asleep, ever, play_people
from needs import ROOT
from test_preparing import points

from edgedrowsy import Monitor
from edgedrowsy.cli import main
from edgedrowsy.errors import ModelError
from edgedrowsy.lab.data import backgrounds, open_sets, sources
from edgedrowsy.lab.labelling import open_faces
from edgedrowsy.lab.training import eye_state_fit, trainer
from edgedrowsy.runtime import model_folder, provenance
from edgedrowsy.synthetic.cabin import Cabin

ALLOWED = {*open_sets.SETS.values(), open_sets.MESH}
MARKS = {mark: number for number, mark in open_faces.marks("fairface").items()}


@pytest.fixture
def public_sets(tmp_path):
    """A few drawn faces in the public sets' layout, with what the mesh would say of them."""
    data, rng = tmp_path / "data", np.random.default_rng(0)
    for name in *open_sets.SETS, "mesh", "fairface/fair_face/train":
        (data / name).mkdir(parents=True)
    person = DRIVER._replace(x=111, y=68)
    numbers = [MARKS[mark] for mark in ("tested", "shut", "sunglasses")] + [90001, 90002]
    for name, folder, files in (
        ("portraits", "portraits", ["A1.jpg", "B2.jpg"]),
        ("frl", "frl", ["001_03.jpg", "003_03.jpg"]),
        ("fairface", "fairface/fair_face", [f"train/{number}.jpg" for number in numbers]),
    ):
        for file in files:
            cv2.imwrite(str(data / folder / file), Cabin(224, 224).film(person))
        np.savez(data / "mesh" / f"{name}.npz", **dict.fromkeys(files, points(person)[None]))
    table = pd.DataFrame({"file": files, "age": "30-39", "gender": "Male", "race": "White"})
    table.to_csv(data / "fairface" / "fairface_label_train.csv")
    cv2.imwrite(str(data / "panoramas" / "room.hdr"), rng.random((32, 64, 3), np.float32))
    return data


def rebuild(data):
    return main(["train", "open", "--data", str(data), "--output", f"{data}-model", "--steps", "1"])


def test_the_open_recipe_reads_only_sets_that_its_record_marks_open(public_sets, monkeypatch):
    """Rendering, and the eye state net that needs it, would take minutes."""
    data, read = public_sets, set()
    for decoy in "pvt", "clips", "traces":
        (data / decoy).mkdir()
    monkeypatch.setattr("edgedrowsy.lab.rendering.stills.faces", lambda *_: open_faces.studio(data))
    monkeypatch.setattr(eye_state_fit, "train", lambda job: read.add(job.open_only))
    monkeypatch.setattr(backgrounds, "_HEAPS", 2)
    monkeypatch.setattr(trainer, "_STAND_IN_BATCHES", 2)

    def spy(reader):
        def spied(path, *arguments, **options):
            if isinstance(path, str | Path) and data in Path(path).parents:
                read.add(Path(path).relative_to(data).parts[0])
            return reader(path, *arguments, **options)

        return spied

    for owner, name in (cv2, "imread"), (np, "load"), (Path, "open"), (Path, "read_bytes"):
        monkeypatch.setattr(owner, name, spy(getattr(owner, name)))
    assert rebuild(data) == 0
    made = {"scenes", "faces", "faces-fairface", "faces-rendered", "faces-profiles"}
    assert read == {True, "mesh", "fairface", "frl", "portraits", "panoramas", *made}
    model = Path(f"{data}-model")
    for name in "finder", "tracker", "eyelids":
        assert set(provenance.read(model, name).sources) == ALLOWED
    assert Monitor(model=model).update_eyelids(4, 4, 0).status == "tracking"

    assert "frl/003" not in set(pd.read_csv(data / "faces" / "faces.csv")["group"])
    table = pd.read_csv(data / "faces-fairface" / "faces.csv")
    assert f"fairface/train/{MARKS['tested']}.jpg" not in set(table["group"])
    assert (table["eye_state"][0], table["gap0"][0], table["eyes_visible"][1]) == ("shut", 0, 0)


@pytest.mark.parametrize(
    "stray",
    [
        *("faces/faces.csv", "faces-more/faces.csv", "scenes/scenes.csv", "gaze/gaze.csv"),
        *("eyes/infrared.npz", "footage/footage.csv", "backgrounds/cabins/1.jpg"),
    ],
)
def test_the_open_recipe_refuses_a_set_that_is_not_marked_open(public_sets, capsys, stray):
    (folder := (public_sets / stray).parent).mkdir()
    (public_sets / stray).touch()
    assert rebuild(public_sets) == 1
    assert f"The folder {folder.name} (terms: not stated)" in capsys.readouterr().err
    sources.write(folder, [provenance.Source("A study", "", "research only")])
    assert rebuild(public_sets) == 1
    assert "A study (terms: research only)" in capsys.readouterr().err


def test_labels_carry_the_terms_of_the_nets_that_made_them(public_sets):
    from edgedrowsy.lab.training.preparing import origins

    for model in "open", "default":
        found = origins("faces-fairface", public_sets, model_folder.locate(model))
        assert all(source.open for source in found) == (model == "open")


def test_the_shipped_open_model_is_open_and_shares_no_weights_with_the_default():
    folders = ours, theirs = model_folder.locate("open"), model_folder.locate("default")
    for name in model_folder.MODELS:
        record = provenance.read(ours, name)
        assert set(record.sources) == (set() if name == "drowsiness" else ALLOWED)
        assert not any("default" in parent or "0.1.0" in parent for parent in record.started_from)
        assert not provenance.read(theirs, name).open
    assert not set.intersection(*(set(model_folder.graphs(folder)) for folder in folders))
    assert not list(ours.glob("*.pt"))


@pytest.mark.parametrize("name", ["finder", "tracker", "eyelids"])
def test_an_open_net_has_the_layers_of_the_defaults(name):
    """So it costs as much."""
    onnx = pytest.importorskip("onnx")
    graphs = [
        onnx.load_from_string(model_folder.load(model_folder.locate(m), name).graphs[name]).graph
        for m in ("open", "default")
    ]
    ours, theirs = ([list(weights.dims) for weights in graph.initializer] for graph in graphs)
    assert ours == theirs


def test_the_open_model_wakes_a_sleeper():
    states = play_people(Monitor(model="open"), (2, [DRIVER]), (3.3, [asleep(DRIVER)]), rate=10)
    assert not ever(states[:20])
    assert "sleep" in states[-1].alerts


def test_the_record_has_the_credits_and_says_what_it_is():
    said = " ".join(provenance.describe(model_folder.locate("open")).split())
    for words in "Kärkkäinen", "DeBruine", "CC BY 4.0", "USC Institute", "not legal advice":
        assert words in said
    assert "NOT OPEN" not in said
    assert "NOT OPEN: MUCT" in provenance.describe(model_folder.locate("paper"))


def test_a_folder_without_a_record_is_not_open_and_a_damaged_one_is_named(tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "stored" / "model-1", tmp_path / "model")
    assert "terms: not recorded" in provenance.describe(folder)
    manifest = json.loads((folder / "finder.json").read_text())
    (folder / "finder.json").write_text(json.dumps(manifest | {"training": {"sources": [1]}}))
    with pytest.raises(ModelError, match=r"finder\.json is damaged"):
        provenance.describe(folder)
