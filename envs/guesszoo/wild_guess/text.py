"""Wild Guess as text."""

from collections.abc import Callable
from typing import Any


def count_cards(count: int) -> str:
    return "1 card" if count == 1 else f"{count} cards"


def describe_turn(turn: dict[str, Any], name: Callable[[int], str] = "player_{}".format) -> str:
    """One sentence for a snapshot's `last_turn`."""
    call = f"called {turn['call']}" if turn["call"] else "made no valid call"
    text = f"{name(turn['seat'])} {call} and turned up {turn['card']}: {'right' if turn['hit'] else 'a miss'}"
    if turn["lifted"]:
        fate = "discarded by the block of" if turn["blocked"] else "to"
        text += f", {count_cards(turn['lifted'])} {fate} {name(turn['target'])}"
    return text + (", and turned the pass pile over." if turn["turned_over"] else ".")


def describe(snapshot: dict[str, Any], spectator: bool = False) -> str:
    """What lies open on the table. A spectator sees the guess piles too."""
    lines = [f"Wild Guess, turns played: {snapshot['turns']}, cards discarded: {snapshot['discarded']}"]
    for seat, (guess, passed) in enumerate(zip(snapshot["guess"], snapshot["pass"], strict=True)):
        lines.append(
            f"{'>' if seat == snapshot['to_move'] else ' '} player_{seat}  guess pile {len(guess):2}  "
            f"pass pile {len(passed):2}  top {passed[0] if passed else '-':17} "
            f"blocks {' and '.join(snapshot['blocks'][seat])}"
        )
        if spectator:
            lines.append(f"    face down: {' '.join(guess)}")
    if snapshot["last_turn"]:
        lines.append(describe_turn(snapshot["last_turn"]))
    if snapshot["winner"] is not None:
        lines.append(f"player_{snapshot['winner']} wins.")
    elif snapshot["truncated"]:
        lines.append("The turn limit is reached: nobody wins.")
    else:
        task = "choose who gets the wild's cards" if snapshot["choosing"] else f"call the {snapshot['ask']}"
        lines.append(f"player_{snapshot['to_move']} is to {task}.")
    return "\n".join(lines)
