"""The window of `render_mode="human"`. pygame has one a process, so no env holds it and all can be copied."""

import os
import time
import warnings

from PIL import Image

from guesszoo.errors import require

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or a kill would only close the window
pygame = require("pygame", "render")


def show(frame: Image.Image, seconds: float) -> bool:
    """Show a frame for a while. False if no more are wanted: the window was closed, or none can open."""
    try:
        pygame.display.init()
        screen = pygame.display.get_surface() or pygame.display.set_mode(frame.size)
    except pygame.error as error:
        warnings.warn(f'no window can be opened ({error}); render_mode="rgb_array" needs none', stacklevel=4)
        return False
    pygame.display.set_caption("guesszoo")
    screen.blit(pygame.image.frombytes(frame.tobytes(), frame.size, "RGB"), (0, 0))
    pygame.display.flip()
    watched = pygame.display.get_driver() not in ("dummy", "offscreen")
    until = time.monotonic() + seconds * watched
    while not any(event.type == pygame.QUIT for event in pygame.event.get()):
        if (left := until - time.monotonic()) <= 0:
            return True
        time.sleep(min(left, 0.02))
    close()
    return False


def close() -> None:
    pygame.display.quit()
