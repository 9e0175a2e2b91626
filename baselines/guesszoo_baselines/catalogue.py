"""The agents that a game has by name, each with a line that says what it is."""

import contextlib
import inspect

from guesszoo.errors import InputError
from guesszoo.games import prompts_of
from guesszoo_baselines.factory import find_bot
from guesszoo_baselines.games import ROSTERS


def named_agents(game: str) -> dict[str, str]:
    """The shipped networks, the bots, and `llm` if the game can be played in words."""
    roster, lines = ROSTERS[game], {}
    if roster.pretrained:
        lines["pretrained"] = f"The best general network, today {roster.pretrained}. Use this one."
    lines |= roster.about
    for name in roster.bots:
        if name not in lines:
            lines[name] = (inspect.getdoc(find_bot(game, name)) or "A bot.").splitlines()[0]
    lines[roster.default_opponent] = f"{lines.get(roster.default_opponent, '')} The default opponent.".strip()
    with contextlib.suppress(InputError):
        prompts_of(game)
        lines["llm"] = "A language model, as in llm:model=NAME,base_url=URL."
    return lines
