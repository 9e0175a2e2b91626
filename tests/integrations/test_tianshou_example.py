import pytest
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv

from trainers.learning import assert_learned, load, run_command


def act(policy, observations):
    return policy(Batch(obs=Batch(obs=observations["observation"], mask=observations["action_mask"]), info=Batch())).act


@pytest.mark.parametrize("game", ["records", "wild_guess"])
def test_it_learns(game):
    train = load("tianshou_dqn")["train"]
    assert_learned(act, train(game, iterations=0), train(game, iterations=4), game)


@pytest.mark.parametrize("game", ["records", "wild_guess"])
def test_one_lap_of_the_table_leads_to_the_same_seat(game):
    """The example's return horizon rests on this."""
    example = load("tianshou_dqn")
    envs, buffer = DummyVectorEnv([lambda: example["make_env"](game)]), VectorReplayBuffer(1000, 1)
    envs.seed(0)
    Collector(example["train"](game, iterations=0), envs, buffer).collect(n_episode=1, reset_before_collect=True)
    movers, seats = buffer.obs.agent_id[: len(buffer)].tolist(), buffer.rew.shape[1]
    assert len(movers) > 2 * seats
    assert movers[seats:] == movers[:-seats]


def test_the_command_runs(capsys):
    assert run_command("tianshou_dqn", "--iterations", "1") == 0
    assert "Epoch #1" in capsys.readouterr().err
