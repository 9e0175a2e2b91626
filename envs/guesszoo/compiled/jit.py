"""How the project compiles with Numba: two decorators, and a way past its type dispatch."""

import functools
from collections.abc import Callable
from typing import Any, Final, NoReturn, TypeAlias, TypeVar, cast

import numba
from numba.extending import register_jitable
from numpy.typing import NDArray

from guesszoo.compiled.cache import attach_cache
from guesszoo.compiled.inlining import ForCalling, ForInlining

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one element of a structured array, whose fields compiled code reads as attributes
F = TypeVar("F", bound=Callable[..., Any])

READY: Final = ("C", "A", "W")  # for `np.require`: any other array would make Numba compile a kernel anew

# Reference counting would cost more than the rules do. Without it, compiled code cannot allocate.
_FLAGS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def inline(function: F) -> F:
    """Mark a function that kernels call."""
    return cast(F, register_jitable(forceinline=True, pipeline_class=ForInlining, **_FLAGS)(function))


def kernel(function: F) -> F:
    """Mark a function that Python calls: compiled on first use, cached on disk, and run without the GIL."""
    if numba.config.DISABLE_JIT:
        return cast(F, functools.wraps(function)(lambda *arguments: _refuse_plain_python()))
    dispatcher = numba.njit(nogil=True, pipeline_class=ForCalling, **_FLAGS)(function)
    attach_cache(dispatcher, function)
    return cast(F, dispatcher)


def _refuse_plain_python() -> NoReturn:
    from guesszoo.errors import InputError

    raise InputError("NUMBA_DISABLE_JIT is set, but guesszoo's games run only as compiled code; unset it")


def entry_point(function: Any, *examples: Any) -> Callable[..., Any]:
    """A kernel's machine code for arguments of exactly these types, which skips Numba's type dispatch."""
    if numba.config.DISABLE_JIT:
        _refuse_plain_python()
    return cast(Callable[..., Any], function.compile(tuple(numba.typeof(value) for value in examples)))
