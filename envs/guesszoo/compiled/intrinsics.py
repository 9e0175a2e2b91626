"""Wide loads and stores for compiled code. Arrays must be contiguous; Numba's bounds checking covers them too."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import UniTuple
from numba.extending import intrinsic

from guesszoo.compiled.jit import Array


def _address(context: Any, builder: Any, kind: Any, value: Any, at: Any, count: Any) -> Any:
    array = context.make_array(kind)(context, builder, value)
    if context.enable_boundscheck:
        for edge in (at, builder.add(at, count)):
            cgutils.do_boundscheck(context, builder, edge, builder.add(array.nitems, at.type(1)))
    return builder.gep(array.data, [at])


def _word_at(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    place = _address(context, builder, signature.args[0], args[0], args[1], args[1].type(8))
    return builder.bitcast(place, ir.IntType(64).as_pointer())


def _get_word(typing_context: Any, row: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_word_at(context, builder, signature, args), align=1)

    return types.int64(row, types.intp), generate


def _put_word(typing_context: Any, row: Any, at: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _word_at(context, builder, signature, args), align=1)

    return types.void(row, types.intp, types.int64), generate


def _copy_items(typing_context: Any, target: Any, to: Any, source: Any, start: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        ends = [_address(context, builder, signature.args[i], args[i], args[i + 1], args[4]) for i in (0, 2)]
        cgutils.raw_memmove(builder, *ends, args[4], target.dtype.bitwidth // 8)

    return types.void(target, types.intp, source, types.intp, types.intp), generate


def _put_byte(typing_context: Any, array: Any, index: Any, offset: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        item = _address(context, builder, array, args[0], args[1], args[1].type(1))
        builder.store(args[3], builder.gep(builder.bitcast(item, cgutils.voidptr_t), [args[2]]))

    return types.void(array, types.intp, types.intp, types.uint8), generate


def _part(typing_context: Any, array: Any, start: Any, shape: Any) -> Any:
    kind = types.Array(array.dtype, len(shape), "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        size = context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(array.dtype)))
        count = size.type(1)
        strides: list[Any] = []
        for length in reversed(cgutils.unpack_tuple(builder, args[2])):
            strides.insert(0, builder.mul(count, size))
            count = builder.mul(count, length)
        result = context.make_array(kind)(context, builder)
        result.data = _address(context, builder, array, args[0], args[1], count)
        result.nitems, result.itemsize = count, size
        result.shape, result.strides = args[2], cgutils.pack_array(builder, strides)
        return result._getvalue()

    return kind(array, types.intp, UniTuple(types.intp, len(shape))), generate


def _put_softened(typing_context: Any, row: Any, at: Any, terms: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lanes = ir.VectorType(ir.FloatType(), len(terms))
        vectors = [lanes(None)] * 4
        for lane, term in enumerate(cgutils.unpack_tuple(builder, args[2])):
            numbers = zip(vectors, cgutils.unpack_tuple(builder, term), strict=True)
            vectors = [builder.insert_element(vector, number, cgutils.int32_t(lane)) for vector, number in numbers]
        value, centre, limit, width = vectors
        fabs = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(lanes, [lanes]), f"llvm.fabs.v{len(terms)}f32"
        )
        above, below = (
            builder.fmul(builder.fsub(value, centre), limit),
            builder.fadd(builder.call(fabs, [value]), width),
        )
        stored = ir.VectorType(context.get_data_type(row.dtype), len(terms))
        place = _address(context, builder, row, args[0], args[1], args[1].type(len(terms)))
        result = builder.fdiv(above, below)
        builder.store(
            result if stored == lanes else builder.fpext(result, stored),
            builder.bitcast(place, stored.as_pointer()),
            align=1,
        )

    return types.void(row, types.intp, UniTuple(UniTuple(types.float32, 4), len(terms))), generate


def _prefetch(typing_context: Any, array: Any, index: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        place = builder.gep(builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t), [args[2]])
        number = cgutils.int32_t
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(hint, [place, number(0), number(3), number(1)])

    return types.void(array, types.intp, types.intp), generate


def _arrays_apart(typing_context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for argument in builder.function.args:
            if isinstance(argument.type, ir.PointerType):
                argument.add_attribute("noalias")

    return types.void(), generate


get_word: Callable[[Array, int], int] = intrinsic(_get_word)
"""`row[at:at + 8]` of a byte array as one number, lowest byte first."""

put_word: Callable[[Array, int, int], None] = intrinsic(_put_word)
"""The reverse of `get_word`."""

copy_items: Callable[[Array, int, Array, int, int], None] = intrinsic(_copy_items)
"""`target[to:to + count] = source[start:start + count]`, counting flat, for arrays of one dtype."""

put_byte: Callable[[Array, int, int, int], None] = intrinsic(_put_byte)
"""Set byte `offset` of `array[index]`."""

part: Callable[[Array, int, tuple[int, ...]], Array] = intrinsic(_part)
"""The items from `start` on, counting flat, in this shape. It compiles much faster than a slice and a `reshape`."""

put_softened: Callable[[Array, int, tuple[Any, ...]], None] = intrinsic(_put_softened)
"""Write `(value - centre) * limit / (abs(value) + width)` for each four float32s at once, from `row[at]` on."""

prefetch: Callable[[Array, int, int], None] = intrinsic(_prefetch)
"""Ask the processor to load byte `offset` of `array[index]`. Harmless past the array's end."""

arrays_apart: Callable[[], None] = intrinsic(_arrays_apart)
"""Promise that no array which this kernel writes overlaps another argument, so that values may stay in registers."""
