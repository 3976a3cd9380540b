"""`open_video`: one way to read files, numbered pictures, pipes, cameras and network streams."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from edgedrowsy.io import numbered
from edgedrowsy.io.reading import Reading
from edgedrowsy.io.video import Video

Source = str | int | os.PathLike[str]

_URL = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+://", re.IGNORECASE)


def open_video(
    source: Source, *, fps: float | None = None, track: int | None = None, mode: str | None = None
) -> Video:
    """Open a file, a camera (by number or device path) or a URL such as `rtsp://...`.

    `fps` is for a source with no times, `track` is a video track, and `mode` is a camera's, such
    as "mjpeg:1280x720@30". Raises `VideoError` if it is missing, empty or unreadable.
    """
    return open_source(source, Reading(fps, track, mode))


def local_name(source: str) -> str:
    """The path that a file:// URL stands for."""
    path = source.removeprefix("file://")
    return path if path == source or os.path.exists(path) else unquote(path)


def open_source(source: Source, reading: Reading, threads: int = 0) -> Video:
    if isinstance(source, bool) or not isinstance(source, str | int | os.PathLike):
        raise TypeError(
            f"source must be a path, a URL or a camera's number, not {type(source).__name__}"
        )
    # PyAV is imported only now, so that a program with its own capture loop never loads it.
    from edgedrowsy.io import cameras, live_video, pipe_video, tracks

    if reading.raw and (isinstance(source, int) or _URL.match(os.fspath(source))):
        raise ValueError("raw frames come from a pipe or a file; a camera takes --camera-mode")
    if isinstance(source, int) or os.fspath(source).startswith(("/dev/video", "/dev/v4l/")):
        return cameras.open_camera(source, reading)
    if isinstance(source, str) and _URL.match(source):
        return live_video.open_stream(source, reading.track or 0)
    path = local_name(os.fspath(source))
    if (
        reading.raw
        or source == "-"
        or (len(path) < 4096 and os.path.exists(path) and Path(path).is_fifo())
    ):
        return pipe_video.PipeVideo(path, reading)
    if pictures := numbered.pictures_of(Path(path)):
        return numbered.NumberedPictures(path, pictures, reading)
    return tracks.open_file(path, reading, threads)
