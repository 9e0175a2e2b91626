"""Games that fit what one seat knows, for `resample`, `sample_games` and agents that search."""

from typing import Any

from guesszoo.compiled.chance import draw, mix
from guesszoo.compiled.hints import widened
from guesszoo.compiled.jit import Array, Record, inline
from guesszoo.compiled.outcome import TERMINATED, TRUNCATED
from guesszoo.wild_guess.observations import MOST_TURNS_LEFT, RECALL_SEAT, RECALL_SEATS_AT, full_part_at
from guesszoo.wild_guess.rules import clear_table, guess_top, pass_end, take_from_box
from guesszoo.wild_guess.state import HEARTS, NO_CALL, NOBODY

_CHOOSING, _OVER, _TURNS_LEFT, _DISCARDED, _IN_BOX = range(2, 7)


@inline
def _are_cards(rules: Record, places: Array) -> bool:
    known = True
    for card in places:
        known &= (card > 0) & (card <= rules.kinds)
    return known


@inline
def adds_up(rules: Record, full: Array) -> bool:
    """Whether a `full` observation accounts for every card. Only then may `imagine` and the rules trust its counts."""
    signs = 0
    for value in full:
        signs |= value
    if signs < 0:
        return False
    at, unseen = full_part_at(rules), 0
    for kind in range(rules.kinds):
        unseen += full[at + kind]
    at += rules.kinds
    hidden, cards, movers = widened(full[_IN_BOX]), full[_IN_BOX] + full[_DISCARDED], 0
    for seat in range(rules.num_players):
        piles = RECALL_SEATS_AT + seat * RECALL_SEAT
        guess, passed, moves, dealt = (
            widened(full[piles]),
            widened(full[piles + 1]),
            full[piles + 3] != 0,
            full[at] != 0,
        )
        unknown, pass_at = (guess - (seat == 0)) * dealt, at + 1 + rules.cards
        if guess + passed > rules.cards or (guess == 0 and (dealt or not (moves and full[_OVER] | full[_CHOOSING]))):
            return False
        if not (
            _are_cards(rules, full[at + 1 + unknown : at + 1 + guess])
            and _are_cards(rules, full[pass_at : pass_at + passed])
        ):
            return False
        if moves and full[_CHOOSING] and not (passed and rules.wild[full[pass_at]]):
            return False
        hidden, cards, movers = hidden + unknown, cards + guess + passed, movers + moves
        at += 1 + 2 * rules.cards
    return bool(movers == 1 and hidden == unseen and cards == rules.cards)


@inline
def deal_unseen(game: Record, rules: Record, seat: int, full: Array) -> None:
    """Fill the box, and each place that `seat` has not seen, from the unseen cards in its `full` view."""
    game.in_box = 0
    for kind in range(rules.kinds):
        for _ in range(full[full_part_at(rules) + kind]):
            game.box[game.in_box] = kind + 1
            game.in_box += 1
    key = mix(game.seed)
    for other in range(rules.num_players):
        if game.bottom[other] == 0:
            continue
        for depth in range(game.guess_size[other] - (other == seat)):
            card = take_from_box(game, draw(key, game.in_box))
            game.piles[guess_top(game, other) + depth] = card
            if other != seat:
                game.bottom[other] = card
        if game.peek[other]:
            game.peek[other] = game.bottom[other]


@inline
def imagine(game: Record, rules: Record, full: Array, seed: Any) -> None:
    """Make `game` a random one of those that fit a `full` observation that `adds_up`. The observer gets seat 0."""
    clear_table(game, rules, seed)
    game.choosing, game.discarded = full[_CHOOSING] != 0, full[_DISCARDED]
    if full[_TURNS_LEFT] < MOST_TURNS_LEFT:
        game.turns = rules.max_turns - full[_TURNS_LEFT]
    at = full_part_at(rules) + rules.kinds
    for seat in range(rules.num_players):
        piles = RECALL_SEATS_AT + seat * RECALL_SEAT
        guess, passed = full[piles], full[piles + 1]
        game.guess_size[seat], game.pass_size[seat], game.block[seat] = guess, passed, 0
        for suit in range(4):
            game.block[seat] |= full[piles + 4 + suit] << (HEARTS + suit)
        for depth in range(guess):
            game.piles[guess_top(game, seat) + depth] = full[at + 1 + depth]
        for depth in range(passed):
            game.piles[pass_end(game, seat) - 1 - depth] = full[at + 1 + rules.cards + depth]
        if full[at]:  # still the dealt pile; a rival's bottom card is drawn below
            game.bottom[seat] = max(full[at + guess], 1)
        if full[piles + 3]:
            game.to_move = seat
            if full[_OVER]:
                game.over = TERMINATED if guess + passed == 0 else TRUNCATED
            if game.choosing:
                game.card[seat], game.hit[seat] = full[at + 1 + rules.cards], True
                game.turn[seat], game.call[seat], game.lifted[seat], game.target[seat] = (
                    game.turns,
                    NO_CALL,
                    0,
                    NOBODY,
                )
                game.blocked[seat] = game.turned_over[seat] = False
        at += 1 + 2 * rules.cards
    game.unseen = rules.tally[game.bottom[0]]
    for kind in range(rules.kinds):
        game.unseen += rules.tally[kind + 1] * full[full_part_at(rules) + kind]
    deal_unseen(game, rules, 0, full)
