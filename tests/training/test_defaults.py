"""What a config means where it says nothing, and how the trained policy plays."""

import dataclasses
import tomllib

import numpy as np
import pytest

from guesszoo import GAMES, InputError, game_class
from guesszoo_baselines import make_agent
from guesszoo_baselines.facts import facts_of
from guesszoo_baselines.games import ROSTERS
from guesszoo_baselines.networks.checkpoint import load_checkpoint, save_checkpoint
from guesszoo_evaluation import evaluate
from guesszoo_training import final_evaluation, load_config, train
from guesszoo_training.games import STARTERS
from training.tiny import TINY, guesszoo, stop_after, tiny_config


@pytest.mark.parametrize(
    ("game", "opponent", "replayed"), [("records", "wary", False), ("wild_guess", "counter", True)]
)
def test_a_config_that_leaves_the_method_open_gets_the_games_starter(game, opponent, replayed):
    starter, algorithm = STARTERS[game], STARTERS[game]["algorithm"]
    for more in ({}, {"steps": 5}, {"opponents": "random", "env": {"num_players": 3}}, {algorithm: {"n_envs": 8}}):
        config = load_config({"game": game, **more})
        assert (config.algorithm, config.steps) == (algorithm, more.get("steps", starter["steps"]))
        assert config.section.learning_rate == starter[algorithm].get("learning_rate", config.section.learning_rate)
        assert config.env.items() >= starter["env"].items()
    stored = load_config({"game": game}).pinned()
    assert (stored.opponents, stored.evaluation.replay_deals) == ({opponent: 1}, replayed)


@pytest.mark.parametrize(
    "more",
    [
        {"algorithm": "sb3"},
        {"sb3": {"input_scales": {"hunch": 2.0}}},
        {"network": "python:mine:Net"},
        {"env": {"action_mode": "discrete"}},
    ],
)
def test_a_config_that_names_a_method_means_what_it_says(more):
    config = load_config({"game": "records", **more})
    assert (config.algorithm, config.steps, config.env) == ("sb3", 1_000_000, more.get("env", {}))


def test_input_scales_for_the_first_default_mode_still_get_that_mode():
    override = "sb3.input_scales.first_estimates=2"
    for config in ({"game": "records"}, "records_ppo"):
        assert load_config(config, [override]).env["action_mode"] == "continuous"


@pytest.mark.parametrize("game", GAMES)
def test_the_view_follows_the_network_to_start_from(game):
    option = game_class(game).view_option
    for more in ({}, {"algorithm": "selfplay"}):
        assert (
            load_config({"game": game, "init": "pretrained", **more}).env[option] == make_agent("pretrained", game).view
        )


def test_a_stored_config_leaves_nothing_to_later_defaults(tmp_path, monkeypatch):
    given = tomllib.loads(TINY) | {"opponents": "pretrained", "steps": 256}
    run = train(given, tmp_path)
    stored = tomllib.loads((tmp_path / "config.toml").read_text())
    assert (stored["opponents"], stored["env"]["view"], stored["env"]["num_players"]) == (
        {"pretrained:v1": 1},
        "recall",
        2,
    )
    assert list(run.evaluation) == ["pretrained:v1"]
    assert load_config(tmp_path / "config.toml", ["evaluation={games=8, seed=1}"]).evaluation.play == "best"
    assert run.evaluation["pretrained"]["against"] == run.evaluation["pretrained:v1"]["against"]

    monkeypatch.setitem(game_class("wild_guess").defaults, "view", "table")
    monkeypatch.setattr(
        "guesszoo_baselines.wild_guess.roster.ROSTER",
        dataclasses.replace(ROSTERS["wild_guess"], pretrained="pretrained:v0"),
    )
    assert load_config(given).pinned().opponents == {"pretrained:v0": 1}
    assert train(given, tmp_path, resume=True) == run


def test_every_form_of_a_config_trains_the_same_run(tmp_path):
    file = tiny_config(tmp_path)
    forms = (file, str(file), tomllib.loads(TINY), load_config(file))
    assert all(load_config(form, ["steps=256"], 2) == load_config(file, ["steps=256", "seed=2"]) for form in forms)
    assert train(forms[3], tmp_path / "run", overrides=["steps=256", "evaluation.games=0"]).steps == 256
    with pytest.raises(InputError, match="a config is a dict"):
        train(7, tmp_path / "other")


@pytest.fixture(scope="module")
def hesitant(tmp_path_factory):
    """A strong network whose chances are flattened, so that it plays well only if greedy."""
    strong, path = make_agent("pretrained:v0", "wild_guess").checkpoint, tmp_path_factory.mktemp("init") / "flat"
    last = f"{len(strong.layers) - 1}."
    weights = {name: array * np.float32(1e-3 if name.startswith(last) else 1) for name, array in strong.weights.items()}
    save_checkpoint(path, dataclasses.replace(strong, weights=weights))
    still = {"n_envs": 8, "learning_rate": 1e-12}
    return {"game": "wild_guess", "init": path, "steps": 1, "sb3": still, "evaluation": {"games": 200}}


def test_the_better_way_to_play_is_chosen_on_other_deals_and_kept(hesitant, tmp_path, monkeypatch):
    seeds = []
    monkeypatch.setattr(final_evaluation, "evaluate", lambda *a, **k: seeds.append(k["seed"]) or evaluate(*a, **k))
    result = train(hesitant, tmp_path / "run").evaluation["counter"]
    assert (result["played"], result["win_rate"] > 0.4) == ("greedy", True)
    assert seeds[0] == seeds[1] != seeds[2] == 0
    assert evaluate(tmp_path / "run", "wild_guess", games=200).win_rate == result["win_rate"]
    assert train(hesitant | {"init": tmp_path / "run"}, tmp_path / "tuned").steps

    result = train(hesitant, tmp_path / "run", overrides=["evaluation.play=sampled"], resume=True).evaluation["counter"]
    assert (result["played"], result["win_rate"] < 0.25) == ("sampled", True)


def test_the_command_shows_the_even_share_the_reference_and_the_marks(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    # The folder has a bot's name, and must still be what is evaluated.
    assert guesszoo("train", tiny_config(tmp_path), "--out", "counter", "--set", "env.max_turns=8") == 0
    line = next(line for line in capsys.readouterr().out.splitlines() if "against random" in line)
    assert all(words in line for words in ("truncated", "even is 50.0%", "counter wins", "lead "))
    assert "sampled" in line or "greedy" in line


def test_a_checkpoint_says_how_far_it_got_and_where_it_trained(tmp_path):
    overrides, file = ['scenarios=["counter_2"]', "evaluation.games=0"], tiny_config(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        train(file, tmp_path / "run", overrides=overrides, progress=stop_after(1024))
    facts = facts_of(make_agent(tmp_path / "run", "wild_guess"))
    assert (facts.steps, facts.planned_steps, facts.unfinished, facts.trained_on) == (1024, 2048, True, ("counter_2",))
    overrides = ['scenarios=["forgetful_2"]', "evaluation.games=0", "steps=1", f"init={tmp_path / 'run'}"]
    tuned = train(file, tmp_path / "tuned", overrides=overrides)
    assert load_checkpoint(tuned.folder).notes["scenarios"] == ["counter_2", "forgetful_2"]


def test_a_table_is_named_for_what_is_played():
    scenarios = ["wary_4", "wary_2", {"name": "expert", "env": {"finish": 5}}]
    config = load_config({"game": "records", "scenarios": scenarios, "env": {"num_players": 2}})
    assert [table.name for table in config.tables] == ["wary_4 (2 players)", "wary_2", "expert (2 players) (changed)"]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"opponents": "mean", "scenarios": ["liar"]}, "opponents has no effect"),
        ({"init": "pretrained", "env": {"game": 1}}, "unknown option"),
        ({"sb3": {"tau": 0.5}}, r"no use for sb3\.tau"),
        ({"selfplay": {"learning_rat": 0.5}}, "did you mean selfplay.learning_rate"),
        ({"algorithm": "sb3", "scenarios": [{"name": "liar", "past": 0.5}]}, "takes no current or past"),
    ],
)
def test_a_setting_that_would_be_dropped_is_refused(more, message):
    with pytest.raises(InputError, match=message):
        load_config({"game": "records", **more})
