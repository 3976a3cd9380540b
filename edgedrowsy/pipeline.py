"""Wires the paper's three modules together, for any number of cameras."""

from collections.abc import Sequence
from pathlib import Path
from time import perf_counter

from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.camera.frames import Frame
from edgedrowsy.camera.freeze import GLANCE_ROWS, FreezeWatch
from edgedrowsy.camera.timeline import SLACK_S
from edgedrowsy.driver.baseline import OTHER_TRACKER_SHUT_SHARE, OWN_NET_SHUT_SHARE
from edgedrowsy.driver.calibration import Calibration
from edgedrowsy.driver.closures import FAULT_S
from edgedrowsy.drowsiness.stream import TemporalModel
from edgedrowsy.face.seat import Region
from edgedrowsy.judging import UNSEEN, Driver
from edgedrowsy.paper.stream import PaperTemporalModel
from edgedrowsy.runtime import model_folder
from edgedrowsy.runtime.backends import Backend
from edgedrowsy.runtime.latency import Stopwatch
from edgedrowsy.seeing import View, Vision
from edgedrowsy.state import Eyelids, State, Status


class Camera:
    """All that the pipeline remembers for one camera."""

    def __init__(self, driver: Driver, region: Region | None) -> None:
        self.driver, self.view, self.freeze = driver, View(region), FreezeWatch()
        self.frozen = False


Arrival = tuple[Camera, Frame | None, float, float | None]  # With its time and the speed in km/h.


class Pipeline:
    """Arguments have been checked, and the caller holds the lock."""

    def __init__(
        self,
        folder: Path,
        backend: Backend,
        cameras: int,
        face_stage: str,
        watches: dict[str, Stopwatch],
    ) -> None:
        self._vision = Vision(folder, backend, cameras, face_stage)
        model = model_folder.load(folder, "drowsiness")
        temporal = PaperTemporalModel if model.settings["kind"] == "paper" else TemporalModel
        self._temporal = temporal(model, backend, cameras)
        self.backend, self._watches = backend, watches

    def new_camera(
        self, index: int, region: Region | None, settings: AlertSettings, calibration: Calibration
    ) -> Camera:
        return Camera(Driver(self._temporal.new_stream(index), settings, calibration), region)

    def take_frames(self, arrivals: Sequence[Arrival]) -> list[State]:
        started, new, frames, sightings = perf_counter(), [], [], []
        for camera, frame, time, speed_kmh in arrivals:
            if frame is not None and time != camera.driver.timeline.frame_time:
                camera.driver.timeline.advance(time)
                new.append((camera, frame, time, speed_kmh))
                frames.append(frame)
        for index, glance in enumerate(self.backend.glance(frames, GLANCE_ROWS)):
            camera, frame, _, _ = new[index]
            now = camera.driver.timeline.now
            camera.frozen = camera.freeze.frozen_s(frame, glance, now) > FAULT_S - SLACK_S
            if not camera.frozen:
                sightings.append((camera.view, frame, now))

        if sightings:  # The "eye image" and "eyelids distance" modules.
            net_s = self._vision.see(sightings)
            self._watches["eye_image"].add(perf_counter() - started - net_s)
            if net_s:
                self._watches["eyelids"].add(net_s)

        for camera, frame, _, _ in new:
            driver, track = camera.driver, camera.view.track
            if camera.frozen or track is None:
                driver.observe(Status.CAMERA_FAULT if camera.frozen else Status.NO_FACE, UNSEEN)
            else:
                eyelids = track.eyes[0].distance, track.eyes[1].distance
                driver.lids.baseline.shut_share = OWN_NET_SHUT_SHARE
                driver.observe(_status(eyelids), eyelids, track.describe(frame), track.mouth)
        self._conclude(new)
        return [
            camera.driver.poll(time) if frame is None else camera.driver.state
            for camera, frame, time, _ in arrivals
        ]

    def take_eyelids(
        self, camera: Camera, eyelids: Eyelids, time: float, speed_kmh: float | None
    ) -> State:
        driver = camera.driver
        if time != driver.timeline.frame_time:
            driver.timeline.advance(time)
            driver.lids.baseline.shut_share = OTHER_TRACKER_SHUT_SHARE
            driver.observe(_status(eyelids), eyelids)
            self._conclude([(camera, None, time, speed_kmh)])
        return driver.state

    def _conclude(self, arrivals: Sequence[Arrival]) -> None:
        # The "drowsiness" module, for the cameras that have completed a step.
        if streams := [stream for a in arrivals if (stream := a[0].driver.stream).waiting]:
            started = perf_counter()
            self._temporal.advance(streams)
            self._watches["drowsiness"].add(perf_counter() - started)
        for camera, _, time, speed_kmh in arrivals:
            camera.driver.conclude(time, speed_kmh)


def _status(eyelids: Eyelids) -> Status:
    return Status.EYES_HIDDEN if eyelids == UNSEEN else Status.TRACKING
