"""The one table of moved names, through which the module paths of earlier releases keep importing."""

import importlib
import sys
from collections.abc import Iterator, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

# A released module, and the modules that hold its names now. `python -m` runs the first.
MOVED: dict[str, str | tuple[str, ...]] = {
    "guesszoo.aec": "guesszoo.interfaces.aec",
    "guesszoo.batch": "guesszoo.interfaces.batch",
    "guesszoo.buffers": "guesszoo.interfaces.buffers",
    "guesszoo.chance": "guesszoo.compiled.chance",
    "guesszoo.files.delimited": "guesszoo.files.tabular.delimited",
    "guesszoo.files.json_table": "guesszoo.files.tabular.json_table",
    "guesszoo.files.number_style": "guesszoo.files.tabular.number_style",
    "guesszoo.files.replay": "guesszoo.replay",
    "guesszoo.files.rows": "guesszoo.files.tabular.rows",
    "guesszoo.files.table": "guesszoo.files.tabular.table",
    "guesszoo.files.text": "guesszoo.messages",
    "guesszoo.files.xlsx": "guesszoo.files.tabular.xlsx",
    "guesszoo.jit": "guesszoo.compiled.jit",
    "guesszoo.memory": ("guesszoo.compiled.intrinsics", "guesszoo.compiled.hints"),
    "guesszoo.outcome": "guesszoo.compiled.outcome",
    "guesszoo.parallel": "guesszoo.interfaces.parallel",
    "guesszoo.pictures.cards": "guesszoo.wild_guess.card_pictures",
    "guesszoo.pictures.number_line": "guesszoo.records.number_line",
    "guesszoo.rendering": "guesszoo.interfaces.rendering",
    "guesszoo.table": "guesszoo.interfaces.base",
    "guesszoo.threads": "guesszoo.interfaces.threads",
    "guesszoo_baselines.chance": "guesszoo_baselines.random_choices",
    "guesszoo_baselines.checkpoint": "guesszoo_baselines.networks.checkpoint",
    "guesszoo_baselines.gym_env": "guesszoo_baselines.one_seat.gym_env",
    "guesszoo_baselines.network": "guesszoo_baselines.networks.network",
    "guesszoo_baselines.one_seat": "guesszoo_baselines.one_seat.games",
    "guesszoo_baselines.outside": "guesszoo_baselines.batching",
    "guesszoo_baselines.policy": "guesszoo_baselines.networks.policy",
    "guesszoo_baselines.records.candidates": "guesszoo_baselines.networks.layers.candidates",
    "guesszoo_baselines.records.peak": "guesszoo_baselines.networks.layers.peak",
    "guesszoo_baselines.sb3_env": "guesszoo_baselines.one_seat.sb3_env",
    "guesszoo_baselines.slots": "guesszoo_baselines.networks.layers.slots",
    "guesszoo_baselines.tables": "guesszoo_baselines.seating",
    "guesszoo_evaluation.child": "guesszoo_evaluation.workers.process",
    "guesszoo_evaluation.humans": "guesszoo_evaluation.humans.margin",
    "guesszoo_evaluation.humans_play": "guesszoo_evaluation.humans.revising",
    "guesszoo_evaluation.humans_seating": "guesszoo_evaluation.humans.real_tables",
    "guesszoo_evaluation.jobs": "guesszoo_evaluation.workers.jobs",
    "guesszoo_evaluation.loopback": "guesszoo_evaluation.workers.loopback",
    "guesszoo_evaluation.luggage": "guesszoo_evaluation.workers.file_bundle",
    "guesszoo_evaluation.tournaments.guard": "guesszoo_evaluation.tournaments.agent_proxy",
    "guesszoo_evaluation.tournaments.host": "guesszoo_evaluation.tournaments.agent_process",
    "guesszoo_evaluation.tournaments.rows": "guesszoo_evaluation.tournaments.game_records",
    "guesszoo_evaluation.tournaments.sheet": "guesszoo_evaluation.tournaments.games_csv",
    "guesszoo_evaluation.tournaments.style": (
        "guesszoo_evaluation.behaviour",
        "guesszoo_evaluation.wild_guess.behaviour",
        "guesszoo_evaluation.records.behaviour",
    ),
    "guesszoo_training.bars": "guesszoo_training.progress",
    "guesszoo_training.distill": "guesszoo_training.recipes.distill.learning",
    "guesszoo_training.distill_features": "guesszoo_training.recipes.distill.features",
    "guesszoo_training.distill_lessons": "guesszoo_training.recipes.distill.lessons",
    "guesszoo_training.distill_settings": "guesszoo_training.recipes.distill.settings",
    "guesszoo_training.export": (
        "guesszoo_training.nn.export",
        "guesszoo_training.nn.scaling",
        "guesszoo_training.nn.saved_state",
    ),
    "guesszoo_training.memory": "guesszoo_training.recipes.memory.learning",
    "guesszoo_training.memory_network": "guesszoo_training.recipes.memory.network",
    "guesszoo_training.memory_settings": "guesszoo_training.recipes.memory.settings",
    "guesszoo_training.people": "guesszoo_training.recipes.people.learning",
    "guesszoo_training.people_settings": "guesszoo_training.recipes.people.settings",
    "guesszoo_training.people_tables": "guesszoo_training.recipes.people.populations",
    "guesszoo_training.sb3": "guesszoo_training.algorithms.sb3.learning",
    "guesszoo_training.sb3_policy": "guesszoo_training.algorithms.sb3.policy",
    "guesszoo_training.sb3_settings": "guesszoo_training.algorithms.sb3.settings",
    "guesszoo_training.selfplay": ("guesszoo_training.algorithms.selfplay.learning", "guesszoo_training.nn.devices"),
    "guesszoo_training.selfplay_buffer": "guesszoo_training.algorithms.selfplay.buffer",
    "guesszoo_training.selfplay_hindsight": "guesszoo_training.records.hindsight",
    "guesszoo_training.selfplay_league": "guesszoo_training.algorithms.selfplay.league",
    "guesszoo_training.selfplay_network": "guesszoo_training.algorithms.selfplay.network",
    "guesszoo_training.selfplay_records": "guesszoo_training.records.network",
    "guesszoo_training.selfplay_settings": "guesszoo_training.algorithms.selfplay.settings",
}

# By released module: the names that changed.
RENAMED = {
    "guesszoo.table": {"Table": "GameEnv"},
    "guesszoo_evaluation.child": {"Child": "ChildProcess"},
    "guesszoo_evaluation.luggage": {"Luggage": "FileBundle"},
    "guesszoo_evaluation.tournaments.guard": {"Guarded": "AgentProxy"},
    "guesszoo_evaluation.tournaments.host": {"Host": "AgentProcess"},
    "guesszoo_evaluation.tournaments.style": {
        "Style": "Behaviour",
        "STYLES": "BEHAVIOURS",
        "RecordsStyle": "RecordsBehaviour",
        "WildGuessStyle": "WildGuessBehaviour",
    },
}


def _homes(old: str) -> tuple[str, ...]:
    homes = MOVED[old]
    return (homes,) if isinstance(homes, str) else homes


class _Forwarding(ModuleType):
    """Reads and sets the names that it lacks where they are now."""

    def _modules(self) -> Iterator[ModuleType]:
        return map(importlib.import_module, _homes(self.__name__))

    def _find(self, name: str) -> tuple[ModuleType | None, str]:
        name = RENAMED.get(self.__name__, {}).get(name, name)
        # Import asks a package for a submodule before loading it, which must not load the package's other parts.
        submodule = "__path__" in vars(self) and PathFinder.find_spec(f"{self.__name__}.{name}", self.__path__)
        if submodule or (name.startswith("__") and name != "__file__"):
            return None, name
        return next((module for module in self._modules() if hasattr(module, name)), None), name

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [each for each in dir(self) if not each.startswith("_")]
        home, now = self._find(name)
        if home is None:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return getattr(home, now)

    def __setattr__(self, name: str, value: Any) -> None:
        home, now = (None, name) if name in vars(self) else self._find(name)
        vars(home or self)[now if home else name] = value

    def __dir__(self) -> list[str]:
        names = (name for module in (self, *self._modules()) for name in vars(module))
        return sorted({*names, *RENAMED.get(self.__name__, ())})


class _Gone(Loader):
    """Loads a module that has no file any more."""

    def exec_module(self, module: ModuleType) -> None:
        module.__class__ = _Forwarding
        importlib.import_module(_homes(module.__name__)[0])  # so that a missing extra is reported here, as before

    def get_code(self, name: str) -> CodeType:
        return compile(f"import runpy; runpy.run_module({_homes(name)[0]!r}, run_name='__main__')", name, "exec")


class _Thinned(SourceFileLoader):
    """Loads a module that is still there, but has lost some of its names."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        module.__class__ = _Forwarding


class _Finder(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in MOVED:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:
            return ModuleSpec(name, _Gone())
        spec.loader = _Thinned(name, spec.origin)
        return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder())
