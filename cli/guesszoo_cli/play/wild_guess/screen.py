"""Wild Guess for people: how a call is read and timed, and how calls compare with an agent's."""

import copy
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from guesszoo.errors import InputError
from guesszoo.options import choice
from guesszoo.recording import GameRecord
from guesszoo.replay import env_options, replay
from guesszoo.wild_guess.deck import CALLS, load_deck, read_card
from guesszoo.wild_guess.game import WildGuess
from guesszoo.wild_guess.state import SEND
from guesszoo_baselines import make_agent
from guesszoo_cli.play.screen import Comparison, Screen
from guesszoo_cli.play.session import Session
from guesszoo_cli.play.terminal import Terminal
from guesszoo_cli.play.wild_guess.terminal import WildGuessGame
from guesszoo_evaluation.pages.page import observed


class WildGuessScreen(Screen):
    view = "table"
    flags = ("deck", "hand_size", "seconds")
    stand_in = "counter"
    practice: ClassVar = {"num_players": 2, "hand_size": 4}
    controls = Path(__file__).with_name("controls.js")
    too_late = SEND + 1  # never a call, so it is a miss; where a wild needs a target, it is the next seat

    def adapt(self, options: dict[str, Any], notes: list[str]) -> str:
        each = len(load_deck(options.get("deck")).cards) // options["num_players"]
        if "hand_size" not in options and 0 < each < WildGuess.defaults["hand_size"]:
            options["hand_size"] = each
            notes.append(f"The deck is small, so each player is dealt {each}.")
        return ""

    def read(self, snapshot: dict[str, Any], seat: int, typed: str) -> float:
        """A call by its name, or the seat that gets a wild's cards by its number from 1."""
        if not snapshot["choosing"]:
            return CALLS.index(choice("a call", typed, CALLS))
        seats = len(snapshot["guess"])
        targets = {str((seat + places) % seats + 1): places for places in range(1, seats)}
        if typed not in targets:
            raise InputError(f"a wild's cards go to another seat: {' or '.join(sorted(targets))}")
        return SEND + targets[typed]

    def clock(self, snapshot: dict[str, Any], seconds: float, blind: bool) -> float:
        """Choosing a wild's target is not timed, unless the time taken must not show who chose."""
        if snapshot["choosing"]:
            return 2 * seconds if blind else 0
        return seconds

    def compare(self, record: GameRecord, seat: int) -> Comparison:
        with env_options(record) as options:
            agent = make_agent(self.stand_in, record.game, seed=0, **options)
        agent.reset_batch([seat])
        helped = {note.step for note in record.notes if note.stand_in}
        rows: list[list[str]] = []
        own_hits = its_hits = 0
        for step, (action, env) in enumerate(zip(record.actions, replay(record), strict=False)):
            game = env.game
            if game.games["to_move"][0] != seat or game.games["choosing"][0] or step in helped:
                continue
            (its_action,) = agent.act_batch(observed(game, seat, agent.view), [seat])
            own, its = _turn_after(game, action), _turn_after(game, its_action)
            own_hits, its_hits = own_hits + own["hit"], its_hits + its["hit"]
            calls = (f"{turn['call'] or 'no call'}: {'right' if turn['hit'] else 'miss'}" for turn in (own, its))
            rows.append([str(len(rows) + 1), read_card(own["card"]).suit or "wild", *calls])
        return Comparison(
            summary=f"The agent {self.stand_in}, which forgets no card that it has seen, was asked at each of your "
            f"turns. Of {len(rows)} calls, you had {own_hits} right and it would have had {its_hits}.",
            columns=["Call", "Card", "You", "Agent"],
            rows=rows,
        )

    def play_at_terminal(self, terminal: Terminal, session: Session, seconds: float) -> None:
        WildGuessGame(terminal, session, seconds).play()


def _turn_after(game: WildGuess, action: float) -> dict[str, Any]:
    """What this call would come to. It is tried on a copy of the game."""
    trial = copy.deepcopy(game)
    trial.kernels.act(trial.games, trial.rules, trial.deck, np.zeros(trial.num_players), float(action))
    turn: dict[str, Any] = trial.snapshot(0)["last_turn"]
    return turn


SCREEN = WildGuessScreen()
