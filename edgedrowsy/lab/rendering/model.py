"""The ICT-FaceKit head model: its shapes, and how lids and mouth follow a `Look`."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgedrowsy.errors import DataError

# The shader's numbers for the materials that are drawn. Lashes are see-through, so they come last.
_PARTS = {
    **{"M_Face": 0, "M_BackHead": 0, "M_GumsTongue": 1, "M_Teeth": 2},
    **{"M_ScleraLeft": 3, "M_ScleraRight": 3, "M_EyeLashes": 4},
}
_EYE_PART = 3
_FULL_LOOK = math.sin(math.radians(40))  # How far the eyes turn in the model's gaze shapes.


@dataclass(frozen=True)
class Look:
    """Angles are degrees from the line to the camera: to the image's right, and up."""

    yaw: float = 0.0
    pitch: float = 0.0
    gaze_yaw: float = 0.0
    gaze_pitch: float = 0.0
    closed: float = 0.0  # The share of the lids' gap that a blink or a droop takes away.
    squint: float = 0.0
    smile: float = 0.0
    jaw: float = 0.0
    brows: float = 0.0  # Raised; negative frowns.

    @property
    def turn(self) -> np.ndarray:
        """From the head's frame to the camera's."""
        yaw, pitch = math.radians(self.yaw), math.radians(self.pitch)
        cy, sy, cp, sp = math.cos(yaw), math.sin(yaw), math.cos(pitch), math.sin(pitch)
        return np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]]) @ np.array(
            [[1, 0, 0], [0, cp, sp], [0, -sp, cp]]
        )

    @property
    def gaze_in_head(self) -> np.ndarray:
        return Look(self.gaze_yaw, self.gaze_pitch).turn[:, 2] @ self.turn


class HeadModel:
    def __init__(self, data: Path) -> None:
        path = data / "heads" / "ict_facekit.npz"
        try:
            arrays = dict(np.load(path))
        except OSError as error:
            raise DataError(f"cannot read {path}: {error.strerror}") from None
        self.neutral, self.landmarks = arrays["neutral"], arrays["landmarks68"]
        self.identities = arrays["identity"].astype(np.float32)
        self._shapes: dict[str, np.ndarray] = {}  # Both sides of the face move together.
        for name, shape in zip(arrays["expression_names"], arrays["expression"], strict=True):
            name = name if name.startswith(("eyeLookIn", "eyeLookOut")) else name.split("_")[0]
            self._shapes[name] = self._shapes.get(name, 0) + shape.astype(np.float32)
        material = arrays["materials"][arrays["triangle_material"]]
        self.triangles = np.concatenate([arrays["triangles"][material == name] for name in _PARTS])
        self.skin = arrays["triangles"][np.isin(material, ("M_Face", "M_BackHead"))]
        parts = np.zeros(len(self.neutral), np.float32)
        for name, part in _PARTS.items():
            parts[arrays["triangles"][material == name]] = part
        self.eyeballs = [
            np.flatnonzero((parts == _EYE_PART) & (side * self.neutral[:, 0] > 0))
            for side in (-1, 1)
        ]
        edge = self.neutral[np.unique(arrays["triangles"][material == "M_LacrimalFluid"])]
        from_edge = np.min([np.linalg.norm(self.neutral - point, axis=1) for point in edge], axis=0)
        self.marks = np.stack([parts, np.maximum(from_edge - 0.12, 0)], axis=1)

    def eye_points(self, vertices: np.ndarray) -> np.ndarray:
        """(2, 6, n): each eye's corner, upper lid, other corner and lower lid."""
        return vertices[self.landmarks[36:48]].reshape(2, 6, -1)

    def gaps(self, vertices: np.ndarray) -> np.ndarray:
        heights = self.eye_points(vertices)[:, :, 1]
        return heights[:, 1:3].mean(axis=1) - heights[:, 4:].mean(axis=1)

    def pose(self, shape: np.ndarray, look: Look, lid_travel: float) -> np.ndarray:
        """`lid_travel` is how far this person's lids follow their gaze; about 1."""
        right, up, _ = look.gaze_in_head / _FULL_LOOK
        weights = {
            "eyeLookDown" if up < 0 else "eyeLookUp": abs(up) * lid_travel,
            "eyeLookIn_R" if right > 0 else "eyeLookOut_R": abs(right),
            "eyeLookOut_L" if right > 0 else "eyeLookIn_L": abs(right),
            "eyeSquint": look.squint,
            "cheekSquint": 0.6 * look.squint + 0.3 * look.smile,
            "mouthSmile": look.smile,
            "jawOpen": look.jaw,
            "browInnerUp" if look.brows > 0 else "browDown": abs(look.brows),
        }
        vertices = shape.copy()
        for name, weight in weights.items():
            if weight:
                vertices += np.float32(weight) * self._shapes[name]
        blink = self._shapes["eyeBlink"]
        # The lids never cross, however far they look down or squint.
        shut = self.gaps(vertices).mean() / -self.gaps(blink).mean()
        vertices += np.float32(min(look.closed * shut, shut)) * blink
        for eyeball in self.eyeballs:  # Or the cornea comes through the lid.
            vertices[eyeball, 2] -= 0.1 + 0.2 * max(look.closed, -up)
        return vertices
