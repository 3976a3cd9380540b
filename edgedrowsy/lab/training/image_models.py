"""Trains one of the three image nets from a data folder into a model folder."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from edgedrowsy.errors import DataError
from edgedrowsy.lab.data import gaze, photos
from edgedrowsy.lab.training import checkpoints, eye_labels, warm_start
from edgedrowsy.lab.training.eyelid_task import EyelidTask
from edgedrowsy.lab.training.finder_task import FinderTask
from edgedrowsy.lab.training.fitting import Report, Task, fit
from edgedrowsy.lab.training.job import Job
from edgedrowsy.lab.training.tracker_task import TrackerTask
from edgedrowsy.runtime import model_folder, provenance

_RATE, _WARM_RATE = 4e-3, 2.5e-3
_WARM_STEPS = 11_000  # A shorter run could not make up for what the full rate undoes.


def sets_of(name: str, job: Job) -> list[str]:
    """The folders of the data that this net learns from."""
    further = job.present("eyes", "gaze") if name == "eyelids" else []
    return [*photos.set_names(job.data), "scenes", *further]


def face_task(name: str, data: Path, split: str, seed: int) -> Task:
    sets, scenes = photos.training_sets(data, split), photos.load_scenes(data, split)
    return (FinderTask if name == "finder" else TrackerTask)(sets.values(), scenes, seed)


def labelled_eyes(data: Path, split: str) -> dict[str, list[eye_labels.Pair]]:
    strips = gaze.load_strips(data, split) if (data / "gaze").is_dir() else []
    sets = photos.training_sets(data, split)
    return eye_labels.by_kind(sets, strips, photos.load_infrared(data, split))


def new_net(name: str, job: Job, task: Task) -> nn.Module:
    torch.manual_seed(job.seed)
    net = checkpoints.IMAGE_NETS[name][0]()
    if job.start:
        graph = model_folder.load(job.start, name).graphs[name]
        inputs = np.concatenate([task.batch()[0] for _ in range(4)])
        warm_start.load(net, graph, torch.from_numpy(inputs))
    return net


def train(name: str, job: Job, steps: int, report: Report, rate: float | None = None) -> None:
    record = job.admit(sets_of(name, job), job.ancestry(name))
    task: Task
    if name == "eyelids":
        if "exact" not in (eyes := labelled_eyes(job.data, "train")):
            raise DataError("faces.csv has no open eyes with gap0 and gap1, so no eyelids to learn")
        task = EyelidTask(eyes, photos.load_scenes(job.data, "train"), job.seed)
        settings = {"outputs": task.outputs()}
    else:
        task, settings = face_task(name, job.data, "train", job.seed), {}
    rate = rate or (_WARM_RATE * min(steps / _WARM_STEPS, 1) if job.start else _RATE)
    net = fit(new_net(name, job, task), task, steps, rate, report)
    checkpoints.save_image_net(job.output, name, net, settings, {"steps": steps, "seed": job.seed})
    provenance.write(job.output, name, record)
    torch.save(net.state_dict(), job.output / f"{name}.pt")
