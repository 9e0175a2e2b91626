import json

import pytest
import typer
from typer.testing import CliRunner

from guesszoo import GAMES, InputError
from guesszoo.files.config import presets
from guesszoo_baselines.factory import shipped_networks
from guesszoo_baselines.games import ROSTERS, SUITES
from guesszoo_cli.commands.listing import listing


def run(*arguments):
    app = typer.Typer()
    app.command()(listing)
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_everything_that_can_be_named_has_one_line():
    found = json.loads(run("--json"))
    named = {kind: {(entry["game"], entry["name"]) for entry in entries} for kind, entries in found.items()}
    assert named["agents"] == {
        (game, name) for game in GAMES for name in [*ROSTERS[game].bots, *shipped_networks(game), "pretrained", "llm"]
    }
    assert named["scenarios"] == {(game, scenario.name) for game in GAMES for scenario in SUITES[game]}
    assert {name for _, name in named["presets"]} == set(presets())
    text = run()
    for entry in (entry for entries in found.values() for entry in entries):
        assert len(entry["description"].splitlines()) == 1
        assert entry["description"] in text


def test_the_list_can_be_narrowed_to_a_kind_and_a_game():
    lines = run("agents", "--game", "records").splitlines()
    assert lines[0] == "Agents of records"
    assert {line.split()[0] for line in lines[1:]}.isdisjoint({"counter", "wary_4"})
    assert [line.split()[0] for line in lines if "default opponent" in line] == ["wary"]
    assert ROSTERS["records"].pretrained in lines[1]
    with pytest.raises(InputError, match="'agents', 'presets', 'scenarios'"):
        run("bots")
