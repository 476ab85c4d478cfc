"""A run of floats that compiled loops hold in vector registers, and work on all at once.

Numba vectorises a loop, but keeps no vector from one loop to the next, which a matrix product
needs. LLVM turns these operations into whichever instructions the processor has. Each lane is
worked out alone, so the number of lanes changes no result.
"""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, models, register_model

_CHOSEN = getattr(config, "CPU_FEATURES", None)
_FEATURES = codegen.get_host_cpu_features() if _CHOSEN is None else _CHOSEN
#: Two registers' worth on x86.
LANES = 32 if "+avx512f" in _FEATURES else 16

_VECTOR, _INT = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)
#: Stands for the compiled type in annotations.
Lanes = Any
#: Callers leave out each operation's first argument, which Numba's own hints do not know.
_operation: Any = intrinsic


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, kind: ir.Type) -> Any:
    """Return where the first argument, a contiguous array, has the second as its flat index."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), kind.as_pointer())


def _call(builder: Any, name: str, result: ir.Type, arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@_operation
def load(typing: Any, array: Any, index: Any) -> Any:
    """Return the floats from a flat index on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, _VECTOR), align=4)

    return _LANES(array, types.intp), emit


@_operation
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write the floats from a flat index on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, _VECTOR), 4)

    return types.void(array, types.intp, _LANES), emit


@_operation
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Ask for the cache line at a flat index, which may lie past the array's end."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, ir.IntType(8))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, _INT(0), _INT(2), _INT(1)])

    return types.void(array, types.intp), emit


@_operation
def zeros(typing: Any) -> Any:
    """Return 0 in every lane."""
    return _LANES(), lambda *_: _VECTOR(None)


@_operation
def add_scaled(typing: Any, base: Any, factor: Any, lanes: Any) -> Any:
    """Return `base + factor * lanes`, where `factor` is one number."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        base, factor, lanes = arguments
        first = builder.insert_element(_VECTOR(None), factor, _INT(0))
        factors = builder.shuffle_vector(first, first, ir.VectorType(_INT, LANES)(None))
        return _call(builder, f"llvm.fmuladd.v{LANES}f32", _VECTOR, [factors, lanes, base])

    return _LANES(_LANES, types.float32, _LANES), emit


@_operation
def larger(typing: Any, one: Any, other: Any) -> Any:
    """Return the larger value in each lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _LANES(_LANES, _LANES), emit
