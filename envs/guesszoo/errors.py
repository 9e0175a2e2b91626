"""The errors that mean "the input is wrong", which the command line prints without a traceback."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """A mistake in an option, action, config or file. The message names the cause."""


class MissingExtraError(ImportError):
    """A feature needs an optional dependency. The message names the command that installs it."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        from guesszoo.installing import install_command

        raise MissingExtraError(
            f"{error.name} is not installed. It comes with guesszoo[{extra}]; run: {install_command(extra)}"
        ) from None
