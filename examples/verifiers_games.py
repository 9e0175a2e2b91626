"""Both games as an environment for verifiers 0.4: the model plays one seat, and the game's default bot the others.

A prompt is whole in itself, so each one is a run of its own, and every run of a game gets that game's reward.

Run: python examples/verifiers_games.py MODEL http://127.0.0.1:8000/v1 --game wild_guess
A server that needs a key gets the one in MODEL_API_KEY.
"""

import asyncio
import itertools
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
import verifiers.v1 as vf
from openai import AsyncOpenAI

from guesszoo.games import prompts_of
from guesszoo.modules import game_module
from guesszoo.registry import game_class
from guesszoo.replies import Reply
from guesszoo_baselines import make_agent
from guesszoo_baselines.games import ROSTERS
from guesszoo_baselines.llm.seating import default_style

__all__ = ["Deals", "GameEnv", "OneRequest"]  # where verifiers looks for them

KEY_VARIABLE = "MODEL_API_KEY"  # not OpenAI's variable, whose key must not go to just any address


class DealsConfig(vf.TasksetConfig):
    game: str = "records"
    options: dict[str, Any] = {}  # noqa: RUF012 - pydantic copies it


class DealData(vf.TaskData):
    seed: int


class Deal(vf.Task[DealData, vf.State, vf.TaskConfig]):
    pass


class Deals(vf.Taskset[Deal, DealsConfig]):
    """The seed is part of the task, so all rollouts of a group meet the same game."""

    INFINITE = True

    def load(self) -> Iterator[Deal]:
        return (Deal(DealData(name=f"deal {seed}", seed=seed), self.config.task) for seed in itertools.count())


class OneRequest(vf.Harness[vf.HarnessConfig]):
    """Sends the prompt from this process. verifiers' own harnesses install a program to do that."""

    EXECUTES_CODE = NEEDS_CONTAINER = False

    async def launch(self, ctx, trace, runtime, endpoint, secret, mcp_urls, data) -> vf.ProgramResult:
        async with AsyncOpenAI(base_url=endpoint, api_key=secret) as client:
            await client.chat.completions.create(model=ctx.model, messages=[{"role": "user", "content": data.prompt}])
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")


class GameConfig(vf.EnvConfig):
    player: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())  # the default is a hosted sandbox


class GameEnv(vf.Env[GameConfig]):
    async def run(self, task: Deal, agents: vf.Agents) -> None:
        game, options, seed = self.config.taskset.game, self.config.taskset.options, task.data.seed
        seats = game_class(game)(**options).num_players
        own = f"player_{seed % seats}"
        bots = {
            f"player_{seat}": make_agent(ROSTERS[game].default_opponent, game, seed=seed * seats + seat, **options)
            for seat in range(seats)
        }
        # The model is shown what suits a match against bots, and they get what they need.
        needs, option, style = bots[own].needs, prompts_of(game).option, default_style(game, against_bots=True)
        shown = needs | {option: [style if name == own else needs.get(option, style) for name in bots]}
        env = game_module(game).text_env(text=[name == own for name in bots], **shown | options)
        env.reset(seed=seed)
        traces, total = [], 0.0
        for name in env.agent_iter():
            seen, reward, terminated, truncated, _ = env.last()
            total += reward * (name == own)
            if terminated or truncated:
                env.step(None)
            elif name != own:
                env.step(bots[name].act(seen))
            else:
                traces.append(trace := await agents.player.run(Deal(DealData(prompt=seen, seed=seed), task.config)))
                if not trace.ok:  # an outage fails the episode, and is no loss of the model's
                    raise RuntimeError(f"the request failed: {trace.last_error}")
                env.step(Reply(trace.last_reply, cut_off=trace.is_truncated))
                trace.record_metric("unreadable", float(env.infos[own]["unreadable"]))
        for trace in traces:
            trace.record_reward("game", total)


async def play(model: str, base_url: str, game: str, options: dict[str, Any], games: int, max_tokens: int) -> list[Any]:
    taskset = {"id": Path(__file__).stem, "game": game, "options": options}  # verifiers imports this file by its id
    env = vf.load_environment(vf.resolve_env_config({"taskset": taskset}))
    os.environ.setdefault(KEY_VARIABLE, "none")
    client = vf.EvalClientConfig(base_url=base_url, api_key_var=KEY_VARIABLE)
    context = vf.ModelContext(model, client, vf.Sampling(max_tokens=max_tokens))
    async with env.serving():
        deals = itertools.islice(env.taskset.load(), games)
        return await asyncio.gather(*(env.run_episode(deal, context) for deal in deals))


def main(model: str, base_url: str, game: str = "records", options: str = "{}", games: int = 4, max_tokens: int = 512):
    """`options` are the env's, as JSON."""
    for episode in asyncio.run(play(model, base_url, game, json.loads(options), games, max_tokens)):
        if not episode.ok:
            raise SystemExit(episode.errors[0].message)
        print(f"{episode.task.data.name}: reward {episode.traces[0].reward:+.2f}, {len(episode.traces)} replies")


if __name__ == "__main__":
    typer.run(main)
