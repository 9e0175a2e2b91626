"""The `wary` bot, and the tool that fits its trust."""

from pathlib import Path

import numpy as np
import pytest
from scipy import special

from guesszoo import records_v0
from guesszoo.errors import InputError
from guesszoo_baselines import make_agent
from guesszoo_evaluation import evaluate
from guesszoo_evaluation.humans.revising import revise


class Liar:
    """Announces `factor` times its hunch, and writes 1.3 times its hunch."""

    def __init__(self, factor):
        self.needs, self.actions = {"action_mode": "continuous"}, np.log10([factor, 1.3]) / 2

    def reset_batch(self, ids, seeds):
        pass

    def act_batch(self, observations, ids):
        return observations[:, :2] @ self.actions[:, None]


@pytest.mark.parametrize("players", [2, 3, 6])
def test_on_the_first_card_it_is_the_human_bot(players):
    first = 10 ** np.random.default_rng(0).normal(3, 0.5, (300, players))
    wary, human = (revise(make_agent(name, "records", players, seed=1), first) for name in ("wary", "human"))
    assert (wary == human).all()


def weights(errors, cards=8, games=500):
    """After cards on which the seats were off by these log10 errors: the mean weight on the last rival's advice."""
    players = len(errors)
    env = records_v0.parallel_env(num_players=players, honest=True, finish=100)
    past = [(100 * 10 ** (np.array(errors) * (-1) ** card)).tolist() for card in range(cards)]
    seen, _ = env.reset(options={"answers": [100] * (cards + 1), "hunches": [*past, [100] * (players - 1) + [300]]})
    for _ in range(cards):
        seen, *_ = env.step({agent: [0.0] for agent in env.agents})
    agent, ids = make_agent("wary", "records", players, seed=0), np.arange(games)
    agent.reset_batch(ids)
    return 2 * agent.act_batch(np.tile(seen["player_0"], (games, 1)), ids).mean() / np.log10(3)


@pytest.mark.parametrize("scale", [0.003, 0.2])
def test_its_weight_on_a_rival_follows_that_rivals_record_beside_its_own(scale):
    good, level, poor = (weights([scale, scale * ratio]) for ratio in (0.2, 1, 4))
    assert good > level + 0.15
    assert level > poor + 0.25
    assert poor < 0.08
    assert weights([scale, 4 * scale], cards=1) > poor + 0.1


def test_it_tells_rivals_apart():
    assert weights([0.2, 1.0, 1.0, 0.05]) > 0.5
    assert weights([0.2, 0.05, 0.05, 1.0]) < 0.02


@pytest.mark.parametrize("factor", [0.01, 0.3, 3, 10, 100])
@pytest.mark.parametrize(("players", "limit"), [(2, 0.7), (3, 0.45)])
def test_no_constant_lie_beats_it(factor, players, limit):
    assert evaluate(Liar(factor), "records", players, "wary", games=1500).ci95[1] < limit


def test_the_same_lie_beats_a_bot_whose_trust_never_falls():
    assert evaluate(Liar(100), "records", 2, "wary:slope=0,outrage=0", games=400).win_rate > 0.95


def test_impossible_trust_is_refused():
    with pytest.raises(InputError, match="patience must be"):
        make_agent("wary:patience=0", "records")


def write_trials(path, slope):
    """People who follow more the less they know, and whose trust follows the record only if `slope` is positive."""
    random, lines = np.random.default_rng(0), ["subject,trial,question,truth,first,advice,second,adviser,feedback"]
    for person in range(200):
        own, others, totals = random.lognormal(2.5, 0.6), random.lognormal(2.5, 0.5, 2), np.zeros((2, 3))
        for trial in range(30):
            first, advice = random.normal(0, [own, others[trial % 2]])
            shown, its, mine = totals[trial % 2]
            trust = special.expit(3 - slope * shown / (shown + 2) * np.log((its + 1e-9) / (mine + 1e-9) / 0.3))
            second = first + (advice - first) * trust * special.expit(2 * np.log(own / 12))
            lines.append(f"{person},{trial},{trial},0,{first},{advice},{second},{trial % 2},1")
            totals[trial % 2] += 1, abs(advice), abs(first)
    path.write_text("\n".join(lines))
    return path


@pytest.mark.parametrize("slope", [0, 2])
def test_the_fit_tells_trust_from_the_persons_own_skill(slope, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    from tools.people.trust import fit_trust, read_trials

    def fall(start, slope, patience, par):
        """Trust in an adviser who was twice as far off on ten questions, over that in one half as far off."""
        poor, good = special.expit(start - slope * 10 / (10 + patience) * np.log(np.array([2, 0.5]) / par))
        return poor / good

    trials = read_trials(write_trials(tmp_path / "trials.csv", slope))
    assert fall(**fit_trust(trials)) == pytest.approx(fall(3, slope, 2, 0.3), abs=0.06)
    assert fall(**fit_trust(trials, own_skill=False)) < fall(3, slope, 2, 0.3) - 0.1
