"""A config's algorithm, imported and ready to run. Shipped ones and users' own are found and called alike."""

import contextlib
import inspect
import pkgutil
import sys
from collections.abc import Callable
from typing import Any

from pydantic import create_model

from guesszoo.errors import InputError
from guesszoo.files.config import Settings, validate
from guesszoo.messages import quoted
from guesszoo_training.algorithm import AlgorithmSettings
from guesszoo_training.catalogue import SECTIONS, algorithms_of
from guesszoo_training.config import TrainConfig, refuse_idle_keys
from guesszoo_training.own_code import import_own
from guesszoo_training.run import Run
from guesszoo_training.unused import WatchedSettings


class Learner:
    """`learn(run, settings)` trains, and `rehearse(run, settings)`, if its module has one, checks what needs torch."""

    def __init__(self, config: TrainConfig) -> None:
        self.config, self.settings = config, config.section
        if config.algorithm in SECTIONS:
            self._learn = pkgutil.resolve_name(algorithms_of(config.game)[config.algorithm].learn)
        else:
            self._learn = import_own(config.algorithm, "algorithm")
            if not (_takes(self._learn, 2) or _takes(self._learn, 1)):
                raise InputError(f"algorithm {quoted(config.algorithm)} must take the arguments (run, settings)")
            if kind := _settings_class(self._learn):
                self.settings = _checked(config, kind)
                # Its defaults are stored with the run.
                written_out = self.settings.model_dump(mode="json", exclude_none=True)
                self.config = config.model_copy(update={"settings": written_out})
        self._module = sys.modules.get(self._learn.__module__)

    def rehearse(self, run: Run) -> None:
        """Refuse what would fail later, before a run folder is made."""
        if rehearse := getattr(self._module, "rehearse", None):
            self._call(rehearse, run, self.settings)
        else:
            run.own_network()  # a trial of the config's network, if it names one

    def learn(self, run: Run) -> None:
        if isinstance(self.settings, AlgorithmSettings):
            run.unused.trust(self.settings.takes)
            self._call(self._learn, run, self.settings)
            return
        # It has not declared what it takes, so what it asks for is watched.
        settings = WatchedSettings(self.settings, self._source())
        run.config = run.config.model_copy(update={"settings": settings})
        settings.asked.clear()  # the copying has read them
        run.unused.settings = settings
        self._call(self._learn, run, settings)

    def _source(self) -> str:
        with contextlib.suppress(OSError, TypeError):  # as in a notebook
            return inspect.getsource(self._module or self._learn)
        return ""

    @staticmethod
    def _call(function: Callable[..., None], run: Run, settings: Any) -> None:
        function(run, settings) if _takes(function, 2) else function(run)


def _takes(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    return True


def _settings_class(function: Callable[..., Any]) -> type[AlgorithmSettings] | None:
    """The annotation of its second parameter, if that is such a class."""
    for parameter in list(inspect.signature(function).parameters.values())[1:2]:
        kind = parameter.annotation
        if isinstance(kind, str):  # under `from __future__ import annotations`
            kind = getattr(sys.modules.get(function.__module__), kind, None)
        if isinstance(kind, type) and issubclass(kind, AlgorithmSettings):
            return kind
    return None


def _checked(config: TrainConfig, kind: type[AlgorithmSettings]) -> AlgorithmSettings:
    """The config's `[settings]`, after the checks that a shipped algorithm's section gets when it is read."""
    holder = create_model("Holder", __base__=Settings, settings=(kind, ...))  # so that messages say settings.KEY
    settings: AlgorithmSettings = dict(validate(holder, {"settings": config.section}, config.request.where))["settings"]
    try:
        config.check_against(settings)
    except ValueError as error:
        raise InputError(f"{config.request.where}: {error}") from None
    refuse_idle_keys(config, settings)
    return settings
