import pytest

from trainers.learning import MASKED, assert_learned, load, run_command


def act(model, observations):
    if not isinstance(observations, dict):
        return model.predict(observations)[0]
    normalized = model.get_vec_normalize_env().normalize_obs(observations["observation"])
    return model.predict(normalized, action_masks=observations["action_mask"])[0]


@pytest.mark.parametrize(
    ("game", "needs"), [("records", {"action_mode": "relative"}), ("wild_guess", MASKED["wild_guess"])]
)
@pytest.mark.slow
def test_it_learns(game, needs):
    train = load("sb3_ppo")["train"]
    assert_learned(act, train(game, iterations=0), train(game, iterations=6), game, needs)


def test_the_command_runs(capsys):
    assert run_command("sb3_ppo", "--game", "records", "--iterations", "1") == 0
    assert "total_timesteps" in capsys.readouterr().out
