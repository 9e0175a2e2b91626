"""What the table behind the browser keeps from a seat."""

import asyncio
import json
import re
import sys
from types import SimpleNamespace

import pytest

from cli.visitors import Browser, any_move, my_turn, pair, play_pair, run
from guesszoo.replay import snapshots
from guesszoo.wild_guess.deck import CALLS
from guesszoo_cli.play.session import Session

CARD = re.compile(r"(?:wild|hearts|diamonds|spades|clubs)-\d-(?:color|suit)")


def test_a_seat_in_records_is_sent_no_answer_hunch_or_pending_estimate(host, quiz, saved):
    async def scenario():
        ann, bo = await pair(host(options=quiz), "records", 3)

        def secret(view):
            return f"0.{view['scene']['open']['card'] + 10}{31 if view['scene']['open']['phase'] == 'first' else 97}"

        async def later():
            while not ann.view.get("ending"):
                await ann.play(until=lambda view: my_turn(view) or view["ending"])
                await asyncio.sleep(1)  # so that Bo's number is pending
                if my_turn(ann.view):
                    await ann.move("2 km")

        await asyncio.gather(later(), bo.play(secret))
        return ann, bo

    ann, bo = run(scenario())
    (record,) = saved()
    cards = {each["cards_used"] + 1: each for each in snapshots(record) if each["phase"] != "over"}
    shown = [view for _, view in ann.heard if "scene" in view]
    assert {view["scene"]["open"]["phase"] for view in shown} == {"first", "second", "answer"}
    for view in shown:
        text, scene = json.dumps(view), view["scene"]["open"]
        assert (f"0.{scene['card'] + 10}31" in text) == (scene["phase"] != "first")
        assert (f"0.{scene['card'] + 10}97" in text) == (scene["phase"] == "answer")
        assert text.count("77.25") == 2 * (scene["phase"] == "answer")  # as text and as a number
        assert re.findall(r"Question \d+\?", text) == [cards[scene["card"]]["question"]]
        assert not any(word in text for word in ("hunch", str(record.seed), bo.view["token"]))


@pytest.mark.parametrize("players", [2, 4])
def test_a_seat_in_wild_guess_is_sent_only_open_cards_and_its_own_peek(host, saved, players):
    ann, bo = run(play_pair(host(["random"], {"hand_size": 12}), "wild_guess", players))
    tables = {(each["turns"], each["choosing"]): each for each in snapshots(saved()[0])}
    peeks = set()
    for view in [view for _, view in ann.heard + bo.heard if "scene" in view]:
        table = tables[view["scene"]["open"]["turns"], view["scene"]["open"]["choosing"]]
        allowed = [pile[0] for pile in table["pass"] if pile]
        allowed += filter(None, [table["last_turn"] and table["last_turn"]["card"], table["peek"][view["you"]]])
        assert sorted(CARD.findall(json.dumps(view))) == sorted(allowed)
        peeks.add(view["scene"]["own"].get("place"))
    assert peeks == {"bottom", "top", None}


@pytest.mark.parametrize("game", ["records", "wild_guess"])
def test_at_a_blind_table_a_person_and_an_agent_who_move_alike_cannot_be_told_apart(host, saved, game):
    """Everything that Ann is sent, and when, is the same whether Bo or an agent has the next seat."""

    def between_moves(view):
        return view["stage"]["number"] > 3 and not view["stage"]["moving"]

    async def scenario(moves):
        tables = host(blind=True)
        ann, bo = Browser(tables), Browser(tables, "Bo")
        await ann.open(game, 3)
        await (bo.join(ann) if moves else asyncio.sleep(0.04))
        await ann.say("start")

        async def copy_the_agent():
            await bo.play(lambda view: moves[view["you"]].pop(0), until=between_moves)
            await bo.reload()
            await bo.play(lambda view: moves[view["you"]].pop(0))

        await asyncio.gather(ann.play(), *([copy_the_agent()] if moves else []))
        await ann.say("compare")
        page = await tables.find(ann.view["id"]).replay()
        heard = json.dumps(ann.heard).replace(ann.view["id"], "").replace(ann.view["token"], "")
        return json.loads(heard), page, tables.house.describe_games()

    alone = run(scenario(None))
    tables = list(snapshots(record := saved()[0]))
    moves = {seat: [] for seat in range(3)}
    for step, (before, action) in enumerate(zip(tables, record.actions, strict=False)):
        seat, after = before["to_move"], tables[step // 3 * 3 + 3] if game == "records" else None
        if after:
            moves[seat].append(repr((after["first"] if step % 6 < 3 else after["last"]["second"])[seat]))
        else:
            moves[seat].append(str((seat + action - 5) % 3 + 1) if before["choosing"] else CALLS[action])
    heard, page, offers = together = run(scenario(moves))
    assert sorted(sum(map(bool, each.people)) for each in saved()) == [1, 2]
    assert together == alone
    assert len(heard) > 20
    shown = json.dumps([[view.get("seats") for _, view in heard], offers]) + re.search('id="data">.*', page)[0]
    assert not re.search("median|counter|agent|Ann|Bo\\b|chances|hunch|away", shown)


@pytest.mark.parametrize("agent", ["pretrained:people_v1", "human", "median:knowledge.scale=0.1"])
def test_at_a_blind_table_no_agent_gives_itself_away_by_a_fraction_of_a_year(host, saved, tmp_path, agent):
    async def scenario():
        ann = Browser(host([agent], {"questions": bank}, blind=True))
        await ann.open("records", 4)
        await ann.say("start")
        await ann.play()

    rows = ["When?,1987,year,1.002", "How high?,2.45,metres,1.1", "How far?,8.95,metres,1.1"]
    (bank := tmp_path / "quiz.csv").write_text("\n".join(["question,answer,unit,spread", *rows]))
    run(scenario())
    cards = [table["last"] for table in snapshots(saved()[0]) if table["last"]]
    assert {card["unit"] for card in cards} == {"year", "metres"}
    assert {card["unit"] for card in cards if any(value % 1 for value in card["first"] + card["second"])} == {"metres"}


def test_at_a_blind_table_a_late_call_looks_like_any_miss_and_a_slow_agent_takes_no_longer(host, saved, monkeypatch):
    async def slowly(work, *arguments, **named):
        await asyncio.sleep(30 * (getattr(work, "__func__", None) is Session.think))
        return work(*arguments, **named)

    async def scenario():
        ann = Browser(host(blind=True))
        await ann.open("wild_guess")
        await ann.say("start")
        await ann.play(lambda view: any_move(view) if view["scene"]["open"]["turns"] > 1 else None)
        return ann

    monkeypatch.setattr(asyncio, "to_thread", slowly)
    views = [(time, view) for time, view in run(scenario()).heard if "scene" in view]
    turns = [view["scene"]["open"]["last_turn"] for _, view in views]
    assert {"call" in turn for turn in turns if turn and not turn["hit"]} == {False}
    began = {view["stage"]["number"]: time for time, view in reversed(views)}
    calls = sorted({view["stage"]["number"] for _, view in views if view["stage"]["moving"]})
    *lengths, last = (round(began[number + 1] - began[number], 2) for number in calls)
    assert (set(lengths), last) == ({2.04}, 3.84)  # the clock and a message's delay; at the end, a pause as well
    assert any(note.stand_in for note in saved()[0].notes)


def test_a_models_replies_reach_the_replay_but_no_seat_during_the_game(host, saved, monkeypatch):
    class Talker:
        def __init__(self, **_):
            self.needs = {"text": True, "show": "question"}

        def reset(self):
            pass

        def act(self, prompt):
            return "Between you and me, I am bluffing.\nAnswer: 12"

    async def scenario():
        ann = Browser(tables)
        await ann.open("records")
        await ann.say("start")
        await ann.play()
        return json.dumps(ann.heard), await tables.find(ann.view["id"]).replay()

    monkeypatch.setitem(sys.modules, "talking", SimpleNamespace(Talker=Talker))
    tables = host(["python:talking:Talker"])
    heard, page = run(scenario())
    assert ("I am bluffing" in heard, "I am bluffing" in page) == (False, True)
    assert sum(bool(note.replies) for note in saved()[0].notes) == len(saved()[0].actions) // 2
