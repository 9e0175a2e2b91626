"""The compiled parts of the networks give the values and gradients that plain torch gives."""

import pytest
import torch

from guesszoo_baselines.records.layers.peak import SHARPEST
from guesszoo_training.nn import categorical, dense
from guesszoo_training.nn.optimising import descend, seeded
from guesszoo_training.records.layers.peak import add_peak, sort_rivals


@pytest.fixture(autouse=True)
def _seed():
    with seeded(0):
        yield


def assert_alike(fast, plain, *inputs):
    results = []
    for function in (fast, plain):
        leaves = [each.clone().requires_grad_() for each in inputs]
        outputs = function(*leaves)
        with seeded(1):
            loss = sum((output * torch.randn(output.shape)).sum() for output in outputs)
        results.append([*outputs, *torch.autograd.grad(loss, leaves)])
    torch.testing.assert_close(*results, rtol=1e-4, atol=2e-4)


def test_judging_actions():
    masks = (torch.rand(200, 9) < 0.6).to(torch.int8)
    actions = torch.randint(9, (200,))
    masks[torch.arange(200), actions] = 1
    assert_alike(
        lambda logits: categorical.judge(logits, masks, actions),
        lambda logits: categorical.judge_in_torch(logits, masks, actions),
        3 * torch.randn(200, 9),
    )


def test_sampling_follows_the_legal_actions_probabilities():
    logits, masks = torch.tensor([[9.0, 0, 1, 50, 2, 9]]), torch.tensor([[0, 1, 1, 0, 1, 0]], dtype=torch.int8)
    chances = torch.softmax(logits.where(masks > 0, -torch.inf), 1)[0]
    actions, log_probs = categorical.sample(logits.expand(40_000, -1), masks.expand(40_000, -1))
    assert set(actions.tolist()) == {1, 2, 4}
    torch.testing.assert_close(actions.bincount(minlength=6) / 40_000, chances, rtol=0, atol=0.01)
    torch.testing.assert_close(log_probs, chances[actions].log())


def test_the_peak():
    observations, places, grid = torch.randn(100, 7), torch.tensor([[1, 4], [2, 5], [3, 6]]), torch.linspace(-1, 1, 5)
    firsts = observations[:, :4]
    in_order, order = sort_rivals(observations, places, firsts)
    assert torch.equal(order, firsts[:, 1:].argsort(1))
    assert torch.equal(in_order[:, 4:], observations[:, 4:].gather(1, order))

    def plain(outputs):
        logits = torch.cat([outputs[:, :6], outputs[:, 6:9].gather(1, order.argsort(1))], 1)
        distances = (torch.cat([grid.expand(100, -1), firsts], 1) - outputs[:, 9:10]).abs()
        return [logits - outputs[:, 10:11].clamp(max=SHARPEST).exp() * distances]

    outputs = torch.randn(100, 12)
    outputs[:5, 10] = SHARPEST + 1
    assert_alike(lambda outputs: [add_peak(outputs, grid, firsts, order)], plain, outputs)


@pytest.mark.parametrize("relu", [False, True])
def test_layers_through_onednn(monkeypatch, relu):
    if not dense._onednn_works():
        pytest.skip("this torch has no oneDNN")
    monkeypatch.setattr(dense, "_onednn_pays", lambda: True)
    assert_alike(
        lambda *tensors: [dense.dense(*tensors, relu)],
        lambda inputs, weight, bias: [(inputs @ weight.T + bias).clamp(min=0 if relu else -torch.inf)],
        *(torch.randn(shape) for shape in [(600 + dense.padding(600), 7), (5, 7), (5,)]),
    )


@pytest.mark.parametrize(("limit", "moved"), [(10, [3, 4]), (1, [0.6, 0.8])])
def test_a_long_gradient_is_cut_to_the_limit(limit, moved):
    weights = [torch.zeros(1, requires_grad=True) for _ in range(3)]
    descend(torch.optim.SGD(weights), -3 * weights[0][0] - 4 * weights[1][0], 1, limit)
    assert [weight.item() for weight in weights] == pytest.approx([*moved, 0])
