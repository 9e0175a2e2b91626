"""Records' `pretrained:v1`. The long measurements are in docs/results.md."""

from pathlib import Path

import pytest

from guesszoo_baselines.factory import PRETRAINED
from guesszoo_baselines.games import SUITES
from guesszoo_evaluation import evaluate, run_scenarios
from guesszoo_training import load_config

SIZES = range(2, 7)


def test_they_are_small():
    assert sum((PRETRAINED / f"records_{players}_v1.safetensors").stat().st_size for players in SIZES) < 300_000


def test_the_league_meets_no_test_scenario_and_no_rival_that_only_those_have():
    tables = load_config(Path(__file__).parents[2] / "recipes/league/records_league.toml").tables
    assert not any(table.scenario.test for table in tables if table.scenario)
    met = {name.split(":")[0] for table in tables for name in table.agents}
    assert "wary" in met
    assert not met & {"turncoat", "pretrained"}


@pytest.mark.slow
def test_it_is_well_ahead_of_the_median_on_average_and_nowhere_far_behind():
    result = run_scenarios("pretrained:v1", "records", 240, seed=1)
    assert len(result.scenarios) == len(SUITES["records"])
    assert result.summary.references["median"].lead_ci95[0] > 0.1
    assert all(score.references["median"].lead_ci95[1] > -0.03 for score in result.scenarios)
    assert not any(score.illegal for score in result.scenarios)


@pytest.mark.parametrize("players", SIZES)
@pytest.mark.parametrize("rival", ["constant:announce=100,follow=0,factor=1.3", "pretrained:v0"])
def test_neither_the_trick_nor_the_older_network_wins_its_share_at_a_table_of_it(players, rival):
    result = evaluate(rival, "records", players, "pretrained:v1", games=240, seed=1, questions="v0")  # its own bank
    assert result.win_rate < 1 / players
