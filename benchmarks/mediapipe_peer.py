"""Runs in MediaPipe's own environment: reads frame indices, and answers with their timing.

With no indices, it loads the frames anew.
"""

import json
import sys

import mediapipe
import numpy as np
from race import Timing

mesh, frames = mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True), []
print(mediapipe.__version__, flush=True)
for line in sys.stdin:
    timing = Timing()
    if indices := json.loads(line):
        timing.run(mesh.process, [frames[index % len(frames)] for index in indices])
    else:
        stored = np.load(sys.argv[1], mmap_mode="r")
        frames = [np.ascontiguousarray(bgr[:, :, ::-1]) for bgr in stored]
    print(json.dumps([timing.walls_s, timing.cpu_s]), flush=True)
