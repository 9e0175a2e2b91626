"""Whole games in Chromium: one person at a desk with a keyboard, and one on a phone."""

import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from guesszoo.recording import Note
from guesszoo.replay import load_record, save_record, snapshots

GUESSZOO = [sys.executable, "-c", "from guesszoo_cli.main import main; main()"]
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
DESK = {"viewport": {"width": 1280, "height": 780}}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
NAME = "<i>Bo</i>"
# Answers whatever the page asks, through its own controls, until the game is over.
PLAY_ON = """() => setInterval(() => {
    const field = document.querySelector("#estimate");
    if (field?.value === "") {
        field.value = "1 km";
        field.form.requestSubmit();
    } else document.querySelector(".actions > .main, .call:enabled")?.click();
}, 50)"""
# The first button is always right and every card is blocked, so a game cannot go round in circles.
DECK = """version = 1
blocks = [["hearts", "spades"], ["hearts", "clubs"]]
[cards]
hearts-1-color = 4
hearts-2-color = 4
hearts-2-suit = 4
hearts-3-suit = 4
"""
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("table")


@pytest.fixture(scope="module")
def address(folder):
    (folder / "quiz.csv").write_text("question,answer,unit\nHow long is the <b>bridge</b>?,2000,metres\n")
    options = ["--port", "0", "--pause", "0.02", "--questions", "quiz.csv", "--hand-size", "6", "--deck", "deck.toml"]
    options += ["--against", "pretrained"]  # so that a replay has a network's chances to show
    (folder / "deck.toml").write_text(DECK)
    private = {"HOME": str(folder), "XDG_DATA_HOME": str(folder / "data")}  # not the real high score list
    with subprocess.Popen(
        [*GUESSZOO, "serve", *options], cwd=folder, env=os.environ | private, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield next(line.split()[1] for line in server.stdout if line.startswith("Open"))
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


@pytest.fixture(scope="module")
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert path, "Chromium is not on PATH; `make chromium` installs it"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=[*OFFLINE, "--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def device(chromium):
    """Opens a browser of its own. No page may report an error, which a refused request would be too."""
    contexts, errors = [], []

    def opened(kind, **more):
        contexts.append(chromium.new_context(**kind, **more))
        contexts[-1].on("weberror", lambda error: errors.append(error.error))
        contexts[-1].on("console", lambda message: message.type == "error" and errors.append(message.text))
        return contexts[-1].new_page()

    yield opened
    for context in contexts:
        context.close()
    assert errors == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def meet(device, address, title, seats):
    ann, bo = device(DESK, reduced_motion="reduce"), device(PHONE)
    ann.goto(address)
    ann.get_by_label("Your name").fill("Ann")
    offer = ann.get_by_role("region", name=title)
    offer.get_by_role("combobox").first.select_option(str(seats))
    button(offer, "Open a table").press("Enter")
    bo.goto(ann.get_by_label("Friends join by this link").input_value())
    expect(bo.get_by_text("No network address is saved")).to_be_visible()
    bo.get_by_label("Your name").fill(NAME)
    button(bo, "Take a seat").tap()
    expect(ann.locator(".joined")).to_contain_text(NAME)
    button(ann, "Start the game").press("Enter")
    return ann, bo


def finish(pages, folder, game):
    for page in pages:
        expect(page.get_by_text("The game is saved.")).to_be_visible(timeout=90_000)
        expect(page.locator(".comparison tbody tr").first).to_be_visible()
        assert fits_the_screen(page)
    (path,) = folder.glob(f"runs/games/{game}_*/*.json")
    return load_record(path)


def replay_from_a_file(device, record, folder):
    save_record(folder / "game.json", record)
    subprocess.run([*GUESSZOO, "replay", "game.json", "--html", "game.html"], cwd=folder, check=True)
    page, requests = device(DESK), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((folder / "game.html").as_uri())
    assert requests == [page.url]
    return page


def test_two_people_play_records(device, address, folder):
    ann, bo = meet(device, address, "Records", 4)
    expect(ann.get_by_role("heading", name="How long is the <b>bridge</b>?")).to_be_visible()
    ann.keyboard.type("3-5\n")
    expect(ann.get_by_text("Type one number, not a range")).to_be_visible()
    ann.get_by_label("Your first estimate").fill("7.31k")
    ann.keyboard.press("Enter")
    expect(ann.get_by_text("Waiting for the others")).to_be_visible()

    bo.reload()
    expect(bo.locator(".entry.own")).to_contain_text(NAME)
    assert "7,310" not in bo.content()
    bo.get_by_label("Your first estimate").fill("64")
    button(bo, "Write it").tap()
    expect(bo.get_by_role("row").filter(has_text="Ann")).to_contain_text("7,310")

    bo.evaluate(PLAY_ON)
    for card in range(1, 9):
        expect(ann.get_by_text(f"Card {card} ·")).to_be_visible()
        for estimate in ("first", "second")[card == 1 :]:
            expect(ann.get_by_label(f"Your {estimate} estimate")).to_be_focused()
            ann.keyboard.type("2 km\n" if estimate == "first" or card == 1 else "\n")
    record = finish((ann, bo), folder, "records")
    seat = record.players.index("Ann")
    assert (record.result["positions"][seat], record.players.count("pretrained:v2")) == (40, 2)
    expect(bo.locator(".titles li").filter(has_text="Ann")).to_contain_text("World Champion")
    expect(ann.locator(".scores")).to_contain_text(re.compile(r"Ann\s*8 cards"))
    with ann.context.expect_page() as opened:
        ann.get_by_role("link", name="Watch the replay").press("Enter")
    expect(opened.value.get_by_label("View")).to_have_value(str(seat))

    page = replay_from_a_file(device, record, folder)
    expect(page.get_by_text("Hidden answer: 2,000 metres")).to_be_visible()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_label("The network's chances")).to_have_count(2)
    page.get_by_label("View").select_option(str(seat))
    expect(page.get_by_label("The network's chances")).to_have_count(0)
    button(page, "Step forward").click()
    expect(page.get_by_text("Card 2 ·")).to_be_visible()
    expect(page.locator(".question")).not_to_contain_text("2,000")
    page.get_by_label("Move").fill("23")
    expect(page.locator(".titles h2")).to_contain_text("after 8 cards")


def test_two_people_play_wild_guess(device, address, folder):
    ann, bo = meet(device, address, "Wild Guess", 2)
    for page in (ann, bo):
        expect(page.locator(".peek")).to_have_count(1)
    peeked = bo.locator(".peek .card").get_attribute("aria-label")
    bo.reload()
    expect(bo.locator(".peek .card")).to_have_attribute("aria-label", peeked)

    bo.evaluate(PLAY_ON)
    button(ann, "I have seen my bottom card").press("Enter")
    key = ann.locator(".call:enabled").last.get_attribute("data-key")
    ann.keyboard.press(key)
    # At her second call she lets the clock run out.
    expect(ann.locator(".near .pile").filter(has_text="guess")).to_contain_text(re.compile("[0-4] guess"))
    ann.evaluate(PLAY_ON)
    record = finish((ann, bo), folder, "wild_guess")
    tables, seat = list(snapshots(record)), record.players.index("Ann")
    keyed, late = (tables[seat + step]["last_turn"] for step in (1, 3))
    assert (late["call"], late["hit"], record.notes[seat + 2].forfeited, keyed["call"][0]) == (None, False, True, key)
    assert peeked.startswith(" ".join(tables[0]["guess"][1 - seat][-1].split("-")[:2]))
    expect(bo.locator(".story h2")).to_have_text(
        f"{record.players[record.result['winner']]} has no cards left, and wins"
    )

    reply = "</script><img src=x onerror=alert(1)>"
    page = replay_from_a_file(device, record.model_copy(update={"notes": [Note(step=0, replies=[reply])]}), folder)
    expect(page.locator(".face-down li")).to_have_count(12)
    button(page, "Play").click()
    expect(page.locator(".counter")).to_contain_text("2 /")
    button(page, "To the start").click()
    button(page, "Step forward").click()
    expect(page.get_by_label("The model's reply")).to_have_text(reply)
    page.get_by_label("View").select_option("1")
    expect(page.locator(".face-down, .reply")).to_have_count(0)
    expect(page.locator(".peek")).to_have_count(1)


def test_a_newcomer_reads_the_rules_and_practises_without_a_clock(device, address, folder):
    page = device(PHONE)
    page.goto(address)
    offer = page.get_by_role("region", name="Wild Guess")
    button(offer, "Rules").tap()
    expect(page.get_by_role("dialog")).to_contain_text("You have 2 seconds")
    button(page, "Close").tap()
    button(offer, "Practice round").tap()
    button(page, "I have seen my bottom card").tap()
    expect(page.locator(".hint")).to_contain_text("Guess the top card")
    assert fits_the_screen(page)
    page.wait_for_timeout(2500)
    button(page, "red").tap()
    page.evaluate(PLAY_ON)
    expect(page.get_by_text("it is not saved")).to_be_visible()
    expect(page.locator(".comparison tbody tr").first).to_contain_text("red: ")
