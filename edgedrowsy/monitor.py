"""The public monitors. They check arguments and hold the lock; `pipeline.py` does the work."""

import operator
import os
import threading
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from edgedrowsy import checks
from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.camera.frames import FrameFormat
from edgedrowsy.driver.calibration import Calibration
from edgedrowsy.face.seat import check_region
from edgedrowsy.pipeline import Arrival, Pipeline
from edgedrowsy.runtime import model_folder
from edgedrowsy.runtime.backends import open_backend
from edgedrowsy.runtime.latency import BUDGETS_MS, Latency, Stopwatch
from edgedrowsy.state import State

MOST_CAMERAS = 1024
Image = Any  # A numpy array, an object with `__cuda_array_interface__`, or None.
_Self = TypeVar("_Self", bound="_Cameras")


class _Cameras:
    """What `Monitor` and `MonitorGroup` share, which is all but the shape of their arguments."""

    def __init__(
        self,
        model: str | os.PathLike[str],
        backend: str,
        face_stage: str,
        device: int | None,
        engines: str | os.PathLike[str] | None,
        cameras: Sequence[Mapping[str, Any]],
    ) -> None:
        if face_stage not in ("default", "paper"):
            raise ValueError(f"face_stage must be 'default' or 'paper', not {face_stage!r}")
        if face_stage == "paper" and backend == "tensorrt":
            raise ValueError("face_stage='paper' runs on the CPU only")
        self._formats = [
            FrameFormat(camera["pixel_format"], camera["rotation"], camera["bit_depth"])
            for camera in cameras
        ]
        self._regions = [check_region(camera["driver_region"]) for camera in cameras]
        self._settings = [_check_settings(camera["settings"]) for camera in cameras]
        calibrations = [_check_calibration(camera["calibration"]) for camera in cameras]
        self._lock = threading.Lock()
        self._watches = {name: Stopwatch(budget) for name, budget in BUDGETS_MS.items()}
        folder = model_folder.locate(model)
        runs_on = open_backend(backend, os.fspath(model), len(cameras), device, engines)
        pipeline = Pipeline(folder, runs_on, len(cameras), face_stage, self._watches)
        self._pipeline: Pipeline | None = pipeline
        self._cameras = list(
            map(
                pipeline.new_camera,
                range(len(cameras)),
                self._regions,
                self._settings,
                calibrations,
            )
        )

    def _open_pipeline(self) -> Pipeline:
        if self._pipeline is None:
            raise ValueError("the monitor is closed")
        return self._pipeline

    def _arrival(self, index: int, image: Image, time: float, speed_kmh: float | None) -> Arrival:
        return (
            self._cameras[index],
            None
            if image is None
            else self._open_pipeline().backend.frame(image, self._formats[index]),
            checks.finite("time", time),
            None if speed_kmh is None else checks.optional("speed_kmh", speed_kmh),
        )

    def _reset(self, indices: Sequence[int]) -> None:
        with self._lock:
            new_camera = self._open_pipeline().new_camera
            for i in indices:
                self._cameras[i] = new_camera(i, self._regions[i], self._settings[i], Calibration())

    @property
    def latency(self) -> Latency:
        """Each module's time a call, beside the paper's budget for it."""
        with self._lock:
            return Latency(self._watches)

    def close(self) -> None:
        """Release the models. Latency and calibration can still be read."""
        with self._lock:
            self._pipeline = None

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Monitor(_Cameras):
    """Watches one driver through one camera. docs/api.md describes the options."""

    def __init__(
        self,
        *,
        model: str | os.PathLike[str] = "default",
        backend: str = "cpu",
        face_stage: str = "default",
        device: int | None = None,
        engines: str | os.PathLike[str] | None = None,
        pixel_format: str | None = None,
        rotation: int = 0,
        driver_region: Sequence[float] | None = None,
        bit_depth: int | None = None,
        settings: AlertSettings | None = None,
        calibration: Calibration | Mapping[str, Any] | None = None,
    ) -> None:
        camera = {
            "pixel_format": pixel_format,
            "rotation": rotation,
            "driver_region": driver_region,
            "bit_depth": bit_depth,
            "settings": settings,
            "calibration": calibration,
        }
        super().__init__(model, backend, face_stage, device, engines, [camera])

    def update(self, image: Image, time: float, *, speed_kmh: float | None = None) -> State:
        """Take a frame. `time` is in seconds, from any origin; `image=None` is `poll(time)`."""
        with self._lock:
            return self._open_pipeline().take_frames([self._arrival(0, image, time, speed_kmh)])[0]

    def update_eyelids(
        self,
        right: float | None,
        left: float | None,
        time: float,
        *,
        speed_kmh: float | None = None,
    ) -> State:
        """Take eyelid distances from your own tracker. None or NaN is an unseen eye."""
        eyelids = checks.optional("right", right), checks.optional("left", left)
        time, speed_kmh = checks.finite("time", time), checks.optional("speed_kmh", speed_kmh)
        with self._lock:
            return self._open_pipeline().take_eyelids(self._cameras[0], eyelids, time, speed_kmh)

    def poll(self, time: float) -> State:
        """The state at `time` if no frame has come. Safe from a watchdog thread."""
        return self.update(None, time)

    def reset(self) -> None:
        """Start again, with a new driver and a new clock."""
        self._reset([0])

    @property
    def calibration(self) -> Calibration:
        """What has been learnt about this driver; pass it to a later `Monitor`."""
        with self._lock:
            return self._cameras[0].driver.calibration


class MonitorGroup(_Cameras):
    """Watches `n` cameras as a batch. Each camera option may be a list of `n`."""

    def __init__(
        self,
        n: int,
        *,
        model: str | os.PathLike[str] = "default",
        backend: str = "cpu",
        face_stage: str = "default",
        device: int | None = None,
        engines: str | os.PathLike[str] | None = None,
        pixel_format: str | Sequence[str | None] | None = None,
        rotation: int | Sequence[int] = 0,
        driver_region: Sequence[Any] | None = None,
        bit_depth: int | Sequence[int | None] | None = None,
        settings: AlertSettings | Sequence[AlertSettings | None] | None = None,
        calibration: Calibration | Mapping[str, Any] | Sequence[Any] | None = None,
    ) -> None:
        if not 1 <= operator.index(n) <= MOST_CAMERAS:
            raise ValueError(f"n must be 1 to {MOST_CAMERAS}, not {n}")
        if isinstance(driver_region, list | tuple) and all(map(checks.is_number, driver_region)):
            driver_region = [driver_region] * n
        options = {
            "pixel_format": pixel_format,
            "rotation": rotation,
            "driver_region": driver_region,
            "bit_depth": bit_depth,
            "settings": settings,
            "calibration": calibration,
        }
        lists = {
            name: _one_each(name, value, n) if isinstance(value, list | tuple) else [value] * n
            for name, value in options.items()
        }
        super().__init__(
            model,
            backend,
            face_stage,
            device,
            engines,
            [{k: v[i] for k, v in lists.items()} for i in range(n)],
        )

    def update(
        self,
        images: Sequence[Image],
        times: Sequence[float],
        *,
        speeds_kmh: Sequence[float | None] | None = None,
    ) -> list[State]:
        """Take one frame, or None, from each camera."""
        n = len(self._cameras)
        images, times = _one_each("images", images, n), _one_each("times", times, n)
        speeds = [None] * n if speeds_kmh is None else _one_each("speeds_kmh", speeds_kmh, n)
        with self._lock:
            pipeline = self._open_pipeline()
            return pipeline.take_frames(list(map(self._arrival, range(n), images, times, speeds)))

    def reset(self, index: int | None = None) -> None:
        """Start one camera again, or all of them."""
        indices = range(len(self._cameras))
        if index is not None and operator.index(index) not in indices:
            raise ValueError(f"there is no camera {index} among {len(indices)}")
        self._reset(indices if index is None else [index])

    @property
    def calibrations(self) -> list[Calibration]:
        with self._lock:
            return [camera.driver.calibration for camera in self._cameras]


def _one_each(name: str, values: Sequence[Any], n: int) -> Sequence[Any]:
    if not hasattr(values, "__len__"):
        raise TypeError(f"{name} must be a list with one item a camera")
    if len(values) != n:
        raise ValueError(f"{name} has {len(values)} items for {n} cameras")
    return values


def _check_settings(settings: object) -> AlertSettings:
    if not isinstance(settings, AlertSettings | None):
        raise TypeError(f"settings must be AlertSettings, not {type(settings).__name__}")
    return settings or AlertSettings()


def _check_calibration(calibration: object) -> Calibration:
    if isinstance(calibration, Mapping):
        return Calibration.from_dict(calibration)
    if not isinstance(calibration, Calibration | None):
        raise TypeError(f"calibration must be a Calibration, not {type(calibration).__name__}")
    return calibration or Calibration()
