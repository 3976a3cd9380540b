"""The paper's three CNNs and its fusion MLP."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from edgedrowsy.lab.training.export import to_onnx
from edgedrowsy.voice.cache import Arrays
from edgedrowsy.voice.waveform.windows import LENGTH


class Layer(NamedTuple):
    filters: int
    width: int
    shift: int
    pool: int = 1


_DROPOUT = 0.2  # This and the batch norms are not in the paper, which had 77 hours of speech.
_TOP = Layer(512, 4, 2), Layer(512, 3, 1)
ARCHITECTURES = {  # The convolutions, and the units of the hidden layer.
    "subsegmental": ((Layer(128, 30, 10, 2), Layer(256, 10, 5, 3), *_TOP), 100),
    "segmental": ((Layer(128, 300, 100, 2), Layer(256, 5, 2), *_TOP), 100),
    "articulatory": ((Layer(80, 30, 10, 3), Layer(60, 7, 1, 3), Layer(60, 7, 1, 3)), 1024),
}


class WaveNet(nn.Module):
    """Windows to logits. The convolutions are one row high, which runs faster than 1-D ones."""

    def __init__(self, architecture: str, classes: int) -> None:
        super().__init__()
        layers, hidden = ARCHITECTURES[architecture]
        self.convolutions, channels, length = nn.Sequential(), 1, LENGTH
        for filters, width, shift, pool in layers:
            self.convolutions.append(nn.Conv2d(channels, filters, (1, width), (1, shift)))
            if pool > 1:
                self.convolutions.append(nn.MaxPool2d((1, pool)))
            self.convolutions.extend([nn.BatchNorm2d(filters), nn.ReLU()])
            channels, length = filters, ((length - width) // shift + 1) // pool
        self.hidden = nn.Sequential(
            nn.Flatten(),
            nn.Dropout(_DROPOUT),
            nn.Linear(channels * length, hidden),
            nn.ReLU(),
            nn.Dropout(_DROPOUT),
        )
        self.output = nn.Linear(hidden, classes)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, windows: Tensor) -> Tensor:
        centred = windows - windows.mean(1, keepdim=True)
        level = centred.square().mean(1, keepdim=True).sqrt() + 1e-6
        return self.output(self.hidden(self.convolutions((centred / level)[:, None, None])))


def transferred(weights: Arrays, classes: int) -> WaveNet:
    """An articulatory net with those weights, under a new output layer."""
    net = WaveNet("articulatory", classes)
    learnt = {name: torch.tensor(w) for name, w in weights.items() if not name.startswith("output")}
    net.load_state_dict({**net.state_dict(), **learnt})
    return net


def fusion(nets: int, classes: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(nets * classes, 128), nn.ReLU(), nn.Dropout(0.1), nn.Linear(128, classes)
    )


def weights_of(net: nn.Module) -> Arrays:
    return {name: tensor.contiguous().numpy() for name, tensor in net.state_dict().items()}


def export(net: nn.Module, inputs: int = LENGTH) -> bytes:
    """The graph gives posteriors."""
    return to_onnx(nn.Sequential(net, nn.Softmax(1)), (inputs,))
