"""The `human` knowledge model and bot, and the tool that fits them."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

from guesszoo.errors import InputError
from guesszoo.records.knowledge import read_knowledge
from guesszoo_baselines import make_agent
from guesszoo_evaluation.humans.revising import revise


@pytest.fixture(autouse=True)
def _tools(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])


def revised(name, first):
    return revise(make_agent(name, "records", first.shape[1], seed=0), first)


def test_simulated_tables_look_like_real_ones():
    from tools.people import measures

    first, truth = measures.draw_hunches("human", 4000, 5, seed=5)
    second = revised("human", first)
    digits, (up, down) = measures.roundness(first), measures.weights_on_advice(first, second)
    model = read_knowledge("human", 5)
    assert model["bias"][0] < 0 < model["bias"][0] + model["bias_range"]
    assert 0.45 < digits["one_digit"] < 0.6
    assert digits["one_digit"] + digits["halves"] + digits["two_digits"] > 0.9
    assert 0.12 < np.mean(first == second) < 0.2
    assert 0.4 < np.median(np.concatenate([up, down])) < 0.6
    assert np.median(up) > np.median(down) + 0.2
    assert 0.12 < measures.closest_tied(second, truth) < 0.29


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("keep=1", [123, 480, 2370]),
        ("keep=0,adopt=1,up=0,down=0", [480, 123, 480]),
        ("keep=0,adopt=0,up=1,down=0,one_digit=0,halves=0,two_digits=0", [1070, 540, 2370]),
        ("keep=0,adopt=0,up=0,down=1,one_digit=1,halves=0,two_digits=0", [100, 500, 200]),
        ("keep=0,adopt=0,up=0,down=1,one_digit=0,halves=1,two_digits=0", [100, 500, 250]),
        ("keep=0,adopt=0,up=0,down=1,one_digit=0,halves=0,two_digits=1", [120, 480, 240]),
    ],
)
def test_each_habit_of_the_bot(arguments, expected):
    assert revised(f"human:noise=0,{arguments}", np.array([[123.0, 480, 2370]])).tolist() == [expected]


@pytest.mark.parametrize(("arguments", "message"), [("keep=2", "keep must be"), ("one_digit=0.9", "add up to")])
def test_impossible_habits_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        make_agent(f"human:{arguments}", "records")


def write_study(path, bias, seed):
    """40 questions of 100 people, 30% of whom round to one digit and the rest to three."""
    generator = np.random.default_rng(seed)
    truth = np.rint(10 ** generator.uniform(3, 5, (40, 1)))
    shared, scale = generator.normal(bias, 0.15, (40, 1)), 0.4 * generator.lognormal(0, 0.3, (40, 1))
    hunches = truth * 10 ** (shared + scale * generator.standard_t(4, (40, 100)))
    first = np.array([float(f"{hunch:.{1 if generator.random() < 0.3 else 3}g}") for hunch in hunches.flat])
    second = revised("human:keep=0.3,adopt=0.2,up=0.4,down=0.6,noise=0.3", first.reshape(-1, 5)).ravel()
    rows = (f"1,{i % 100},{i // 100},{truth[i // 100, 0]},{first[i]},{second[i]}\n" for i in range(len(first)))
    path.write_text("group,subject,question,truth,first,second\n" + "".join(rows))


def test_the_fit_recovers_a_known_population_and_never_opens_a_study_left_out(tmp_path, monkeypatch, capsys):
    from tools.people.__main__ import main

    write_study(tmp_path / "a.csv", -0.3, 0)
    write_study(tmp_path / "b.csv", -0.1, 1)
    (tmp_path / "c.csv").write_text("not a table")
    monkeypatch.setattr("sys.argv", ["people", "fit", str(tmp_path), "--without", "c"])
    main()
    fitted = tomllib.loads(capsys.readouterr().out)
    knowledge = {"bias": -0.2, "bias_sd": 0.15, "scale": 0.4, "question_sd": 0.3, "one_digit": 0.3, "three_digits": 0.7}
    bot = {"keep": 0.3, "adopt": 0.2, "up": 0.4, "down": 0.6, "noise": 0.3}
    assert {name: fitted["knowledge"][name] for name in knowledge} == pytest.approx(knowledge, abs=0.05)
    assert fitted["knowledge"]["tails"] == pytest.approx(4, abs=0.7)
    assert {name: fitted["bot"][name] for name in bot} == pytest.approx(bot, abs=0.05)


def test_the_date_quiz_seats_the_people_of_one_experiment_together(tmp_path):
    from tools.people.seats import quiz_margins

    # The people keep their numbers, so `stubborn` is level with them. The median is the answer to both questions.
    rows = [f"a,{truth},{truth},{truth + off},{truth + off}" for truth in (1920, 1950) for off in (-9, -2, 0, 3, 20)]
    lines = ["experiment,question,truth,first,second", *rows, "b,1920,1920,1999,1999"]
    (tmp_path / "jaquiery2021.csv").write_text("\n".join(lines))
    stubborn, median = quiz_margins(tmp_path, ["stubborn", "median"])
    assert stubborn.tolist() == pytest.approx([0, 0])
    assert median.mean() > 2
