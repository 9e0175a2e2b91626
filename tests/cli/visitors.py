"""Scripted visitors of the table behind the browser, on a clock that skips all waiting."""

import asyncio
import json

from guesszoo_cli.play.browser.table import now
from guesszoo_cli.play.browser.visitors import Visitor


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


async def pair(tables, game, players=2):
    ann, bo = Browser(tables), Browser(tables, "Bo")
    assert [await ann.open(game, players), await bo.join(ann), await ann.say("start")] == [None] * 3
    return ann, bo


async def play_pair(tables, game, players):
    both = await pair(tables, game, players)
    await asyncio.gather(*(each.play() for each in both))
    return both
