"""Runs in MediaPipe's own environment: reads frame indices, and answers with their timing."""

import json
import sys

import mediapipe
import numpy as np
from race import Timing

frames = [np.ascontiguousarray(bgr[:, :, ::-1]) for bgr in np.load(sys.argv[1], mmap_mode="r")]
mesh = mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True)
assert mesh.process(frames[0]).multi_face_landmarks
print(mediapipe.__version__, flush=True)
for line in sys.stdin:
    timing = Timing()
    timing.run(mesh.process, [frames[index % len(frames)] for index in json.loads(line)])
    print(json.dumps([timing.walls_s, timing.cpu_s]), flush=True)
