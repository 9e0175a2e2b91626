"""Records behind the interface that the adapters use."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from guesszoo.actions import as_array, read_choice, read_choices, ready, refuse_outside, widen_finite
from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.game import Carried, Game
from guesszoo.options import choice, flag, listed, number, whole
from guesszoo.records import kernels, layouts, spectating
from guesszoo.records.bank import ORDINARY_SPREAD, SHIPPED_BANKS, Question, load_bank
from guesszoo.records.knowledge import CARRIED, carried_knowledge, read_knowledge, store_knowledge
from guesszoo.records.modes import KEEP, MODES, REPEAT
from guesszoo.records.numbers import logs_of
from guesszoo.records.relative import STEPS_EACH_WAY
from guesszoo.records.spread import STEPS
from guesszoo.records.state import (
    FINISH,
    FORFEIT,
    GAME,
    HUNCH,
    LARGEST,
    LONGEST_TRACK,
    MAX_PLAYERS,
    MOST_CARDS,
    PROFILES,
    RULES,
    SECOND_ROUND,
    SMALLEST,
)

# The choice that writes the hunch in the first round. In the modes that take one number, that number is 0.
ANNOUNCE_HUNCH = {"discrete": KEEP, "spread": KEEP, "relative_discrete": STEPS_EACH_WAY}
AS_BEGUN = "as_begun"  # a key of `knowledge`, set by the migration: an earlier release allowed its lists by seat
_FINITE = float(np.finfo(np.float64).max)
_BOX_MODES = ("continuous", "relative")  # their action is one number from -1 to 1
_CHOICE_MODES = ("discrete", "spread", "relative_discrete")
_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


class Records(Game):
    name = "records"
    simultaneous = True
    player_counts = range(2, MAX_PLAYERS + 1)
    view_option = "action_mode"
    all_views = MODES
    defaults: ClassVar = {
        "num_players": 4,
        "action_mode": "relative",
        "questions": "v1",
        "spreads": True,
        "split": "all",
        "knowledge": "human",
        "honest": False,
        "finish": FINISH,
        "categories": None,
    }
    version = 1
    older_defaults: ClassVar = {0: {"action_mode": "continuous", "questions": "v0", "spreads": False}}
    record = GAME
    action_dtype = np.float64
    kernels: ClassVar = kernels
    file_options = ("questions",)
    shipped_files = SHIPPED_BANKS
    any_size_views = ("relative", "relative_discrete")
    question_views = ("number",)
    carried_options = ("knowledge",)
    view_field, carried_field = "mode", "profile"

    def __init__(self, count: int = 1, /, **options: Any) -> None:
        super().__init__(count, **options)
        self.honest = flag("honest", self.options["honest"])
        self.finish = whole("finish", self.options["finish"], 1, LONGEST_TRACK)
        self.hunches = self.honest or set(self.views) != {"number"}
        given = self.options["knowledge"]
        model = {key: given[key] for key in given if key != AS_BEGUN} if isinstance(given, Mapping) else given
        self.knowledge, self._as_begun = read_knowledge(model, self.num_players), model != given
        self.spreads = flag("spreads", self.options["spreads"])
        if self.options["questions"] is None:
            self.options["questions"] = self.defaults["questions"]
        self._read_bank(self.options["questions"], choice("split", self.options["split"], ("all", "train", "test")))
        self.rules = np.zeros(1, RULES)
        rules = self.rules[0]
        rules["num_players"], rules["margin"], rules["strict"] = self.num_players, self.margin, self.strict
        rules["honest"], rules["hunches"], rules["finish"] = self.honest, self.hunches, self.finish
        self.games["mode"][:, : self.num_players] = [MODES.index(view) for view in self.views]
        store_knowledge(rules, self.knowledge)
        self.layouts = layouts.observation_layouts(self.num_players, self.finish)
        self.state_layout = layouts.state_layout(self.num_players, self.hunches, self.finish)

    def _read_bank(self, path: Any, split: str) -> None:
        self.bank = load_bank(path, spreads=self.spreads)
        answers = self.bank.answers
        if self.hunches:
            self.bank.require_positive()
            if answers.min() < SMALLEST:
                raise InputError(f"{path}: the answer {answers.min():g} is below {SMALLEST:g}; use a smaller unit")
        self.bank_rows = self.bank.rows_in_play(split, self.options["categories"])
        padding = np.full(-len(self.bank_rows) % 3, np.nan)
        in_play = np.append(answers[self.bank_rows], padding)
        scales = np.append(np.log2(self.bank.spreads[self.bank_rows]) / np.log2(ORDINARY_SPREAD), padding)
        self.deck = np.hstack([column.reshape(-1, 3) for column in (in_play, logs_of(in_play), scales)])

    def action_space(self, view: str) -> spaces.Space[Any]:
        if view in _BOX_MODES:
            return spaces.Box(-1, 1, (1,), np.float32)
        return spaces.Box(-LARGEST, LARGEST, (1,), np.float64) if view == "number" else super().action_space(view)

    def mask_size(self, view: str) -> int:
        if view == "relative_discrete":
            return 2 * STEPS_EACH_WAY + 1
        return REPEAT + self.num_players + len(STEPS) * (view == "spread") if view in _CHOICE_MODES else 0

    def read_action(self, seat: int, action: Any) -> float:
        mode = self.views[seat]
        if mode in _CHOICE_MODES:
            return FORFEIT if _is_forfeit(action) else read_choice(action, self.mask_size(mode))
        # The usual case, without NumPy's overhead.
        usual = _FLOAT32 if mode in _BOX_MODES else _FLOAT64
        if type(action) is np.ndarray and action.dtype is usual and action.shape == (1,):
            value: float = action.item()
            if -LARGEST <= value <= LARGEST:
                return value
        return float(self._read_numbers(action, mode, ()))

    def read_actions(self, actions: Any) -> Array:
        count = len(self.games)
        if len(set(self.views)) == 1:
            return self._read_numbers(actions, self.views[0], (count, self.num_players))
        if isinstance(actions, np.ndarray):
            raise InputError("the seats differ in action mode, so actions must be a list with one array per seat")
        by_seat = zip(listed("actions", actions, self.num_players), self.views, strict=True)
        return np.stack([self._read_numbers(column, mode, (count,)) for column, mode in by_seat], axis=1)

    def with_carried(self, by_seat: Sequence[Carried]) -> dict[str, Any]:
        super().with_carried(by_seat)
        if not any(by_seat):
            return {}
        models = [carried_knowledge(self.knowledge, carried.get("knowledge", {})) for carried in by_seat]
        own = {key: [model[key][seat] for seat, model in enumerate(models)] for key in CARRIED}
        given = self.options["knowledge"]
        return {"knowledge": {**(given if isinstance(given, Mapping) else {"model": given}), **own}}

    def admit(self, by_agent: Sequence[Carried]) -> Array:
        super().with_carried(by_agent)
        profiles = [self.knowledge]
        numbers = np.zeros(len(by_agent), np.uint8)
        for agent, carried in enumerate(by_agent):
            if (model := carried_knowledge(self.knowledge, carried.get("knowledge", {}))) not in profiles:
                if len(profiles) == PROFILES:
                    raise InputError(f"at most {PROFILES - 1} agents in one batch can differ in their knowledge")
                profiles.append(model)
            numbers[agent] = profiles.index(model)
        self.rules = self.rules.copy()
        for key in CARRIED:
            by_profile = self.rules[0][key].reshape(PROFILES, MAX_PLAYERS)
            by_profile[: len(profiles), : self.num_players] = [model[key] for model in profiles]
        return numbers

    def refuse_uneven_seats(self) -> None:
        key = next((key for key in CARRIED if len(set(self.knowledge[key])) > 1), None)
        if key and not self._as_begun:
            raise InputError(
                f"knowledge.{key} differs by seat, but agents change seats here, so each would get the average. "
                f"To give one agent its own, write it into its name, as in median:knowledge.{key}=0.1"
            )

    def forfeit(self, row: int, seat: int, view: str) -> float:
        """In the first round the hunch, which misleads nobody, and in the second a number that comes last."""
        game = self.games[row]
        if game["round"] == SECOND_ROUND:
            return -LARGEST if view == "number" and game["answer"] > LARGEST / 4 else FORFEIT
        if view == "number":
            return min(float(game["value"][HUNCH, seat]), LARGEST)
        return ANNOUNCE_HUNCH.get(view, 0.0)

    def from_maskless(self, actions: Array, masks: Array) -> Array:
        """In the first round, where there is nothing to repeat, a repeat keeps the hunch."""
        return np.where(masks[np.arange(len(masks)), actions], actions, KEEP)

    def read_view_actions(self, actions: Any, view: str, count: int) -> Array:
        return self._read_numbers(actions, view, (count,))

    def _read_numbers(self, actions: Any, mode: str, shape: tuple[int, ...]) -> Array:
        if mode in _CHOICE_MODES and isinstance(actions, list) and any(forfeits := list(map(_is_forfeit, actions))):
            choices = [0 if forfeit else action for action, forfeit in zip(actions, forfeits, strict=True)]
            return np.where(forfeits, FORFEIT, self._read_numbers(choices, mode, shape))
        if mode in _CHOICE_MODES:
            return read_choices(actions, self.mask_size(mode), shape).astype(np.float64)
        if mode in _BOX_MODES and (usual := widen_finite(actions, shape)) is not None:
            return usual
        limit = LARGEST if mode == "number" else _FINITE
        wanted = f"finite numbers{f' within {limit:g} of zero' if mode == 'number' else ''} in shape {(*shape, 1)}"
        array = as_array(_long_as_float(actions) if mode == "number" else actions, "fiu", wanted, shape, (*shape, 1))
        if mode == "number" and array.dtype.kind == "f" and array.itemsize < 8:
            array = array.astype(str)  # so that float32's 0.1 stays 0.1
        if mode == "number" or not np.isfinite(array).all():
            refuse_outside(array.astype(np.float64), -limit, limit, wanted)
        return ready(array, np.float64)

    def read_fixed(self, options: Mapping[str, Any]) -> Callable[[], None] | None:
        given_answers, given_hunches = options.get("answers"), options.get("hunches")
        if given_answers is None and given_hunches is None:
            return None
        name, low = ("an answer (unless every seat is 'number')", SMALLEST) if self.hunches else ("an answer", -LARGEST)
        answers = (
            [] if given_answers is None else [number(name, a, low, LARGEST) for a in listed("answers", given_answers)]
        )
        hunches = [
            [number("a hunch", hunch, SMALLEST, LARGEST) for hunch in listed("a row of hunches", row, self.num_players)]
            for row in ([] if given_hunches is None else listed("hunches", given_hunches))
        ]

        def impose() -> None:
            self.rules = self.rules.copy()
            rules = self.rules[0]
            rules["fixed_answer_count"], rules["fixed_hunch_count"] = (
                min(len(answers), MOST_CARDS),
                min(len(hunches), MOST_CARDS),
            )
            rules["fixed_answers"][: len(answers)] = answers[:MOST_CARDS]
            rules["fixed_hunches"][: len(hunches), : self.num_players] = np.reshape(
                hunches[:MOST_CARDS], (-1, self.num_players)
            )
            kernels.start_fixed(self.games, self.rules, self.deck)

        return impose

    def resample(self, seat: int, seed: int) -> None:
        kernels.resample(self.games, self.rules, self.deck, seat, np.uint64(seed))

    def infos(self, row: int) -> list[dict[str, Any]]:
        games, count = self.games, self.num_players
        answer = games["last_answer"].item(row)
        moves = zip(games["position"][row, :count].tolist(), games["points"][row, :count].tolist(), strict=True)
        return [{"position": position, "points": points, "answer": answer} for position, points in moves]

    def question(self, row: int) -> Question:
        return self.question_at(self.games["question"].item(row))

    def question_at(self, place: int) -> Question:
        """The question at `3 * card + die` of the deck."""
        return self.bank.question(int(self.bank_rows[place]))

    def shares(self, rows: Array) -> Array:
        positions = self.games["position"][rows, : self.num_players]
        front = positions == positions.max(axis=1, keepdims=True)
        shares: Array = front / front.sum(axis=1, keepdims=True) * (self.games["over"][rows, None] != 0)
        return shares

    def state(self) -> Array:
        return spectating.state(self)

    def snapshot(self, row: int) -> dict[str, Any]:
        return spectating.snapshot(self, row)


class RecordsV0(Records):
    """Records with the defaults of `records_v0`."""

    version = 0
    defaults: ClassVar = Records.defaults_of(0)


def _is_forfeit(action: Any) -> bool:
    return isinstance(action, float) and action == FORFEIT


def _long_as_float(actions: Any) -> Any:
    """Python's whole numbers may be too long for int64, which NumPy would keep as objects."""
    if isinstance(actions, list | tuple):
        return [_long_as_float(action) for action in actions]
    return float(actions) if type(actions) is int and abs(actions) <= _FINITE else actions
