"""Sections 6.1 and 6.2 of the paper: its eyelid CNN against dlib's landmarks alone."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edgedrowsy.camera.frames import Frame
from edgedrowsy.eyes.eyelids import crop_eyes
from edgedrowsy.lab.data import photos
from edgedrowsy.lab.evaluation import Figure
from edgedrowsy.lab.evaluation.photos import frontal_sets
from edgedrowsy.paper import load_face_stage, spec
from edgedrowsy.runtime import model_folder
from edgedrowsy.runtime.backends.onnx_runtime import OnnxRunner
from edgedrowsy.runtime.netspec import UNITS_PER_SPAN

_CONVERGED_UNITS = 6.0  # Like the paper, leave out faces on which the landmarks went astray.


def evaluate_paper_eyelids(data: Path, model: str, split: str) -> Iterator[Figure]:
    stage = load_face_stage()
    from edgedrowsy.paper.face_stage import to_track

    folder = model_folder.locate("paper" if model == "default" else model)
    net = OnnxRunner(model_folder.load(folder, "paper_eyelids").graphs["paper_eyelids"], 2)
    for name, rows in frontal_sets(photos.face_table(data, split)):
        errors = []
        for face in photos.load_faces(data, rows):
            for width, points in stage.landmarks(face.image)[:1]:
                track, eyes = to_track(width, points), points[36:48].reshape(2, 6, 2)
                per_pixel = UNITS_PER_SPAN / track.span
                misses = np.linalg.norm(eyes.mean(axis=1) - face.eyes, axis=1) * per_pixel
                if misses.max() < _CONVERGED_UNITS:
                    crop_eyes([(Frame(face.image), track)], net.input, spec.EYE_SPANS)
                    gaps = np.linalg.norm(eyes[:, [1, 2]] - eyes[:, [5, 4]], axis=2).mean(axis=1)
                    truth = face.gaps * per_pixel
                    errors.append([misses, net.run(2)[:, 0] - truth, gaps * per_pixel - truth])
        yield Figure(
            f"{name}: faces that the face stage found",
            100 * len(errors) / len(rows),
            "%",
            len(rows),
        )
        for what, values in zip(
            ("eye centres", "eyelids by the CNN", "eyelids by landmarks"),
            zip(*errors, strict=True),
            strict=False,
        ):
            yield Figure(
                f"{name}: {what}, RMSE",
                float(np.sqrt(np.mean(np.square(values)))),
                "units",
                2 * len(errors),
            )
