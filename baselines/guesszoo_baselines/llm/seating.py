"""The defaults that depend on whom a language model meets: what it is shown, and how many games are paid for."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any

from guesszoo.games import prompts_of
from guesszoo.registry import game_class
from guesszoo_baselines.llm.agent import LanguageModel
from guesszoo_baselines.llm.names import is_llm, with_default
from guesszoo_baselines.text_seats import text_style

MODEL_GAMES = 48  # about 1,400 requests for one seat


def default_games(sides: Iterable[Any], usual: int, with_model: int = MODEL_GAMES) -> int:
    """`sides` are agents or their names."""
    return with_model if any(is_llm(side) or isinstance(side, LanguageModel) for side in sides) else usual


def default_style(game: str, against_bots: bool) -> str:
    """Bots cannot read a question, and a model that knows its answer would beat them without playing."""
    styles, reading = prompts_of(game).styles, game_class(game).question_views
    return next(style for style, view in styles.items() if not (against_bots and view in reading))


def with_style(name: str, game: str, against_bots: bool) -> str:
    """The name of a model with what it is shown spelled out; any other agent's name as it is."""
    return with_default(name, prompts_of(game).option, default_style(game, against_bots)) if is_llm(name) else name


def styled_for_rivals(game: str, agents: Sequence[Any], names: Sequence[str]) -> tuple[list[Any], list[str]]:
    """The agents of one table and their names, once each model has its style. The caller's agents stay as they are."""
    agents, names = list(agents), list(names)
    for index, agent in enumerate(agents):
        if isinstance(agent, LanguageModel) and not agent.style_is_chosen:
            against_bots = not all(text_style(each.needs, game) for each in agents)
            agents[index] = copy.copy(agent)
            agents[index].needs = agent.needs | {prompts_of(game).option: default_style(game, against_bots)}
            names[index] = with_style(names[index], game, against_bots)
    return agents, names
