"""`open_video`: one way to read files, cameras and network streams."""

import os
import re

from edgedrowsy.io.video import Video

Source = str | int | os.PathLike[str]

_URL = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+://", re.IGNORECASE)


def open_video(source: Source) -> Video:
    """Open a file, a camera (by number or device path) or a URL such as `rtsp://...`.

    Raises `VideoError` if it is missing, empty or unreadable.
    """
    if isinstance(source, bool) or not isinstance(source, str | int | os.PathLike):
        raise TypeError(
            f"source must be a path, a URL or a camera's number, not {type(source).__name__}"
        )
    # PyAV is imported only now, so that a program with its own capture loop never loads it.
    from edgedrowsy.io import file_video, live_video

    if isinstance(source, int) or os.fspath(source).startswith(("/dev/video", "/dev/v4l/")):
        return live_video.open_camera(source)
    if isinstance(source, str) and _URL.match(source):
        return live_video.open_stream(source)
    return file_video.FileVideo(os.fspath(source).removeprefix("file://"))
