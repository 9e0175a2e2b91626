"""The Wild Guess bot for two that plays exactly once every card is known."""

import numpy as np

from guesszoo.compiled.chance import draw
from guesszoo.compiled.jit import Array, kernel
from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.options import whole
from guesszoo.wild_guess.imagine import adds_up, imagine
from guesszoo.wild_guess.observations import MOST_TURNS_LEFT
from guesszoo.wild_guess.rules import play
from guesszoo.wild_guess.state import GAME, LANE, SEND, SUIT_CALLS, WORD
from guesszoo_baselines.agent import Bot, grown
from guesszoo_baselines.wild_guess.endgame import BUDGET, Prover, in_endgame, require_two
from guesszoo_baselines.wild_guess.proof import ALWAYS_RIGHT, COMPLACENT, LOST, PERFECT, UNSOLVED, WON
from guesszoo_baselines.wild_guess.search import knows_next, usual_action

_NEAR = 2  # games are sampled once no pile holds more unknown cards than this
_SAMPLE_TURNS, _SAMPLE_BUDGET = 30, 200  # for one question about a sampled game
_SAMPLES_AT_ONCE = 4096
_WORTH = {ALWAYS_RIGHT: 0.3, COMPLACENT: 0.85, PERFECT: 1.0}  # of a sampled game, by the best defence that it beats
_PER_CARD = 0.04  # before any sampling, a hit is taken to gain this, and as much again for each card that it passes on
_PRIOR_SAMPLES, _PRIOR_SAMPLES_KNOWN = 25, 2  # what that counts as, for an unknown card and for a known one
_HOPE_BUDGET = 3000  # for one question about a position that is not won
_UNLIMITED = 2**62


@kernel
def _imagine_each(observations: Array, keys: Array, rules: Array, games: Array) -> bool:
    """Returns whether every observation was a possible one."""
    for row in range(len(games)):
        if not adds_up(rules[0], observations[row]):
            return False
        imagine(games[row], rules[0], observations[row], keys[row])
    return True


@kernel
def _play_until_known(games: Array, rules: Array, actions: Array) -> None:
    """Play an action in each game, and then let both seats call by counting for as long as they have to guess."""
    for row in range(len(games)):
        game, action = games[row], actions[row]
        while not game.over:
            play(game, rules[0], action)
            if game.over or (knows_next(game, 0) and knows_next(game, 1)):
                break
            action = usual_action(game, rules[0])


class Solver(Bot):
    """Takes the quickest proven win. Without one, it plays for a win against a rival who seldom or never misses.

    In the last turns before all cards are known, it solves `samples` games that fit what it has seen. `budget` is
    the number of positions that one proof may visit.
    """

    views = ("full",)

    def __init__(self, setting: Game, seed: int | None, *, samples: int = 32, budget: int = BUDGET) -> None:
        require_two(setting, "the agent 'solver'")
        super().__init__(setting, seed)
        self._samples, self._prove = whole("samples", samples, 0, 100_000), Prover(setting, budget)
        self._rules = setting.rules.copy()
        kinds = slice(1, self._rules[0]["kinds"] + 1)
        self._numbers, self._wild, self._right_calls = (
            self._rules[0][name][kinds].astype(np.int64) for name in ("number", "wild", "right_calls")
        )
        self._right = self._right_calls[:, None] >> np.arange(SEND + 2) & 1 != 0  # by kind and action
        self._promised = np.zeros(0, np.int64)  # by id: the turns that its last proven win still takes
        self._unsolved: dict[int, set[bytes]] = {}  # by id: positions that used up the budget, and may come round again

    def forget(self, ids: Array) -> None:
        self._promised = grown(self._promised, ids)
        self._promised[ids] = 0
        for done in self._unsolved.keys() & ids.tolist():
            del self._unsolved[done]

    def choose(self, observations: Array, masks: Array, ids: Array, keys: Array) -> Array:
        games, legal = self._imagine(observations, keys), masks != 0
        actions: Array = legal.argmax(axis=1)
        moving, known = (games["over"] == 0) & (games["to_move"] == 0) & ~games["choosing"], in_endgame(games)
        rows = np.flatnonzero(moving & ~known)
        actions[rows] = self._guess(games[rows], observations[rows], legal[rows], keys[rows])
        rows = np.flatnonzero(moving & known)
        actions[rows] = self._play_endgames(games[rows], observations[rows], legal[rows], ids[rows])
        return actions

    def _imagine(self, observations: Array, keys: Array) -> Array:
        games = np.zeros(len(keys), GAME)
        if not _imagine_each(observations, keys, self._rules, games):
            raise InputError("no game fits this observation; make the solver with its table's deck")
        # An observation counts only so far ahead, and a proof must not rest on turns that may not come.
        games["turns"] = np.maximum(games["turns"], self._rules[0]["max_turns"] - MOST_TURNS_LEFT)
        return games

    def _hit_and_miss(self, games: Array, legal: Array) -> tuple[Array, Array]:
        """A right call and a wrong one. Where every call is right, they are the same."""
        right = self._right[_next_kinds(games)]
        hit, wrong = (legal & right).argmax(axis=1), legal & ~right
        return hit, np.where(wrong.any(axis=1), wrong.argmax(axis=1), hit)

    def _after(self, games: Array, actions: Array) -> Array:
        later = games.copy()
        _play_until_known(later, self._rules, actions)
        return later

    def _prove_once(self, games: Array, observations: Array, ids: Array) -> Array:
        """In a cycle, the whole budget is spent on each position once. Fewer turns to go bring no new win."""
        positions = observations[:, self.at("turns_left") + 1 :]
        budgets = np.full(len(ids), self._prove.budget)
        for row in np.flatnonzero(np.isin(ids, list(self._unsolved))):
            if positions[row].tobytes() in self._unsolved[ids[row]]:
                budgets[row] = min(budgets[row], _HOPE_BUDGET)
        proofs = self._prove(games, 0, budget=budgets)
        for row in np.flatnonzero(proofs["verdict"] == UNSOLVED):
            self._unsolved.setdefault(int(ids[row]), set()).add(positions[row].tobytes())
        return proofs

    def _play_endgames(self, games: Array, observations: Array, legal: Array, ids: Array) -> Array:
        hit, miss = self._hit_and_miss(games, legal)
        promised = self._promised[ids] = np.maximum(self._promised[ids] - 2, 0)
        rows = np.flatnonzero(hit != miss)
        proofs = self._prove_once(games[rows], observations[rows], ids[rows])
        again = (proofs["verdict"] == UNSOLVED) & (promised[rows] > 0)  # a proof exists, whatever it costs this time
        proofs[again] = self._prove(games[rows[again]], 0, turns=promised[rows[again]], budget=_UNLIMITED)
        won = proofs["verdict"] == WON
        actions = hit.copy()
        actions[rows[won]], self._promised[ids[rows]] = proofs["action"][won], proofs["turns"] * won
        rows = rows[~won]
        actions[rows] = self._hope(games[rows], hit[rows], miss[rows], proofs["verdict"][~won] == LOST)
        return actions

    def _hope(self, games: Array, hit: Array, miss: Array, lost: Array) -> Array:
        """Without a proven win: the move that beats the best weaker defence, or else puts off defeat the longest."""
        lasts = []
        for action in (hit, miss):
            proofs = self._prove(self._after(games, action), 0, budget=min(_HOPE_BUDGET, self._prove.budget))
            lasts.append(np.where(proofs["verdict"] == LOST, proofs["turns"], _UNLIMITED))
        actions = np.where(lasts[1] > lasts[0], miss, hit)
        # Where the position may yet be held, a proven loss is not risked for the hope of a mistake.
        rows = np.flatnonzero(lost | ((lasts[0] == _UNLIMITED) == (lasts[1] == _UNLIMITED)))
        for defence in (COMPLACENT, ALWAYS_RIGHT):
            proofs = self._prove(games[rows], 0, defence=defence, budget=_HOPE_BUDGET)
            won = proofs["verdict"] == WON
            actions[rows[won]], rows = proofs["action"][won], rows[~won]
        return actions

    def _guess(self, games: Array, observations: Array, legal: Array, keys: Array) -> Array:
        """The call with the most to gain, over the cards that the next one may be."""
        blocked = (self._right_calls & SUIT_CALLS & games["block"][:, 1, None] != 0) & (self._wild == 0)
        lifted = np.minimum(self._numbers, games["pass_size"][:, :1] + 1)
        gains = _PER_CARD * (1 + lifted) * np.where(blocked, 0.5, 1.0)  # by game and kind
        hidden = games["guess_size"][:, :2] * (games["bottom"][:, :2] != 0) - np.array([1, 0])
        known = hidden[:, 0] <= 0
        near = np.flatnonzero((hidden.max(axis=1) <= _NEAR) & (self._samples > 0))
        step = max(_SAMPLES_AT_ONCE // max(self._samples, 1), 1)
        for rows in (near[at : at + step] for at in range(0, len(near), step)):
            kinds, sampled = self._sample_gains(observations[rows], legal[rows], keys[rows])
            # Cards with one number and one fate do the same for their caller, so they share their samples.
            sorts = 2 * self._numbers + blocked[rows]
            alike = sorts[:, :, None] == np.take_along_axis(sorts, kinds, 1)[:, None]
            prior = np.where(known[rows], _PRIOR_SAMPLES_KNOWN, _PRIOR_SAMPLES)[:, None]
            gains[rows] = (prior * gains[rows] + (alike * sampled[:, None]).sum(axis=2)) / (prior + alike.sum(axis=2))
        counts = observations[:, self.layout.slices["unseen_kinds"]].copy()
        counts[known] = np.arange(len(self._numbers)) == _next_kinds(games[known])[:, None]
        worths = ((counts * gains)[:, :, None] * self._right).sum(axis=1)
        calls: Array = np.where(legal, worths, -np.inf).argmax(axis=1)
        return calls

    def _sample_gains(self, observations: Array, legal: Array, keys: Array) -> tuple[Array, Array]:
        """By observation and sample: the kind of the next card, and what a hit on it is worth above a miss."""
        seeds = draw(keys[:, None], np.arange(self._samples, dtype=np.uint64)).ravel()
        games = self._imagine(observations.repeat(self._samples, axis=0), seeds)
        hit, miss = self._hit_and_miss(games, legal.repeat(self._samples, axis=0))
        gains = self._worths(self._after(games, hit)) - self._worths(self._after(games, miss))
        return _next_kinds(games).reshape(len(keys), -1), gains.reshape(len(keys), -1)

    def _worths(self, games: Array) -> Array:
        worths, rows = np.zeros(len(games)), np.arange(len(games))
        for defence, worth in _WORTH.items():
            proofs = self._prove(games[rows], 0, defence=defence, turns=_SAMPLE_TURNS, budget=_SAMPLE_BUDGET)
            rows = rows[proofs["verdict"] == WON]
            worths[rows] = worth
        return worths


def _next_kinds(games: Array) -> Array:
    """The top card of seat 0's guess pile, as a kind counted from 0."""
    kinds: Array = games["piles"][np.arange(len(games)), WORD + LANE - games["guess_size"][:, 0].astype(np.int64)]
    return kinds.astype(np.int64) - 1
