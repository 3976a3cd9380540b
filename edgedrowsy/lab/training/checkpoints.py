"""Exports the torch checkpoints in a model folder."""

import pickle
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import nn

from edgedrowsy.errors import ModelError
from edgedrowsy.lab.training import drowsiness_model, export, image_nets
from edgedrowsy.lab.training.drowsiness_net import LONG_CONTEXT, DrowsinessNet
from edgedrowsy.lab.training.paper import eyelid_net
from edgedrowsy.paper import spec
from edgedrowsy.runtime import model_folder, netspec

IMAGE_NETS = {
    "finder": (image_nets.finder_net, netspec.FINDER_PIXELS),
    "tracker": (image_nets.tracker_net, netspec.TRACKER_PIXELS),
    "eyelids": (image_nets.eyelid_net, netspec.EYE_PIXELS),
    "paper_eyelids": (eyelid_net.eyelid_net, spec.EYE_PIXELS),
}


def save_image_net(
    folder: Path,
    name: str,
    net: nn.Module,
    settings: Mapping[str, object],
    training: Mapping[str, object],
) -> None:
    pixels = IMAGE_NETS[name][1]
    model = model_folder.Model({name: export.to_onnx(net, (1, pixels, pixels))}, settings)
    model_folder.save(folder, name, model, training)


def export_checkpoint(path: Path) -> None:
    name, folder = path.stem, path.parent
    training = {**model_folder.stored(folder, name, "training"), "checkpoint": path.name}
    net = DrowsinessNet(LONG_CONTEXT) if name == "drowsiness" else IMAGE_NETS[name][0]()
    try:
        weights = torch.load(path, "cpu", weights_only=True)
        if name == "eyelids":
            net = image_nets.eyelid_net(released=not any(key.endswith(".own") for key in weights))
        net.load_state_dict(weights)
    except (RuntimeError, TypeError, AttributeError, EOFError, pickle.UnpicklingError):
        raise ModelError(f"{path} is not a state_dict of the {name} net") from None
    if isinstance(net, DrowsinessNet):
        model_folder.save(folder, name, drowsiness_model.to_model(net), training)
    else:  # Only the manifest knows which of the outputs were taught.
        save_image_net(folder, name, net, model_folder.stored(folder, name, "settings"), training)
