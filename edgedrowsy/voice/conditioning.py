"""Takes out what a recorder adds and nobody hears: opposed channels, an offset and rumble."""

import functools
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, signal

Floats = NDArray[np.float32]

_OPPOSED = -0.3  # A correlation. Unrelated channels, such as a dead one, stay well above it.
_VOICE_HZ = 120  # Channels are compared above this, since they may share their rumble.
_RUMBLE_HZ, KEPT_HZ, _RUMBLE_DB = 34, 62, 70  # The lowest pitch that is tracked is 65 Hz.


def mixed(blocks: Iterable[Floats], rate: int) -> Iterator[Floats]:
    """The mean of each block's rows, after turning over those that would cancel the others.

    FFmpeg's own mix would also make a stereo copy 3 dB louder than the original.
    """
    products = np.zeros((0, 0))
    for block in blocks:
        if len(block) == 1:
            yield block[0]
            continue
        voice = signal.sosfilt(_above_rumble(rate), block - block[:, :1])
        # Summed over the blocks so far, so that a pause does not decide.
        products = voice @ voice.T + (products if len(products) == len(block) else 0)
        energies = products.diagonal()
        lead = np.argmax(energies >= energies.max() / 2)  # Near equals must not take turns.
        opposed = products[lead] < _OPPOSED * np.sqrt(energies[lead] * energies)
        yield np.where(opposed, -1, 1).astype(np.float32) @ block / len(block)


def without_rumble(blocks: Iterable[Floats], rate: int) -> Iterator[Floats]:
    """As many samples, with no delay or change of phase: the waveform nets hear their shape."""
    reach, response = _high_pass(rate)
    rest, started = np.zeros(0, np.float32), False
    for block in blocks:
        rest = np.concatenate([rest, block])
        if len(rest) > 2 * reach:
            # The ends are mirrored, because silence beyond them would turn an offset into a thump.
            rest, started = rest if started else np.pad(rest, (reach, 0), "reflect"), True
            yield _filtered(rest, reach, response)
            rest = rest[-2 * reach :]
    if len(rest):
        rest = np.pad(rest, (0 if started else reach, reach), "reflect")
        yield _filtered(rest, reach, response)


def _filtered(samples: Floats, reach: int, response: NDArray[np.complex64]) -> Floats:
    """All but `reach` at each end. SciPy's convolutions would transform the taps every time."""
    size = 2 * (len(response) - 1)
    step, count = size - 2 * reach, len(samples) - 2 * reach
    pieces = sliding_window_view(np.pad(samples, (0, -count % step)), size)[::step]
    return fft.irfft(fft.rfft(pieces) * response)[:, 2 * reach :].ravel()[:count]


@functools.cache
def _above_rumble(rate: int) -> NDArray[np.float64]:
    return signal.butter(4, _VOICE_HZ, "highpass", fs=rate, output="sos")


@functools.cache
def _high_pass(rate: int) -> tuple[int, NDArray[np.complex64]]:
    """How far its taps reach to each side, and their transform."""
    length, beta = signal.kaiserord(_RUMBLE_DB, (KEPT_HZ - _RUMBLE_HZ) / (rate / 2))
    low = signal.firwin(length | 1, (_RUMBLE_HZ + KEPT_HZ) / 2, window=("kaiser", beta), fs=rate)
    taps = (signal.unit_impulse(len(low), "mid") - low).astype(np.float32)
    return len(taps) // 2, fft.rfft(taps, 4 << len(taps).bit_length())
