"""Numbers for numba that hold one value for each of many chains, in the processor's vector registers.

Code that is written for one chain then runs `LANES` of them, at a fraction of the cost. Lanes take + - * /,
<, <=, >, == and &, also with a plain number. `where` stands in for `if`.
Each function's body says what it does in NumPy. LLVM fits the vectors to whatever registers there are.
"""

import operator
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, models, register_model

from paperlib.core.arrays import Array
from paperlib.core.compiling import compiled

LANES = 32
CACHE_LINE = 64  # bytes
LARGEST_EXPONENT = 256  # beyond which `exp` levels off


def compiled_for_lanes(function: Callable[..., Any]) -> Any:
    """Compile `function`. numba watches only its own file, so the kept code is named after this one's too."""
    name = function.__qualname__
    function.__qualname__ += f"_{Path(__file__).stat().st_mtime_ns}"
    dispatcher = compiled(nogil=True, error_model="numpy")(function)
    function.__qualname__ = name
    return dispatcher


def load(array: Array, row: int) -> Any:
    """Return a row of a contiguous array (rows, LANES), or the one number that all lanes share in (rows,)."""
    return array[row].copy()


def store(array: Array, row: int, value: Any) -> None:
    array[row] = value


def in_all_lanes(number: Any) -> Any:
    return np.full(LANES, number)


def where(condition: Any, chosen: Any, other: Any) -> Any:
    return np.where(condition, chosen, other)


@compiled(inline="always")
def zeros(rows: int, dtype: Any) -> Array:
    """Return an array (rows, LANES) that starts at a line of the cache, which halves the cost of `load`."""
    room = np.zeros(rows * LANES + CACHE_LINE, dtype)
    skipped = -np.int64(room.ctypes.data) % CACHE_LINE // room.itemsize
    return room[skipped : skipped + rows * LANES].reshape(rows, LANES)


def frexp(x: Any) -> Any:
    """Return m from ½ to 1 and e, for which a positive float64 is m × 2**e."""
    return np.frexp(x)


def random_states(rng: np.random.Generator, *shape: int) -> Array:
    return rng.integers(1, 2**63 - 1, (*shape, LANES)).astype(np.uint64)


@compiled(inline="always")
def uniform(states: Array, scratch: Array) -> Any:
    """Draw from [0, 1) in each lane by Marsaglia's xorshift. A call to NumPy would cost most of the time."""
    for lane in range(LANES):
        bits = states[lane]
        bits ^= bits << np.uint64(13)
        bits ^= bits >> np.uint64(7)
        bits ^= bits << np.uint64(17)
        states[lane] = bits
        scratch[0, lane] = np.int32(bits >> np.uint64(41))
    return load(scratch, 0) * 2.0**-23


@compiled(inline="always")
def exp(x: Any) -> Any:
    """Return exp(x / 256) by its series, squared eight times. Up to |x| = 20 it has ten digits right."""
    y = where(x < -LARGEST_EXPONENT, -1, where(x < LARGEST_EXPONENT, x * (1 / LARGEST_EXPONENT), 1))
    result = 1 + y * (
        1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * (1 / 720 + y * (1 / 5040))))))
    )
    for _ in range(8):
        result = result * result
    return result


@compiled(inline="always")
def log(x: Any) -> Any:
    """Return log x to ten digits after the point, by the series of artanh. NaN unless 0 < x < ∞."""
    mantissa, exponent = frexp(x)
    s = (mantissa - 0.5**0.5) / (mantissa + 0.5**0.5)
    y = s * s
    series = 2 + y * (2 / 3 + y * (2 / 5 + y * (2 / 7 + y * (2 / 9 + y * (2 / 11)))))
    return where((x > 0) & (x < np.inf), s * series + (exponent - 0.5) * np.log(2.0), np.nan)


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES))


def _common(*kinds: Any) -> _Lanes | None:
    """Return the widest lanes among `kinds`, which plain numbers do not widen. None if there are no lanes."""
    dtypes = [kind.dtype for kind in kinds if isinstance(kind, _Lanes)]
    widest = [dtype for dtype in (types.float64, types.float32, types.boolean) if dtype in dtypes]
    return _Lanes(widest[0]) if widest else None


def _as(to: _Lanes, context: Any, builder: Any, value: Any, kind: Any) -> Any:
    vector = context.get_value_type(to)
    if not isinstance(kind, _Lanes):
        one = builder.insert_element(
            vector(None), context.cast(builder, value, kind, to.dtype), ir.IntType(32)(0)
        )
        return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), LANES)(None))
    return (builder.fpext if to.dtype == types.float64 else builder.fptrunc)(value, vector)


def _define(function: Any, result: Callable[..., Any], *patterns: tuple[Any, ...]) -> Callable[[Any], None]:
    """Teach numba the `result` type of `function`. The decorated one writes it in LLVM."""

    @infer_global(function)
    class Typing(AbstractTemplate):
        def generic(self, kinds: tuple[Any, ...], keywords: Any) -> Any:
            kind = result(*kinds)
            return None if kind is None else signature(kind, *kinds)

    def register(write: Any) -> None:
        for pattern in patterns:
            lower_builtin(function, *pattern)(write)

    return register


def _operators(functions: tuple[Any, ...], write: Callable[..., Any], result: Any = None) -> None:
    def in_llvm(context: Any, builder: Any, call: Any, values: Any) -> Any:
        to: Any = _common(*call.args)
        return write(
            builder, *(_as(to, context, builder, *pair) for pair in zip(values, call.args, strict=True))
        )

    patterns = [(_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)]
    for function in functions:
        _define(function, lambda *kinds: _common(*kinds) and (result or _common(*kinds)), *patterns)(in_llvm)


def _comparison(function: Any, sign: str) -> None:
    _operators(
        (function,), lambda builder, *values: builder.fcmp_ordered(sign, *values), _Lanes(types.boolean)
    )


_operators((operator.add, operator.iadd), partial(ir.IRBuilder.fadd, flags=["contract"]))
_operators((operator.sub,), partial(ir.IRBuilder.fsub, flags=["contract"]))
_operators((operator.mul, operator.imul), partial(ir.IRBuilder.fmul, flags=["contract"]))
_operators((operator.truediv,), ir.IRBuilder.fdiv)
_operators((operator.and_,), ir.IRBuilder.and_)
_comparison(operator.lt, "<")
_comparison(operator.le, "<=")
_comparison(operator.gt, ">")
_comparison(operator.eq, "==")


def _row_type(array: Any) -> Any:
    if array.layout == "C":
        return _Lanes(array.dtype) if array.ndim == 2 else array.dtype


def _address(context: Any, builder: Any, call: Any, values: Any) -> Any:
    first = context.make_array(call.args[0])(context, builder, values[0]).data
    rows = builder.bitcast(first, context.get_value_type(_row_type(call.args[0])).as_pointer())
    return builder.gep(rows, [context.cast(builder, values[1], call.args[1], types.intp)])


@_define(load, lambda array, row: _row_type(array), (types.Array, types.Integer))
def _load(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, call, values), align=1)


@_define(store, lambda array, row, value: types.none, (types.Array, types.Integer, types.Any))
def _store(context: Any, builder: Any, call: Any, values: Any) -> Any:
    value = _as(_row_type(call.args[0]), context, builder, values[2], call.args[2])
    builder.store(value, _address(context, builder, call, values), align=1)
    return context.get_dummy_value()


@_define(in_all_lanes, _Lanes, (types.Float,))
def _in_all_lanes(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return _as(call.return_type, context, builder, values[0], call.args[0])


@_define(where, lambda condition, *kinds: _common(*kinds), (_Lanes, types.Any, types.Any))
def _where(context: Any, builder: Any, call: Any, values: Any) -> Any:
    chosen, other = (_as(call.return_type, context, builder, values[i], call.args[i]) for i in (1, 2))
    return builder.select(values[0], chosen, other)


@_define(frexp, lambda kind: types.UniTuple(kind, 2), (_Lanes,))
def _frexp(context: Any, builder: Any, call: Any, values: Any) -> Any:
    long, short = (ir.VectorType(ir.IntType(size), LANES) for size in (64, 32))
    bits = builder.bitcast(values[0], long)
    mantissa = builder.or_(builder.and_(bits, long(2**52 - 1)), long(1022 << 52))
    exponent = builder.sub(builder.trunc(builder.lshr(bits, long(52)), short), short(1022))
    parts = builder.bitcast(mantissa, values[0].type), builder.sitofp(exponent, values[0].type)
    return context.make_tuple(builder, call.return_type, parts)
