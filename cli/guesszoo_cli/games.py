"""What each game brings to this package. A part is imported when it is first asked for."""

from collections.abc import Mapping
from typing import Any

from guesszoo.registry import game_part

_SHIPPED = {
    "records": {
        "screen": "guesszoo_cli.play.records:SCREEN",
    },
    "wild_guess": {
        "screen": "guesszoo_cli.play.wild_guess:SCREEN",
    },
}

SCREENS: Mapping[str, Any] = game_part(_SHIPPED, "screen", None)
