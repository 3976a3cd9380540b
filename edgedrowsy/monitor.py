"""The public monitors, and the wiring: frames to measurements, and measurements to states.

The paper's "eye image" and "eyelids distance" modules run in `_see`, its "drowsiness" in `_judge`.
"""

import math
import operator
import os
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

from edgedrowsy import checks, forks
from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.camera.frames import FrameFormat
from edgedrowsy.driver.calibration import Calibration
from edgedrowsy.driver.eye_state import EyeStateNet
from edgedrowsy.driver.roster import check_id
from edgedrowsy.drowsiness.stream import TemporalModel
from edgedrowsy.drowsiness.thresholds import Thresholds
from edgedrowsy.face.region import Region, check_region
from edgedrowsy.judging import Judge
from edgedrowsy.paper.stream import PaperTemporalModel
from edgedrowsy.records import Camera, Measurement, make
from edgedrowsy.runtime import model_folder
from edgedrowsy.runtime.backends import Backend, open_backend
from edgedrowsy.runtime.latency import BUDGETS_MS, Latency, Stopwatch
from edgedrowsy.seeing import View, Vision
from edgedrowsy.state import State

MOST_CAMERAS = 1024
Image = Any  # A numpy array, an object with `__cuda_array_interface__`, or None.
_Self = TypeVar("_Self", bound="_Cameras")


class _Setup(NamedTuple):
    """One camera's options, checked."""

    layout: FrameFormat
    region: Region | None
    settings: AlertSettings
    calibration: Calibration

    @classmethod
    def of(
        cls,
        pixel_format: str | None,
        rotation: int,
        bit_depth: int | None,
        driver_region: Sequence[float] | None,
        driver_side: str | None,
        settings: object,
        calibration: object,
    ) -> "_Setup":
        if not isinstance(settings, AlertSettings | None):
            raise TypeError(f"settings must be AlertSettings, not {type(settings).__name__}")
        return cls(
            FrameFormat(pixel_format, rotation, bit_depth),
            check_region(driver_region, driver_side),
            settings or AlertSettings(),
            _check_calibration(calibration) or Calibration(),
        )


class _Nets(NamedTuple):
    backend: Backend
    vision: Vision
    temporal: TemporalModel | Thresholds
    eye_state: EyeStateNet | None


def _temporal(model: model_folder.Model, backend: Backend, n: int) -> TemporalModel | Thresholds:
    if (kind := model.settings["kind"]) == "thresholds":
        return Thresholds(model.settings)
    return (PaperTemporalModel if kind == "paper" else TemporalModel)(model, backend, n)


class _Cameras:
    """What `Monitor` and `MonitorGroup` share, which is all but the shape of their arguments."""

    _nets: _Nets | None = None

    def __init__(
        self,
        model: str | os.PathLike[str],
        backend: str,
        face_stage: str,
        device: int | None,
        engines: str | os.PathLike[str] | None,
        setups: Sequence[_Setup],
    ) -> None:
        if face_stage not in ("default", "paper"):
            raise ValueError(f"face_stage must be 'default' or 'paper', not {face_stage!r}")
        if face_stage == "paper" and backend == "tensorrt":
            raise ValueError("face_stage='paper' runs on the CPU only")
        self._setups, self._lock, n = setups, forks.new_lock(), len(setups)
        self._watches = {name: Stopwatch(budget) for name, budget in BUDGETS_MS.items()}
        folder = model_folder.locate(model)
        runs_on = open_backend(backend, os.fspath(model), n, device, engines)
        vision = Vision(folder, runs_on, n, face_stage)
        temporal = _temporal(model_folder.load(folder, "drowsiness"), runs_on, n)
        self._nets = _Nets(runs_on, vision, temporal, EyeStateNet.of(vision.eye_settings))
        self._views = [View(setup.region) for setup in setups]
        self._drivers: dict[int, tuple[str | None, Any]] = {}  # By camera: an id, its calibration.
        self._judges = [self._new_judge(i, setup.calibration) for i, setup in enumerate(setups)]

    def _open_nets(self) -> _Nets:
        if self._nets is None:
            raise ValueError("the monitor is closed")
        return self._nets

    def _new_judge(self, index: int, calibration: Calibration) -> Judge:
        # Weakly, so that `close` releases the models though the calibration stays readable.
        nets, settings = self._open_nets(), self._setups[index].settings
        temporal = weakref.proxy(nets.temporal)
        return Judge(lambda: temporal.new_stream(index), settings, calibration, nets.eye_state)

    def _see(
        self, images: Sequence[Image], times: Sequence[float], speeds_kmh: Sequence[float | None]
    ) -> list[Measurement]:
        """Every argument is checked before anything changes."""
        (backend, vision, _, _), started = self._open_nets(), perf_counter()
        arrivals, sightings, measurements = [], [], []
        for i, setup in enumerate(self._setups):
            frame = None if images[i] is None else backend.frame(images[i], setup.layout)
            speed_kmh = (
                None if speeds_kmh[i] is None else checks.optional("speed_kmh", speeds_kmh[i])
            )
            arrivals.append((i, frame, checks.finite("time", times[i]), speed_kmh))
        for i, frame, time, speed_kmh in arrivals:
            view, judge = self._views[i], self._judges[i]
            if frame is not None and (now := judge.timeline.now_at(time)) is not None:
                moving = None if speed_kmh is None else judge.settings.is_moving(speed_kmh)
                view.seat.advance(now, moving, "microsleep" in judge.state.alerts)
                sightings.append((view, frame, now))
        if sightings:
            net_s = vision.see(sightings)
            self._watches["eye_image"].add(perf_counter() - started - net_s)
            if net_s:
                self._watches["eyelids"].add(net_s)
        for i, frame, time, speed_kmh in arrivals:
            seen = self._views[i].measure(frame, time, speed_kmh)
            measurements.append(self._signed(i, seen) if self._drivers else seen)
        return measurements

    def _signed(self, index: int, seen: Measurement) -> Measurement:
        driver, calibration = self._drivers.get(index, (None, None))
        is_new = driver != self._judges[index].roster.id
        return make(Measurement, (*seen[:-2], driver, calibration if is_new else None))

    def _set_driver(self, index: int, driver: str | None, calibration: object) -> None:
        stored = _check_calibration(calibration)
        with self._lock:
            self._drivers[index] = check_id(driver), stored and astuple(stored)

    def _judge(self, measurements: Sequence[Measurement]) -> list[State]:
        """Frames, another tracker's eyelids and logs all come through here."""
        temporal, observed, streams, states = self._open_nets().temporal, [], [], []
        for i, judge in enumerate(self._judges):
            observed.append((judge, measurements[i], judge.observe(measurements[i])))
            if judge.stream.waiting:
                streams.append(judge.stream)
        if streams:
            started = perf_counter()
            temporal.advance(streams)
            self._watches["drowsiness"].add(perf_counter() - started)
        for judge, measurement, behaviour in observed:
            states.append(judge.conclude(measurement, behaviour))
        return states

    def _reset(self, indices: Sequence[int]) -> None:
        with self._lock:
            for i in indices:
                self._judges[i] = self._new_judge(i, Calibration())
                self._views[i] = View(self._setups[i].region)
                self._drivers.pop(i, None)

    @property
    def latency(self) -> Latency:
        """Each module's time a call, beside the paper's budget for it."""
        with self._lock:
            return Latency(self._watches)

    def close(self) -> None:
        """Release the models. Latency and calibration can still be read."""
        with self._lock:
            self._release()

    def _release(self) -> None:
        if self._nets:
            with self._nets.backend.scope:
                self._nets = None

    __del__ = _release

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
        driver_side: str | None = None,
        bit_depth: int | None = None,
        settings: AlertSettings | None = None,
        calibration: Calibration | Mapping[str, Any] | None = None,
    ) -> None:
        setup = _Setup.of(
            pixel_format, rotation, bit_depth, driver_region, driver_side, settings, calibration
        )
        super().__init__(model, backend, face_stage, device, engines, [setup])

    def update(self, image: Image, time: float, *, speed_kmh: float | None = None) -> State:
        """Take a frame. `time` is in seconds, from any origin; `image=None` says that none came."""
        with self._lock:
            return self._judge(self._see((image,), (time,), (speed_kmh,)))[0]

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
        seen = Measurement(time, speed_kmh, Camera.EXTERNAL, eyelids)
        with self._lock:
            return self._judge((self._signed(0, seen) if self._drivers else seen,))[0]

    def replay(self, measurement: Measurement) -> State:
        """Judge a `state.measurement` again, without its pixels."""
        with self._lock:
            return self._judge((_check_measurement(measurement),))[0]

    def poll(self, time: float) -> State:
        """The state at `time` if no frame has come. Safe from a watchdog thread."""
        with self._lock:
            self._open_nets()
            return self._judges[0].poll(checks.finite("time", time))

    def set_driver(
        self, driver: str | None, calibration: Calibration | Mapping[str, Any] | None = None
    ) -> None:
        """Say who drives from the next frame on. Without a calibration, an id resumes its own."""
        self._set_driver(0, driver, calibration)

    @property
    def drivers(self) -> dict[str, Calibration]:
        """What has been learnt about each id so far."""
        with self._lock:
            return self._judges[0].calibrations

    def reset(self) -> None:
        """Start again, with a new driver and a new clock."""
        self._reset([0])

    @property
    def calibration(self) -> Calibration:
        """What has been learnt about this driver; pass it to a later `Monitor`."""
        with self._lock:
            return self._judges[0].driver.calibration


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
        driver_side: str | Sequence[str | None] | None = None,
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
            "bit_depth": bit_depth,
            "driver_region": driver_region,
            "driver_side": driver_side,
            "settings": settings,
            "calibration": calibration,
        }
        lists = [
            _one_each(name, value, n) if isinstance(value, list | tuple) else [value] * n
            for name, value in options.items()
        ]
        super().__init__(model, backend, face_stage, device, engines, list(map(_Setup.of, *lists)))

    def update(
        self,
        images: Sequence[Image],
        times: Sequence[float],
        *,
        speeds_kmh: Sequence[float | None] | None = None,
    ) -> list[State]:
        """Take one frame, or None, from each camera."""
        n = len(self._judges)
        images, times = _one_each("images", images, n), _one_each("times", times, n)
        speeds = [None] * n if speeds_kmh is None else _one_each("speeds_kmh", speeds_kmh, n)
        with self._lock:
            return self._judge(self._see(images, times, speeds))

    def replay(self, measurements: Sequence[Measurement]) -> list[State]:
        """Judge one `state.measurement` from each camera again."""
        measurements = _one_each("measurements", measurements, len(self._judges))
        with self._lock:
            return self._judge(list(map(_check_measurement, measurements)))

    def reset(self, index: int | None = None) -> None:
        """Start one camera again, or all of them."""
        self._reset(range(len(self._judges)) if index is None else [self._camera(index)])

    def set_driver(
        self,
        index: int,
        driver: str | None,
        calibration: Calibration | Mapping[str, Any] | None = None,
    ) -> None:
        self._set_driver(self._camera(index), driver, calibration)

    def _camera(self, index: int) -> int:
        if operator.index(index) not in range(len(self._judges)):
            raise ValueError(f"there is no camera {index} among {len(self._judges)}")
        return operator.index(index)

    @property
    def calibrations(self) -> list[Calibration]:
        with self._lock:
            return [judge.driver.calibration for judge in self._judges]


def _one_each(name: str, values: Sequence[Any], n: int) -> Sequence[Any]:
    if not hasattr(values, "__len__"):
        raise TypeError(f"{name} must be a list with one item a camera")
    if len(values) != n:
        raise ValueError(f"{name} has {len(values)} items for {n} cameras")
    return list(values)


def _check_calibration(calibration: object) -> Calibration | None:
    if isinstance(calibration, Mapping):
        return Calibration.from_dict(calibration)
    if not isinstance(calibration, Calibration | None):
        raise TypeError(f"calibration must be a Calibration, not {type(calibration).__name__}")
    return calibration


def _check_measurement(measurement: object) -> Measurement:
    if not isinstance(measurement, Measurement):
        raise TypeError(f"measurement must be a Measurement, not {type(measurement).__name__}")
    time, speed_kmh, camera = measurement[:3]
    if not (math.isfinite(time) and math.isfinite(speed_kmh or 0) and type(camera) is Camera):
        raise ValueError("a measurement needs a finite time, a finite speed or None, and a Camera")
    return measurement
