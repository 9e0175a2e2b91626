"""Finds the settings that an algorithm ignores although the config gives them."""

from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any

from guesszoo.errors import InputError
from guesszoo.messages import plain
from guesszoo.options import suggest

_HOW = {
    "init": "it calls neither run.resume nor run.starting_network",
    "network": "it does not call run.own_network",
    "scenarios": "it does not call run.vec_env",
    "learner": "it does not call run.vec_env",
    "shares": "they are for selfplay",
}


class UnusedSettingError(InputError):
    pass


class WatchedSettings(dict[str, Any]):
    """A `[settings]` section that notes which keys are asked for. Going through it asks for all."""

    def __init__(self, settings: Mapping[str, Any], source: str = "") -> None:
        super().__init__(settings)
        self._given, self._source = list(settings), source
        self.asked: set[str] = set()

    def unread(self, finished: bool) -> list[str]:
        """Until the algorithm has finished, it may yet ask for a key that its source code spells out."""
        unread = [key for key in self._given if key not in self.asked]
        return [key for key in unread if finished or not any(f"{mark}{key}{mark}" in self._source for mark in "'\"")]

    def __getitem__(self, key: str) -> Any:
        self.asked.add(key)
        return super().__getitem__(key)

    def __contains__(self, key: object) -> bool:
        self.asked.add(str(key))
        return super().__contains__(key)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def pop(self, key: str, *default: Any) -> Any:
        self.asked.add(key)
        return super().pop(key, *default)

    def setdefault(self, key: str, default: Any = None) -> Any:
        self.asked.add(key)
        return super().setdefault(key, default)

    def __iter__(self) -> Iterator[str]:
        self.asked.update(self._given)
        return super().__iter__()

    def keys(self) -> KeysView[str]:  # type: ignore[override]
        return KeysView(self)

    def values(self) -> ValuesView[Any]:  # type: ignore[override]
        return ValuesView(self)

    def items(self) -> ItemsView[str, Any]:  # type: ignore[override]
        return ItemsView(self)


class Unused:
    """What the config gives and the algorithm has not yet asked the run for."""

    def __init__(self, given: Mapping[str, str]) -> None:
        self._waiting = dict(given)
        self.settings = WatchedSettings({})
        self.watching = True  # not in a resumed run, which has passed this check and may skip what a new one reads

    def __contains__(self, key: str) -> bool:
        return key in self._waiting

    def used(self, *keys: str) -> None:
        for key in keys:
            self._waiting.pop(key, None)

    def trust(self, declared: Iterable[str]) -> None:
        """An algorithm that declares what it takes may read those from the config. `init` only comes from the run."""
        self.used(*(key for key in declared if key != "init"))

    def refuse(self, finished: bool = False) -> None:
        if not self.watching:
            return
        ignored = [f"{words}: {_HOW[key]}" for key, words in self._waiting.items()]
        asked = sorted(self.settings.asked)
        ignored += [f"settings.{plain(key)}{suggest(key, asked)}" for key in self.settings.unread(finished)]
        if ignored:
            raise UnusedSettingError(f"the algorithm ignores {ignored[0]}")
