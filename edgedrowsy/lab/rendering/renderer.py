"""Draws a head with OpenGL, without a display. A photo of a real face serves as its skin."""

import math
import random
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import moderngl
import numpy as np

from edgedrowsy.errors import BackendError
from edgedrowsy.lab.data.photos import FacePhoto
from edgedrowsy.lab.rendering.model import HeadModel, Look

PIXELS = 208
_PACKAGES = "libegl1, libgl1 and libgl1-mesa-dri"
_DRAWN_PIXELS = 312  # Shrinking it smooths the edges.
_HALF_SIDE = 15.0  # Centimetres.
_MIDDLE = (0, 1.5, 7)  # What the head turns about, as in head.vert.
_FOREHEAD = ((-3.5, 10.3, 8.5), (3.5, 10.3, 8.5))  # The top of a face's box.
_LEAST_BOX = 0.54  # Of the picture. The height sets the scale, so a bowed head keeps most of it.
_CORNEA_TO_PIVOT = 1.4
_INFRARED = 0.25  # The share of people whose eyes look as they do under an infrared lamp.


@dataclass
class Person:
    shape: np.ndarray
    photo: np.ndarray
    lid_travel: float
    looks: dict[str, object]  # The shader's uniforms.


class Picture(NamedTuple):
    """Positions are its pixels."""

    image: np.ndarray
    box: tuple[float, float, float, float]
    eyes: np.ndarray
    gaps: np.ndarray
    mouth_gap: float


def wearable(face: FacePhoto) -> bool:
    """Whether a photo can be skin: sharp, frontal, and with the mouth shut."""
    frontal = abs(face.yaw) < 0.17 and abs(face.pitch) < 0.3
    plain = face.mouth < 0.015 and face.eyes_visible and np.isfinite(face.lips).all()
    return bool(frontal and face.span > 50 and plain and not _shaded(face))


def _shaded(face: FacePhoto) -> bool:
    """Sunglasses that nobody has marked make the lower lids far darker than the cheeks."""
    lids, cheeks = (_tone(face, spans) for spans in (0.14, 0.55))
    return lids < 0.65 * cheeks


def _tone(face: FacePhoto, spans_down: float) -> float:
    places = face.eyes + np.array([0, spans_down * face.span])
    return float(np.mean([cv2.getRectSubPix(face.image, (15, 3), tuple(at)) for at in places]))


def _without_eyes(face: FacePhoto) -> np.ndarray:
    mask = np.zeros_like(face.image)
    axes = round(0.27 * face.span), round(0.115 * face.span)
    for x, y in face.eyes:
        cv2.ellipse(mask, (round(x), round(y)), axes, math.degrees(face.roll), 0, 360, 1, -1)
    return cv2.inpaint(face.image, mask, 3, cv2.INPAINT_TELEA)


class Renderer:
    def __init__(self, data: Path) -> None:
        self.model = model = HeadModel(data)
        try:
            self._gl = gl = moderngl.create_context(standalone=True, backend="egl")  # type: ignore[arg-type]
        except Exception as error:  # It raises no narrower one.
            raise BackendError(
                f"rendering needs OpenGL through EGL; on Debian, install {_PACKAGES} ({error})"
            ) from None
        vertex, fragment = (Path(__file__).with_name(f"head.{kind}") for kind in ("vert", "frag"))
        self._program = gl.program(vertex.read_text(), fragment.read_text())
        self._moving = gl.buffer(reserve=2 * model.neutral.nbytes)
        fixed = gl.buffer(np.hstack([model.neutral, model.marks]).astype(np.float32))
        self._mesh = gl.vertex_array(
            self._program,
            [(self._moving, "3f 3f", "position", "normal"), (fixed, "3f 2f", "rest", "marks")],
            gl.buffer(model.triangles),
        )
        self._target = gl.simple_framebuffer((_DRAWN_PIXELS, _DRAWN_PIXELS))
        self._target.use()
        gl.enable(moderngl.DEPTH_TEST | moderngl.BLEND)
        over = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
        gl.blend_func = *over, moderngl.ONE, moderngl.ONE  # type: ignore[assignment]
        self._normals = self._smooth_normals(model.neutral)

    def _smooth_normals(self, vertices: np.ndarray) -> np.ndarray:
        a, b, c = vertices[self.model.skin.T]
        normals = np.full_like(vertices, 1e-9)
        np.add.at(normals, self.model.skin, np.cross(b - a, c - a)[:, None])
        return normals

    def person(self, face: FacePhoto, dice: random.Random) -> Person:
        model, between = self.model, dice.uniform
        weights = np.array([dice.gauss(0, 1) for _ in model.identities], np.float32)
        photo, (right, left) = _without_eyes(face), face.eyes
        down = np.array([right[1] - left[1], left[0] - right[0]]) / face.span
        home = np.vstack([model.eye_points(model.neutral).mean(axis=1)[:, :2], (0, -3.4)])
        there = np.vstack([face.eyes, face.lips]) / photo.shape[::-1]
        to_photo = np.linalg.solve(np.c_[home, np.ones(3)], np.c_[there, np.ones(3)])
        cheeks = tuple(face.eyes.mean(axis=0) + 0.4 * face.span * down)
        tone = cv2.getRectSubPix(photo, (round(face.span), 9), cheeks).mean() / 255
        light = np.array([dice.gauss(0, 0.6), dice.gauss(0.4, 0.5), 1])
        looks = {
            "to_photo": to_photo,
            "light": light / np.linalg.norm(light),
            "tone": tone,
            "contrast": between(0.2, 0.9),
            "sclera": tone * between(0.65, 1.15) + between(0, 0.12),
            "iris": tone * between(0.08, dice.choice((0.3, 0.3, 0.7))),
            "iris_radius": between(0.55, 0.66),
            "pupil_radius": between(0.13, 0.33),
            "glint": max(between(-0.4, 0.8), 0),
            "liner": between(0.25, 0.85),
            "lashes": between(0.3, 1.0),
            "lash_length": between(0.3, 1.1),
            "lid_shadow": between(0.06, 0.3),
            "hair": between(0.02, dice.choice((0.15, 0.7))),
            "hairline": between(dice.choice((4.5, 8, 8)), 11),
            "clothes": dice.random(),
        }
        if dice.random() < _INFRARED:  # An iris is then nearly as pale as the white.
            looks["sclera"] = tone * between(0.6, 1.0)
            looks["iris"], looks["glint"] = tone * between(0.35, 0.85), between(0.3, 1)
        shape = model.neutral + np.tensordot(weights, model.identities, 1)
        return Person(shape, photo, between(0.85, 1.3), looks)

    def draw(self, person: Person, look: Look, backdrop: np.ndarray) -> Picture:
        """`backdrop` is a square of `PIXELS`."""
        model, turn = self.model, look.turn
        vertices = model.pose(person.shape, look, person.lid_travel)
        eyeballs = [person.shape[eyeball] for eyeball in model.eyeballs]
        uniforms = person.looks | {
            "turn": turn.T,
            "half_side": _HALF_SIDE,
            "gaze": look.gaze_in_head,
            "pivots": [
                (*e[:, :2].mean(axis=0), e[:, 2].max() - _CORNEA_TO_PIVOT) for e in eyeballs
            ],
            "lids": [np.polyfit(eye[:4, 0], eye[:4, 1], 2) for eye in model.eye_points(vertices)],
        }
        for name, value in uniforms.items():
            self._program[name].write(np.asarray(value, np.float32).tobytes())  # type: ignore[union-attr]
        self._moving.write(np.hstack([vertices, self._normals]))
        texture = self._gl.texture(person.photo.shape[::-1], 1, person.photo.tobytes())
        texture.repeat_x = texture.repeat_y = False
        texture.use()
        self._target.clear()
        self._mesh.render()
        texture.release()
        drawn = np.frombuffer(self._target.read(components=4), np.uint8)
        drawn = drawn.reshape(_DRAWN_PIXELS, _DRAWN_PIXELS, 4)
        small = cv2.resize(drawn, (PIXELS, PIXELS), interpolation=cv2.INTER_AREA)
        image = (small[..., 0] + backdrop * (1 - small[..., 3] / 255)).clip(0, 255).astype(np.uint8)

        def project(points: np.ndarray) -> np.ndarray:
            seen = (points - _MIDDLE) @ turn.T
            return (seen[..., :2] * (1, -1) / _HALF_SIDE + 1) * PIXELS / 2

        marks = project(np.vstack([vertices[model.landmarks], _FOREHEAD]))
        outline = np.vstack([marks[2:15], marks[17:]])  # The box stops short of the ears.
        eyes, low, high = marks[36:48].reshape(2, 6, 2), outline.min(axis=0), outline.max(axis=0)
        size = np.maximum(high - low, (0, _LEAST_BOX * PIXELS))
        return Picture(
            image,
            (*(low + high - size) / 2, *size),
            eyes.mean(axis=1),
            np.maximum(eyes[:, 4:, 1].mean(axis=1) - eyes[:, 1:3, 1].mean(axis=1), 0),
            max(marks[66, 1] - marks[62, 1], 0),
        )
