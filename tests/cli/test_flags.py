import io
import sys
from pathlib import Path

import pytest
import typer

from guesszoo_cli.main import app

COMMANDS = typer.main.get_command(app).commands
SINGLE = [
    (name, option.opts[0])
    for name, command in COMMANDS.items()
    for option in command.params
    if option.param_type_name == "option" and not (option.multiple or option.is_flag)
]


@pytest.mark.parametrize(("name", "flag"), SINGLE)
def test_a_repeated_flag_is_refused_in_every_command(command, name, flag):
    needed = [
        word
        for each in COMMANDS[name].params
        if each.required and flag not in each.opts
        for word in (*each.opts[: each.param_type_name == "option"], "1")
    ]
    status, _, errors = command(name, *needed, flag, "1", f"{flag}=2")
    assert status == 2
    assert f"{flag} " in errors
    assert "was given 2 times" in errors


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("evaluate median --game records --players 3 --set num_players=4", "--players 3 and --set num_players=4"),
        ("train records_ppo --seed 1 --set seed=2", "--seed 1 and --set seed=2 disagree"),
        ("sweep records_ppo --grid steps=1,2 --set steps=3", "steps is in both --grid and --set"),
        ("train missing --set steps=1 --set steps=2", "steps=2 replaces the earlier steps=1"),
    ],
)
def test_two_ways_to_say_one_thing_never_clash_in_silence(command, line, cause):
    status, _, errors = command(*line.split())
    assert status == 2
    assert cause in errors


def test_output_survives_an_encoding_that_lacks_a_paths_letters(command, tmp_path, monkeypatch):
    out = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", out)
    record = Path(__file__).parents[1] / "stored" / "replay_v1_wild_guess.json"
    assert command("replay", record, "--save", tmp_path / "\u5bf9\u5c40.json")[0] == 0
    assert rb"\u5bf9\u5c40.json" in out.buffer.getvalue()
