"""Shows the dashboard on screen."""

import os
import signal

import pygame

from edgedrowsy.view.dashboard import SIZE


class Window:
    def __init__(self, title: str) -> None:
        try:
            pygame.display.init()
            if (
                pygame.display.get_driver() in ("offscreen", "dummy")
                and "SDL_VIDEODRIVER" not in os.environ
            ):
                raise pygame.error("there is no display")
            self._screen = pygame.display.set_mode(SIZE)
        except pygame.error as error:
            raise OSError(f"cannot open a window: {error}; --record needs none") from None
        pygame.display.set_caption(title)

    def show(self, surface: pygame.Surface) -> None:
        """Closing the window, Esc and Q all act as Ctrl-C."""
        self._screen.blit(surface, (0, 0))
        pygame.display.flip()
        for event in pygame.event.get():
            if event.type == pygame.QUIT or (
                event.type == pygame.KEYDOWN and event.key in (pygame.K_ESCAPE, pygame.K_q)
            ):
                return signal.raise_signal(signal.SIGINT)

    def close(self) -> None:
        pygame.display.quit()
