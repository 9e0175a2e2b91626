"""A config that names nothing but the game learns it."""

import pytest

from guesszoo_training import load_config, train


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "opponent", "reference", "lead"),
    [("records", "wary", "median", 0.15), ("wild_guess", "counter", "counter", 0)],
)
def test_one_line_ends_clearly_ahead_of_the_plain_reference(tmp_path, game, opponent, reference, lead):
    (config := tmp_path / "one_line.toml").write_text(f'game = "{game}"\n')
    result = train(config, tmp_path / "run").evaluation[opponent]
    assert result["reference"]["agent"] == reference
    assert result["reference"]["lead_ci95"][0] > lead


@pytest.mark.parametrize("game", ["records", "wild_guess"])
def test_a_starter_has_no_idle_key(game):
    config = load_config({"game": game, "steps": 1000})
    assert (config.algorithm, config.steps) == ("selfplay", 1000)
    written_out = {"game": game, "algorithm": "selfplay", "env": config.env, "selfplay": config.selfplay.model_dump()}
    assert load_config(written_out).selfplay == config.selfplay
