"""What files, streams and cameras share: opening them, and choosing and timing their video."""

from functools import partial

import av
from av.container import InputContainer

# Python 3.10 gets a PyAV from before 19, which refuses tags that are not UTF-8 unless told not to.
_LENIENT = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
_TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg would draw a text file as a video.

open_container = partial(av.open, mode="r", **_LENIENT)


def video_tracks(container: InputContainer) -> list[av.VideoStream]:
    """Those that are films: not cover art or text, and in a codec that can be read."""
    return [
        stream
        for stream in container.streams.video
        if not stream.disposition & av.stream.Disposition.attached_pic
        and stream.codec_context
        and stream.codec_context.name not in _TEXT_CODECS
    ]


def is_untimed(container: InputContainer) -> bool:
    """Whether it holds no timestamps. FFmpeg then invents some, mostly at 25 a second."""
    name = container.format.name
    bare = container.format.flags & av.format.Flags.no_timestamps.value
    return bool(bare) or name.startswith("image2") or name.endswith("_pipe")


def stated_rate(container: InputContainer, stream: av.VideoStream) -> float | None:
    """Ask once a frame has been decoded, since a bare stream's headers may hold it."""
    if is_untimed(container):
        return float(stream.codec_context.framerate or 0) or None
    return float(stream.guessed_rate or stream.average_rate or 30)
