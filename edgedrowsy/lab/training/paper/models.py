"""Trains the paper's two CNNs from a data folder into a model folder."""

from pathlib import Path

import numpy as np
import torch

from edgedrowsy.driver.thresholds import OPEN_SHARE
from edgedrowsy.lab.data import photos, pvt
from edgedrowsy.lab.training import checkpoints
from edgedrowsy.lab.training.fitting import Report
from edgedrowsy.lab.training.paper import eyelid_net, streaming, temporal_fit
from edgedrowsy.lab.training.paper.temporal_net import TemporalNet
from edgedrowsy.runtime import model_folder

_EYELID_EPOCHS = 20


def train_eyelids(data: Path, output: Path, epochs: int | None, seed: int, report: Report) -> None:
    epochs = epochs or _EYELID_EPOCHS
    tables = (photos.face_table(data, split) for split in ("train", "validation"))
    training, validation = (photos.load_faces(data, t[t["gap0"].notna()]) for t in tables)
    net = eyelid_net.fit(training, validation, epochs, seed, report)
    checkpoints.save_image_net(
        output, "paper_eyelids", net, {}, {"epochs": epochs, "seed": seed, "faces": len(training)}
    )


def train_drowsiness(data: Path, output: Path, epochs: int | None, seed: int) -> None:
    """The first fold's validation subjects choose the epoch; all the others train."""
    recordings, epochs = pvt.load_recordings(data), epochs or temporal_fit.EPOCHS
    held = pvt.load_folds(data, recordings)[0].validation
    training, validation = (
        [r for r in recordings if (r.subject in held) == v] for v in (False, True)
    )
    net, _ = temporal_fit.fit(
        training, validation, temporal_fit.slow_shares(recordings), True, epochs, seed
    )
    open_level = np.median(
        [np.quantile(r.held_eyelids().max(axis=1), OPEN_SHARE) for r in training]
    )
    model = streaming.to_model(net, round(float(open_level), 3))
    model_folder.save(
        output, "drowsiness", model, {"epochs": epochs, "seed": seed, "recordings": len(training)}
    )
    torch.save(net.state_dict(), output / "drowsiness.pt")


def load_net(folder: Path) -> TemporalNet:
    """The whole-window torch model behind a folder's drowsiness graphs."""
    net = TemporalNet(0.0)
    net.load_state_dict(torch.load(folder / "drowsiness.pt", weights_only=True))
    return net.eval()
