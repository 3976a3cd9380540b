"""Checks the voice package on public speech. None of it has sleepiness labels."""

import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from edgedrowsy import voice
from edgedrowsy.lab.evaluation import Figure, voice_copies
from edgedrowsy.runtime import model_folder
from edgedrowsy.voice import audio
from edgedrowsy.voice.metrics import regression
from edgedrowsy.voice.reading.recogniser import DEFAULT
from edgedrowsy.voice.recording import Progress, Recording, each
from edgedrowsy.voice.system import System, labels_of
from edgedrowsy.voice.waveform.system import NETS

_VOICESAUCE = {
    **{"f0_hz": "strF0", "f1_hz": "sF1", "f2_hz": "sF2", "f3_hz": "sF3"},
    **{"a1_db": "A1u", "a2_db": "A2u", "a3_db": "A3u", "cpp_db": "CPP"},
    **{"h1_h2_db": "H1H2u", "h2_h4_db": "H2H4u", "h4_h2k_db": "H42Ku"},
}
_DEVELOPMENT = ("beijing_f3_50_a.flac", "cant_f6_40_b.flac", "hmong_m6_24_c.flac")
_DEVELOPMENT_ACTORS = ("09", "10", "12")
_ENROLLED = 3  # Clips of each speaker; the others are to be identified.
_STEADY = ["f0_hz", "f1_hz", "f2_hz"]
_RESTED, _DRAWS = (2, 3, 5, 10), 5
_WHISPER = "openai/whisper-tiny"


class VoiceChecks:
    def __init__(self, speech: Path, work: Path, progress: Progress | None = None) -> None:
        self._speech, self._work, self._cache, self._progress = (
            speech,
            work,
            work / "cache",
            progress,
        )

    def voicesauce(self) -> Iterator[Figure]:
        folder = self._speech / "voicesauce"
        theirs = pd.read_csv(folder / "voicesauce_strf0_1ms.csv.gz").replace(0, np.nan)
        theirs = theirs[theirs["t_ms"] % 10 == 0].drop_duplicates(["Filename", "t_ms"])
        ours = pd.concat(
            pd.DataFrame(voice.frame_features(folder / file))
            .iloc[(rows["t_ms"] // 10).astype(int)]
            .set_axis(rows.index)
            for file, rows in theirs.groupby("Filename")
        ).loc[theirs.index]
        found = ours["f0_hz"][theirs["strF0"].notna()].notna()
        yield Figure("VoiceSauce's frames that we find voiced", 100 * found.mean(), "%", len(found))
        for name, column in _VOICESAUCE.items():
            unit, size = ("%", theirs[column] / 100) if name.endswith("_hz") else ("dB", 1)
            errors = (ours[name] - theirs[column]).abs() / size
            held_out = errors[~theirs["Filename"].isin(_DEVELOPMENT)]
            for clips, part in (("all clips", errors), ("held-out clips", held_out)):
                yield Figure(f"{name}, median error, {clips}", part.median(), unit, part.count())

    def recordings(self) -> Iterator[Figure]:
        def measure(recording: Recording) -> pd.DataFrame:
            copies = voice_copies.copies(Path(folder), audio.read(recording.path))
            frames = {kind: pd.DataFrame(voice.frame_features(p))[_STEADY] for kind, p in copies}
            return pd.concat(frames, names=["kind", "frame"]).assign(
                speaker=recording.speaker, clip=recording.path.name
            )

        with tempfile.TemporaryDirectory() as folder:
            read = self._corpus("librispeech_read")
            frames = pd.concat(each(read, measure, "copies", self._progress))
        speakers, clips = (
            frames.groupby(["kind", unit], sort=False)[_STEADY].median()
            for unit in ("speaker", "clip")
        )
        for kind in speakers.index.unique("kind")[1:]:
            worst, moves = (
                100 * (m.loc[kind] / m.loc["clean"] - 1).abs() for m in (speakers, clips)
            )
            for name in _STEADY:
                yield Figure(
                    f"{kind}: {name} moves, worst speaker", worst[name].max(), "%", len(worst)
                )
                ninth = moves[name].quantile(0.9)
                yield Figure(f"{kind}: {name} moves, nine clips in ten", ninth, "%", len(moves))

    def comparisons(self) -> Iterator[Figure]:
        clips = pd.read_csv((folder := self._speech / "emodb") / "metadata.csv")
        clips["file"], rng = clips["file"].map(folder.joinpath), np.random.default_rng(0)
        neutral = clips[clips["emotion"] == "neutral"].groupby("speaker")["file"].agg(list)
        for emotion in ("neutral", "boredom"):
            for count in _RESTED:
                outcomes = [
                    self._compared(clip.file, rng.choice(others, count, replace=False).tolist())
                    for clip in clips[clips["emotion"] == emotion].itertuples()
                    if len(others := [f for f in neutral[clip.speaker] if f != clip.file]) >= count
                    for _ in range(_DRAWS if len(others) > count else 1)
                ]
                name, shares = f"{emotion} against {count} neutral", 100 * np.mean(outcomes, axis=0)
                yield Figure(f"{name}: measures flagged", shares[0], "%", len(outcomes))
                yield Figure(f"{name}: channel warnings", shares[1], "%", len(outcomes))
        with tempfile.TemporaryDirectory() as scratch:
            call = Path(scratch) / "call.wav"
            warned = [
                self._compared(voice_copies.telephone(call, audio.read(file)), files)[1]
                for own in neutral
                for file, files in ((f, [other for other in own if other != f]) for f in own)
            ]
        yield Figure(
            "telephone against neutral: channel warnings", 100 * np.mean(warned), "%", len(warned)
        )

    def _compared(self, file: Path, rested: list[Path]) -> tuple[float, bool]:
        """The share of the measures that are flagged, and whether the channels are."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", voice.ChannelWarning)
            differences = voice.compare(file, rested, cache=self._cache).values()
        flagged = np.mean([d.finding in ("lower", "higher") for d in differences])
        return float(flagged), any(w.category is voice.ChannelWarning for w in caught)

    def ivectors(self, one_in: int = 1) -> Iterator[Figure]:
        """The extractors learn from `one_in` so many of the background speakers."""
        background = self._corpus("librispeech_speakers")[::one_in]
        read = self._corpus("librispeech_read")
        speakers = pd.Series([recording.speaker for recording in read])
        enrolled = (speakers.groupby(speakers).cumcount() < _ENROLLED).to_numpy()
        for name in ("mfcc", "vqual"):
            extractor = voice.IVectors(features=name, cache=self._cache, progress=self._progress)
            vectors = extractor.fit(background).transform(read)
            known = pd.DataFrame(vectors[enrolled]).groupby(speakers[enrolled].to_numpy()).mean()
            likeness = vectors[~enrolled] @ known.T.to_numpy() / np.linalg.norm(known, axis=1)
            right = known.index[likeness.argmax(axis=1)] == speakers[~enrolled].to_numpy()
            yield Figure(
                f"speakers identified, {name} i-vectors", 100 * right.mean(), "%", len(right)
            )

    def rate(self) -> Iterator[Figure]:
        folder, rows = self._speech / "emodb", []
        for file, marks in pd.read_csv(folder / "syllables.csv").groupby("file"):
            rate = np.sum(marks["syllable"] != ".") / np.ptp(marks["start_s"].to_numpy())
            entropy = voice.frame_features(folder / file, cache=self._cache)["entropy"].mean()
            summary = voice.features(folder / file, cache=self._cache)
            rows.append((rate, entropy, summary["entropy"], summary["syllables_per_s"]))
        names = "mean entropy", "median entropy while speaking", "syllables_per_s"
        for name, r in zip(names, np.corrcoef(np.transpose(rows))[0, 1:], strict=True):
            yield Figure(f"r of the marked syllable rate with {name}", r, "", len(rows))

    def quality(self, shuffles: int = 20) -> Iterator[Figure]:
        yield from self._regression(system := voice.QualitySystem(), shuffles)
        for name in ("emodb", "librispeech_read"):
            rows = pd.DataFrame(system.predictions(self._corpus(name)))
            yield _unfamiliar(f"quality: unfamiliar, {name}", rows)
            if name == "emodb":
                held_out = [r.speaker not in _DEVELOPMENT_ACTORS for r in self._corpus(name)]
                yield _unfamiliar("quality: unfamiliar, emodb's held-out actors", rows[held_out])

    def waveform(self, shuffles: int = 3) -> Iterator[Figure]:
        system = voice.WaveformSystem(pretrain=self._articulatory())
        yield from self._regression(system, shuffles)
        yield from self._regression(system.set_params(nets=NETS), 0, "six nets")
        yield from self._regression(voice.WaveformSystem(), 0, "no pre-training")

    def articulation(self) -> Iterator[Figure]:
        nets = self._articulatory()
        unseen = {"native": self._corpus("librispeech_read"), "learners": self._speechocean()[1]}
        for who, recordings in unseen.items():
            for name, share in nets.evaluate(recordings).items():
                yield Figure(f"{name}, unseen {who}", 100 * share, "%")

    def reading(self, shuffles: int = 20) -> Iterator[Figure]:
        training, unseen = self._speechocean()
        everyone = training + unseen
        usual = voice.ReadingSystem(cache=self._cache, progress=self._progress)
        variants = {
            "default": usual,
            "recognition errors alone": clone(usual).set_params(features=["asr"]),
            "acoustic features alone": clone(usual).set_params(features=["acoustic"]),
            "errors of two recognisers": clone(usual).set_params(
                features=["asr"], recognisers=[DEFAULT, _WHISPER], language="en"
            ),
        }
        scores = {name: system.cross_validate(everyone) for name, system in variants.items()}
        model = self._saved(usual, training)
        scores["saved, on test speakers"] = model.evaluate(unseen)
        for name, figures in scores.items():
            for metric in ("unweighted_average_recall", "f1", "auc"):
                yield Figure(
                    f"reading, {name}: {metric}", figures[metric], "", int(figures["speakers"])
                )
        means = pd.Series([r.label for r in unseen]).groupby([r.speaker for r in unseen])
        classes = means.transform("mean") > model.report_["threshold"]
        yield from _doubts("reading", pd.DataFrame(model.predictions(unseen)), classes)
        alone = [replace(recording, speaker=None) for recording in unseen]
        yield from _doubts("reading, one clip", pd.DataFrame(model.predictions(alone)), classes)
        controls = (
            usual.cross_validate(voice.shuffle_labels(everyone, n)) for n in range(shuffles)
        )
        yield from _controls("reading", [c["unweighted_average_recall"] for c in controls])

    def _regression(self, system: System, shuffles: int, variant: str = "") -> Iterator[Figure]:
        (training, unseen), name = self._speechocean(), f"{system.name} {variant}".strip()
        system.set_params(cache=self._cache, progress=self._progress)
        rows = pd.DataFrame(self._saved(system, training, name).predictions(unseen))
        figures = regression(unseen, rows["prediction"])
        for metric in ("spearman_rho", "mean_absolute_error"):
            yield Figure(f"{name}: {metric}", figures[metric], "", len(unseen))
        yield from _doubts(name, rows, labels_of(unseen))
        controls = (clone(system).fit(voice.shuffle_labels(training, n)) for n in range(shuffles))
        yield from _controls(name, [c.evaluate(unseen)["spearman_rho"] for c in controls])

    def _saved(self, system: System, training: list[Recording], name: str = "") -> System:
        system.fit(training).save(folder := self._work / (name or system.name))
        return voice.load_model(folder, cache=self._cache, progress=self._progress)

    def _articulatory(self) -> "voice.ArticulatoryNets":
        if not model_folder.has(folder := self._work / "articulatory", model_folder.VOICE):
            nets = voice.ArticulatoryNets(cache=self._cache, progress=self._progress)
            nets.fit(self._corpus("librispeech_speakers")).save(folder)
        return voice.load_model(folder, cache=self._cache, progress=self._progress)

    def _corpus(self, name: str, label: str | None = None) -> list[Recording]:
        return voice.load_corpus(self._speech / name / "metadata.csv", label)

    def _speechocean(self) -> tuple[list[Recording], list[Recording]]:
        """Every third speaker is for testing."""
        corpus = self._corpus("speechocean", "total")
        test = set(sorted({str(recording.speaker) for recording in corpus})[::3])
        return [r for r in corpus if r.speaker not in test], [
            r for r in corpus if r.speaker in test
        ]


def _doubts(name: str, rows: pd.DataFrame, truth: ArrayLike) -> Iterator[Figure]:
    covered = (rows["low"] <= truth) & (rows["high"] >= truth)
    yield Figure(f"{name}: 90% intervals cover", 100 * covered.mean(), "%", len(rows))
    yield Figure(f"{name}: their mean width", (rows["high"] - rows["low"]).mean(), "", len(rows))
    yield _unfamiliar(f"{name}: unfamiliar, speechocean", rows)


def _unfamiliar(name: str, rows: pd.DataFrame) -> Figure:
    return Figure(name, 100 * rows["unfamiliar"].map(bool).mean(), "%", len(rows))


def _controls(name: str, scores: list[float]) -> Iterator[Figure]:
    if scores:
        yield Figure(f"{name}, shuffled labels: mean", float(np.mean(scores)), "", len(scores))
        yield Figure(f"{name}, shuffled labels: best", max(scores), "", len(scores))
