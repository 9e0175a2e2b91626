"""What each game brings to this package, beyond its rules. A part is imported when it is first asked for."""

from collections.abc import Mapping
from typing import Any

from guesszoo.errors import InputError
from guesszoo.files.reading import Checker
from guesszoo.prompts import Prompts
from guesszoo.registry import game_part

_SHIPPED = {
    "records": {
        "describe": "guesszoo.records.text:describe",
        "picture": "guesszoo.records.picture",
        "prompts": "guesszoo.records.prompts:PROMPTS",
        "recorder": "guesszoo.records.recording:RECORDER",
        "checker": "guesszoo.records.checking:CHECKER",
    },
    "wild_guess": {
        "describe": "guesszoo.wild_guess.text:describe",
        "picture": "guesszoo.wild_guess.picture",
        "prompts": "guesszoo.wild_guess.prompts:PROMPTS",
        "recorder": "guesszoo.wild_guess.recording:RECORDER",
        "checker": "guesszoo.wild_guess.checking:CHECKER",
    },
}

DESCRIBERS: Mapping[str, Any] = game_part(_SHIPPED, "describe", None)
PAINTERS: Mapping[str, Any] = game_part(_SHIPPED, "picture", None)
RECORDERS: Mapping[str, Any] = game_part(_SHIPPED, "recorder", None)
CHECKERS: Mapping[str, Checker | None] = game_part(_SHIPPED, "checker", None)
_PROMPTS: Mapping[str, type[Prompts] | None] = game_part(_SHIPPED, "prompts", None)


def prompts_of(game: str) -> type[Prompts]:
    if (found := _PROMPTS[game]) is None:
        raise InputError(f'{game} cannot be played in text: it declares no "prompts"')
    return found
