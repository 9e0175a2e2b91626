import numpy as np
import pytest
import torch

from guesszoo import records_v1
from guesszoo.errors import InputError
from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_baselines.networks.network import Network
from guesszoo_evaluation import evaluate
from guesszoo_training import train
from guesszoo_training.algorithms.selfplay.league import CURRENT
from guesszoo_training.records.hindsight import Hindsight
from selfplay.small import KINDS, small_config, small_trainer


def same_weights(first, second):
    first, second = load_checkpoint(first).weights, load_checkpoint(second).weights
    return all(np.array_equal(first[name], second[name]) for name in first)


def shaken(trainer):
    """With weights large enough for every input and the memory to matter."""
    with torch.no_grad():
        for parameter in trainer.network.parameters():
            parameter += 0.2 * torch.randn_like(parameter)
    return trainer


@pytest.mark.parametrize("kind", ["masked_gru", "peak", "continuous"])
def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path, kind):
    def interrupt(steps, figures):
        if steps > 1100:
            raise KeyboardInterrupt

    config = small_config(kind)
    train(config, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(config, tmp_path / "broken", progress=interrupt)
    assert not same_weights(tmp_path / "whole", tmp_path / "broken")
    assert train(config, tmp_path / "broken", resume=True).steps >= 1500
    assert same_weights(tmp_path / "whole", tmp_path / "broken")
    assert evaluate(tmp_path / "whole", config.game, against="random", games=40, **config.table_options).illegal == 0


def test_another_seed_gives_another_policy_and_the_callers_generator_is_left_alone(tmp_path):
    before = torch.get_rng_state()
    for seed in (0, 1):
        train(small_config("wild_guess", "steps=300", f"seed={seed}"), tmp_path / str(seed))
    assert not same_weights(tmp_path / "0", tmp_path / "1")
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("kind", KINDS)
def test_numpy_runs_the_exported_network_as_torch_does(tmp_path, kind):
    trainer = shaken(small_trainer(tmp_path, kind))
    trainer.play(6)
    observations, memory = (trainer.buffer.columns[name][: trainer.buffer.size] for name in ("observation", "memory"))
    with torch.no_grad():
        outputs, _, features = trainer.network(torch.tensor(observations), torch.tensor(memory), [len(memory)])
    np.testing.assert_allclose(Network(*trainer.network.export())(observations, memory), outputs, rtol=1e-3, atol=1e-3)
    np.testing.assert_allclose(memory, features[:, : memory.shape[1]], atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_an_update_sees_the_chances_that_were_played(tmp_path, kind):
    """So masks, memories and the packing of sequences all line up, across the ends of games too."""
    trainer = shaken(small_trainer(tmp_path, kind, "selfplay.n_steps=40"))
    trainer.play(40)
    columns = {name: torch.from_numpy(column) for name, column in trainer.buffer.columns.items()}
    for places, widths in trainer.buffer.minibatches(200, 5, trainer.random):
        outputs, *_ = trainer.network(columns["observation"][places], columns["memory"][places[: widths[0]]], widths)
        log_probs = trainer.network.distribution(outputs, columns["mask"][places]).log_prob(columns["action"][places])
        torch.testing.assert_close(log_probs, columns["log_prob"][places], atol=2e-3, rtol=1e-3)


def test_memory_starts_blank_in_each_game_and_gradients_flow_back_through_it(tmp_path):
    trainer = small_trainer(tmp_path, "masked_gru", "selfplay.n_steps=60")
    trainer.deal(np.ones(16, bool))
    trainer.play(60)
    buffer = trainer.buffer
    links = buffer.following[: buffer.size]
    continues = np.isin(np.arange(buffer.size), links)
    assert (~continues).sum() > 40
    assert (buffer.columns["memory"][: buffer.size].any(axis=1) == continues).all()
    observations = torch.tensor(buffer.columns["observation"][:3], dtype=torch.float32, requires_grad=True)
    trainer.network(observations, torch.zeros(1, 8), [1, 1, 1])[0][2].sum().backward()
    assert observations.grad[0].any()


def test_every_seat_learns_at_once(tmp_path):
    trainer = small_trainer(tmp_path, "peak", "selfplay.current=1", "selfplay.past=0")
    assert trainer.play(12) == 12 * 16 * 4


def test_seats_are_drawn_by_the_configs_shares(tmp_path):
    shares = ["selfplay.current=0.2", "selfplay.past=0.4", "selfplay.snapshots=2", "opponents={human=3, median=1}"]
    league = small_trainer(tmp_path, "peak", *shares).league
    drawn = []
    for _ in range(300):
        league.deal(np.arange(16))
        drawn.append(league.tables.lineups.copy())
    own = (np.concatenate(drawn) == CURRENT).astype(int)
    assert league.names == ["current", "past", "past", "human", "median"]
    assert own.any(axis=1).all()
    np.testing.assert_allclose(own.mean(axis=0), 1 / 4 + 3 / 4 * 0.2, atol=0.03)
    others = np.bincount(np.ravel(drawn))[1:] / (3 * len(own))
    np.testing.assert_allclose(others, [0.2, 0.2, 0.3, 0.1], atol=0.02)


def test_a_snapshot_is_frozen_and_replaces_the_oldest(tmp_path):
    trainer, taken = small_trainer(tmp_path, "wild_guess"), []
    for _ in range(3):
        trainer.take_snapshot()
        taken.append(trainer.network.actor.weight.clone())
        trainer.play(12)
        trainer.update(done=0)
    live, first, second = (network.actor.weight for network in trainer.networks)
    assert torch.equal(first, taken[2])
    assert torch.equal(second, taken[1])
    assert not torch.equal(live, first)


def test_card_gamma_keeps_credit_within_a_card(tmp_path):
    trainer = small_trainer(tmp_path, "peak")
    trainer.play(12)
    kept = {name: column[: trainer.buffer.size] for name, column in trainer.buffer.columns.items()}
    revising = kept["mask"].all(axis=1)
    assert (kept["discount"] == ~revising).all()
    played = kept["margins"][np.arange(len(revising)), kept["action"]]
    assert played.any()
    np.testing.assert_allclose(played, kept["reward"], atol=1e-6)


@pytest.mark.parametrize("players", [2, 5])
@pytest.mark.parametrize("mode", ["relative_discrete", "discrete", "spread"])
def test_hindsight_gives_the_reward_that_each_action_gets_in_the_game(players, mode):
    knowledge = {"model": "human", "exact": 0.2}  # for ties and exact answers
    games = records_v1.batch(
        200, num_players=players, action_mode=mode, reward="margin", honest=True, knowledge=knowledge, seed=0
    )
    games.reset()
    choices, rows = games.action_space.n, np.arange(200)
    actions, seats = np.random.default_rng(0).integers(18, choices, size=(200, players)), rows % players
    rewards = np.empty((200, choices))
    for action in range(choices):
        other = actions.copy()
        other[rows, seats] = action
        rewards[:, action] = games.copy().step(other).rewards[rows, seats]
    hindsight = Hindsight(games.game, mode, rows, seats)
    games.step(actions)
    np.testing.assert_allclose(hindsight.margins(), rewards, atol=1e-6)


def test_the_records_network_does_not_care_where_rivals_sit(tmp_path):
    trainer = shaken(small_trainer(tmp_path, "peak"))
    layout = trainer.run.setting.layouts["discrete"]
    observations = torch.rand(5, layout.size)
    swapped = observations.clone()
    for name, part in layout.slices.items():
        if name in ("first_estimates", "first_roundness", "positions"):
            swapped[:, part] = observations[:, part][:, [0, 3, 2, 1]]
        elif name.startswith(("seat1_", "seat3_")):
            swapped[:, part] = observations[:, layout.slices[f"seat{4 - int(name[4])}{name[5:]}"]]
    first, second = (trainer.network(each, torch.zeros(5, 0), [5])[0] for each in (observations, swapped))
    torch.testing.assert_close(first[:, :-3], second[:, :-3])
    torch.testing.assert_close(first[:, -3:], second[:, -3:].flip(1))


def test_a_masked_gru_learns_wild_guess_from_itself_alone(tmp_path):
    settings = ["current=1", "past=0", "n_envs=256", "n_steps=8", "batch_size=512", "learning_rate=0.01"]
    settings += ["net_arch=[32]", "memory_size=16"]
    sizes = ["steps=70000", "checkpoint_every=70000", "env.view=recall", "env.hand_size=6"]
    train(small_config("masked_gru", *sizes, *(f"selfplay.{each}" for each in settings)), tmp_path)
    assert evaluate(tmp_path, "wild_guess", against="random", games=2000, hand_size=6).ci95[0] > 0.58


def test_continuous_actions_learn_to_revise(tmp_path):
    settings = ["n_envs=512", "n_steps=4", "batch_size=512", "learning_rate=0.005", "log_std_init=-2.7"]
    settings += ["ent_coef=0", "final_ent_coef=0"]
    sizes = ["steps=150000", "checkpoint_every=150000", "env.honest=true", "opponents=stubborn"]
    train(small_config("continuous", *sizes, *(f"selfplay.{each}" for each in settings)), tmp_path)
    assert evaluate(tmp_path, "records", against="stubborn", games=1000, honest=True).ci95[0] > 0.35


@pytest.mark.parametrize(
    ("kind", "override", "message"),
    [
        ("peak", "selfplay.past=0.9", "add up to 1.15"),
        ("peak", "selfplay.memory_sise=8", "did you mean selfplay.memory_size"),
        ("peak", "selfplay.card_gamma=0.5", "needs card_gamma = 0"),
        ("peak", "env.reward=win", "hindsight needs"),
        ("peak", "env.action_mode=continuous", "records_network needs"),
        ("peak", "selfplay.device=abacus", 'device "abacus" cannot be used'),
        ("peak", "selfplay.device=cuda:99", 'device "cuda:99" cannot be used'),
        ("peak", "selfplay.device=meta", 'device "meta" cannot be used'),
        ("wild_guess", "selfplay.card_gamma=0", "selfplay.card_gamma"),
        ("peak", "selfplay.log_std_init=-1", "no use for selfplay.log_std_init"),
        ("peak", "selfplay.bptt_steps=4", "no use for selfplay.bptt_steps"),
        ("peak", "selfplay.bfloat16=true", "no use for selfplay.bfloat16"),
        ("peak_gru", "init=pretrained:v0", "has a memory of 0"),
    ],
)
def test_a_mistake_is_named_before_a_folder_is_made(tmp_path, kind, override, message):
    with pytest.raises(InputError, match=message):
        train(small_config(kind, override), tmp_path / "run")
    assert not (tmp_path / "run").exists()
