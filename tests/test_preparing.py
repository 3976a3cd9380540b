"""Rendered and model-labelled faces, and training from weights that exist."""

import cv2
import numpy as np
import pandas as pd
import pytest
import torch
from helpers import DRIVER, asleep, film, write_video

from edgedrowsy import Monitor
from edgedrowsy.cli import main
from edgedrowsy.driver.eye_state import EyeStateNet, _run
from edgedrowsy.lab.data import photos
from edgedrowsy.lab.evaluation.photos import show
from edgedrowsy.lab.training import checkpoints, eye_state_fit, warm_start
from edgedrowsy.runtime import model_folder
from edgedrowsy.runtime.backends.onnx_runtime import OnnxRunner
from edgedrowsy.synthetic.cabin import Cabin


def prepare(what, data, *options):
    return main(["prepare", what, "--data", str(data), *options])


def points(person):
    """What the mesh would save for a drawn person who looks ahead."""
    (right, y), (left, _) = person.eyes
    gap = person.eyelids[0] * person.span / 36.6 / 2
    eye = [(-11, 0), (11, 0), (-4, -gap), (4, -gap), (-4, gap), (4, gap), (0, 0)]
    rest = [(0, 53), (0, 53), (-19, 53), (19, 53), (0, -53), (0, 88), (-53, 10), (53, 10)]
    flat = [(x + u, y + v) for x in (right, left) for u, v in eye]
    return np.c_[flat + [(person.x + u, y + v) for u, v in rest], np.zeros(22)]


def test_rendered_faces_carry_the_gaze_that_the_net_reads(data, tmp_path, monitor):
    (tmp_path / "faces").mkdir()
    for name in "heads", "scenes", "faces/muct":
        (tmp_path / name).symlink_to(data / name)
    faces = pd.read_csv(data / "faces" / "faces.csv")
    faces[faces["source"] == "muct"][::30].to_csv(tmp_path / "faces" / "faces.csv", index=False)
    assert prepare("rendered", tmp_path, "--count", "40", "--seed", "9") == 0
    assert prepare("rendered", tmp_path) == 1  # It is never written over.
    rendered = photos.training_sets(tmp_path)[photos.RENDERED]
    read = [(show(monitor, face.image)[-1].gaze, np.degrees(face.gaze)) for face in rendered]
    assert np.nanmedian([np.abs(gaze - label) for gaze, label in read if gaze]) < 8


def test_time_tells_a_blink_from_a_look_down(tmp_path):
    low = DRIVER._replace(eyelids=(1.7, 1.7))
    story = (2, DRIVER), (0.2, asleep(DRIVER)), (2, DRIVER), (1, low), (1, DRIVER)
    for folder in "footage", "mesh":
        (tmp_path / folder).mkdir()
    for name in "ab":
        write_video(tmp_path / f"footage/{name}.mp4", film(*[(s, [p]) for s, p in story], rate=10))
    meshes = np.array([points(person) for s, person in story for _ in range(round(10 * s))])
    np.savez(tmp_path / "mesh" / "footage.npz", **{"a.mp4": meshes, "b.mp4": meshes})
    (tmp_path / "footage/footage.csv").write_text("file,group,split\na.mp4,a,train\nb.mp4,b,test\n")
    (tmp_path / "footage/episodes.csv").write_text("file,start,end,kind\n")
    assert prepare("footage", tmp_path) == 0
    table = pd.read_csv(tmp_path / "faces-footage" / "faces.csv")
    assert set(table["group"]) == {"footage/a"}
    assert table["eye_state"].value_counts()[["shut", "lowered"]].tolist() == [2, 10]
    assert (table["gaze_pitch"][table["eye_state"] == "lowered"] < -20).all()


def test_portraits_leave_out_children_and_photos_kept_for_testing(tmp_path, capsys):
    for folder in "fairface/fair_face", "faces", "mesh":
        (tmp_path / folder).mkdir(parents=True)
    person, rows = DRIVER._replace(x=80, y=62), ["file,age,gender,race"]
    for name, age, roll in ("adult", "30-39", 0), ("child", "3-9", 0), ("tested", "30-39", 25):
        image = Cabin(160, 160).film(person._replace(roll=roll))
        cv2.imwrite(str(tmp_path / "fairface" / "fair_face" / f"{name}.png"), image)
        rows.append(f"{name}.png,{age},Male,White")
    cv2.imwrite(str(tmp_path / "faces" / "a.png"), cv2.resize(image, (64, 64)))
    header = ",".join(["file", "group", "split", *photos.PLACES])
    (tmp_path / "faces" / "faces.csv").write_text(f"{header}\na.png,a,test,9,9,40,50,22,25,42,25\n")
    for part in "train", "val":
        (tmp_path / "fairface" / f"fairface_label_{part}.csv").write_text("\n".join(rows))
    np.savez(tmp_path / "mesh" / "fairface.npz", **{"adult.png": [points(person)]})
    assert prepare("fairface", tmp_path) == 0
    (row,) = pd.read_csv(tmp_path / "faces-fairface" / "faces.csv").to_dict("records")
    assert (row["group"], row["eye_state"], row["gaze_yaw"]) == ("fairface/adult.png", "open", 0)
    assert main(["evaluate", "fairness", "--data", str(tmp_path)]) == 0
    assert "Faces found: White 100 % n = 2" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize("name", ["finder", "tracker", "eyelids"])
def test_a_warm_start_computes_what_its_graph_did(name):
    graph = model_folder.load(model_folder.SHIPPED / "default", name).graphs[name]
    runner, net = OnnxRunner(graph, 8), checkpoints.IMAGE_NETS[name][0]()
    runner.input[:] = np.random.default_rng(0).normal(size=runner.input.shape)
    warm_start.load(net, graph, inputs := torch.from_numpy(runner.input))
    np.testing.assert_allclose(net(inputs).detach(), runner.run(8), atol=2e-3)


def test_the_eye_state_net_learns_that_sleepers_keep_still(monkeypatch):
    monkeypatch.setattr(eye_state_fit, "_STEPS", 200)
    alike = dict.fromkeys(("open", "lowered", "narrowed", "shut"), [[0.0] * 4])  # noqa: RUF024
    moves = {"still": [[0.0] * 11] * 6, "talking": [[0.0, *[2.0] * 10]], "yawning": [[2.0] * 11]}
    weights = eye_state_fit.fit(alike, moves, seed=0)
    assert EyeStateNet.of({"eye_state": weights})
    looks = _run(weights["looks"], [0.0] * 4)
    verdicts = [np.argmax(np.add(looks, _run(weights["movement"], m))) for m, *_ in moves.values()]
    assert verdicts == [3, 1, 2]


def test_a_model_without_gaze_is_refused_by_name(tmp_path, capsys):
    model_folder.complete(tmp_path, model_folder.locate("default"))
    model_folder.amend(tmp_path, "eyelids", {"outputs": ["distance", "visible", "x", "y"]})
    assert show(Monitor(model=tmp_path), Cabin().film(DRIVER))[-1].gaze is None
    assert main(["evaluate", "gaze", "--data", str(tmp_path), "--model", str(tmp_path)]) == 1
    assert "has no gaze" in capsys.readouterr().err
