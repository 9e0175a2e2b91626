"""Wild Guess as a picture: every seat's piles and block card, and the story of the latest turn."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from guesszoo.pictures.canvas import BACKGROUND, BAD, GOLD, GOOD, MUTED, PANEL, RULE, SEATS, TEXT, Canvas, measure
from guesszoo.wild_guess import card_pictures as cards
from guesszoo.wild_guess.deck import read_card
from guesszoo.wild_guess.text import count_cards

_TOP, _BOTTOM = 48, 306  # of the seats' panels
_ROUTE = 338  # the height at which lifted cards travel
_STORY = 452  # the middle of the lowest panels
_DISCARDS = 880


class _Place(NamedTuple):
    """Where one seat's things lie, across the page."""

    left: float
    right: float
    guess: float
    passed: float
    block: float
    card: float  # a card's width


def seconds(snapshot: dict[str, Any]) -> float:
    """How long an animation stays on a snapshot."""
    turn = snapshot["last_turn"]
    return 1.8 if turn and turn["lifted"] else 1.2


def draw(canvas: Canvas, snapshot: dict[str, Any], names: Sequence[str], spectator: bool) -> None:
    mover = names[snapshot["to_move"]]
    if snapshot["winner"] is not None:
        status, color = f"{mover} wins", GOLD
    elif snapshot["truncated"]:
        status, color = "The turn limit is reached: nobody wins", GOLD
    else:
        task = "choose who gets the wild's cards" if snapshot["choosing"] else f"call the {snapshot['ask']}"
        status, color = f"{mover} is to {task}", SEATS[snapshot["to_move"]]
    turns = snapshot["turns"] + snapshot["choosing"]
    canvas.heading("Wild Guess", (f"turn {turns}" if turns else "the deal") + ", spectator" * spectator, status, color)
    places = _places(len(snapshot["guess"]))
    for seat, place in enumerate(places):
        _seat(canvas, snapshot, seat, names[seat], place, spectator)
    canvas.box((12, 372, 802, 532), PANEL, 10)
    canvas.box((812, 372, 948, 532), PANEL, 10)
    cards.pile(canvas, (_DISCARDS - 2, _STORY - 14), 66, snapshot["discarded"])
    canvas.text((_DISCARDS, 513), f"{snapshot['discarded']} discarded", 14, MUTED, "m")
    if turn := snapshot["last_turn"]:
        _story(canvas, turn, names, snapshot["choosing"])
        if turn["lifted"]:
            _route(canvas, turn, places)
    else:
        canvas.text((407, _STORY - 16), "Call the top card of your guess pile.", 22, TEXT, "m")
        canvas.text((407, _STORY + 18), "A right call passes cards on. The first with none left wins.", 16, MUTED, "m")


def _places(count: int) -> list[_Place]:
    width = (946 - 10 * count) / count
    card = min(0.265 * width, 92)
    step = min(0.315 * width, 132)
    middles = [12 + seat * (width + 10) + width / 2 for seat in range(count)]
    return [_Place(x - width / 2, x + width / 2, x - step, x + 0.04 * step, x + 1.04 * step, card) for x in middles]


def _seat(canvas: Canvas, snapshot: dict[str, Any], seat: int, name: str, place: _Place, spectator: bool) -> None:
    guess, passed, turn = snapshot["guess"][seat], snapshot["pass"][seat], snapshot["last_turn"]
    won, moving = snapshot["winner"] == seat, snapshot["to_move"] == seat and not snapshot["truncated"]
    outline = GOLD if won else SEATS[seat] if moving else None
    canvas.box((place.left, _TOP, place.right, _BOTTOM), PANEL, 10, outline, 2.5)
    canvas.piece((place.left + 24, 73), seat, 11)
    canvas.text((place.left + 42, 73), name, 18, SEATS[seat], room=place.right - place.left - 130)
    held = "Winner" if won else count_cards(len(guess) + len(passed))
    canvas.text((place.right - 14, 73), held, 16, GOLD if won else TEXT, "r")
    width = min(place.card, 76) if spectator else place.card
    y = 148 if spectator else 176
    cards.pile(canvas, (place.guess, y), width, len(guess))
    cards.pile(canvas, (place.passed, y), width, len(passed), read_card(passed[0]) if passed else None)
    blocking = bool(turn and turn["blocked"] and turn["target"] == seat)
    canvas.box(cards.edges((place.block, y), 0.8 * width), TEXT, width / 12, BAD if blocking else MUTED, 4)
    for side, suit in zip((-1, 1), snapshot["blocks"][seat], strict=True):
        cards.pip(canvas, (place.block, y + side * 0.23 * width), suit, 0.19 * width)
    labels = {place.guess: f"guess {len(guess)}", place.passed: f"pass {len(passed)}", place.block: "block"}
    for x, label in labels.items():
        canvas.text((x, y + width * cards.TALL / 2 + 22), label, 14, MUTED, "m")
    if spectator:
        _face_down(canvas, guess, place)


def _face_down(canvas: Canvas, guess: Sequence[str], place: _Place) -> None:
    """The guess pile from the top, for a spectator."""
    across = int((place.right - place.left - 16) // 26)
    shown = guess if len(guess) <= 2 * across else guess[: 2 * across - 1]
    start = (place.left + place.right) / 2 - 13 * (across - 1)
    for index, name in enumerate(shown):
        cards.chip(canvas, (start + 26 * (index % across), 256 + 26 * (index // across)), read_card(name))
    if len(shown) < len(guess):
        canvas.text((start + 26 * (across - 1), 282), f"+{len(guess) - len(shown)}", 12, MUTED, "m")


def _story(canvas: Canvas, turn: dict[str, Any], names: Sequence[str], choosing: bool) -> None:
    seat, call, card = turn["seat"], turn["call"], read_card(turn["card"])
    canvas.text((140, 402), f"{names[seat]} called", 17, SEATS[seat], "m", room=220)
    canvas.box((36, 432, 244, 496), TEXT, 18)
    canvas.polygon([(126, 433), (154, 433), (140, 418)], TEXT)
    if call:
        start = 140 - (measure(call, 27) + 42) / 2
        cards.pip(canvas, (start + 15, 464), call, 15)
        canvas.text((start + 42, 464), call, 27, cards.INK[call])
    else:
        canvas.text((140, 464), "nothing valid", 22, RULE, "m")
    canvas.arrow([(258, 464), (292, 464)], MUTED, 3)
    cards.face(canvas, (352, _STORY), 94, card)
    if turn["hit"]:
        canvas.line([(428, 413), (437, 423), (454, 401)], GOOD, 5)
    else:
        _cross(canvas, 440, 412, 10, BAD)
    canvas.text((466, 412), "Right" if turn["hit"] else "Miss", 30, GOOD if turn["hit"] else BAD)
    lifted = count_cards(turn["lifted"])
    if choosing:
        fate = ["A wild: the caller chooses the target."]
    elif turn["blocked"]:
        fate = [f"{names[turn['target']]} blocks {card.suit}.", f"{lifted} discarded."]
    elif turn["lifted"]:
        fate = [f"{lifted} to {names[turn['target']]}."] + ["No block stops a wild."] * card.wild
    else:
        fate = ["The card stays on the pass pile."]
    for row, sentence in enumerate(fate + ["The pass pile is turned over."] * turn["turned_over"]):
        canvas.text((428, 455 + 25 * row), sentence, 19, room=362)


def _cross(canvas: Canvas, x: float, y: float, reach: float, color: str) -> None:
    for side in (-1, 1):
        canvas.line([(x - reach, y - side * reach), (x + reach, y + side * reach)], color, reach / 2)


def _route(canvas: Canvas, turn: dict[str, Any], places: Sequence[_Place]) -> None:
    """The lifted cards' way from the caller's pass pile to another's, or to a block and on to the discards."""
    start, target, color = places[turn["seat"]].passed, places[turn["target"]], SEATS[turn["seat"]]
    end = target.block if turn["blocked"] else target.passed
    rise = _BOTTOM - 10
    canvas.disc((start, rise + 6), 5.5, color)
    if turn["blocked"]:
        canvas.arrow([(end, rise + 20), (end, 358), (_DISCARDS, 358), (_DISCARDS, 386)], BAD, 3)
        canvas.line([(start, rise + 6), (start, _ROUTE), (end, _ROUTE)], color, 4)
        canvas.disc((end, rise + 14), 12, BAD)
        _cross(canvas, end, rise + 14, 5, BACKGROUND)
    else:
        canvas.arrow([(start, rise + 6), (start, _ROUTE), (end, _ROUTE), (end, rise)], color, 4)
    label, middle = count_cards(turn["lifted"]), (start + end) / 2
    half = measure(label, 15) / 2 + 12
    canvas.box((middle - half, _ROUTE - 13, middle + half, _ROUTE + 13), color, 12)
    canvas.text((middle, _ROUTE), label, 15, BACKGROUND, "m")
