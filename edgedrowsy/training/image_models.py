"""Trains one of the three image nets from a data folder into a model folder."""

from pathlib import Path

import torch

from edgedrowsy import model_folder, netspec
from edgedrowsy.training import export, image_nets, photos
from edgedrowsy.training.eyelid_task import EyelidTask
from edgedrowsy.training.finder_task import FinderTask
from edgedrowsy.training.fitting import Report, Task, fit
from edgedrowsy.training.tracker_task import TrackerTask


def train(name: str, data: Path, output: Path, steps: int, seed: int, report: Report) -> None:
    faces = photos.load_faces(data, photos.face_table(data, "train"))
    scenes = photos.load_scenes(data, "train")
    torch.manual_seed(seed)
    task: Task
    if name == "finder":
        net, pixels = image_nets.finder_net(), netspec.FINDER_PIXELS
        task = FinderTask(faces, scenes, seed)
    elif name == "tracker":
        net, pixels = image_nets.tracker_net(), netspec.TRACKER_PIXELS
        task = TrackerTask(faces, scenes, seed)
    else:
        net, pixels = image_nets.eyelid_net(), netspec.EYE_PIXELS
        task = EyelidTask(faces, scenes, photos.load_infrared(data, "train"), seed)
    graph = export.to_onnx(fit(net, task, steps, report), (1, pixels, pixels))
    training = {"steps": steps, "seed": seed, "faces": len(faces), "scenes": len(scenes)}
    model_folder.save(output, name, model_folder.Model({name: graph}, {}), training)
    torch.save(net.state_dict(), output / f"{name}.pt")
