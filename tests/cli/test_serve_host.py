"""The server's agents and limits, and bad input."""

import asyncio
import json
import sys
from types import SimpleNamespace

import pytest

from cli.visitors import Browser, my_turn, pair, run
from guesszoo.errors import InputError
from guesszoo_cli.play.browser import visitors
from guesszoo_cli.play.browser.table import RECONNECT_SECONDS
from guesszoo_cli.play.session import Session


def test_bad_input_gets_a_message_and_changes_nothing(host):
    async def scenario():
        tables = host()
        ann, bo = await pair(tables, "records")
        await ann.until(my_turn)
        before, stage, other = (ann.view, bo.view), ann.view["stage"]["number"], Browser(tables, "Cy")
        for typed, cause in (("3-5", "not a range"), ("", "Type a number"), ("1e99", "too large"), (None, "no clock")):
            assert cause in await ann.move(typed)
        assert "not your move" in await ann.say("move", stage=stage + 1, move="5", seconds=1)
        assert "seconds" in await ann.say("move", stage=stage, move="5", seconds=float("nan"))
        assert "at most 2,000" in await ann.move("9" * 3000)
        assert "not over" in await ann.say("compare")
        assert "already" in await ann.say("start")
        assert "a seat already" in await ann.open("records")
        assert "cannot be read" in await ann.say("deal")
        assert "opponent" in await other.open("records", opponent="python:os:system")
        assert "not on offer" in await other.open("records", opponent=-1)
        assert "questions" in await other.open("records", questions="quiz.csv")
        assert "seats" in await other.open("wild_guess", 5)
        assert "The games are" in await other.open("chess")
        assert "a name has" in await other.say("open", game="records", players=2, name="x" * 25, visitor="v" * 16)
        for text in (None, "[", "[]", "[" * 999, *["{}"] * 40):
            await ann.visitor.hear(text)
        assert "Too fast" in ann.heard[-1][1]["message"]
        assert ((ann.view, bo.view), len(tables.by_id)) == (before, 1)
        await asyncio.sleep(1)
        assert await ann.move("5") is None
        assert "not your move" in await ann.move("6")

    run(scenario())


def test_a_full_house_refuses_until_a_table_is_deserted(host, monkeypatch):
    async def scenario():
        tables = host()
        ann, bo, cy = (Browser(tables, name) for name in ("Ann", "Bo", "Cy"))
        assert [await ann.open("records"), await bo.open("records"), await ann.say("start")] == [None] * 3
        ann.visitor.stand_up()
        assert "in use" in await cy.open("records")  # Ann may only be reloading
        await asyncio.sleep(RECONNECT_SECONDS)
        assert await cy.open("records") is None
        assert set(tables.by_id) == {bo.view["id"], cy.view["id"]}

    monkeypatch.setattr(visitors, "MAX_TABLES", 2)
    run(scenario())


def test_an_agent_that_fails_ends_its_game_unscored(host, saved, monkeypatch, caplog):
    def fail(self):
        raise InputError("the model at secret.example is down")

    async def scenario():
        ann = Browser(tables)
        await ann.open("records")
        await ann.say("start")
        await ann.play(until=my_turn)
        await ann.move("5")
        await asyncio.sleep(1)
        return ann

    tables = host()
    monkeypatch.setattr(Session, "think", fail)
    ann = run(scenario())
    assert (ann.view["phase"], saved()) == ("broken", [])
    assert ("secret.example" in caplog.text, "secret.example" in json.dumps(ann.heard)) == (True, False)


class Lowballer:
    def __init__(self, **_):
        self.needs = {}

    def reset(self):
        pass

    def act(self, observation):
        return [-0.05]


def test_the_hosts_agents_go_to_the_games_that_they_fit(host, monkeypatch):
    monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(Lowballer=Lowballer))
    opponents = host(["python:mine:Lowballer"]).house.opponents
    assert (opponents["records"][3], opponents["wild_guess"][3]) == (["python:mine:Lowballer"], ["pretrained"])
    assert host(["wary"]).house.opponents["records"][6] == ["wary"]
    assert host(["wary"]).house.opponents["wild_guess"][2] == ["pretrained"]
    with pytest.raises(InputError, match="did you mean 'counter'"):
        host(["countr"])
    with pytest.raises(InputError, match="needs the clock"):
        host(blind=True, seconds=0)
