"""Draws a frame with all that the monitor made of it."""

import math
from collections import deque
from functools import lru_cache
from itertools import groupby

import numpy as np
import pygame
from numpy.typing import NDArray
from pygame import Rect, Surface, Vector2

from edgedrowsy.camera.frames import Frame
from edgedrowsy.driver.thresholds import SHUT_OPENNESS
from edgedrowsy.records import Face
from edgedrowsy.runtime.netspec import EYE_PIXELS, EYE_SPANS, eye_span
from edgedrowsy.state import TIMESCALES_S, Alert, State, Status

SIZE = 960, 600
_PICTURE, _TRACE, _SIDE = Rect(16, 16, 600, 450), Rect(16, 496, 928, 88), Rect(632, 16, 312, 450)
_TRACE_S = 20.0
_BACK, _PANEL, _TEXT, _DIM = "#14181d", "#232a32", "#e8edf2", "#8d99a6"
_GOOD, _CAUTION, _DANGER, _LINE = "#3ecf8e", "#f0b429", "#e5484d", "#5ab0f5"


def _gray_surface(gray: NDArray[np.uint8]) -> Surface:
    surface = pygame.image.frombytes(gray.tobytes(), gray.shape[::-1], "P")
    surface.set_palette([(level,) * 3 for level in range(256)])
    return surface


class Dashboard:
    def __init__(self, rotation: int = 0) -> None:
        pygame.font.init()
        self.surface, self._rotation = Surface(SIZE), rotation
        self._font = lru_cache(lambda size: pygame.font.Font(None, size))
        self._trace: deque[tuple[float, float | None]] = deque()

    def draw(self, image: NDArray[np.uint8] | None, state: State) -> Surface:
        self.surface.fill(_BACK)
        self.surface.fill(_PANEL, _PICTURE)
        if image is not None:
            self._picture(image, state)
        self._eyes(image, state)
        self._readings(state)
        self._eyelid_trace(state)
        for row, alert in enumerate(alert for alert in Alert if alert in state.alerts):
            label = Rect(_PICTURE.left, _PICTURE.top + 40 * row, 210, 36)
            self.surface.fill(
                _CAUTION if alert in (Alert.DROWSY, Alert.UNAVAILABLE) else _DANGER, label
            )
            self._text(alert.upper(), label.left + 12, label.top + 9, 30, _BACK)
        return self.surface

    def _text(self, text: str, x: float, y: float, size: int = 22, colour: str = _TEXT) -> None:
        self.surface.blit(self._font(size).render(text, True, colour), (x, y))

    def _picture(self, image: NDArray[np.uint8], state: State) -> None:
        height, width = image.shape
        room = _PICTURE.size[:: -1 if self._rotation % 180 else 1]
        scale = min(room[0] / width, room[1] / height)
        step = max(int(0.7 / scale), 1)  # Smoothing all of a 4K frame would take too long.
        gray = _gray_surface(image[::step, ::step]).convert(self.surface)
        picture = pygame.transform.smoothscale(gray, (scale * width, scale * height))
        if state.face:
            colour = _GOOD if state.status is Status.TRACKING else _CAUTION
            pygame.draw.rect(picture, colour, [scale * value for value in state.face.box], 2, 6)
            self._gaze_lines(picture, state, scale)
        picture = pygame.transform.rotate(picture, -self._rotation)
        self.surface.blit(picture, picture.get_rect(center=_PICTURE.center))

    def _gaze_lines(self, picture: Surface, state: State, scale: float) -> None:
        if state.face and state.gaze:
            yaw, pitch = map(math.radians, state.gaze)
            line = Vector2(math.sin(yaw), -math.sin(pitch)).rotate(-self._rotation)
            colour = _GOOD if state.facing_road else _CAUTION
            for eye in map(Vector2, state.face.eyes):
                tip = scale * (eye + 0.7 * max(state.face.box[2:]) * line)
                pygame.draw.line(picture, colour, scale * eye, tip, 2)
                pygame.draw.circle(picture, colour, tip, 3)

    def _eyes(self, image: NDArray[np.uint8] | None, state: State) -> None:
        for side, (name, distance) in enumerate(zip(("right", "left"), state.eyelids, strict=True)):
            box = Rect(_SIDE.left + 160 * side, _SIDE.top, 152, 152)
            self.surface.fill(_PANEL, box)
            if image is not None and state.face:
                crop = _gray_surface(self._eye_crop(image, state.face, side)).convert(self.surface)
                self.surface.blit(pygame.transform.smoothscale(crop, box.size), box)
            self._text(
                f"{name} eye  {'unseen' if distance is None else f'{distance:.1f}'}",
                box.left,
                box.bottom + 8,
            )

    def _eye_crop(self, image: NDArray[np.uint8], face: Face, side: int) -> NDArray[np.uint8]:
        crops = np.empty((1, 1, EYE_PIXELS, EYE_PIXELS), np.float32)
        span = eye_span(
            math.dist(*face.eyes),
            face.box[2 if self._rotation % 180 else 3],
            math.radians(face.yaw),
        )
        Frame(image).crop(
            crops, 0, *face.eyes[side], EYE_SPANS * span, math.radians(face.roll - self._rotation)
        )
        return np.clip(140 + 45 * crops[0, 0], 0, 255).astype(np.uint8)

    def _readings(self, state: State) -> None:
        x, y = _SIDE.left, _SIDE.top + 200
        self._text(
            f"eyes {state.eye_state}"
            if state.status is Status.TRACKING
            else state.status.replace("_", " "),
            x,
            y,
            28,
            _GOOD if state.status is Status.TRACKING else _CAUTION,
        )
        self._text(f"{state.time:.1f} s", x + 220, y + 3, 22, _DIM)
        if face := state.face:
            self._text(
                f"head  yaw {face.yaw:+.0f}°  pitch {face.pitch:+.0f}°  roll {face.roll:+.0f}°",
                x,
                y + 28,
                22,
                _DIM,
            )
        if gaze := state.gaze:
            self._text(f"gaze  yaw {gaze.yaw:+.0f}°  pitch {gaze.pitch:+.0f}°", x, y + 48, 22, _DIM)
        self._text(
            "level: needs 10 s of eyes" if state.level is None else f"level {state.level} of 4",
            x,
            y + 80,
            32,
        )
        for row, seconds in enumerate(TIMESCALES_S):
            bar = Rect(x + 48, y + 118 + 34 * row, 216, 22)
            self._text(f"{seconds} s", x, bar.top + 4, 22, _DIM)
            self.surface.fill(_PANEL, bar)
            if state.probabilities:
                value = state.probabilities[row]
                self.surface.fill(
                    _DANGER if value >= 0.5 else _GOOD,
                    (*bar.topleft, value * bar.width, bar.height),
                )
                self._text(f"{value:.2f}", bar.right + 10, bar.top + 4)
            pygame.draw.line(self.surface, _DIM, bar.midtop, bar.midbottom)

    def _eyelid_trace(self, state: State) -> None:
        self._trace.append((state.time, state.openness))
        while self._trace[0][0] < state.time - _TRACE_S:
            self._trace.popleft()
        self._text(f"eye openness, last {_TRACE_S:g} s", _TRACE.left, _TRACE.top - 20, 20, _DIM)
        self.surface.fill(_PANEL, _TRACE)

        def point(time: float, openness: float) -> tuple[float, float]:
            return _TRACE.right - 1 - (state.time - time) / _TRACE_S * (
                _TRACE.width - 1
            ), _TRACE.bottom - 4 - openness * (_TRACE.height - 8)

        shut_line = [point(state.time - ago, SHUT_OPENNESS) for ago in (0, _TRACE_S)]
        pygame.draw.lines(self.surface, "#4a3034", False, shut_line)
        for _, run in groupby(self._trace, lambda sample: sample[1] is None):
            points = [point(time, openness) for time, openness in run if openness is not None]
            if len(points) > 1:
                pygame.draw.aalines(self.surface, _LINE, False, points)
