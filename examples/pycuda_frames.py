"""Feed frames that are already in GPU memory. Run edgedrowsy-build-engine first.

python examples/pycuda_frames.py drive.mp4
"""

import sys

import numpy as np
import pycuda.autoprimaryctx  # noqa: F401  The primary context, which the monitor uses too.
from pycuda import gpuarray

from edgedrowsy import Monitor, open_video

with Monitor(backend="tensorrt") as monitor, open_video(sys.argv[1]) as video:
    for frame in video:
        # This copy stands for your camera or decoder, which would write to GPU memory itself.
        image = None if frame.image is None else gpuarray.to_gpu(np.ascontiguousarray(frame.image))
        state = monitor.update(image, frame.time)
        if state.alerts:
            print(f"{state.time:.2f}", *sorted(state.alerts))
