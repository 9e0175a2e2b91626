"""The torch parts that the trainers share."""

import pytest
import torch
from torch.distributions import Categorical
from torch.optim.lr_scheduler import CosineAnnealingLR, LambdaLR, OneCycleLR

from guesszoo import game_module
from guesszoo.errors import InputError
from guesszoo_baselines import make_agent
from guesszoo_baselines.games import LAYER_KINDS
from guesszoo_training.algorithms.selfplay.actor_critic import Choice
from guesszoo_training.games import TRAINABLE_LAYERS
from guesszoo_training.nn.actor import load_actor
from guesszoo_training.nn.optimising import descend, seeded
from guesszoo_training.nn.saved_state import pack, unpack


@pytest.fixture(autouse=True)
def _seed():
    with seeded(0):
        yield


def test_a_choice_is_torchs_categorical_over_the_legal_actions():
    logits, masks = (3 * torch.randn(200, 9)).requires_grad_(), (torch.rand(200, 9) < 0.6).to(torch.int8)
    actions, results = torch.randint(9, (200,)), []
    masks[torch.arange(200), actions] = 1
    for policy in (Choice(logits, masks), Categorical(logits=logits.masked_fill(masks == 0, -1e9))):
        figures = policy.log_prob(actions), policy.entropy()
        results.append([*figures, *torch.autograd.grad(sum(figures).sum(), logits)])
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-5)


def test_sampling_follows_the_legal_actions_probabilities():
    logits, masks = torch.tensor([[9.0, 0, 1, 50, 2, 9]]), torch.tensor([[0, 1, 1, 0, 1, 0]], dtype=torch.int8)
    chances = torch.softmax(logits.where(masks > 0, -torch.inf), 1)[0]
    actions = Choice(logits.expand(40_000, -1), masks.expand(40_000, -1)).sample()
    assert set(actions.tolist()) == {1, 2, 4}
    torch.testing.assert_close(actions.bincount(minlength=6) / 40_000, chances, rtol=0, atol=0.01)


@pytest.mark.parametrize(("limit", "moved"), [(10, [3, 4]), (1, [0.6, 0.8])])
def test_a_long_gradient_is_cut_to_the_limit(limit, moved):
    weights = [torch.zeros(1, requires_grad=True) for _ in range(3)]
    descend(torch.optim.SGD(weights), -3 * weights[0][0] - 4 * weights[1][0], 1, limit)
    assert [weight.item() for weight in weights] == pytest.approx([*moved, 0])


@pytest.mark.parametrize(
    "schedule",
    [
        lambda optimizer: LambdaLR(optimizer, lambda step: 1 - step / 10),
        lambda optimizer: CosineAnnealingLR(optimizer, 10),
        lambda optimizer: OneCycleLR(optimizer, 0.1, total_steps=10),
    ],
)
def test_a_saved_schedule_goes_on_where_it_stopped(schedule):
    def build():
        network = torch.nn.Linear(2, 1)
        return network, (optimizer := torch.optim.Adam(network.parameters(), 0.1)), schedule(optimizer)

    def advance(network, optimizer, scheduler):
        for _ in range(4):
            optimizer.zero_grad()
            network(torch.ones(2)).square().backward()
            optimizer.step()
            scheduler.step()

    unbroken, resumed = build(), build()
    advance(*unbroken)
    unpack(pack(*unbroken), *resumed)
    assert resumed[1].param_groups[0]["lr"] == unbroken[1].param_groups[0]["lr"] != 0.1
    advance(*unbroken)
    advance(*resumed)
    assert torch.equal(unbroken[0].weight, resumed[0].weight)


def in_torch(name, game):
    agent = make_agent(name, game)
    games = game_module(game).batch(32, seed=0, **agent.needs)
    step = games.reset()
    for _ in range(21):
        step = games.step(step.action_mask.argmax(-1))
    seen = games.observe(0)
    return load_actor(agent.checkpoint, None, seen, name), torch.tensor(seen)


@pytest.mark.parametrize(
    ("game", "name", "kind"),
    [
        ("records", "pretrained:v0", "peak"),
        ("records", "pretrained:v1", "trust"),
        ("records", "pretrained:people", "candidates"),
        ("records", "pretrained:people_v1", "spread_candidates"),
        ("wild_guess", "pretrained:v1", "outcomes"),
    ],
)
def test_every_weight_behind_a_first_layer_gets_a_gradient(game, name, kind):
    """Loading compares the torch form with the checkpoint's own outputs."""
    actor, seen = in_torch(name, game)
    assert actor.first.kind == kind
    outputs = actor(seen)[0]
    (outputs * torch.randn_like(outputs)).sum().backward()
    assert all(parameter.grad.any() for parameter in actor.parameters())


def test_a_layer_whose_weights_cannot_be_trained_is_said_to_be_frozen():
    with pytest.warns(UserWarning, match="slots layer of pretrained:memory is frozen"):
        in_torch("pretrained:memory", "wild_guess")


def test_a_layer_with_no_form_in_torch_is_refused(monkeypatch):
    assert TRAINABLE_LAYERS.keys() <= LAYER_KINDS.keys()
    monkeypatch.delitem(TRAINABLE_LAYERS, "peak")
    with pytest.raises(InputError, match="its peak layer has no form in torch"):
        in_torch("pretrained:v0", "records")
