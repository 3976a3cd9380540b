"""Voice features against Praat and against real time, and an hour-long file."""

import json
import subprocess
import sys

import numpy as np
import parselmouth
import pytest
from needs import DATA
from parselmouth.praat import call
from race import race
from voices import write_audio

from edgedrowsy import voice
from edgedrowsy.voice import audio
from edgedrowsy.voice.acoustics import tracks

COMMAND = """
import json, pathlib, sys, time
from edgedrowsy.cli import main
assert main(["voice", "features", sys.argv[1], "--json"]) == 0
peak = pathlib.Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
print(json.dumps([time.process_time(), int(peak) / 1e3]))
"""


@pytest.fixture(scope="module")
def files():
    if not (folder := DATA / "speech").is_dir():
        pytest.skip("needs the real speech: set EDGEDROWSY_DATA")
    return {
        name: sorted((folder / name / "audio").iterdir()) for name in ("emodb", "librispeech_read")
    }


def praat(samples):
    """At our 10 ms step, with the quicker of its two line fits."""
    sound = parselmouth.Sound(samples.astype(float), audio.RATE)
    sound.to_pitch_ac(0.01, 65)
    sound.to_formant_burg(0.01)
    cepstrogram = call(sound, "To PowerCepstrogram", 65, 0.01, 5000, 50)
    fit = 0.001, 0, "Straight", "Least squares"
    call(cepstrogram, "Get CPPS", False, 0.01, 0.001, 65, 330, 0.05, "Parabolic", *fit)


@pytest.mark.parametrize("corpus", ["emodb", "librispeech_read"])
def test_voice_features(benchmark, report, files, corpus):
    paths = files[corpus][-60:]
    sounds = list(map(audio.read, paths))
    contenders = {
        "features of samples": lambda n: tracks.analyse([sounds[n]]),
        "Praat": lambda n: praat(sounds[n]),
        "voice.features of a file": lambda n: voice.features(paths[n]),
    }
    report.add(corpus, timings := race(benchmark, contenders, rounds=12, calls=5))
    ours, theirs, from_file = (timing["cpu_ms"] for timing in timings.values())
    mean_ms = 1e3 * np.mean(list(map(len, sounds))) / audio.RATE
    report.goal(f"Voice features over Praat, {corpus}", theirs / ours, at_least=2)
    report.goal(f"voice.features over real time, {corpus}", mean_ms / from_file, at_least=100)


def test_an_hour_of_speech(benchmark, report, files, tmp_path):
    samples, runs = np.concatenate(list(map(audio.read, files["librispeech_read"]))), {}

    def run(minutes):
        path = write_audio(tmp_path / "a.wav", np.resize(samples, minutes * 60 * audio.RATE))
        printed = subprocess.check_output([sys.executable, "-c", COMMAND, path])
        runs[minutes] = json.loads(printed.splitlines()[-1])

    run(1)
    benchmark.pedantic(run, [60])
    report.goal("voice features over real time, an hour", 3600 / runs[60][0], at_least=100)
    for minutes, (_, peak_mb) in runs.items():
        report.goal(f"voice features of {minutes} min, peak memory, MB", peak_mb, at_most=400)
