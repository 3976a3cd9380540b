"""Finds the driver among a file's video tracks: dash cameras film the road on one of them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from edgedrowsy.errors import VideoError
from edgedrowsy.io.file_video import FileVideo
from edgedrowsy.io.reading import Reading
from edgedrowsy.monitor import Monitor

_WINDOWS_S = 10.0, 120.0  # The driver may not have got in yet.
_EVERY_S = 0.5
_LEAST_LOOKS = 2  # One could be a passer-by, or no face at all.
_ALIKE = 0.8  # Tracks that show a face about equally are one camera, at two sizes.


def open_file(path: str, reading: Reading, threads: int = 0) -> FileVideo:
    video = FileVideo(path, reading, threads)
    if (count := video.tracks) > 1:
        if reading.track is None:
            video.close()
            reading = replace(reading, track=_drivers(path, reading, count, video.name))
            video = FileVideo(path, reading, threads)
        video.note = f"track {reading.track} of tracks 0 to {count - 1}"
    return video


def _drivers(path: str, reading: Reading, count: int, name: str) -> int:
    if tracks := showing_a_face([(path, replace(reading, track=n)) for n in range(count)]):
        return tracks[0]
    raise VideoError(
        f"cannot read {name}: none of its {count} video tracks begins with a face; "
        f"name the driver's with --track 0 to {count - 1}"
    )


def showing_a_face(views: Sequence[tuple[str, Reading]]) -> list[int]:
    """Which of these films show one about as well as the best does; the sharpest first."""
    for seconds in _WINDOWS_S:
        shown = [_face_shown(path, reading, seconds) for path, reading in views]
        if best := max(score for score, _ in shown):
            alike = (n for n, (score, _) in enumerate(shown) if score > _ALIKE * best)
            return sorted(alike, key=lambda n: -shown[n][1])
    return []


def _face_shown(path: str, reading: Reading, seconds: float) -> tuple[float, int]:
    """How long and how large a face is seen, and the picture's size."""
    heights, pixels, look_at = list[float](), 0, 0.0
    try:
        with FileVideo(path, reading, 1) as video, Monitor(rotation=reading.rotation) as monitor:
            for image, time in takewhile(lambda frame: frame.time < seconds, video):
                if image is not None and time >= look_at:
                    look_at, pixels = (
                        time + _EVERY_S * (len(heights) >= _LEAST_LOOKS or time > 1),
                        image.size,
                    )
                    if face := monitor.update(image, time).face:
                        heights.append(max(face.box[2:]) / min(image.shape))
    except (VideoError, ValueError):  # A thumbnail track, say.
        return 0.0, 0
    return sum(heights) * (len(heights) >= _LEAST_LOOKS), pixels
