"""Counting round the table, in compiled code."""

from guesszoo.compiled.hints import natural
from guesszoo.compiled.jit import Record, inline
from guesszoo.records.state import MAX_PLAYERS


@inline
def players(rules: Record) -> int:
    """The bound tells the compiler to unroll loops over seats."""
    return min(int(rules.num_players), MAX_PLAYERS)


@inline
def seat_after(rules: Record, seat: int, places: int) -> int:
    later: int = seat + places
    return natural(later - rules.num_players if later >= rules.num_players else later)
