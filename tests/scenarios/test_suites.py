"""The suites, and `guesszoo scenarios`."""

import hashlib
import json
import re
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from guesszoo import GAMES
from guesszoo.errors import InputError
from guesszoo_baselines import make_agent
from guesszoo_baselines.factory import PRETRAINED, as_first_released
from guesszoo_baselines.facts import AgentFacts, with_facts
from guesszoo_baselines.games import SUITES, find_scenario
from guesszoo_evaluation import evaluation, paired_difference
from guesszoo_evaluation.scenarios import play_scenario, run_scenarios
from training.tiny import guesszoo

PINNED = Path(__file__).parents[1] / "stored" / "suites_v1.json"


def pinned(game, scenario):
    """A scenario's definition, and what its first reference wins in it, which changes if a rival or a rule does."""
    fields = asdict(scenario)
    del fields["asks"]
    if deck := fields["options"].get("deck"):
        fields["options"]["deck"] = hashlib.sha256(Path(deck).read_text().encode()).hexdigest()
    if not any(rival.startswith("pretrained") for rival in scenario.rivals):  # their floats differ between processors
        fields["wins"] = round(
            play_scenario(next(iter(scenario.references.values())), game, scenario, 48, 0).win_rate, 6
        )
    return json.loads(json.dumps(fields))


@pytest.mark.parametrize("game", GAMES)
def test_the_suite_is_the_released_one_and_a_third_of_it_is_for_tests(game):
    released = json.loads(PINNED.read_text())[game]
    for scenario in released:
        scenario["rivals"] = list(map(as_first_released, scenario["rivals"]))
        if game == "records":
            scenario["options"]["questions"] = "v0"  # the only bank at that time
    assert [pinned(game, scenario) for scenario in SUITES[game]] == released
    assert 3 * sum(scenario.test for scenario in SUITES[game]) == len(SUITES[game])


def test_the_agent_is_not_told_the_population():
    tight = find_scenario("records", "tight")
    told, untold = (make_agent("bayes", "records", 4, **options) for options in (tight.options, {}))
    rates = [play_scenario(agent, "records", tight, 200, 0).win_rate for agent in (told, untold)]
    assert run_scenarios("bayes", "records", 200, only=["tight"]).summary.win_rate == rates[1] < rates[0] - 0.3


def test_the_novice_knows_less_and_the_expert_sits_anywhere(monkeypatch):
    seen, play_games = [], evaluation.play_games

    def spy(game, agents, seeds, lineups, *others, **more):
        seen.append((agents, lineups, [dict(getattr(agent, "_carried", {})) for agent in agents]))
        return play_games(game, agents, seeds, lineups, *others, **more)

    monkeypatch.setattr(evaluation, "play_games", spy)
    run_scenarios("stubborn", "records", 600, only=["novice", "expert"])
    assert [carried[0] for _, _, carried in seen] == [{"knowledge": {"scale": 0.6}}] * 3 + [{}] * 3
    lineups = seen[3][1]
    places = ((lineups == 1).argmax(axis=1) - (lineups == 0).argmax(axis=1)) % 4
    assert np.bincount(places)[1:].min() > 140


def test_the_summary_is_the_mean_and_its_interval_covers():
    results = [run_scenarios("mean", "records", 100, seed, ["people", "novice", "wary_2"]) for seed in range(12)]
    first = results[0]
    assert first.summary.win_rate == pytest.approx(np.mean([score.win_rate for score in first.scenarios]))
    assert first.test_summary.win_rate == first.scenarios[1].win_rate
    median = first.summary.references["median"]
    assert median.lead == pytest.approx(first.summary.win_rate - median.win_rate)
    rates = [result.summary.win_rate for result in results]
    assert 0.6 < (first.summary.ci95[1] - first.summary.ci95[0]) / (2 * 1.96 * np.std(rates, ddof=1)) < 1.7


def test_an_agent_for_one_size_plays_what_it_fits_and_the_rest_is_named(capfd):
    command = ["scenarios", PRETRAINED / "records_2_v0.safetensors", "--game", "records", "--games", 50]
    assert guesszoo(*command, "--json") == 0
    result = json.loads(capfd.readouterr().out)
    (score,) = result["scenarios"]
    assert (score["name"], result["complete"], result["test_summary"]) == ("wary_2", False, None)
    assert score["ci95"][0] < score["win_rate"] < score["ci95"][1]
    assert list(score["references"]) == ["median", "constant"]
    assert len(result["skipped"]) == 11
    assert "num_players 2, not 6" in result["skipped"]["wary_6"]
    assert guesszoo(*command) == 0
    text = capfd.readouterr().out
    assert re.search(rf"partial mean +{100 * score['win_rate']:.1f}", text)
    assert all(name in text for name in result["skipped"])


def test_the_table_view_admits_no_agent_that_is_reminded():
    only = ["table_view", "counter_2"]
    assert list(run_scenarios("counter", "wild_guess", 10, only=only).skipped) == ["table_view"]
    assert not run_scenarios("random", "wild_guess", 10, only=only).skipped


@pytest.mark.parametrize(
    ("agent", "track"), [("counter", "recall"), ("pretrained:v1", "recall"), ("pretrained:memory", "table")]
)
def test_an_agent_plays_on_the_track_of_its_view(agent, track):
    result = run_scenarios(agent, "wild_guess", 2, only=["counter_2"], references=False)
    assert (result.version, result.track) == (2, track)
    with pytest.raises(InputError, match="needs the view"):
        run_scenarios(agent, "wild_guess", 2, track={"recall": "table", "table": "recall"}[track])


def test_version_2_gives_a_whole_score_on_the_deals_of_version_1():
    new, old = (run_scenarios("counter", "wild_guess", 4, references=False, version=each) for each in (None, 1))
    assert (new.version, new.complete, old.version, old.track, old.complete) == (2, True, 1, None, False)
    assert new.scenarios == old.scenarios
    for arguments, message in (({"version": 3}, "version"), ({"version": 2, "only": ["table_view"]}, "no scenario")):
        with pytest.raises(InputError, match=message):
            run_scenarios("random", "wild_guess", 4, **arguments)


def test_two_suite_results_are_compared_deal_by_deal():
    only = ["people", "wary_2"]
    mean, median = (
        run_scenarios("mean", "records", 100, only=only),
        run_scenarios("median", "records", 100, 0, only[::-1]),
    )
    lead, gap = mean.summary.references["median"], paired_difference(mean, median)
    assert (gap.mean, *gap.ci95) == pytest.approx((lead.lead, *lead.lead_ci95))
    assert paired_difference(mean.scenarios[0], median.scenarios[1]).mean == mean.scenarios[0].references["median"].lead
    with pytest.raises(InputError, match="same scenarios"):
        paired_difference(mean, median.scenarios[0])
    with pytest.raises(InputError, match="takes results of evaluate or run_scenarios"):
        paired_difference(mean, mean.to_dict())


class Keeps:
    needs = {"action_mode": "continuous"}  # noqa: RUF012

    def reset(self):
        pass

    def act(self, observation):
        return np.zeros(1, np.float32)


def test_the_agent_may_come_in_any_form():
    def play(agent):
        return run_scenarios(agent, "records", 12, only=["people", "wary_2"], references=False)

    by_name = play("stubborn")
    assert play(Keeps).summary == play(Keeps()).summary == play(lambda: Keeps()).summary == by_name.summary
    built = play(make_agent("stubborn", "records", 2))
    assert (built.scenarios, list(built.skipped)) == (by_name.scenarios[1:], ["people"])


def test_a_scenario_that_the_agent_trained_on_is_marked_and_is_no_test():
    agent = with_facts(
        make_agent("mean", "records"), AgentFacts("mine", steps=1, planned_steps=2, trained_on=("novice",))
    )
    result = run_scenarios(agent, "records", 40, only=["novice", "overestimators"], references=False)
    novice, unseen = result.scenarios
    assert (novice.test, novice.trained_on, novice.marks) == (
        False,
        True,
        ["unfinished run", "trained on this scenario"],
    )
    assert (unseen.test, result.test_summary.win_rate) == (True, unseen.win_rate)
    assert result.summary.marks == ["unfinished run", "trained on novice"]
    assert "without novice" in result.test_summary.marks[-1]


def test_the_command_puts_the_marks_on_the_line_of_each_score(capfd, monkeypatch):
    monkeypatch.setattr(Keeps, "act", lambda self, observation: np.array([3.0]))
    assert guesszoo("scenarios", f"python:{__name__}:Keeps", "--game=records", "--games=4", "--only=novice") == 0
    scores = [line for line in capfd.readouterr().out.splitlines() if re.search(r"\+/-\d", line)]
    assert len(scores) == 3
    assert all("actions clipped" in line for line in scores)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"agent": "meen"}, "did you mean"),
        ({"agent": "median:knowledge.scale=0"}, "each scenario sets the agent's knowledge"),
        ({"agent": object()}, "an agent is a name"),
        ({"game": "chess"}, "records"),
        ({"games": 0}, "games"),
        ({"seed": -1}, "seed"),
        ({"only": ["exprt"]}, "'expert'.*got 'exprt'"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        run_scenarios(**{"agent": "mean", "game": "records", **arguments})
