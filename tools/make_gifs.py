"""Makes the GIFs in docs/images: `python tools/make_gifs.py`."""

from pathlib import Path
from typing import Any

from guesszoo.modules import game_module
from guesszoo.pictures.gif import save_gif
from guesszoo_baselines import make_agent

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
WIDTH = 720


def play(game: str, names: list[str], seed: int, **options: Any) -> list[dict[str, Any]]:
    """A snapshot of the deal and of every move."""
    agents = [make_agent(name, game, len(names), seed + seat, **options) for seat, name in enumerate(names)]
    needs = {key: [agent.needs[key] for agent in agents] for key in agents[0].needs}
    env = game_module(game).env(num_players=len(names), **needs, **options)
    env.reset(seed=seed)
    snapshots = [env.snapshot()]
    while not (env.terminations[env.agent_selection] or env.truncations[env.agent_selection]):
        env.step(agents[snapshots[-1]["to_move"]].act(env.observe(env.agent_selection)))
        snapshots.append(env.snapshot())
    return snapshots


def main() -> None:
    names = ["bayes", "human", "median", "mean"]
    # The last cards only, starting on a scored one: the first frame is all that a still preview shows.
    snapshots = play("records", names, seed=1)[-5 * 2 * len(names) - 1 :]
    save_gif("records", snapshots, IMAGES / "records.gif", names=names, width=WIDTH)
    names = ["counter", "forgetful", "random"]
    snapshots = play("wild_guess", names, seed=1, hand_size=8)
    lively = next(turn for turn, seen in enumerate(snapshots) if all(seen["pass"]) and seen["last_turn"]["lifted"])
    save_gif("wild_guess", snapshots[lively:], IMAGES / "wild_guess.gif", names=names, width=WIDTH)


if __name__ == "__main__":
    main()
