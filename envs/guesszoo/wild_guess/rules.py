"""The rules of Wild Guess."""

from typing import Any

from guesszoo.chance import below, draw, mix
from guesszoo.jit import Array, Record, inline
from guesszoo.outcome import ILLEGAL, SCORED, TERMINATED, TRUNCATED, against_the_rest
from guesszoo.wild_guess.state import NO_CALL, NOBODY, SEND, SUIT_CALLS, WRAP


@inline
def seat_after(rules: Record, seat: int, places: int) -> int:
    later: int = seat + places
    return later - rules.num_players if later >= rules.num_players else later


@inline
def guess_card(game: Record, seat: int, depth: int) -> Any:
    """The card `depth` below the top of a guess pile. The pile must be that deep."""
    return game.ring[seat, (game.head[seat] + depth) & WRAP]


@inline
def pass_card(game: Record, seat: int, depth: int) -> Any:
    """The card `depth` below the top of a pass pile, or 0."""
    card = guess_card(game, seat, game.guess_size[seat] + game.pass_size[seat] - 1 - depth)
    return card * (depth < game.pass_size[seat])


@inline
def legal_actions(game: Record, rules: Record, seat: int) -> Any:
    """The set of actions open to a seat, a bit each. For a waiting seat: the calls it would be asked now."""
    if game.choosing and seat == game.to_move:
        return (1 << (SEND + rules.num_players)) - (1 << (SEND + 1))
    return 0 + rules.asked_calls[pass_card(game, seat, 0)]


@inline
def take_from_box(game: Record, bits: Any) -> Any:
    place = below(bits, game.in_box)
    card = game.box[place]
    game.in_box -= 1
    game.box[place] = game.box[game.in_box]
    return card


@inline
def clear_table(game: Record, rules: Record, seed: Any) -> None:
    game.seed = seed
    game.unseen = rules.whole_tally
    game.turns = game.to_move = game.over = game.discarded = game.in_box = 0
    game.choosing = False
    for seat in range(rules.num_players):
        game.head[seat] = game.guess_size[seat] = game.pass_size[seat] = game.bottom[seat] = game.peek[seat] = 0
        game.turn[seat] = -1


@inline
def deal(game: Record, rules: Record, deck: Array, seed: Any) -> None:
    clear_table(game, rules, seed)
    key = mix(seed)
    # The box serves to draw the block cards first.
    for place in range(rules.block_count):
        game.box[place] = rules.blocks[place]
    game.in_box = rules.block_count
    for seat in range(rules.num_players):
        game.block[seat] = take_from_box(game, draw(key, seat))
    for place in range(len(deck)):
        game.box[place] = deck[place]
    game.in_box = len(deck)
    for seat in range(rules.num_players):
        for depth in range(rules.hand_size):
            game.ring[seat, depth] = take_from_box(game, draw(key, rules.num_players + game.in_box))
        game.guess_size[seat] = rules.hand_size
        game.bottom[seat] = game.peek[seat] = game.ring[seat, rules.hand_size - 1]


@inline
def turn_up(game: Record, rules: Record, seat: int) -> Any:
    """Move the top of the guess pile onto the pass pile."""
    head = game.head[seat]
    card = game.ring[seat, head]
    game.ring[seat, (head + game.guess_size[seat] + game.pass_size[seat]) & WRAP] = card
    game.head[seat] = (head + 1) & WRAP
    game.guess_size[seat] -= 1
    game.pass_size[seat] += 1
    game.unseen -= rules.tally[card] * (game.bottom[seat] != 0)
    game.bottom[seat] *= game.guess_size[seat] != 0
    return card


@inline
def lift(game: Record, rules: Record, seat: int, target: int) -> None:
    """Hand on the cards that a right call has earned, unless the target's block card stops them."""
    card = game.card[seat]
    count = min(rules.number[card], game.pass_size[seat])
    blocked = (rules.right_calls[card] & game.block[target] & SUIT_CALLS != 0) & (not rules.wild[card])
    game.pass_size[seat] -= count
    source = game.head[seat] + game.guess_size[seat] + game.pass_size[seat]
    top = game.head[target] + game.guess_size[target] + game.pass_size[target]
    # Blocked cards are copied too, past the pile's end: that is cheaper than a branch on a coin toss.
    for depth in range(count):
        game.ring[target, (top + depth) & WRAP] = game.ring[seat, (source + depth) & WRAP]
    game.pass_size[target] += count * (not blocked)
    game.discarded += count * blocked
    game.lifted[seat], game.target[seat], game.blocked[seat] = count, target, blocked


@inline
def end_turn(game: Record, rules: Record, seat: int) -> None:
    game.turns += 1
    if game.guess_size[seat] == 0:
        if game.pass_size[seat] == 0:
            game.over = TERMINATED
            return
        game.guess_size[seat], game.pass_size[seat] = game.pass_size[seat], 0
        game.peek[seat] = guess_card(game, seat, 0)
        game.turned_over[seat] = True
    game.to_move = seat_after(rules, seat, 1)
    if game.turns >= rules.max_turns:
        game.over = TRUNCATED


@inline
def play(game: Record, rules: Record, action: int) -> bool:
    """Play one decision of the seat to move in a running game. Returns whether the action was legal."""
    seat = 0 + game.to_move
    legal: bool = (legal_actions(game, rules, seat) >> action) & 1 != 0
    game.peek[seat] = 0
    places = 1
    if game.choosing:
        game.choosing = False
        if legal:
            places = action - SEND
    else:
        card = turn_up(game, rules, seat)
        game.turn[seat], game.card[seat], game.call[seat] = game.turns, card, action if legal else NO_CALL
        game.hit[seat] = legal & ((rules.right_calls[card] >> action) & 1 != 0)
        game.lifted[seat], game.target[seat] = 0, NOBODY
        game.blocked[seat] = game.turned_over[seat] = False
        if rules.num_players > 2 and rules.wild[card] and game.hit[seat]:
            game.choosing = True
            return legal
    if game.hit[seat]:
        lift(game, rules, seat, seat_after(rules, seat, places))
    end_turn(game, rules, seat)
    return legal


@inline
def play_and_pay(game: Record, rules: Record, action: int, rewards: Array) -> int:
    """`play`, with each seat's reward. Returns the move's code."""
    seat = 0 + game.to_move
    code = 0 if play(game, rules, action) else ILLEGAL
    for other in range(rules.num_players):
        rewards[other] = 0.0
    if rules.margin:
        if game.lifted[seat]:
            rewards[seat] = game.lifted[seat]
            if not game.blocked[seat]:
                rewards[game.target[seat]] = -1.0 * game.lifted[seat]
            against_the_rest(rewards)
            code |= SCORED
    elif game.over == TERMINATED:
        rewards[seat] = 1.0
        against_the_rest(rewards)
    if game.over:
        code |= SCORED
    return int(code | game.over | game.to_move)
