"""Lets compiled code call a kernel by its address, so that one compiled loop serves every game and every bot."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import cgutils, types
from numba.extending import intrinsic

_RESULT = numba.typeof((0,) * 8)  # room for what a kernel returns, which is dropped


def address_of(kernel: Any, *examples: Any) -> int:
    """Where a kernel's machine code for arguments of these types lies, or 0 if it has none."""
    if not hasattr(kernel, "overloads"):  # a plain function
        return 0
    signature = tuple(numba.typeof(value) for value in examples)
    kernel.compile(signature)
    try:
        compiled = kernel.overloads[signature]
        return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))
    except (AttributeError, KeyError):  # Numba does not promise these names
        return 0


def _call(typing_context: Any, address: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        convention, kinds = context.call_conv, tuple(arguments)
        kernel = builder.inttoptr(args[0], convention.get_function_type(_RESULT, kinds).as_pointer())
        status, _ = convention.call_function(builder, kernel, _RESULT, kinds, cgutils.unpack_tuple(builder, args[1]))
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)

    return types.void(types.intp, arguments), generate


def _as_items(typing_context: Any, raw: Any, size: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        items = context.make_array(raw)(context, builder, args[0])
        strides = [builder.mul(stride, args[1]) for stride in cgutils.unpack_tuple(builder, items.strides)]
        items.itemsize, items.strides = args[1], cgutils.pack_array(builder, strides)
        return items._getvalue()

    return raw(raw, types.intp), generate


as_items: Callable[[Any, int], Any] = intrinsic(_as_items)
"""An array of bytes with each item widened to `size` bytes. It is only for `call`, whose kernel knows their type."""

call: Callable[[int, tuple[Any, ...]], None] = intrinsic(_call)
"""`kernel(*arguments)`. Nothing checks that the arguments have the types that `address_of` was shown."""
