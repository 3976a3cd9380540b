"""Trains any one model by its name, and rebuilds each shipped model from its public sets."""

import subprocess
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgedrowsy.drowsiness.thresholds import PUBLISHED
from edgedrowsy.errors import DataError
from edgedrowsy.lab.data import open_sets, photos, sources
from edgedrowsy.lab.training import drowsiness_model, image_models, preparing, stand_ins
from edgedrowsy.lab.training.eyelid_task import EyelidTask
from edgedrowsy.lab.training.fitting import Report
from edgedrowsy.lab.training.job import Job
from edgedrowsy.lab.training.paper import models as paper
from edgedrowsy.runtime import model_folder, provenance
from edgedrowsy.runtime.provenance import Record

STEPS = {"finder": 25_000, "tracker": 30_000, "eyelids": 32_000}
RENDERS = 12_000
_MESH_SCRIPT = Path(__file__).parents[3] / "labelling" / "mesh.py"
_STAND_IN_BATCHES = 250


class Run(NamedTuple):
    net: str
    steps: int
    seed: int = 0
    rate: float | None = None  # A run that has one goes on from the last.


# The open model's runs. Its first tracker labels the profiles that the face mesh missed.
_OPEN_RENDERS = 9000
_OPEN_FIRST = Run("tracker", 4500)
_OPEN_RUNS = (
    *(Run("eyelids", 4000), Run("finder", 5000), Run("tracker", 6000, 1, 2.5e-3)),
    *(Run("eyelids", 9500, 1, 3e-3), Run("finder", 4500, 1, 3e-3)),
    Run("tracker", 2800, 2, 1.5e-3),
)


class Trainer(NamedTuple):
    """`steps`, `epochs` and `renders` replace every default."""

    progress: Callable[[str], AbstractContextManager[Report]]
    say: Callable[[str], None]
    steps: int | None = None
    epochs: int | None = None
    renders: int | None = None
    mesh_python: Path | None = None

    def train(self, name: str, job: Job, steps: int = 0, rate: float | None = None) -> None:
        with self.progress(name) as report:
            if name in STEPS:
                image_models.train(name, job, self.steps or steps or STEPS[name], report, rate)
            elif name == "eye-state":
                from edgedrowsy.lab.training import eye_state_fit

                eye_state_fit.train(job)
            elif name == "paper-eyelids":
                record = job.admit(["faces"], Record())
                paper.train_eyelids(job.data, job.output, self.epochs, job.seed, report)
                provenance.write(job.output, "paper_eyelids", record)
            else:
                record = job.admit(["pvt"], Record())
                if name == "drowsiness":
                    drowsiness_model.train(job.data, job.output, job.seed)
                else:
                    paper.train_drowsiness(job.data, job.output, self.epochs, job.seed)
                provenance.write(job.output, "drowsiness", record)
        self.say(f"Trained {name} into {job.output}")

    def rebuild(self, model: str, job: Job) -> None:
        {"open": self._open, "default": self._default, "paper": self._paper}[model](job)

    def _mesh(self, job: Job, name: str) -> None:
        if (job.data / "mesh" / f"{name}.npz").exists():
            return
        if not (self.mesh_python and self.mesh_python.exists() and _MESH_SCRIPT.exists()):
            raise DataError(
                f"there is no {job.data / 'mesh' / name}.npz. Making it needs a checkout, and "
                "MediaPipe's Python: `make .venv-mediapipe/installed`, or --mesh-python"
            )
        self.say(f"Running the face mesh over {name}")
        command = self.mesh_python, _MESH_SCRIPT, job.data, name
        if (done := subprocess.run(command, capture_output=True, check=False)).returncode:
            why = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise DataError(f"the face mesh failed on {name}: {why}")

    def _prepare(self, job: Job, name: str, model: Path | None = None, renders: int = 0) -> None:
        """A set that is already there is kept."""
        if job.open_only:
            sources.require_open(preparing.origins(name, job.data, model))
        if not (job.data / name / f"{name.partition('-')[0]}.csv").exists():
            count = preparing.make(name, job.data, model, job.seed, self.renders or renders)
            self.say(f"Wrote {count} pictures into {job.data / name}")
        job.admit([name], Record())

    def _open(self, job: Job) -> None:
        job = job._replace(open_only=True)
        open_sets.require(job.data)
        stray = (*photos.set_names(job.data), "scenes", "eyes", "gaze", "footage")
        job.admit(
            [name for name in stray if any(job.data.glob(f"{name}/*.[cn][sp][vz]"))], Record()
        )
        for name in "portraits", "frl", "fairface":
            self._mesh(job, name)
        for name in "scenes", "faces", "faces-fairface", photos.RENDERED:
            self._prepare(job, name, renders=_OPEN_RENDERS)
        for run in _OPEN_FIRST, *_OPEN_RUNS:
            start = job.output if run.rate else None
            self.train(
                run.net, job._replace(seed=job.seed + run.seed, start=start), run.steps, run.rate
            )
            if run is _OPEN_FIRST:
                self._prepare(job, "faces-profiles", job.output)
        write_thresholds(job.output)
        write_stand_ins(job)
        self.train("eye-state", job)

    def _default(self, job: Job) -> None:
        """Nets that know only DATA/faces label the further sets."""
        for name in "fairface", "footage":
            self._mesh(job, name)
        self._prepare(job, photos.RENDERED, renders=RENDERS)
        for name, steps in STEPS.items():
            self.train(name, job, steps // 2)
        self.train("drowsiness", job)
        for name in "faces-fairface", "faces-footage":
            self._prepare(job, name, job.output)
        for name in STEPS:
            self.train(name, job._replace(seed=job.seed + 1, start=job.output))
        self.train("eye-state", job)

    def _paper(self, job: Job) -> None:
        for name in "paper-eyelids", "paper-drowsiness":
            self.train(name, job)


def write_thresholds(folder: Path) -> None:
    model_folder.save(
        folder, "drowsiness", model_folder.Model({}, {"kind": "thresholds", **PUBLISHED}), {}
    )
    provenance.write(folder, "drowsiness", Record())


def write_stand_ins(job: Job) -> None:
    job.admit(image_models.sets_of("eyelids", job), Record())
    eyes, scenes = (
        image_models.labelled_eyes(job.data, "train"),
        photos.load_scenes(job.data, "train"),
    )
    task = EyelidTask(eyes, scenes, job.seed, close_ups=False)
    crops = np.concatenate([task.unlit()[0] for _ in range(_STAND_IN_BATCHES)])
    stand_ins.fit(crops, job.output, job.seed)
