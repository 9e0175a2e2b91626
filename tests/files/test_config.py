import tomllib
from pathlib import Path
from typing import Any

import pytest
from pydantic import Field

from guesszoo.errors import InputError
from guesszoo.files import config
from guesszoo.files.config import Config, Settings, dump_config, find_config, presets, read_config, validate


class Learner(Settings):
    learning_rate: float = Field(3e-4, gt=0)
    layers: tuple[int, ...] = (64,)
    clip: float | None = None


class Entrant(Settings):
    agent: str


class Toy(Config):
    steps: int = 1
    ppo: Learner = Learner()
    entrants: list[Entrant | str] = Field(default_factory=list)
    env: dict[str, Any] = Field(default_factory=dict)


@pytest.fixture
def toy(tmp_path):
    path = tmp_path / "toy.toml"
    path.write_text('steps = 5\n[[entrants]]\nagent = "mean"\n')
    return lambda *overrides: validate(Toy, read_config(path, overrides), "toy.toml")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3", 3),
        ("1e-3", 0.001),
        ("False", False),
        ('["a", 2]', ["a", 2]),
        ('"3"', "3"),
        ("median:factor=1.3", "median:factor=1.3"),
        ("2026-01-01", "2026-01-01"),
        ("7#b", "7#b"),
        ("1,2", "1,2"),
        ("", ""),
        ("__import__('os')", "__import__('os')"),
    ],
)
def test_override_values(toy, text, value):
    assert toy(f"env.a.b={text}").env == {"a": {"b": value}}


def test_a_dumped_config_reads_back(toy):
    model = toy("steps=1e6", "entrants.0.agent=median", "ppo.layers=[8, 8]")
    assert (model.steps, model.entrants[0].agent, model.ppo.layers) == (1_000_000, "median", (8, 8))
    assert validate(Toy, tomllib.loads(dump_config(model)), "dump") == model


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("ppo.learnin_rate=1", "toy.toml: unknown key ppo.learnin_rate; did you mean ppo.learning_rate"),
        ("learning-rate=1", "did you mean ppo.learning_rate"),
        ("ppo.steps=1", "did you mean steps"),
        ("entrants.0.agnt=x", "did you mean entrants.0.agent"),
        ("ppo.zzz=1", "the keys here are learning_rate, layers, clip"),
        ("ppo.learning_rate=-1", "toy.toml: ppo.learning_rate: should be greater than 0"),
        ("ppo.clip=nan", "ppo.clip.*finite"),
        ("steps=true", "steps: must be a number"),
        ("steps=1.5", "steps: should be a valid integer"),
        ("ppo=3", "ppo: should be a valid dictionary"),
        ("entrants.0={}", "entrants.0.agent is missing"),
        ("version=2", "newer guesszoo"),
        ("steps", "KEY=VALUE"),
        ("steps.a=1", "steps is a value"),
        ("entrants.1.agent=x", "list of 1"),
        ("entrants=[a,b]", "needs quotes"),
        ("\x1b=1", r"unknown key \\x1b"),
    ],
)
def test_mistakes_name_the_key(toy, override, cause):
    with pytest.raises(InputError, match=cause):
        toy(override)


def test_presets_by_name(tmp_path, monkeypatch):
    assert config._preset_folder() == Path(__file__).resolve().parents[2] / "configs"
    (tmp_path / "records_ppo.toml").write_text("# PPO in Records.\n# More.\nsteps = 3")
    monkeypatch.setattr(config, "_preset_folder", lambda: tmp_path)
    assert find_config("records_ppo") == tmp_path / "records_ppo.toml"
    assert (presets(), read_config("records_ppo")) == ({"records_ppo": "PPO in Records."}, {"steps": 3})
    with pytest.raises(InputError, match="did you mean records_ppo"):
        find_config("record-ppo")
    with pytest.raises(InputError, match="is a folder"):
        find_config(tmp_path)


def test_a_dict_is_copied_but_the_objects_in_it_are_not():
    agent = object()
    given = {"env": {"questions": Path("quiz.csv")}, "entrants": (agent, {"agent": "mean"})}
    data = read_config(given, ["env.finish=9", "entrants.1.agent=median"])
    assert data == {"env": {"questions": "quiz.csv", "finish": 9}, "entrants": [agent, {"agent": "median"}]}
    assert given == {"env": {"questions": Path("quiz.csv")}, "entrants": (agent, {"agent": "mean"})}


def test_a_checked_config_can_be_read_again(toy):
    assert validate(Toy, read_config(toy(), ["ppo.clip=2"]), "again") == toy("ppo.clip=2")


def test_what_is_no_config_is_refused():
    endless = {}
    endless["a"] = endless["b"] = endless
    for arguments, cause in (((5,), "a config is a dict"), (({}, "a=1"), "must be a list"), ((endless,), "too deeply")):
        with pytest.raises(InputError, match=cause):
            read_config(*arguments)
