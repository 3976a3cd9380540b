"""The eyes that fine-tuning learns from and is checked on, and how a net reads the latter."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from edgedrowsy.camera.frames import Frame
from edgedrowsy.errors import DataError
from edgedrowsy.lab.labelling import own
from edgedrowsy.lab.labelling.own import Example, Say
from edgedrowsy.lab.training import eye_labels, image_models
from edgedrowsy.lab.training.eye_edits import PATCH_SPAN
from edgedrowsy.lab.training.eye_labels import OPEN, SHUT_UNITS, Pair
from edgedrowsy.lab.training.job import Job
from edgedrowsy.runtime.backends.onnx_runtime import OnnxRunner
from edgedrowsy.runtime.netspec import EYE_SPANS

Eyes = dict[str, list[Pair]]
_HELD_SHARE, _LEAST_A_STATE = 0.2, 5


def hold_out(examples: Sequence[Example], say: Say) -> list[bool]:
    """About a fifth, by whole people, with some of each state on both sides if that can be."""
    people = [example.person for example in examples]
    if len(set(people)) < 2:
        say("Who is who is unknown, so the held-out eyes may flatter: give each person a folder")
        seen, totals = Counter[str](), Counter(example.state for example in examples)
        people = []
        for example in examples:  # Neighbouring files are often the same person's.
            people.append(str(5 * seen[example.state] // totals[example.state]))
            seen[example.state] += 1
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for person, example in zip(people, examples, strict=True):
        counts[person][example.state] += 1
    totals, taken, held = sum(counts.values(), Counter[str]()), Counter[str](), set()

    def misfit(some: Counter[str]) -> float:
        shares = [some[state] / total for state, total in totals.items()]
        return sum(abs(share - _HELD_SHARE) + (share == 0) + 9 * (share == 1) for share in shares)

    for person in sorted(counts, key=lambda name: zlib.crc32(name.encode(errors="replace"))):
        if misfit(taken + counts[person]) < misfit(taken):
            taken += counts[person]
            held.add(person)
    if not held:
        raise DataError("nobody can be held out: open and shut eyes each need two people or more")
    return [person in held for person in people]


def sets_of(job: Job) -> list[str]:
    """Sorted pictures and videos have their sources.csv at the top of the data."""
    loose = job.labels or any(own.sorted_pictures(job.data))
    return [*["."] * bool(loose), *job.present("eyes")]


def gather(job: Job, say: Say) -> tuple[Eyes, Eyes]:
    """By kind: those to learn from, and those held out."""
    assert job.start is not None
    if job.is_tabled:
        learnt, held = (image_models.labelled_eyes(job.data, s) for s in ("train", "validation"))
        return learnt, held
    examples = own.in_folders(job.data, job.start, say) + own.in_arrays(job.data)
    if job.labels:
        examples += own.in_videos(job.data, job.labels, job.start, say)
    counts = Counter(example.state for example in examples)
    if min(counts["open"], counts["shut"]) < _LEAST_A_STATE:
        raise DataError(
            f"{job.data} has {counts['open']} open and {counts['shut']} shut eyes, and fine-tuning "
            f"needs {_LEAST_A_STATE} of each: pictures in open/ and shut/, videos with --labels, "
            "eyes/infrared.npz, or faces/faces.csv"
        )
    learnt, held = {}, {}
    for (picture, state, person), is_held in zip(examples, hold_out(examples, say), strict=True):
        pair = eye_labels.named(picture, state, person)
        (held if is_held else learnt).setdefault(f"own {state}", []).append(pair)
    return learnt, held


def errors(graph: bytes, eyes: Mapping[str, Sequence[Pair]]) -> dict[str, tuple[float, int]]:
    """Each figure that these eyes' labels allow, with the number behind it."""
    net, pairs, outputs = OnnxRunner(graph, 2), [p for some in eyes.values() for p in some], []
    for pair in pairs:
        for slot, eye in enumerate(pair):
            side, middle = len(eye.patch) if eye.bare else PATCH_SPAN, len(eye.patch) / 2
            Frame(eye.patch).crop(net.input, slot, middle, middle, EYE_SPANS * side, 0.0)
        outputs += net.run(2).tolist()[: 1 if pair[0].bare else 2]
    labelled = [eye for pair in pairs for eye in pair[: 1 if pair[0].bare else 2]]
    low, high, visible = np.array([(eye.low, eye.high, eye.visible) for eye in labelled]).T
    distance, score = np.array(outputs)[:, :2].T
    shut, hidden = distance < SHUT_UNITS, score < 0
    figures = {
        "Open eyes read as shut, %": 100 * shut[(visible == 1) & (low >= OPEN[0])],
        "Shut eyes read as open, %": 100 * ~shut[(visible == 1) & (high < SHUT_UNITS)],
        "Visible eyes read as hidden, %": 100 * hidden[visible == 1],
        "Hidden eyes read as visible, %": 100 * ~hidden[visible == 0],
        "Eyelid distance, mean error in units": np.abs(distance - low)[low == high],
    }
    return {name: (float(v.mean()), len(v)) for name, v in figures.items() if len(v)}
