import pytest
from tensordict import TensorDict
from torchrl.envs import PettingZooWrapper, check_env_specs

from guesszoo import records_v1, wild_guess_v0
from trainers.learning import assert_learned, load, run_command, tensors

pytestmark = pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested using")


def act(actor, observations):
    observation, mask = tensors(observations)
    seen = TensorDict({("observation", "observation"): observation, "action_mask": mask.bool()}, len(mask))
    return actor.get_dist(seen).sample().numpy()


@pytest.mark.parametrize(("game", "iterations"), [("records", 3), ("wild_guess", 4)])
def test_it_learns(game, iterations):
    train = load("torchrl_ppo")["train"]
    assert_learned(act, train(game, iterations=0), train(game, iterations), game)


@pytest.mark.parametrize("interface", ["env", "parallel_env"])
@pytest.mark.parametrize(
    ("game", "options"),
    [
        (records_v1, {}),
        (records_v1, {"action_mode": "relative_discrete"}),
        (wild_guess_v0, {"num_players": 3, "max_turns": 20}),
    ],
    ids=["continuous", "discrete", "wild_guess"],
)
def test_the_stock_wrapper_passes_its_check_and_plays_to_the_end(game, options, interface):
    table = getattr(game, interface)(illegal_action="raise", **options)
    env = PettingZooWrapper(table, use_mask=True, return_state=True, seed=0)
    check_env_specs(env, seed=0)
    assert env.rollout(1000)["next", "done"][-1]


def test_the_command_runs(capsys):
    assert run_command("torchrl_ppo", "--iterations", "1") == 0
    assert "iteration 1" in capsys.readouterr().out
