"""The cumulative frequency response of a net's first layer: what it has learnt to listen to."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from edgedrowsy.voice.audio import RATE, Floats

_SIZE = 512
HZ = np.fft.rfftfreq(_SIZE, 1 / RATE)


def cumulative_response(filters: Floats) -> Floats:
    """The sum over filters of each one's magnitude at `HZ`, divided by its norm."""
    magnitudes = np.abs(np.fft.rfft(filters.reshape(len(filters), -1), _SIZE))
    return np.sum(magnitudes / np.linalg.norm(magnitudes, axis=1, keepdims=True), axis=0)


def plot(responses: Mapping[str, Floats]) -> Figure:
    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, response in responses.items():
        axes.plot(HZ, response / response.mean(), label=name)
    axes.set(
        title="Cumulative frequency response of the first layer",
        xlabel="Frequency, Hz",
        ylabel="Response over its mean",
        xlim=(0, HZ[-1]),
        ylim=(0, None),
    )
    axes.grid(alpha=0.3)
    axes.legend()
    return figure
