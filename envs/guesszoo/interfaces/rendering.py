"""Turns a game's snapshot into text, a picture or a window. Drawing code is imported only when asked for."""

import json
import warnings
from typing import Any

import numpy as np

from guesszoo.games import DESCRIBERS

RENDER_MODES = ("ansi", "rgb_array", "human")


def _as_json(snapshot: dict[str, Any], spectator: bool) -> str:
    return json.dumps(snapshot) if spectator else "(this game has no text for players; a spectator sees its snapshot)"


class Renderer:
    def __init__(self, game: str, mode: str | None, spectator: bool) -> None:
        self._game, self._mode, self._spectator = game, mode, spectator
        self._shown: dict[str, Any] | None = None  # the snapshot in the window
        self._dismissed = False

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_shown": None}  # closing a copy must not close the original's window

    def render(self, snapshot: dict[str, Any], fps: float = 2) -> Any:
        if self._mode is None:
            warnings.warn("render() does nothing unless the env is made with a render_mode", stacklevel=3)
            return None
        if self._mode == "ansi":
            return (DESCRIBERS[self._game] or _as_json)(snapshot, self._spectator)
        from guesszoo.pictures.frames import draw_frame

        if self._mode == "rgb_array":
            return np.array(draw_frame(self._game, snapshot, self._spectator))
        from guesszoo.pictures import window

        if not self._dismissed:
            seconds = 0 if snapshot == self._shown else 1 / fps
            self._shown = snapshot
            self._dismissed = not window.show(draw_frame(self._game, snapshot, self._spectator), seconds)
        return None

    def close(self) -> None:
        if self._shown is not None:
            from guesszoo.pictures import window

            window.close()
        self._shown, self._dismissed = None, False
