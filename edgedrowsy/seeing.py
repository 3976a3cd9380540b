"""From frames to `Measurement`s: the paper's "eye image" and "eyelids distance" modules."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from time import perf_counter

from edgedrowsy.camera.frames import Frame
from edgedrowsy.camera.freeze import GLANCE_ROWS, FreezeWatch
from edgedrowsy.eyes.eyelids import EyelidReader
from edgedrowsy.face.finder import Finder
from edgedrowsy.face.region import Region
from edgedrowsy.face.seat import Seat
from edgedrowsy.face.stir import StirWatch
from edgedrowsy.face.track import Track
from edgedrowsy.face.tracker import KEEP_SCORE, Tracker, holds_face
from edgedrowsy.paper import load_face_stage
from edgedrowsy.paper.eyelids import remeasure
from edgedrowsy.records import Camera, Gaze, Measurement, Stir, make, rounder
from edgedrowsy.runtime import model_folder
from edgedrowsy.runtime.backends import Backend, Runner

_WHOLE_SEARCHES = 2
_UNITS, _SHARES, _DEGREES = rounder(11), rounder(13), rounder(5)


class View:
    """What one camera's seeing remembers between frames."""

    def __init__(self, region: Region | None) -> None:
        self.seat, self.freeze = Seat(region), FreezeWatch()
        self.track: Track | None = None
        self.frozen = False
        self.stir_watch = StirWatch()
        self.stir: Stir | None = None
        self.size = 0, 0
        self.misses = 0  # Searches since the driver was last tracked.

    def measure(self, frame: Frame | None, time: float, speed_kmh: float | None) -> Measurement:
        """What `Vision.see` has just found in `frame`."""
        if frame is None:
            return Measurement(time, speed_kmh, Camera.SILENT)
        if self.frozen or (track := self.track) is None:
            return Measurement(time, speed_kmh, Camera.FROZEN if self.frozen else Camera.LIVE)
        right, left = track.eyes[0].distance, track.eyes[1].distance
        gaze, looks, u, s, d = track.gaze, track.looks, _UNITS, _SHARES, _DEGREES
        return make(
            Measurement,
            (
                time,
                speed_kmh,
                Camera.LIVE,
                (right and right + u - u, left and left + u - u),
                self.seat.occupant.number,
                track.describe(frame),
                track.mouth + s - s,
                track.y / frame.height + s - s,
                track.height / frame.height + s - s,
                gaze and make(Gaze, (gaze[0] + d - d, gaze[1] + d - d)),
                looks and (looks[0] + s - s, looks[1] + s - s, looks[2] + s - s, looks[3] + s - s),
                self.stir,
                None,
                None,
            ),
        )


Sighting = tuple[View, Frame, float]  # The last is the frame's time on the camera's own clock.


def _faces(sightings: Sequence[Sighting]) -> list[tuple[Frame, Track]]:
    return [(frame, view.track) for view, frame, _ in sightings if view.track is not None]


class Vision:
    """The three image nets, shared by all cameras and run on them as a batch."""

    def __init__(self, folder: Path, backend: Backend, cameras: int, face_stage: str) -> None:
        def load(name: str, model: model_folder.Model | None = None) -> Runner:
            graph = (model or model_folder.load(folder, name)).graphs[name]
            return backend.runner(name, graph, model_folder.batch_size(name, cameras))

        self._backend, self._tracker = backend, Tracker(load("tracker"))
        self._finder = Finder(load("finder"), self._tracker)
        eye_net = model_folder.load(folder, "eyelids")
        self.eye_settings = eye_net.settings
        self._eyelids = EyelidReader(load("eyelids", eye_net), eye_net.settings)
        self._paper_eyelids = self._paper_stage = None
        if model_folder.has(folder, "paper_eyelids"):
            self._paper_eyelids = load("paper_eyelids")
        if face_stage == "paper":
            self._paper_stage = load_face_stage()

    def see(self, sightings: Sequence[Sighting]) -> float:
        """Bring each view's track, and its eyes, up to its frame. Returns the eyelid nets' time."""
        self._eyelids.net_s, live = 0.0, []
        glances = self._backend.glance([sighting[1] for sighting in sightings], GLANCE_ROWS)
        for i, sighting in enumerate(sightings):
            view, frame, now = sighting
            view.frozen = view.freeze.is_frozen(frame, glances[i], now)
            if not view.frozen:
                live.append(sighting)
        (self._detect if self._paper_stage else self._follow)(live)
        for view, frame, now in live:
            view.stir = None
            if (track := view.track) is not None and track.looked_at == now:
                view.seat.recognise(frame, track)
                if track.lids_low():
                    view.stir = view.stir_watch.measure(frame, track, now)
        if self._paper_eyelids and (faces := _faces(live)):
            started = perf_counter()
            remeasure(self._paper_eyelids, faces)
            return self._eyelids.net_s + perf_counter() - started
        return self._eyelids.net_s

    def inspect(self, frame: Frame, track: Track) -> None:
        """Settle a new track on a face whose rough place is known, and read its eyes."""
        faces = [(frame, track)]
        self._tracker.follow(faces)
        self._eyelids.read(faces)
        track.fresh = False
        self._eyelids.read(faces)

    def _detect(self, sightings: Sequence[Sighting]) -> None:
        """The paper's way: a whole search on every frame. Our eyelid net is only the gate."""
        assert self._paper_stage is not None
        for view, frame, now in sightings:
            seat = view.seat
            found = self._paper_stage.search(frame, partial(seat.allows, frame))
            view.track = track = seat.choose(frame, found, found.copy)
            if track is not None:
                seat.occupy(frame, track)
                if seat.check_due():
                    others = [face for face in found if not face.overlaps(track)]
                    view.track = track = seat.review(frame, track, others)
                track.looked_at = now
        if faces := _faces(sightings):
            self._eyelids.gate(faces)

    def _follow(self, sightings: Sequence[Sighting]) -> None:
        due = []
        for sighting in sightings:
            view, frame, now = sighting
            if view.size != (frame.width, frame.height):
                view.size, view.track, view.misses = (frame.width, frame.height), None, 0
            if view.track is None or view.track.needs_look(now):
                due.append(sighting)
        if due:
            self._locate(due)
        # While the head is still, the eyes alone carry the track. Where they have jumped or gone,
        # the reading is void: find the face again, within this same frame.
        if displaced := self._read_eyes(sightings):
            self._locate([s for s in displaced if s[0].track and s[0].track.looked_at != s[2]])
            self._read_eyes(displaced)
        for view, _, _ in displaced:
            if view.track is not None:
                view.track.fresh = False

    def _read_eyes(self, sightings: Sequence[Sighting]) -> list[Sighting]:
        faces = _faces(sightings)
        if not faces or all(in_place := self._eyelids.read(faces)):
            return []
        tracked = (sighting for sighting in sightings if sighting[0].track is not None)
        return [sighting for sighting, found in zip(tracked, in_place, strict=True) if not found]

    def _locate(self, sightings: Sequence[Sighting]) -> None:
        if faces := _faces(sightings):
            self._tracker.follow(faces)
        for view, frame, now in sightings:
            view.track = self._driver(view, frame)
            if view.track is not None:
                view.track.looked_at = now
                view.seat.occupy(frame, view.track)

    def _driver(self, view: View, frame: Frame) -> Track | None:
        seat, track = view.seat, view.track
        if (
            track is None
            or not (holds_face(frame, track, KEEP_SCORE) and seat.allows(frame, track))
            or seat.is_intruder(frame, track, partial(self._everyone, seat, frame))
        ):
            return self._search(view, frame)
        view.misses = 0
        if not seat.check_due():
            return track
        others = self._finder.search(frame, partial(seat.is_news, frame, track))
        return seat.review(frame, track, others)

    def _everyone(self, seat: Seat, frame: Frame) -> list[Track]:
        return self._finder.search(frame, partial(seat.allows, frame))

    def _search(self, view: View, frame: Frame) -> Track | None:
        """While the driver stays away, each frame searches only one tile."""
        view.misses += 1
        seat, turn = view.seat, view.misses if view.misses > _WHOLE_SEARCHES else None
        faces = self._finder.search(frame, partial(seat.could_drive, frame), turn)
        if turn and any(seat.could_take(frame, face) for face in faces):
            faces = self._everyone(seat, frame)  # Who else is there?
        return seat.choose(frame, faces, partial(self._everyone, seat, frame))
