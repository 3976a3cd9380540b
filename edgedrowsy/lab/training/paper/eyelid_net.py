"""The eyelid CNN of section 4.2, trained as in section 5.1 on the faces with eyelid landmarks."""

import copy
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edgedrowsy.camera.frames import Frame
from edgedrowsy.errors import DataError
from edgedrowsy.lab.data.photos import FacePhoto
from edgedrowsy.lab.training.fitting import Report, fast_precision
from edgedrowsy.paper.spec import EYE_PIXELS, EYE_SPANS
from edgedrowsy.runtime.netspec import UNITS_PER_SPAN

_DEPTHS = (32, 32, 64, 64, 128, 128, 256, 256)
_BATCH, _RATE, _SMOOTHING = 32, 0.001428, 0.9886
_CENTRE_ERROR_UNITS = 1.2  # That of the paper's face stage (section 6.1).


def eyelid_net() -> nn.Module:
    """As the authors built it: convolutions pad by 1, pools by 0, the last has no batch norm."""
    layers: list[nn.Module] = []
    for index, (inputs, depth) in enumerate(zip((1, *_DEPTHS), _DEPTHS, strict=False)):
        layers += [nn.Conv2d(inputs, depth, 3, padding=1), nn.ReLU(inplace=True)]
        if index < len(_DEPTHS) - 1:
            layers += [nn.BatchNorm2d(depth), *[nn.MaxPool2d(2)] * (index % 2)]
    return nn.Sequential(*layers, nn.MaxPool2d(3), nn.Flatten(), nn.Linear(_DEPTHS[-1], 1))


def _eye_images(faces: Sequence[FacePhoto], rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Each labelled eye, mirrored or not, and centred no better than a face stage would."""
    eyes = [(face, side) for face in faces for side in (0, 1) if face.gaps[side] >= 0]
    if len(eyes) < 2:
        raise DataError("the paper's eyelid CNN needs gap0 and gap1 in train and validation rows")
    crops = np.empty((len(eyes), 1, EYE_PIXELS, EYE_PIXELS), np.float32)
    for slot, (face, side) in enumerate(eyes):
        error = rng.normal(0, _CENTRE_ERROR_UNITS / math.sqrt(2) * face.span / UNITS_PER_SPAN, 2)
        x, y = face.eyes[side] + error
        Frame(face.image).crop(
            crops, slot, x, y, rng.choice((-1, 1)) * EYE_SPANS * face.span, face.roll
        )
    gaps = [[face.gaps[side] * UNITS_PER_SPAN / face.span] for face, side in eyes]
    return torch.from_numpy(crops), torch.tensor(gaps).float()


def fit(
    training: Sequence[FacePhoto],
    validation: Sequence[FacePhoto],
    epochs: int,
    seed: int,
    report: Report,
) -> nn.Module:
    """The net of the epoch with the lowest validation loss."""
    torch.manual_seed(seed)
    rng, (check_images, check_gaps) = (
        np.random.default_rng(seed),
        _eye_images(validation, np.random.default_rng(0)),
    )
    net = best = eyelid_net().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser, lowest = torch.optim.RMSprop(net.parameters(), _RATE, alpha=_SMOOTHING), math.inf
    for epoch in range(epochs):
        images, gaps = _eye_images(training, rng)
        # The paper keeps its rate throughout; a short run has to let it fall.
        optimiser.param_groups[0]["lr"] = _RATE * (1 - epoch / epochs) ** 2
        net.train()
        for batch in torch.randperm(len(images)).split(_BATCH):
            with fast_precision():
                guesses = net(images[batch])
            optimiser.zero_grad()
            functional.mse_loss(guesses.float(), gaps[batch]).backward()
            optimiser.step()
        with torch.no_grad():
            loss = functional.mse_loss(net.eval()(check_images), check_gaps).item()
        if loss < lowest:
            best, lowest = copy.deepcopy(net), loss
        report(epoch + 1, epochs, loss)
    return best.to(memory_format=torch.contiguous_format)
