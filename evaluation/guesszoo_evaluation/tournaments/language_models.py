"""What a tournament adds for entrants that play in text."""

import itertools
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from guesszoo.files.atomic import open_atomic
from guesszoo.files.outputs import report_file
from guesszoo.messages import plain
from guesszoo.registry import game_class
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.seating import Learner, SeatedGames, view_of
from guesszoo_evaluation.tournaments.plan import Plan
from guesszoo_evaluation.transcripts import Line, announce_requests, shortened, typical_moves

_SAMPLES, _SAMPLE_REPLIES, _SHOWN_CHARACTERS = 4, 60, 2000


def announce(plan: Plan) -> None:
    """Say about how many requests each model will get in the whole tournament."""
    config = plan.config
    setting, requests = game_class(config.game)(**config.env), []
    for member in (plan.members[index] for index in plan.models):
        agent = make_batch_agent(member.agent, config.game, 0, **config.env)
        seats = (np.array(plan.lineups) == member.entrant).sum() * plan.seats * plan.deals
        requests.append((agent, seats / (plan.entrant_of == member.entrant).sum() * typical_moves(setting, agent)))
    announce_requests(requests)


def try_models(plan: Plan) -> None:
    """Ask each model for the opening move of one of its games, so that a wrong key, address or name fails first.

    The run keeps the reply, which serves again in the game itself.
    """
    config, waiting = plan.config, set(plan.models)
    for job in itertools.takewhile(lambda _: waiting, range(plan.jobs)):
        schedule = plan.schedule(plan.job(job))
        for index in sorted(waiting.intersection(schedule.members[:, 0].tolist())):
            waiting.remove(index)
            agent = make_batch_agent(plan.members[index].agent, config.game, plan.stream("bots"), **config.env)
            kind, game = game_class(config.game), np.flatnonzero(schedule.members[:, 0] == index)[:1]
            tables = SeatedGames(
                config.game, 1, [agent, Learner({kind.view_option: view_of(agent, kind)})], **config.env
            )
            lineup = np.minimum(np.arange(plan.seats), 1)[None]
            tables.deal([0], schedule.seeds[game], lineup, schedule.agent_seeds[game])
            tables.ask(0, tables.turns()[0])


def write_transcripts(path: Path, jobs: Iterable[bytes]) -> list[dict[str, Any]]:
    """Join the jobs' lines. Returns, for the report, the first game of each of the first few entrants."""
    samples: dict[str, list[Line]] = {}
    with report_file(path), open_atomic(path) as file:
        for lines in jobs:
            file.write(lines)
            for line in map(json.loads, lines.splitlines() if len(samples) < _SAMPLES else ()):
                own = samples.setdefault(line["agent"], [])
                if not own or (own[0]["game"], own[0]["seat"]) == (line["game"], line["seat"]):
                    own.append(line)
    return [_sample(lines) for lines in list(samples.values())[:_SAMPLES]]


def _sample(lines: list[Line]) -> dict[str, Any]:
    """Of each prompt only the end, which is new; the last one whole, since it tells the game so far."""
    moves = [
        line
        | {"prompt": _inert("\n".join(line["prompt"].split("\n\n")[-1 if line["try"] > 1 else -2 :]))}
        | {"reply": _inert(shortened(line["reply"], _SHOWN_CHARACTERS))}
        for line in lines[:_SAMPLE_REPLIES]
    ]
    return lines[0] | {"moves": moves, "left_out": len(lines) - len(moves), "last_prompt": _inert(lines[-1]["prompt"])}


def _inert(text: str) -> str:
    return "\n".join(map(plain, text.replace("\r\n", "\n").expandtabs(4).split("\n")))
