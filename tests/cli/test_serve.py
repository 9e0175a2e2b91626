"""The table behind the browser, played by scripted visitors on a clock that skips all waiting."""

import asyncio
import csv
import json
import random
import re
import sys
from types import SimpleNamespace

import pytest

from guesszoo.errors import InputError
from guesszoo.replay import load_record, snapshots
from guesszoo.wild_guess.deck import CALLS
from guesszoo_baselines import make_agent
from guesszoo_cli import highscores
from guesszoo_cli.play.browser import visitors
from guesszoo_cli.play.browser.house import House
from guesszoo_cli.play.browser.table import IDLE_SECONDS, RECONNECT_SECONDS, now
from guesszoo_cli.play.browser.visitors import Tables, Visitor
from guesszoo_cli.play.session import Session
from guesszoo_evaluation import against_humans

CARD = re.compile(r"(?:wild|hearts|diamonds|spades|clubs)-\d-(?:color|suit)")


class SkippingLoop(asyncio.SelectorEventLoop):
    """Time jumps to whatever is due next, and threads' work is done on the spot."""

    def __init__(self):
        super().__init__()
        self._now = 0.0
        self._selector.select = self._skip

    def time(self):
        return self._now

    def _skip(self, timeout):
        assert timeout is not None, "everything waits for ever"
        self._now += timeout
        return []

    def run_in_executor(self, executor, work):
        async def done():
            return work()

        return self.create_task(done())


def run(scenario):
    with asyncio.Runner(loop_factory=SkippingLoop) as runner:
        return runner.run(scenario)


class Browser:
    def __init__(self, tables, name="Ann"):
        self.name, self.heard, self.view = name, [], None
        self._tables, self._news = tables, asyncio.Event()
        self.visitor = Visitor(tables, self._receive)

    def _receive(self, message):
        self.heard.append((round(now(), 6), message := json.loads(json.dumps(message))))
        if message["type"] == "table":
            self.view = message
            self._news.set()

    async def say(self, kind, **fields):
        """The error that it gets back, if any."""
        await asyncio.sleep(0.04)
        before = len(self.heard)
        await self.visitor.hear(json.dumps({"type": kind, **fields}))
        return next((each["message"] for _, each in self.heard[before:] if each["type"] == "error"), None)

    async def open(self, game, players=2, **more):
        return await self.say("open", game=game, players=players, name=self.name, visitor=self.name * 16, **more)

    async def join(self, other):
        return await self.say("join", table=other.view["id"], name=self.name, visitor=self.name * 16)

    async def reload(self):
        self.visitor.stand_up()
        self.visitor = Visitor(self._tables, self._receive)
        await self.say("visit", table=self.view["id"], token=self.view["token"])

    async def move(self, typed, seconds=0.5):
        return await self.say("move", stage=self.view["stage"]["number"], move=typed, seconds=seconds)

    async def until(self, condition):
        while not ("stage" in self.view and condition(self.view)):
            assert self.view["phase"] != "broken"
            self._news.clear()
            await self._news.wait()

    async def play(self, choose=None, until=lambda view: view["phase"] == "over"):
        """As the page does it: under a clock, "ready" is said when that has run out."""
        while True:
            await self.until(lambda view: until(view) or view["stage"]["yours"] or view["stage"]["wants_ready"])
            if until(self.view):
                return
            stage, shown = self.view["stage"], now()
            if stage["yours"]:
                assert await self.move((choose or any_move)(self.view)) is None
            if stage["wants_ready"]:
                await asyncio.sleep(shown + stage["seconds"] - now())
                await self.say("ready", stage=stage["number"])


def my_turn(view):
    return view["stage"]["yours"]


def any_move(view):
    scene = view["scene"]["open"]
    if view["game"] == "records":
        return "1,500"
    if scene["choosing"]:
        return str((view["you"] + 1) % view["players"] + 1)
    return "red" if scene["ask"] == "color" else "spades"


@pytest.fixture
def host(tmp_path):
    def make(against=("median", "counter"), options=None, **settings):
        house = House(tmp_path / "games", against, {"hand_size": 4} | (options or {}), **settings)
        house.chance = random.Random(1)
        return Tables(house)

    return make


@pytest.fixture
def saved(tmp_path):
    return lambda: [load_record(path) for path in sorted((tmp_path / "games").rglob("*.json"))]


@pytest.fixture
def quiz(tmp_path):
    path = tmp_path / "quiz.csv"
    path.write_text("question,answer,unit\n" + "".join(f"Question {n}?,{n}77.25,metres\n" for n in range(100, 190)))
    return {"questions": path}


async def pair(tables, game, players=2):
    ann, bo = Browser(tables), Browser(tables, "Bo")
    assert [await ann.open(game, players), await bo.join(ann), await ann.say("start")] == [None] * 3
    return ann, bo


async def play_pair(tables, game, players):
    both = await pair(tables, game, players)
    await asyncio.gather(*(each.play() for each in both))
    return both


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


def test_a_winner_gets_a_title_a_place_in_the_list_and_a_comparison(host, quiz):
    def knowing(view):
        return f"{view['scene']['open']['question'][-4:-1]}77.25" if view["scene"]["open"]["phase"] == "second" else "9"

    async def scenario():
        ann = Browser(host(options=quiz), "<b>Ann</b>")
        await ann.open("records")
        await ann.say("start")
        await ann.play(knowing)
        await ann.say("compare")
        over = ann.view
        await ann.say("again")
        return over, ann.heard[-2][1], ann.view

    over, comparison, again = run(scenario())
    assert over["ending"]["entered"]
    assert [(entry["name"], entry["cards"]) for entry in over["ending"]["scores"]["2"]] == [("<b>Ann</b>", 8)]
    assert over["scene"]["open"]["titles"][39] == "World Champion"
    assert [row[2:4] for row in comparison["rows"]] == [["9", row[1]] for row in comparison["rows"]]
    assert "Of 8 cards, you ended closer on 8 and it on 0" in comparison["summary"]
    assert (again["phase"], again["id"] != over["id"]) == ("lobby", True)


@pytest.mark.parametrize("game", ["records", "wild_guess"])
def test_a_practice_round_has_no_clock_and_is_not_saved(host, saved, game):
    async def scenario():
        ann = Browser(host(blind=True))
        await ann.open(game, practice=True)
        await ann.play(until=my_turn)
        await asyncio.sleep(100)
        assert await ann.move(any_move(ann.view), 100) is None
        await ann.play()
        return [view for _, view in ann.heard if "stage" in view]

    views = run(scenario())
    assert {view["stage"]["seconds"] for view in views} == {0}
    assert all(turn["call"] for view in views if (turn := view["scene"]["open"].get("last_turn")))
    assert (saved(), highscores.read_scores()) == ([], [])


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


@pytest.mark.parametrize(("game", "newest"), [("records", "pretrained:v2"), ("wild_guess", "pretrained:v1")])
def test_saved_games_come_out_as_decisions(host, saved, command, tmp_path, game, newest):
    tables = host(["pretrained"])
    for _ in range(2):
        run(play_pair(tables, game, 3))
    records = saved()
    assert sorted(records[0].players) == ["Ann", "Bo", newest]
    assert any(note.chances for note in records[0].notes)
    assert command("decisions", tmp_path / "games", tmp_path / "out.csv")[0] == 0
    with (tmp_path / "out.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [float(row["action"]) for row in rows] == [action for record in records for action in record.actions]
    assert {(row["agent"], bool(row["player"]), bool(row["seconds"])) for row in rows} == {
        ("person", True, True),
        (newest, False, False),
    }
    assert {row["player"] for row in rows} - {""} == set(records[0].people) - {None}

    run(play_pair(tables, game, 2))
    assert f"{game}_2, {game}_3" in command("decisions", tmp_path / "games", tmp_path / "out.csv")[2]
    first = min((tmp_path / "games").rglob("*.json"))
    first.write_text("")
    assert first.name in command("decisions", first.parent, tmp_path / "out.csv")[2]


def test_saved_games_of_records_measure_an_agent_against_the_people_in_them(host, saved, command, tmp_path):
    tables = host()
    run(play_pair(tables, "records", 4))
    cards = saved()[0].result["cards_used"]
    # Both people kept their first estimates, as this bot does.
    result = against_humans(make_agent("stubborn", "records", 4), tmp_path / "games")
    assert (result.margin, result.players, result.seats) == (0, 4, 2 * cards)
    assert against_humans("median", tmp_path / "games").margin > 0
    run(play_pair(tables, "records", 2))
    assert "tables of 2 and 4; choose one with --players" in command("humans", "median", tmp_path / "games")[2]
    assert "tables of 4 on" in command("humans", "median", tmp_path / "games", "--players", 4)[1]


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
