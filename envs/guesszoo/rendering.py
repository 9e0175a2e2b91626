"""Turns a game's snapshot into text, a picture or a window. Drawing code is imported only when asked for."""

import importlib
import warnings
from typing import Any

RENDER_MODES = ("ansi", "rgb_array", "human")


class Renderer:
    def __init__(self, game: str, mode: str | None, spectator: bool) -> None:
        self._game, self._mode, self._spectator = game, mode, spectator

    def render(self, snapshot: dict[str, Any]) -> Any:
        if self._mode is None:
            warnings.warn("render() does nothing unless the env is made with a render_mode", stacklevel=3)
            return None
        return importlib.import_module(f"guesszoo.{self._game}.text").describe(snapshot, self._spectator)

    def close(self) -> None:
        pass
