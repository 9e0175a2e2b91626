"""Seats and clocks at the table behind the browser."""

import asyncio

import pytest

from cli.visitors import Browser, any_move, my_turn, pair, run
from guesszoo.replay import snapshots
from guesszoo_cli import highscores
from guesszoo_cli.play.browser.table import IDLE_SECONDS, RECONNECT_SECONDS, now


def test_the_clock_is_the_browsers_so_a_slow_network_does_not_cost_the_turn(host, saved):
    async def scenario():
        ann = Browser(host(options={"hand_size": 9}))
        await ann.open("wild_guess")
        await ann.say("start")
        for delay, seconds in ((6, 1.9), (2.2, 2.1), (1, 0.25), (60, None)):
            await ann.play(until=my_turn)
            stage = ann.view["stage"]["number"]
            if seconds:
                await asyncio.sleep(delay)
                await ann.move(any_move(ann.view), seconds)
            await ann.until(lambda view, stage=stage: view["stage"]["number"] > stage)
        await ann.play()
        return ann.view["you"]

    seat = run(scenario())
    tables = list(snapshots(record := saved()[0]))
    own = [note for note in record.notes if tables[note.step]["to_move"] == seat][:4]
    assert [(note.seconds, note.forfeited) for note in own] == [(1.9, False), (None, True), (0.25, False), (None, True)]
    assert [tables[note.step + 1]["last_turn"]["call"] is None for note in own] == [False, True, False, True]


def test_only_its_token_returns_to_a_seat_and_a_game_rests_while_nobody_is_there(host, saved):
    async def scenario():
        tables = host()
        ann, stranger = Browser(tables), Browser(tables, "Cy")
        await ann.open("wild_guess")
        await ann.say("start")
        await ann.play(until=my_turn)
        before = ann.view
        ann.visitor.stand_up()
        await asyncio.sleep(600)
        for token in ("", "é" * 32, before["token"][:-1]):
            await stranger.say("visit", table=before["id"], token=token)
        assert {message["type"] for _, message in stranger.heard} == {"invitation"}
        assert "no seat" in await stranger.say("move", stage=before["stage"]["number"], move="red", seconds=1)
        assert "begun" in await stranger.join(ann)
        await ann.reload()
        assert ann.view == before
        await stranger.say("visit", table=before["id"], token=before["token"])  # as from a second tab
        assert (ann.heard[-1][1]["type"], "no seat" in await ann.move("red")) == ("replaced", True)
        await stranger.play()

    run(scenario())
    assert not any(note.stand_in or note.forfeited for note in saved()[0].notes)


@pytest.mark.parametrize(("how", "wait"), [("leaves", 0), ("vanishes", RECONNECT_SECONDS), ("idles", IDLE_SECONDS)])
def test_the_others_finish_without_somebody_and_a_stand_in_earns_no_high_score(host, saved, how, wait):
    async def scenario():
        ann, bo = await pair(host(), "records")
        await bo.until(my_turn)
        if how == "leaves":
            await bo.say("leave")
        elif how == "vanishes":
            bo.visitor.stand_up()
        await ann.play(until=lambda view: view["scene"]["open"]["phase"] == "second")
        assert wait <= now() < wait + 1
        assert ann.view["seats"][bo.view["you"]]["away"]
        await ann.play(lambda view: "-1e20")
        return bo.view["you"]

    seat = run(scenario())
    (record,) = saved()
    assert record.result["winners"] == [seat]
    assert {note.stand_in for note in record.notes if note.step % 2 == seat} == {"median"}
    assert highscores.read_scores() == []


def test_a_seat_in_the_lobby_outlasts_a_lost_connection_until_it_is_needed(host):
    async def scenario():
        tables = host()
        ann, bo, cy = (Browser(tables, name) for name in ("Ann", "Bo", "Cy"))
        assert [await ann.open("records"), await bo.join(ann)] == [None] * 2
        assert "taken" in await cy.join(ann)
        for each in (ann, bo):  # as when a phone shows another app
            each.visitor.stand_up()
        await asyncio.sleep(2 * RECONNECT_SECONDS)
        await ann.reload()
        assert (ann.view["joined"], await cy.join(ann), ann.view["joined"]) == (["Ann", "Bo"], None, ["Ann", "Cy"])
        await cy.say("leave")
        assert ann.view["joined"] == ["Ann"]

    run(scenario())


def test_three_late_calls_in_a_row_make_a_lone_persons_game_rest(host):
    async def scenario():
        ann = Browser(host(options={"hand_size": 9}))
        await ann.open("wild_guess")
        await ann.say("start")
        await ann.play(lambda view: None, until=lambda view: view["away"])
        await asyncio.sleep(600)
        assert ann.view["scene"]["open"]["turns"] <= 6
        await ann.say("back")
        await ann.play()

    run(scenario())
