"""What a game declares so that a web page can show it, and how such a page is put together."""

import base64
import hashlib
import html
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.game import Game

ASSETS = Path(__file__).with_name("assets")
SHARED_FILES = (ASSETS / "shared.css", ASSETS / "shared.js")
_LIKELIEST = 5  # how many of a network's moves are shown
_ICON = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 2 2'><circle cx='1' cy='1' r='1' fill='teal'/></svg>"  # noqa: E501


class Scene(NamedTuple):
    """One picture of a game, split by who may see what."""

    open: dict[str, Any]  # to all
    own: list[dict[str, Any]]  # by seat
    hidden: dict[str, Any]  # from every player
    linger: float = 0  # for how many pauses a live table stays on it; infinity until all are ready
    skippable: bool = False  # whether the players may go on sooner


class Page(ABC):
    files: ClassVar[tuple[Path, ...]]  # the script and the styles that draw its scenes

    @abstractmethod
    def scenes(self, snapshot: dict[str, Any], views: Sequence[str], blind: bool) -> list[Scene]:
        """What to show after the deal or a turn. With `blind`, they hold nothing that only a person or an agent has."""

    @abstractmethod
    def name_move(self, game: Game, seat: int, view: str, action: float) -> str:
        """In a few words, what this action would do in the first of the games."""

    def chances(self, agent: Any, game: Game, seat: int, view: str) -> dict[str, float]:
        """The likeliest moves of a network that is about to act in this seat. Empty for any other agent."""
        if not hasattr(agent, "chances"):
            return {}
        seats = np.array([seat])
        (values,) = agent.chances(observed(game, seat, view), seats)
        if np.isnan(values).any():
            return {}
        if not game.mask_size(view):
            return self._name_range(game, seat, view, values)
        named: dict[str, float] = {}  # several actions may come to the same move
        for action in np.argsort(-values)[: np.count_nonzero(values >= 0.001)].tolist():
            move = self.name_move(game, seat, view, action)
            named[move] = named.get(move, 0) + float(values[action])
        return {move: round(named[move], 3) for move in sorted(named, key=lambda move: -named[move])[:_LIKELIEST]}

    def _name_range(self, game: Game, seat: int, view: str, normal: Array) -> dict[str, float]:
        mean, deviation = normal.tolist()
        low, high = (self.name_move(game, seat, view, mean + side * deviation) for side in (-1, 1))
        return {low: 1.0} if low == high else {f"below {low}": 0.159, f"{low} to {high}": 0.682, f"above {high}": 0.159}


def observed(game: Game, seat: int, view: str) -> Any:
    """What `act_batch` takes for one seat of the first of the games."""
    observations, masks = game.observe(np.zeros(1, np.int64), np.array([seat]), view)
    return {"observation": observations, "action_mask": masks} if masks.shape[1] else observations


def assemble(title: str, files: Sequence[Path], data: Any, *, connects: bool = False) -> str:
    """One document that holds these styles and scripts. The browser is told to load and run nothing else."""
    texts = {ending: [path.read_text("utf-8") for path in files if path.suffix == ending] for ending in (".css", ".js")}
    styles, scripts = (" ".join(map(_hash, texts[ending])) for ending in (".css", ".js"))
    policy = f"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src {styles}; "
    policy += f"script-src {scripts}" + "; connect-src 'self' ws: wss:" * connects
    # With no "<" in the data, nothing in a name or a reply can close its element.
    inert = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    return "\n".join(
        [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<title>{html.escape(title)}</title><link rel="icon" href="{html.escape(_ICON)}">',
            *(f"<style>{text}</style>" for text in texts[".css"]),
            "</head><body><noscript>This page needs JavaScript.</noscript>",
            f'<script type="application/json" id="data">{inert}</script>',
            *(f'<script type="module">{text}</script>' for text in texts[".js"]),
            "</body></html>\n",
        ]
    )


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
