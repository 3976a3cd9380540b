"""Fine-tunes an image net on a little data, without losing what it knew, and compares the two."""

import copy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edgedrowsy.errors import DataError
from edgedrowsy.lab.data import photos
from edgedrowsy.lab.labelling.own import Say
from edgedrowsy.lab.training import checkpoints, image_models, tuning_eyes
from edgedrowsy.lab.training.eye_labels import SHUT_UNITS
from edgedrowsy.lab.training.eyelid_task import MIX, EyelidTask
from edgedrowsy.lab.training.fitting import Report, Task, fit
from edgedrowsy.lab.training.job import Job
from edgedrowsy.lab.training.stand_ins import StandIns
from edgedrowsy.runtime import model_folder, provenance
from edgedrowsy.runtime.backends.onnx_runtime import OnnxRunner

STEPS = 900
_RATE = 1e-3
_OWN_MIX = {"own open": 20, "own shut": 20, "own lowered": 5, "own hidden": 5}
_REHEARSED_PAIRS = 48
_SIDE, _UNLABELLED, _REHEARSAL = 2.0, 0.3, 0.6  # Weights in the loss.
# What a change of each of the eye net's outputs costs: they are units, logits, shares and radians.
_EYE_COSTS = torch.tensor([1.0, 0.15, 5, 5, 4, 4, 0.1, 0.1, 0.1, 0.1])
_PULL = 0.003  # Towards the weights that it started from.
_CHECKED_BATCHES, _CHECKED_PAIRS = 8, 1000

Rows = list[list[str]]


class _Anchored:
    """A task whose loss also holds a net near where it started."""

    weight_decay = 0.0

    def __init__(self, task: Task, net: nn.Module) -> None:
        self._task, self._net, self.before = task, net, copy.deepcopy(net).requires_grad_(False)

    def batch(self) -> tuple[np.ndarray, np.ndarray]:
        return self._task.batch()

    def loss(self, output: Tensor, target: Tensor) -> Tensor:
        weights = zip(self._net.parameters(), self.before.parameters(), strict=True)
        moved = sum((now - then).square().sum() for now, then in weights)
        return self._task.loss(output, target) + _PULL * moved


class _Rehearsing(_Anchored):
    """The eye net must also read stand-ins as it did, and keep the user's eyes' places and gaze."""

    def __init__(self, task: Task, net: nn.Module, seed: int) -> None:
        super().__init__(task, net)
        self._stand_ins, self._taught = StandIns(seed), torch.empty(0)

    def batch(self) -> tuple[np.ndarray, np.ndarray]:
        inputs, targets = super().batch()
        inputs = np.concatenate([inputs, self._stand_ins.pairs(_REHEARSED_PAIRS)])
        self._taught = self.before(torch.from_numpy(inputs))
        return inputs, targets

    def loss(self, output: Tensor, target: Tensor) -> Tensor:
        own = len(target)
        drift = functional.smooth_l1_loss(
            output * _EYE_COSTS, self._taught * _EYE_COSTS, reduction="none", beta=0.1
        )
        unlabelled = (drift[:own, 2:6] * target[:, 3:7].isnan()).sum(1).mean()
        rehearsed = drift[own:].sum(1).mean()
        kept = _UNLABELLED * unlabelled + _REHEARSAL * rehearsed
        return super().loss(output[:own], target) + _SIDE * _wrong_side(output[:own], target) + kept


def _wrong_side(output: Tensor, target: Tensor) -> Tensor:
    """A few hundred eyes hold few near the line between open and shut, so those must count more."""
    side = (target[:, 0] > SHUT_UNITS).float() - (target[:, 1] < SHUT_UNITS).float()
    return (functional.softplus(3 * side * (SHUT_UNITS - output[:, 0])) * side.abs()).mean()


def _eye_rows(graphs: list[bytes], held: tuning_eyes.Eyes, seed: int) -> Rows:
    before, after = (tuning_eyes.errors(graph, held) for graph in graphs)
    rows = [[name, f"{b:.2f}", f"{after[name][0]:.2f}", str(n)] for name, (b, n) in before.items()]
    inputs, shut = StandIns(seed + 1).pairs(_CHECKED_PAIRS), []
    for graph in graphs:
        net = OnnxRunner(graph, len(inputs))
        net.input[:] = inputs
        shut.append(f"{100 * np.mean(net.run(len(inputs))[:, 0] < SHUT_UNITS):.2f}")
    return [*rows, ["Forgetting: made-up eyes read as shut, %", *shut, str(len(inputs))]]


@torch.no_grad()
def _loss_rows(nets: list[nn.Module], held: Task) -> Rows:
    batches = [tuple(map(torch.from_numpy, held.batch())) for _ in range(_CHECKED_BATCHES)]
    losses = [np.mean([held.loss(net(x), y).item() for x, y in batches]) for net in nets]
    return [["Loss", *(f"{loss:.3f}" for loss in losses), str(sum(len(x) for x, _ in batches))]]


def tune(name: str, job: Job, steps: int, report: Report, say: Say) -> Rows:
    """Returns a table of the held-out people's figures, before and after."""
    assert job.start is not None
    start, tabled = model_folder.load(job.start, name), job.is_tabled
    sets = image_models.sets_of(name, job) if tabled else tuning_eyes.sets_of(job)
    placed_by = () if tabled else provenance.read(job.start, "tracker").sources
    record = job.admit(sets, job.ancestry(name).adding(placed_by))
    task: Task
    if name == "eyelids":
        eyes, held = tuning_eyes.gather(job, say)
        scenes = photos.load_scenes(job.data, "train") if tabled and job.present("scenes") else []
        task = EyelidTask(
            eyes, scenes, job.seed, {k: -(-n // 2) for k, n in MIX.items()} | _OWN_MIX
        )
    elif tabled:
        task, unseen = (
            image_models.face_task(name, job.data, split, job.seed)
            for split in ("train", "validation")
        )
    else:
        raise DataError(
            f"the {name} learns from faces/faces.csv and scenes/, which {job.data} lacks"
        )
    net = image_models.new_net(name, job, task)
    guarded = _Rehearsing(task, net, job.seed) if name == "eyelids" else _Anchored(task, net)
    net = fit(net, guarded, steps, _RATE, report, keep_norms=True)
    training = {"steps": steps, "seed": job.seed}
    checkpoints.save_image_net(job.output, name, net, start.settings, training)
    provenance.write(job.output, name, record)
    if name == "eyelids":
        graphs = [model.graphs[name] for model in (start, model_folder.load(job.output, name))]
        rows = _eye_rows(graphs, held, job.seed)
    else:
        rows = _loss_rows([guarded.before, net], unseen)
    return [[f"{name}, on held-out people", "before", "after", "n"], *rows]
