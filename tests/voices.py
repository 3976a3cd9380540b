"""Synthetic voices whose pitch, formants and timing are known. No accuracy is quoted from them."""

import av
import numpy as np
import pandas as pd
import soundfile
from scipy import signal

from edgedrowsy.voice.acoustics import tracks

RATE = 16000
FORMANTS = (600, 1300, 2500, 3500)


def harmonics(f0, amplitudes, seconds=1.0):
    phase = 2 * np.pi * f0 * np.arange(round(seconds * RATE)) / RATE
    return sum(a * np.cos(n * phase) for n, a in enumerate(amplitudes, 1)).astype(np.float32)


def vowel(f0, seconds=1.0, formants=FORMANTS, breath=0.003, seed=0):
    source = harmonics(f0, 1 / np.arange(1, int(7000 / f0)), seconds)
    source += breath * np.random.default_rng(seed).standard_normal(len(source))
    for hz in formants:
        pole = np.exp((-np.pi * 90 + 2j * np.pi * hz) / RATE)
        source = signal.lfilter([1], [1, -2 * pole.real, abs(pole) ** 2], source)
    return (0.3 * source / np.abs(source).max()).astype(np.float32)


def speech(f0=140, syllables=6, per_s=4.0, pause_s=0.0, seed=0):
    """Syllables on varying vowels, with one pause in the middle, over faint noise."""
    rng, parts = np.random.default_rng(seed), [np.zeros(RATE // 10)]
    for n in range(syllables):
        formants = np.array(FORMANTS) * rng.uniform(0.85, 1.15, 4)
        sound = vowel(f0 * rng.uniform(0.95, 1.05), 1 / per_s, formants, seed=seed)
        parts.append(sound * (0.15 + 0.85 * np.hanning(len(sound))))
        parts.append(np.zeros(round(pause_s * RATE) * (n + 1 == syllables // 2)))
    samples = np.concatenate([*parts, parts[0]])
    return (samples + 1e-4 * rng.standard_normal(len(samples))).astype(np.float32)


def rumble(samples):
    noise = np.random.default_rng(0).standard_normal(samples)
    return np.float32(0.5 * signal.lfilter(*signal.butter(4, 150, fs=RATE), noise))


def telephone(samples):
    line = signal.butter(6, [300, 3400], "bandpass", fs=RATE, output="sos")
    return np.float32(signal.sosfilt(line, samples))


def write_video(path, samples, codec, **options):
    """Its picture, the first track, goes on for two seconds after its sound."""
    with av.open(str(path), "w", options=options) as container:
        picture = container.add_stream("mpeg4", rate=25, width=32, height=32)
        sound = container.add_stream(codec, rate=48000, layout="mono") if codec else None
        for n in range(25 * len(samples) // RATE + 50):
            frame = av.VideoFrame.from_ndarray(np.full((32, 32), n % 256, np.uint8), format="gray")
            container.mux(picture.encode(frame))
            if sound and len(part := samples[n * RATE // 25 : (n + 1) * RATE // 25]):
                frame = av.AudioFrame.from_ndarray(part[None], format="fltp", layout="mono")
                frame.sample_rate, frame.pts = RATE, n * RATE // 25
                container.mux(sound.encode(frame))
        container.mux([*picture.encode(None), *(sound.encode(None) if sound else ())])
    return path


def write_audio(path, samples, codec="pcm_s16le", rate=RATE, layout="mono", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if codec == "libmp3lame":  # The copy in PyAV 19's wheel fails at random.
        resampled = signal.resample_poly(samples, rate, RATE)
        soundfile.write(path, np.tile(resampled, (len(av.AudioLayout(layout).channels), 1)).T, rate)
        return path
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=rate, layout=layout)
        shape = len(av.AudioLayout(layout).channels), np.shape(samples)[-1]
        channels = np.array(np.broadcast_to(samples, shape), np.float32, order="C")
        frame = av.AudioFrame.from_ndarray(channels, format="fltp", layout=layout)
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def analyses(monkeypatch):
    """A list that gains an entry each time that a recording is measured."""
    calls, analyse = [], tracks.analyse
    monkeypatch.setattr(tracks, "analyse", lambda *given: calls.append(1) or analyse(*given))
    return calls


def write_corpus(folder, speakers=24, each=3):
    """A ComParE folder with a CSV beside it. A higher KSS is a lower, slower voice."""
    rows, rng = [], np.random.default_rng(0)
    for speaker in range(speakers):
        kss, split = speaker * 7 % 9 + 1, "devel" if speaker % 4 == 3 else "train"
        for _ in range(each):
            name = f"{split}_{len(rows):04}.wav"
            samples = speech(230 - 14 * kss + rng.normal(0, 3), 5, 5.5 - kss / 4, seed=len(rows))
            write_audio(folder / "wav" / name, samples)
            rows.append((f"wav/{name}", kss, f"{speaker:03}", split, "ma ma", name))
    table = pd.DataFrame(rows, columns=["file", "kss", "speaker", "split", "text", "file_name"])
    table.iloc[:, :-1].to_csv(folder / "corpus.csv", index=False)
    (folder / "lab").mkdir()
    labels = table[["file_name", "kss"]].set_axis(["file_name", "label"], axis=1)
    labels.loc[len(labels)] = "test_0001.wav", 0
    write_audio(folder / "wav/test_0001.wav", speech())
    labels.astype(str).replace("0", "?").to_csv(folder / "lab/labels.csv", index=False)
    return folder
