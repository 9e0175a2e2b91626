"""Wild Guess as text."""

from typing import Any


def describe_turn(turn: dict[str, Any]) -> str:
    """One sentence for a snapshot's `last_turn`."""
    call = f"called {turn['call']}" if turn["call"] else "made no valid call"
    text = f"player_{turn['seat']} {call} and turned up {turn['card']}: {'right' if turn['hit'] else 'a miss'}"
    if turn["lifted"]:
        cards = "1 card" if turn["lifted"] == 1 else f"{turn['lifted']} cards"
        fate = "discarded by the block of" if turn["blocked"] else "to"
        text += f", {cards} {fate} player_{turn['target']}"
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
