"""Opens a local camera in a mode that is quick enough to catch a blink."""

import errno
import os
import sys
from contextlib import suppress

import av
from av.container import InputContainer

from edgedrowsy.errors import VideoError
from edgedrowsy.io.containers import open_container
from edgedrowsy.io.live_video import TIMEOUTS_S, LiveVideo
from edgedrowsy.io.reading import Reading
from edgedrowsy.io.video import Video

# A driver takes the nearest that it has. Left alone, it may keep 1080p raw at 5 frames a second.
_WISH = {"video_size": "640x480", "framerate": "30"}
_QUICK_ENOUGH = 20.0
# AVFMT_FLAG_NONBLOCK, which has no name as an option. A blocking read would ignore the time-out.
_NEVER_BLOCK = {"fflags": "+4"}
_ALIASES = {
    "yuyv": "yuyv422",
    "uyvy": "uyvy422",
    "mjpg": "mjpeg",
    "grey": "gray",
    "y16": "gray16le",
}


def open_camera(camera: int | str | os.PathLike[str], reading: Reading) -> Video:
    named = reading.camera_options()
    if "input_format" in named:
        named["input_format"] = _ALIASES.get(named["input_format"], named["input_format"])
    if sys.platform == "darwin":
        if "input_format" in named:
            named["pixel_format"] = named.pop("input_format")
        device, driver = f"{camera}:none", "avfoundation"
        modes = [_WISH | named, {"framerate": "30"} | named]
    elif sys.platform == "linux":
        device = f"/dev/video{camera}" if isinstance(camera, int) else os.fspath(camera)
        # Over USB 2, the larger sizes reach their full rate only when compressed.
        driver, modes = "v4l2", [_WISH | named, _WISH | {"input_format": "mjpeg"} | named]
    else:
        raise VideoError("cameras open on Linux and macOS only; pass frames from your own capture")
    chooser = _Chooser(device, driver, modes[:1] if modes[0] == modes[1] else modes)
    video = LiveVideo(f"camera {camera}", chooser.connect)
    video.note = chooser.opened
    return video


class _Chooser:
    def __init__(self, device: str, driver: str, modes: list[dict[str, str]]) -> None:
        self._device, self._driver, self._modes, self.opened = device, driver, modes, ""

    def connect(self) -> InputContainer:
        """In the first mode that is quick enough, or else the quickest; later, in that again."""
        rates: dict[int, float] = {}
        for index, mode in enumerate(self._modes if len(self._modes) > 1 else ()):
            with suppress(av.FFmpegError):
                container = self._open(mode)
                rates[index] = _rate(container)
                if rates[index] >= min(_QUICK_ENOUGH, float(mode["framerate"])):
                    self._modes = [mode]
                    return container
                container.close()
        mode = self._modes[max(rates, key=rates.__getitem__, default=0)]
        container, self._modes = self._open(mode), [mode]
        return container

    def _open(self, mode: dict[str, str]) -> InputContainer:
        options = mode | _NEVER_BLOCK
        try:
            container = open_container(
                self._device, format=self._driver, options=options, timeout=TIMEOUTS_S
            )
        except av.FFmpegError as error:
            if error.errno == errno.EINVAL:
                raise av.FFmpegError(errno.EINVAL, "it has no such mode, or is no camera") from None
            raise
        codec = container.streams.video[0].codec_context
        kind = codec.format.name if codec.name == "rawvideo" and codec.format else codec.name
        self.opened = f"{kind}:{codec.width}x{codec.height}@{_rate(container):g}"
        return container


def _rate(container: InputContainer) -> float:
    """A driver that does not say is taken to be quick enough."""
    return float(container.streams.video[0].average_rate or _QUICK_ENOUGH)
