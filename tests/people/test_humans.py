"""`guesszoo humans` against a plain implementation on the public env."""

import json
import math
import statistics
import sys
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from guesszoo import records_v0
from guesszoo.errors import InputError
from guesszoo.replay import make_record, save_record
from guesszoo_baselines import make_agent
from guesszoo_cli.main import main
from guesszoo_evaluation import against_humans
from guesszoo_evaluation.humans import revising as humans_play

HEADER = "group,question,truth,first,second"


def write(path, rows, header=HEADER):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return path


def study(seed=0):
    """Groups of uneven sizes, their rows shuffled, with round numbers so that ties and exact hits are common."""
    generator = np.random.default_rng(seed)
    rows = [
        (group, f"q{truth}", truth, *(float(f"{truth * 10 ** generator.normal(0, 0.2):.1g}") for _ in range(2)))
        for truth in (0.2, 35, 400, 7000)
        for group in range(3)
        for _ in range(generator.integers(5, 14))
    ]
    return [rows[index] for index in generator.permutation(len(rows))]


def points(estimates, truth):
    distances = [abs(Fraction(repr(estimate)) - Fraction(repr(truth))) for estimate in estimates]
    places = sorted(set(distances))
    return [max(3 - places.index(distance), 1) + 2 * (distance == 0) for distance in distances]


def revision(agent, first, seat):
    count = len(first)
    env = records_v0.parallel_env(num_players=count, honest=True, **agent.needs)
    observations, _ = env.reset(seed=0, options={"answers": [1], "hunches": [first]})
    agent.reset()
    env.step(dict.fromkeys(env.agents, agent.act(observations[f"player_{seat}"])))
    return env.unwrapped.snapshot()["last"]["second"][seat]


def reference(agent, rows, players):
    groups, margins = {}, {}
    for row in rows:
        groups.setdefault(row[:3], []).append(row[3:])
    for (_, question, truth), people in groups.items():
        for start in range(0, len(people) - players + 1, players):
            first, second = zip(*people[start : start + players], strict=True)
            for seat in range(players):
                scored = points([*second[:seat], revision(agent, first, seat), *second[seat + 1 :]], truth)
                own = scored.pop(seat)
                margins.setdefault(question, []).append(own - statistics.mean(scored))
    return margins


class Spy:
    """Plays one game at a time, and keeps all that it is given."""

    def __init__(self, mode, answer):
        self.needs, self.answer, self.seen = {"action_mode": mode}, answer, []

    def reset(self):
        self.seen.append("reset")

    def act(self, observation, question=None):
        parts = observation.values() if isinstance(observation, dict) else [observation]
        assert all(part.base is None for part in parts)
        self.seen.append(([part.tolist() for part in parts], question))
        return self.answer(observation)


def spies():
    return [
        Spy("continuous", lambda seen: np.array([seen[14] / 4], np.float32)),
        Spy("discrete", lambda seen: 44),
        Spy("number", lambda seen: np.array([seen[6] - 30])),
    ]


@pytest.mark.parametrize(
    ("agent", "players"), [("median", 5), ("mean", 2), ("pretrained:v2:deterministic=true", 5), (0, 6), (1, 3), (2, 4)]
)
def test_figures_match_a_plain_implementation(tmp_path, agent, players):
    agent = make_agent(agent, "records", players) if isinstance(agent, str) else spies()[agent]
    rows = study()
    result = against_humans(agent, write(tmp_path / "t.csv", rows), players)
    margins = reference(agent, rows, players)
    means = [statistics.mean(each) for each in margins.values()]
    assert result.margin == pytest.approx(statistics.mean(means))
    assert result.ci95 == pytest.approx(tuple(stats.ttest_1samp(means, 0).confidence_interval()))
    assert {each["question"]: each["seats"] for each in result.by_question} == {q: len(m) for q, m in margins.items()}
    assert result.seats == sum(map(len, margins.values())) == len(rows) - result.left_out["leftover"]


def test_the_agent_sees_what_a_fresh_game_would_show(tmp_path):
    first = [120, 3.5, 4000, 87.25, 120]
    path = write(tmp_path / "t.csv", [(1, "How far?", 90, estimate, 50) for estimate in first])
    for spy, twin in zip(spies(), spies(), strict=True):
        against_humans(spy, path)
        for seat in range(5):
            revision(twin, first, seat)
        assert [call[0] for call in spy.seen] == [call[0] for call in twin.seen]
    assert spy.seen[1][1].text == "How far?"


def test_the_agent_gets_nothing_from_the_truth_or_the_second_estimates(tmp_path):
    class BatchSpy(Spy):
        def reset_batch(self, ids, seeds):
            self.seen.append((ids.tolist(), seeds.tolist()))

        def act_batch(self, observations, ids):
            self.seen.append((observations.tolist(), ids.tolist()))
            return observations[:, 14:15] / 4

    rows = study()
    changed = [
        (group, question, truth * 3.7, first, 1 + i) for i, (group, question, truth, first, _) in enumerate(rows)
    ]
    for spy, twin in zip(*([*spies(), BatchSpy("continuous", None)] for _ in range(2)), strict=True):
        before = against_humans(spy, write(tmp_path / "t.csv", rows))
        after = against_humans(twin, write(tmp_path / "t.csv", changed))
        assert spy.seen == twin.seen != []
        assert before.margin != after.margin


def test_people_score_zero_in_their_own_seats(tmp_path):
    rows = [(*row[:3], 1000 + index, row[4]) for index, row in enumerate(study())]
    themselves = Spy("number", lambda seen: np.array([rows[int(seen[5]) - 1000][4]]))
    result = against_humans(themselves, write(tmp_path / "t.csv", rows))
    assert (result.margin, *result.ci95) == pytest.approx((0, 0, 0), abs=1e-12)
    assert result.error_after == result.people_error_after


def test_errors_are_medians_in_log10_and_one_question_rules_out_nothing(tmp_path):
    path = write(tmp_path / "t.csv", [(1, 1, 100, 1, 100), (1, 1, 100, 10, 50), (1, 1, 100, 1000, 400)])
    result = against_humans(Spy("number", lambda seen: np.array([20.0])), path, 3)
    assert (result.error_before, result.error_after, result.people_error_after) == pytest.approx(np.log10([10, 5, 2]))
    assert result.ci95 == (-4, 4)
    assert math.isfinite(against_humans(Spy("number", lambda seen: np.array([0.0])), path, 3).error_after)


def test_each_row_left_out_is_counted_once_under_its_reason(tmp_path):
    good = [(1, 1, 10, 5 + index, 9, 1) for index in range(5)]
    bad = [(1, 1, 10, 0, 9, 0), (1, 1, 10, "", 0, 1), (1, 1, "", 5, 5, 1), (1, 1, 10, 4, 0, 1), (1, 1, 10, -4, 3, 1)]
    rows = [good[0], *bad, (1, 1, 10, 1e40, 3, 1), *good[1:]]
    result = against_humans("stubborn", write(tmp_path / "t.csv", rows, f"{HEADER},social"), 2)
    assert result.left_out == {"control": 1, "blank": 2, "zero": 1, "negative": 1, "extreme": 1, "leftover": 1}
    assert result.margin == against_humans("stubborn", write(tmp_path / "u.csv", [r[:5] for r in good[:4]]), 2).margin


def test_a_study_column_keeps_groups_and_questions_apart(tmp_path):
    studies = [study(0), [(group, question, truth * 2, *rest) for group, question, truth, *rest in study(1)]]
    alone = [against_humans("median", write(tmp_path / "t.csv", rows)) for rows in studies]
    rows = [(*row, name) for name, each in zip("ab", studies, strict=True) for row in each]
    together = against_humans("median", write(tmp_path / "t.csv", rows, f"{HEADER},study"))
    assert together.questions == 8
    assert together.margin == pytest.approx(statistics.mean(result.margin for result in alone))
    with pytest.raises(InputError, match=r"line \d+: the truth of question .* column named study"):
        against_humans("median", write(tmp_path / "t.csv", [row[:5] for row in rows]))


def test_results_depend_on_the_seed_but_not_on_the_batching(tmp_path, monkeypatch):
    path = write(tmp_path / "t.csv", study())
    whole = against_humans("human", path, seed=3)
    monkeypatch.setattr(humans_play, "_AT_ONCE", 4)
    assert against_humans("human", path, seed=3) == whole != against_humans("human", path, seed=4)


@pytest.mark.parametrize(
    ("agent", "players", "message"),
    [
        ("median", 7, "players must be a whole number from 2 to 6"),
        ("median", 4, "no table of 4 players fills .*3 leftover"),
        ("meridian", 3, "no agent 'meridian'"),
        (object(), 3, "without needs or reset or act"),
        ("median:knowledge.scale=0.1", 3, "cannot carry knowledge"),
        (make_agent("median:knowledge.bias=0", "records", 3), 3, "cannot carry knowledge"),
        (Spy("spread", lambda seen: 79), 3, "79"),
        (Spy("continuous", lambda seen: np.array([np.nan])), 3, "finite"),
        (Spy("discrete", lambda seen: 46), 3, "46"),
    ],
)
def test_mistakes_are_named(tmp_path, agent, players, message):
    with pytest.raises(InputError, match=message):
        against_humans(agent, write(tmp_path / "t.csv", [(1, 1, 10, 5, 6)] * 3), players)


def test_an_agent_may_be_a_class_and_its_clipped_actions_are_marked(tmp_path, monkeypatch, capfd):
    class TooFar(Spy):
        def __init__(self):
            super().__init__("continuous", lambda seen: np.array([8848.0]))

    path = write(tmp_path / "t.csv", study())
    result = against_humans(TooFar, path)
    assert (result.agent, result.marks) == ("TooFar", [f"{result.seats} actions clipped"])
    monkeypatch.setattr(sys.modules[__name__], "TooFar", TooFar, raising=False)
    lines = run(monkeypatch, capfd, f"python:{__name__}:TooFar", path)[1].splitlines()
    assert result.marks[0] in next(line for line in lines if "margin" in line)


def run(monkeypatch, capfd, *arguments):
    monkeypatch.setattr(sys, "argv", ["guesszoo", "humans", *map(str, arguments)])
    monkeypatch.setattr(sys, "path", list(sys.path))
    with pytest.raises(SystemExit) as stop:
        main()
    return stop.value.code, *capfd.readouterr()


def test_the_command(tmp_path, monkeypatch, capfd):
    path = write(tmp_path / "t.csv", [(*row, "x") for row in study()], f"{HEADER},remark")
    expected = against_humans("mean", path, 4)
    status, out, err = run(monkeypatch, capfd, "mean", path, "--players", 4, "--json")
    assert (status, json.loads(out)) == (0, expected.to_dict())
    assert '"remark" is not used' in err
    status, out, _ = run(monkeypatch, capfd, "mean", path, "--players", 4)
    assert f"{expected.margin:+.3f}" in out
    assert f"{expected.left_out['leftover']} too few" in out
    status, out, err = run(monkeypatch, capfd, "mean", write(path, [(1, 1, 10, 5, 6), (1, 1, 10, "many", 6)]))
    assert (status, out) == (2, "")
    assert "line 3" in err


def test_a_question_is_one_question_in_any_case_or_unicode_form(tmp_path):
    spellings = ["H\u00f6he", "h\u00f6he", "Ho\u0308he", "H\u00d6HE", "H\u00f6he"]
    rows = [(1, question, 100, 50 + 20 * seat, 90 + seat) for seat, question in enumerate(spellings)]
    result = against_humans("median", write(tmp_path / "people.csv", rows))
    assert [(each["question"], each["seats"]) for each in result.by_question] == [("H\u00f6he", 5)]


def test_in_a_saved_game_an_agents_action_goes_by_the_questions_spread(tmp_path):
    class Raiser:
        """Raises its hunch by one spread."""

        needs = {"action_mode": "continuous"}  # noqa: RUF012

        def reset(self):
            pass

        def act(self, observation):
            return [np.log10(2) / 2]

    (bank := tmp_path / "years.csv").write_text("question,answer,unit,spread\nWhen?,2000,year,1.005\n")
    options = {"num_players": 2, "action_mode": "number", "questions": bank, "finish": 3}
    record = make_record("records", 0, [1990] * 4, options).model_copy(update={"people": ["a", "b"]})
    save_record(tmp_path / "game.json", record)
    result = against_humans(Raiser, tmp_path / "game.json")
    assert (result.margin, result.error_after) == (3, 0)  # exactly right, where the other person is second
