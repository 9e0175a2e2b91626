"""What each game brings to this package. A part is imported when it is first asked for."""

from collections.abc import Mapping

from guesszoo.errors import InputError
from guesszoo.registry import game_part
from guesszoo_cli.play.screen import Screen

_SHIPPED = {
    "records": {
        "screen": "guesszoo_cli.play.records.screen:SCREEN",
    },
    "wild_guess": {
        "screen": "guesszoo_cli.play.wild_guess.screen:SCREEN",
    },
}

SCREENS: Mapping[str, Screen | None] = game_part(_SHIPPED, "screen", None)


def screen_of(game: str) -> Screen:
    if (screen := SCREENS[game]) is None:
        raise InputError(f"{game} has no screen for people to play at")
    return screen
