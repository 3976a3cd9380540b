"""Trains the default drowsiness model from a data folder into a model folder, and loads it back."""

from dataclasses import asdict
from pathlib import Path

import torch

from edgedrowsy.lab.data import pvt
from edgedrowsy.lab.training import drowsiness_fit, export
from edgedrowsy.lab.training.drowsiness_net import CONTEXT_TICKS, FEATURES, DrowsinessNet
from edgedrowsy.runtime import model_folder


def to_model(net: DrowsinessNet) -> model_folder.Model:
    pooled = len(net.windows), FEATURES + 1
    graphs = {
        "drowsiness_encoder": export.to_onnx(net.encoder, (CONTEXT_TICKS,)),
        "drowsiness_head": export.to_onnx(net.head, pooled),
    }
    return model_folder.Model(graphs, {"kind": "ocular", "windows": net.windows})


def train(data: Path, output: Path, seed: int) -> None:
    recipe, recordings = drowsiness_fit.Recipe(), pvt.load_recordings(data)
    net = drowsiness_fit.fit(drowsiness_fit.make_lessons(recordings, recipe, seed), recipe)
    training = {"seed": seed, "recordings": len(recordings), **asdict(recipe)}
    model_folder.save(output, "drowsiness", to_model(net), training)
    torch.save(net.state_dict(), output / "drowsiness.pt")


def load_net(folder: Path) -> DrowsinessNet:
    """The torch model behind a folder's drowsiness graphs."""
    windows = [tuple(w) for w in model_folder.load(folder, "drowsiness").settings["windows"]]
    net = DrowsinessNet(windows)
    net.load_state_dict(torch.load(folder / "drowsiness.pt", weights_only=True))
    return net.eval()
