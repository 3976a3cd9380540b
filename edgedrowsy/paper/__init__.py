"""The run-time side of `Monitor(model="paper")` and of the paper's face stage."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgedrowsy.paper.face_stage import PaperFaceStage


def load_face_stage() -> "PaperFaceStage":
    try:
        from edgedrowsy.paper.face_stage import PaperFaceStage
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"the paper's face stage needs {error.name}: install the extra, pip install '.[paper]'",
            name="dlib",
        ) from None
    return PaperFaceStage()
