"""From frames to eyelid distances: the paper's "eye image" and "eyelids distance" modules."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from time import perf_counter

from edgedrowsy.camera.frames import Frame
from edgedrowsy.eyes.eyelids import EyelidReader
from edgedrowsy.face.finder import Finder
from edgedrowsy.face.seat import Region, Seat
from edgedrowsy.face.track import Track
from edgedrowsy.face.tracker import KEEP_SCORE, Tracker, holds_face
from edgedrowsy.paper import load_face_stage
from edgedrowsy.paper.eyelids import remeasure
from edgedrowsy.runtime import model_folder
from edgedrowsy.runtime.backends import Backend, Runner

_WHOLE_SEARCHES = 2


class View:
    """What one camera's vision remembers between frames."""

    def __init__(self, region: Region | None) -> None:
        self.seat = Seat(region)
        self.track: Track | None = None
        self.size = 0, 0
        self.misses = 0  # Searches since the driver was last tracked.


Sighting = tuple[View, Frame, float]  # The last is the frame's time on the camera's own clock.


def _faces(sightings: Sequence[Sighting]) -> list[tuple[Frame, Track]]:
    return [(frame, view.track) for view, frame, _ in sightings if view.track is not None]


class Vision:
    """The three image nets, shared by all cameras and run on them as a batch."""

    def __init__(self, folder: Path, backend: Backend, cameras: int, face_stage: str) -> None:
        def load(name: str) -> Runner:
            graph = model_folder.load(folder, name).graphs[name]
            return backend.runner(name, graph, model_folder.batch_size(name, cameras))

        self._tracker = Tracker(load("tracker"))
        self._finder = Finder(load("finder"), self._tracker)
        self._eyelids = EyelidReader(load("eyelids"))
        self._paper_eyelids = self._paper_stage = None
        if model_folder.has(folder, "paper_eyelids"):
            self._paper_eyelids = load("paper_eyelids")
        if face_stage == "paper":
            self._paper_stage = load_face_stage()

    def see(self, sightings: Sequence[Sighting]) -> float:
        """Bring each view's track, and its eyes, up to its frame. Returns the eyelid nets' time."""
        self._eyelids.net_s = 0.0
        (self._detect if self._paper_stage else self._follow)(sightings)
        if self._paper_eyelids and (faces := _faces(sightings)):
            started = perf_counter()
            remeasure(self._paper_eyelids, faces)
            return self._eyelids.net_s + perf_counter() - started
        return self._eyelids.net_s

    def _detect(self, sightings: Sequence[Sighting]) -> None:
        """The paper's way: a whole search on every frame. Our eyelid net is only the gate."""
        assert self._paper_stage is not None
        for view, frame, now in sightings:
            found = self._paper_stage.search(frame, partial(view.seat.allows, frame))
            view.track = track = view.seat.choose(frame, found, now)
            if track is not None:
                view.seat.occupy(frame, track, now)
                others = [face for face in found if not face.overlaps(track)]
                view.track = (
                    view.seat.review(frame, track, others, now)
                    if view.seat.check_due(now)
                    else track
                )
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
            view.track = self._driver(view, frame, now)
            if view.track is not None:
                view.track.looked_at = now
                view.seat.occupy(frame, view.track, now)

    def _driver(self, view: View, frame: Frame, now: float) -> Track | None:
        seat, track = view.seat, view.track
        if track is None or not (
            holds_face(frame, track, KEEP_SCORE) and seat.allows(frame, track)
        ):
            return self._search(view, frame, now)
        view.misses = 0
        if not seat.check_due(now):
            return track
        others = self._finder.search(frame, partial(seat.is_news, frame, track))
        return seat.review(frame, track, others, now)

    def _search(self, view: View, frame: Frame, now: float) -> Track | None:
        """While the driver stays away, each frame searches only one tile."""
        view.misses += 1
        seat, turn = view.seat, view.misses if view.misses > _WHOLE_SEARCHES else None
        faces = self._finder.search(frame, partial(seat.could_drive, frame, now), turn)
        if turn and faces and not any(seat.holds(frame, face) for face in faces):
            faces = self._finder.search(frame, partial(seat.allows, frame))  # Who else is there?
        return seat.choose(frame, faces, now)
