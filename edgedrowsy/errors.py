"""The errors that the package raises beyond plain `ValueError` and `TypeError`."""

from collections.abc import Mapping


class VideoError(OSError):
    """A video source is missing, empty or unreadable."""


class ModelError(ValueError):
    """A model folder is missing, damaged or from a later release."""


class DataError(ValueError):
    """Training or evaluation data is missing or not in the documented format."""


class BackendError(RuntimeError):
    """The GPU, its driver, TensorRT or an engine is missing or cannot be trusted."""


class AudioError(ValueError):
    """Recordings are missing, damaged, silent, too short or too long."""

    def __init__(self, problems: Mapping[str, str]) -> None:
        super().__init__(problems)
        self.problems = problems  # By file.

    def __str__(self) -> str:
        return "\n".join(f"{file} {problem}" for file, problem in self.problems.items())
