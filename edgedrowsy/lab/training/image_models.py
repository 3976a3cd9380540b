"""Trains one of the three image nets from a data folder into a model folder."""

from pathlib import Path

import numpy as np
import torch

from edgedrowsy.lab.data import gaze, photos
from edgedrowsy.lab.training import checkpoints, eye_labels, warm_start
from edgedrowsy.lab.training.eyelid_task import EyelidTask
from edgedrowsy.lab.training.finder_task import FinderTask
from edgedrowsy.lab.training.fitting import Report, Task, fit
from edgedrowsy.lab.training.tracker_task import TrackerTask
from edgedrowsy.runtime import model_folder

_RATE, _WARM_RATE = 4e-3, 2.5e-3
_WARM_STEPS = 11_000  # A shorter run could not make up for what the full rate undoes.


def train(
    name: str, data: Path, output: Path, steps: int, seed: int, start: Path | None, report: Report
) -> None:
    """`start` is a model folder whose net is trained further."""
    graph = start and model_folder.load(start, name).graphs[name]
    sets, scenes = photos.training_sets(data), photos.load_scenes(data, "train")
    torch.manual_seed(seed)
    net, settings = checkpoints.IMAGE_NETS[name][0](), {}
    training: dict[str, object] = {"steps": steps, "seed": seed, "scenes": len(scenes)}
    training |= {set_name: len(faces) for set_name, faces in sets.items()}
    task: Task
    if name == "eyelids":
        strips = gaze.load_strips(data, "train") if (data / "gaze").is_dir() else []
        eyes = eye_labels.by_kind(sets, strips, photos.load_infrared(data, "train"))
        task = EyelidTask(eyes, scenes, seed)
        settings["outputs"], training["gaze"] = task.outputs(), len(strips)
    else:
        task = (FinderTask if name == "finder" else TrackerTask)(sets.values(), scenes, seed)
    if graph:
        inputs = np.concatenate([task.batch()[0] for _ in range(4)])
        warm_start.load(net, graph, torch.from_numpy(inputs))
        training["started_from_sha256"] = model_folder.digest(graph)
    rate = _WARM_RATE * min(steps / _WARM_STEPS, 1) if graph else _RATE
    net = fit(net, task, steps, rate, report)
    checkpoints.save_image_net(output, name, net, settings, training)
    torch.save(net.state_dict(), output / f"{name}.pt")
