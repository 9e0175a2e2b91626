from pathlib import Path

import pytest

from guesszoo_baselines.factory import shipped_networks
from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_evaluation import evaluate, paired_difference
from guesszoo_training import load_config

RELEASED_BOTS = ("random", "stubborn", "mean", "median", "human", "bayes", "skeptic", "tactician", "bluffer")
FILES = shipped_networks("records")["pretrained:v0"]


def test_they_are_small_and_come_from_the_preset():
    assert list(FILES) == [2, 3, 4, 5, 6]
    assert sum(path.stat().st_size for path in FILES.values()) < 2_000_000
    config = load_config(Path(__file__).parents[2] / "recipes/selfplay/records_v0.toml")
    for players, path in FILES.items():
        checkpoint = load_checkpoint(path)
        assert checkpoint.options | {"questions": "v0"} == config.env | {"num_players": players}
        assert (checkpoint.notes["algorithm"], checkpoint.notes["seed"]) == (config.algorithm, config.seed)
        assert config.steps <= checkpoint.notes["steps"] < 1.01 * config.steps


@pytest.mark.parametrize("players", FILES)
@pytest.mark.parametrize("bot", RELEASED_BOTS)
def test_it_wins_more_than_an_even_share_against_each_bot(players, bot):
    result = evaluate("pretrained:v0", "records", players, bot, games=180, seed=1)
    assert result.ci95[0] > 1 / players
    assert result.illegal == 0


def test_it_beats_the_tuned_median_at_a_table_of_human_bots():
    own, mark = (
        evaluate(name, "records", 4, "human", games=3000, seed=1) for name in ("pretrained:v0", "median:factor=1.25")
    )
    assert paired_difference(own, mark).ci95[0] > 0.05
