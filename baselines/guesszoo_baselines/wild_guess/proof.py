"""Proving who wins a game of Wild Guess for two in which every card is known.

The one question is whether a seat can force a win within so many turns. Its answer does not depend on how a position
was reached, so cycles do no harm and the answers can be kept in a table. Moves are played by the game's own rules.
A seat has at most two that differ: a right call, and a miss on purpose. Masked-out actions are not tried.
"""

from typing import Any, NamedTuple

import numpy as np

from guesszoo.compiled.chance import mix
from guesszoo.compiled.hints import natural, widened
from guesszoo.compiled.intrinsics import get_word
from guesszoo.compiled.jit import Array, Record, inline, kernel
from guesszoo.compiled.outcome import TERMINATED
from guesszoo.wild_guess.rules import guess_card, guess_top, legal_actions, pass_end, play
from guesszoo.wild_guess.state import GAME, WORD
from guesszoo_baselines.wild_guess.search import LOWEST

UNSOLVED, WON, LOST, DRAWN = range(4)
# How the other seat defends. A complacent one misses on purpose only if right calls all round would not win for it.
PERFECT, COMPLACENT, ALWAYS_RIGHT = range(3)
DEEPEST = 254  # turns
_NEVER = 10_000  # turns; what a search adds to DEEPEST stays far below it
_PLAYOUT = 80  # turns that a complacent seat looks ahead

# A position is known by 128 bits of its hash. Winning it takes from `least` to `most` turns.
_ENTRY = np.dtype([("key", "u8"), ("check", "u8"), ("age", "i8"), ("least", "i4"), ("most", "i4")])
_FRAME = np.dtype([("key", "u8"), ("check", "u8"), ("other", "i4"), ("action", "i4"), ("bound", "i8")])
_TALLY = np.dtype([("age", "i8"), ("left", "i8"), ("slots", "i8")])
_FIRST_BYTES = np.array([256**count - 1 for count in range(WORD + 1)], np.uint64)

# Can `seat` force a win against this `defence`? Only wins within `turns` count, if that is not 0.
QUESTION = np.dtype([("seat", "i8"), ("defence", "i8"), ("turns", "i8"), ("budget", "i8")])
# `action` is the first move of a win for the seat to move.
PROOF = np.dtype([("verdict", "i8"), ("turns", "i8"), ("action", "i8"), ("positions", "i8")])


class Workspace(NamedTuple):
    """Compiled code cannot allocate. It keeps a game and a frame for each turn of the line that it is trying."""

    games: Array
    frames: Array
    table: Array
    tally: Array


def workspace(budget: int) -> Workspace:
    slots = 1 << min(max(budget.bit_length() - 2, 8), 20)
    games, frames = np.zeros(DEEPEST + 3, GAME), np.zeros(DEEPEST + 1, _FRAME)
    return Workspace(games, frames, np.zeros(slots, _ENTRY), np.zeros(1, _TALLY))


@inline
def _begin(work: Workspace, budget: int) -> None:
    """Forget all positions, so that no answer depends on an earlier one, and allow this many new ones."""
    tally = work.tally[0]
    tally.age, tally.left, tally.slots = tally.age + 1, budget, 256
    while tally.slots < min(budget // 2, len(work.table)):  # a small search stays in the processor's cache
        tally.slots *= 2


@inline
def right_and_wrong(game: Record, rules: Record) -> tuple[int, int]:
    """A right call and a wrong one for the seat to move. The second is -1 if every call is right."""
    seat = widened(game.to_move)
    legal, right = legal_actions(game, rules, seat), widened(rules.right_calls[guess_card(game, seat, 0)])
    wrong = legal & ~right
    return widened(LOWEST[legal & right]), widened(LOWEST[wrong]) if wrong else -1


@inline
def _fewest_turns(game: Record, rules: Record, seat: int) -> int:
    """Before this many turns the seat cannot win, even if it always hits and is never passed a card."""
    if game.over == TERMINATED:  # not truncation, since the same position may come up with turns to spare
        return 0 if game.to_move == seat else _NEVER
    left = widened(game.pass_size[seat])
    for depth in range(game.guess_size[seat]):
        left = max(left + 1 - widened(rules.number[guess_card(game, seat, depth)]), 0)
    return int(2 * (widened(game.guess_size[seat]) + left) - (game.to_move == seat))


@inline
def _hash(game: Record, question: int) -> tuple[Any, Any]:
    key = check = np.uint64(2 * question + game.to_move)
    for pile in range(4):
        seat = pile >> 1
        size = widened(game.pass_size[seat] if pile & 1 else game.guess_size[seat])
        start = widened(pass_end(game, seat)) - size if pile & 1 else widened(guess_top(game, seat))
        for at in range(0, size + 1, WORD):  # no card is 0, so the last word shows where the pile ends
            word = np.uint64(get_word(game.piles, start + at)) & _FIRST_BYTES[natural(min(size - at, WORD))]
            key, check = mix(key) ^ word, mix(~check) + word
    return mix(key), check


@inline
def _wins_by_hitting(game: Record, rules: Record) -> bool:
    """Whether the seat to move wins if nobody misses. The game is played out in place."""
    seat = game.to_move
    for _ in range(_PLAYOUT):
        play(game, rules, right_and_wrong(game, rules)[0])
        if game.over:
            break
    return bool(game.over == TERMINATED and game.to_move == seat)


@inline
def _slot(work: Workspace, frame: Record) -> tuple[int, bool]:
    """A position's place in the table, and whether it is that position's at present."""
    tally = work.tally[0]
    slot = natural(widened(frame.key) & (tally.slots - 1))
    entry = work.table[slot]
    return slot, entry.age == tally.age and entry.key == frame.key and entry.check == frame.check


@inline
def _open(work: Workspace, rules: Record, level: int, winner: int, defence: int, left: int) -> int:
    """A position's answer if that needs no search. Otherwise -1, and its frame holds the moves to try."""
    game, frame = work.games[level], work.frames[level]
    fewest = _fewest_turns(game, rules, winner)
    if game.over or fewest > left:
        return fewest
    frame.key, frame.check = _hash(game, 2 * defence + winner)
    slot, stored = _slot(work, frame)
    entry = work.table[slot]
    if stored and level > 0 and not entry.least <= left < entry.most:
        return int(entry.least if left < entry.least else entry.most)
    frame.action, frame.other = right_and_wrong(game, rules)
    frame.bound = _NEVER if game.to_move == winner else 0
    if game.to_move != winner and defence != PERFECT and frame.other >= 0:
        work.games[level + 1] = game
        if defence == ALWAYS_RIGHT or _wins_by_hitting(work.games[level + 1], rules):
            frame.other = -1
    return -1


@inline
def _remember(work: Workspace, frame: Record, won: bool) -> None:
    slot, stored = _slot(work, frame)
    entry = work.table[slot]
    if not stored:
        entry.key, entry.check, entry.age, entry.least, entry.most = (
            frame.key,
            frame.check,
            work.tally[0].age,
            0,
            _NEVER,
        )
    if won:
        entry.most = frame.bound
    else:
        entry.least = min(frame.bound, _NEVER)


@inline
def _win_within(work: Workspace, rules: Record, winner: int, defence: int, turns: int) -> int:
    """Whether `winner` can force a win of `work.games[0]` within `turns`, which must fit `max_turns` and DEEPEST.

    If so, returns a number of turns that is enough, and `work.frames[0].action` holds the first move. If not, returns
    a higher number, below which there is no win either. Returns -1 if the budget runs out first.
    """
    games, frames, tally = work.games, work.frames, work.tally[0]
    level = 0
    while True:
        answer = _open(work, rules, level, winner, defence, turns - level)
        while answer >= 0:  # hand it up, as far as it settles positions
            level -= 1
            if level < 0:
                return answer
            frame, mine = frames[level], games[level].to_move == winner
            frame.bound = min(frame.bound, answer + 1) if mine else max(frame.bound, answer + 1)
            won = frame.bound <= turns - level
            if won == mine or frame.other < 0:
                _remember(work, frame, won)
                answer = frame.bound
            else:
                frame.action, frame.other, answer = frame.other, -1, -1
        if tally.left <= 0:
            return -1
        tally.left -= 1
        games[level + 1] = games[level]
        play(games[level + 1], rules, widened(frames[level].action))
        level += 1


@inline
def _answer(work: Workspace, rules: Record, question: Record) -> tuple[int, int]:
    """Look ever deeper, for each seat in turn, so that the first win to be found is the quickest.

    With a limit on the turns, or against a weak defence, only the asking seat's wins are looked for.
    """
    game, left = work.games[0], widened(rules.max_turns) - work.games[0].turns
    if game.over:
        return DRAWN if game.over != TERMINATED else WON if game.to_move == question.seat else LOST, 0
    deepest, both = min(left, question.turns or DEEPEST, DEEPEST), question.defence == PERFECT and not question.turns
    own, other = deepest if question.turns else 1, 1 if both else _NEVER  # the fewest turns that are still possible
    while min(own, other) <= deepest:
        turns, mine = min(own, other), own <= other
        answer = _win_within(work, rules, question.seat if mine else 1 - question.seat, question.defence, turns)
        if answer < 0:
            return UNSOLVED, 0
        if answer <= turns:
            return WON if mine else LOST, answer
        own, other = (answer, other) if mine else (own, answer)
    return DRAWN if both and min(own, other) > left else UNSOLVED, 0


@kernel
def prove(games: Array, rules: Array, questions: Array, work: Workspace, proofs: Array) -> None:
    for row in range(len(games)):
        work.games[0], question, proof = games[row], questions[row], proofs[row]
        _begin(work, question.budget)
        proof.verdict, proof.turns = _answer(work, rules[0], question)
        proof.action, proof.positions = work.frames[0].action, question.budget - work.tally[0].left
