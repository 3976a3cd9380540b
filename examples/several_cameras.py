"""Several cameras as one batch: python examples/several_cameras.py a.mp4 b.mp4"""

import sys
from contextlib import ExitStack

from edgedrowsy import MonitorGroup, open_video

with ExitStack() as stack:
    videos = [stack.enter_context(open_video(source)) for source in sys.argv[1:]]
    group = stack.enter_context(MonitorGroup(len(videos)))
    for frames in zip(*videos, strict=False):  # Until the first of them ends.
        states = group.update([frame.image for frame in frames], [frame.time for frame in frames])
        for camera, state in enumerate(states):
            if state.raised:
                print(f"camera {camera}: {state.time:.2f}", *sorted(state.alerts))
