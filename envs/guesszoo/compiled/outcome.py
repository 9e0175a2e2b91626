"""What both games' kernels report after a move."""

from guesszoo.compiled.jit import Array, inline

# A move's code: the seat to move next in the low bits, and these flags.
SEAT = 7
ILLEGAL = 8
SCORED = 16  # rewards or infos changed
TERMINATED = 32
TRUNCATED = 64
OVER = TERMINATED | TRUNCATED

NO_VIEW = -1  # tells a step kernel to write no observations


@inline
def against_the_rest(gains: Array, count: int) -> None:
    """Turn each seat's gain (progress, or share of the win) into that gain minus the others' mean."""
    total = 0.0
    for seat in range(count):
        total += gains[seat]
    for seat in range(count):
        gains[seat] = (count * gains[seat] - total) / (count - 1)
