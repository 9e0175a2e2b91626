"""The games' ids in Gymnasium's registry."""

import copy
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from guesszoo.registry import game_names, game_title, game_versions


def _gymnasium_ids(game: str) -> dict[str, dict[str, Any]]:
    """Each id, with the arguments that it gives a one-seat env."""
    name = game_title(game).replace(" ", "")
    return {f"guesszoo/{name}-v{version}": {"game": game, "version": version} for version in game_versions(game)}


def arguments_of(env_id: str) -> dict[str, Any] | None:
    """The game and version behind an id, which may begin with `module:`."""
    known = {key: arguments for game in game_names() for key, arguments in _gymnasium_ids(game).items()}
    return known.get(env_id.rpartition(":")[2])


class _Arguments(dict[str, Any]):
    """A spec's `kwargs`, which let `make_vec` take all its arguments, with single environments where they need those.

    Gymnasium refuses `wrappers` and `vector_kwargs` for any id that has a native vector env, before that env is asked.
    But first it copies the spec and runs its arguments past these `kwargs`, which can then take the native env out of
    the copy, or pass `autoreset_mode` on to it. Should Gymnasium stop doing so, its own refusal comes back, and
    `vectorization_mode="sync"` still works.
    """

    spec: EnvSpec | None = None
    _vector_kwargs: dict[str, Any] | None = None  # the very dict that `make_vec` goes on with
    _native = True

    def __deepcopy__(self, memo: dict[int, Any]) -> dict[str, Any]:
        plain = copy.deepcopy(dict(self), memo)
        if id(self.spec) not in memo:  # copied without its spec
            return plain
        twin = _Arguments(plain)
        twin.spec = memo[id(self.spec)]
        return twin

    def pop(self, key: str, *default: Any) -> Any:
        value = super().pop(key, *default)
        if key == "vectorization_mode":
            self._native = getattr(value, "value", value) in (None, "vector_entry_point")
        elif key == "vector_kwargs":
            value = self._vector_kwargs = dict(value)
        elif key == "wrappers" and value:
            self._native = False
        return value

    def update(self, *others: Any, **named: Any) -> None:
        super().update(*others, **named)
        if not self.spec or self._vector_kwargs is None:  # not `make_vec`
            return
        collects_frames = str(self.get("render_mode")).endswith("_list")  # which Gymnasium does with a wrapper
        if self._native and not collects_frames and set(self._vector_kwargs) <= {"autoreset_mode"}:
            super().update(self._vector_kwargs)
            self._vector_kwargs.clear()
        else:
            self.spec.vector_entry_point = None


def register_with_gymnasium(game: str) -> None:
    for env_id, given in _gymnasium_ids(game).items():
        # The envs do their own checks, and without wrappers `action_masks()` is within reach.
        gymnasium.register(
            env_id,
            entry_point="guesszoo_baselines.one_seat.gym_env:OneSeatEnv",
            vector_entry_point="guesszoo_baselines.one_seat.gym_env:OneSeatVectorEnv",
            order_enforce=False,
            disable_env_checker=True,
        )
        arguments = _Arguments(given)
        arguments.spec = gymnasium.spec(env_id)
        arguments.spec.kwargs = arguments
