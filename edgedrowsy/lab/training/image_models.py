"""Trains one of the three image nets from a data folder into a model folder."""

from pathlib import Path

import torch

from edgedrowsy.lab.data import photos
from edgedrowsy.lab.training import checkpoints
from edgedrowsy.lab.training.eyelid_task import EyelidTask
from edgedrowsy.lab.training.finder_task import FinderTask
from edgedrowsy.lab.training.fitting import Report, Task, fit
from edgedrowsy.lab.training.tracker_task import TrackerTask


def train(name: str, data: Path, output: Path, steps: int, seed: int, report: Report) -> None:
    faces = photos.load_faces(data, photos.face_table(data, "train"))
    scenes = photos.load_scenes(data, "train")
    torch.manual_seed(seed)
    net = checkpoints.IMAGE_NETS[name][0]()
    task: Task
    if name == "eyelids":
        task = EyelidTask(faces, scenes, photos.load_infrared(data, "train"), seed)
    else:
        task = (FinderTask if name == "finder" else TrackerTask)(faces, scenes, seed)
    training = {"steps": steps, "seed": seed, "faces": len(faces), "scenes": len(scenes)}
    checkpoints.save_image_net(output, name, fit(net, task, steps, report), training)
    torch.save(net.state_dict(), output / f"{name}.pt")
