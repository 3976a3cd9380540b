"""Opens a file or a stream for reading, whatever encoding its tags are in."""

from functools import partial

import av

# Python 3.10 gets a PyAV from before 19, which refuses tags that are not UTF-8 unless told not to.
_LENIENT = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}

open_container = partial(av.open, mode="r", **_LENIENT)
