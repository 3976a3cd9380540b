"""Copies of a recording, as recorders, containers and telephone lines would deliver it."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from scipy import signal

from edgedrowsy.voice.audio import RATE, Floats

_LINE = signal.butter(6, [300, 3400], "bandpass", fs=RATE, output="sos")
_RUMBLE = signal.butter(8, 30, fs=RATE, output="sos")


def write(path: Path, samples: Floats, codec: str = "pcm_s16le", rate: int = RATE) -> Path:
    """`samples` are at 16 kHz, with a row for each channel if there are two."""
    channels = np.ascontiguousarray(np.atleast_2d(samples), np.float32)
    layout = "mono" if len(channels) == 1 else "stereo"
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=rate, layout=layout)
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(channels, format="fltp", layout=layout)
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def telephone(path: Path, samples: Floats) -> Path:
    return write(path, signal.sosfilt(_LINE, samples), "pcm_mulaw", 8000)


def copies(folder: Path, samples: Floats) -> Iterator[tuple[str, Path]]:
    """The clean one first. Each may be overwritten by the next."""
    samples, wav = 0.3 * samples / np.abs(samples).max(), folder / "copy.wav"
    rumble = signal.sosfilt(_RUMBLE, np.random.default_rng(0).standard_normal(len(samples)))
    yield "clean", write(wav, samples)
    yield "offset", write(wav, samples + 0.05)
    yield "rumble", write(wav, samples + 0.3 * rumble / np.abs(rumble).max())
    yield "opposed channels", write(wav, np.array([samples, -samples]))
    yield "FLAC, 44.1 kHz", write(folder / "copy.flac", samples, "flac", 44100)
    yield "AAC in MP4", write(folder / "copy.mp4", samples, "aac")
    yield "Opus in WebM", write(folder / "copy.webm", samples, "libopus", 48000)
    yield "telephone", telephone(wav, samples)
