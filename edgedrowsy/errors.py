"""The errors that the package raises beyond plain `ValueError` and `TypeError`."""


class VideoError(OSError):
    """A video source is missing, empty or unreadable."""


class ModelError(ValueError):
    """A model folder is missing, damaged or from a later release."""


class DataError(ValueError):
    """Training or evaluation data is missing or not in the documented format."""


class BackendError(RuntimeError):
    """The GPU, its driver, TensorRT or an engine is missing or cannot be trusted."""
