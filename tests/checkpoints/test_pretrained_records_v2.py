"""Records' `pretrained:v2`. The long measurements are in docs/results.md."""

import pytest

from guesszoo_baselines.factory import shipped_networks
from guesszoo_baselines.games import SUITES
from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_evaluation import evaluate, run_scenarios
from guesszoo_training import load_config

FILES = shipped_networks("records")["pretrained:v2"]


def test_one_small_graph_serves_every_table_size():
    assert list(FILES) == [2, 3, 4, 5, 6]
    (path,) = set(FILES.values())
    assert path.stat().st_size < 300_000
    assert load_checkpoint(path).layers == ["onnx", "linear"]


def test_it_met_no_test_scenario_and_no_rival_that_only_those_have():
    tests = {scenario.name for scenario in SUITES["records"] if scenario.test}
    assert set(load_checkpoint(FILES[2]).notes["scenarios"]) == {each.name for each in SUITES["records"]} - tests
    tables = load_config("records_general").tables
    assert {table.env["num_players"] for table in tables} == set(FILES)
    assert not {name.split(":")[0] for table in tables for name in table.agents} & {"turncoat", "pretrained"}


@pytest.mark.parametrize("players", FILES)
def test_it_is_well_ahead_of_the_median_against_wary(players):
    result = evaluate("pretrained:v2", "records", players, games=600, seed=1).to_dict()
    assert result["reference"]["lead_ci95"][0] > 0.1


@pytest.mark.slow
def test_it_is_well_ahead_of_the_median_on_average_and_nowhere_far_behind():
    result = run_scenarios("pretrained:v2", "records", 240, seed=1)
    assert result.complete
    assert result.summary.references["median"].lead_ci95[0] > 0.15
    assert all(score.references["median"].lead_ci95[1] > -0.02 for score in result.scenarios)


def test_a_rival_who_announces_nonsense_does_not_drag_it_away():
    result = evaluate("pretrained:v2", "records", 2, "constant:announce=100,follow=0,factor=1.2", games=1000, seed=1)
    assert result.ci95[0] > 0.45


def test_a_run_can_start_from_it_by_name_alone():
    config = load_config("records_expert", ["init=pretrained:v2"])
    assert (config.network, config.env["action_mode"]) == ("set", "relative_discrete")
