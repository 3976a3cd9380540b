"""Your own capture loop, with NV12 frames: python examples/nv12_capture.py drive.mp4"""

import sys

import av

from edgedrowsy import Monitor

with Monitor(pixel_format="nv12") as monitor, av.open(sys.argv[1]) as camera:
    for frame in camera.decode(video=0):  # Stands for your camera's driver.
        nv12 = frame.to_ndarray(format="nv12")  # Of shape (height * 3 / 2, width).
        state = monitor.update(nv12, frame.time)
        if state.raised:
            print(f"{state.time:.2f}", *sorted(state.alerts))
