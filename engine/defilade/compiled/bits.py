"""The processor's bit instructions, on 64-bit words."""

from collections.abc import Callable
from typing import Any, cast

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _instruction(emit: Callable[[Any, Any], Any]) -> Callable[[int], int]:
    def typed(typing: Any, word: Any) -> Any:
        return types.int64(types.int64), lambda context, builder, signature, args: emit(builder, args[0])

    return cast(Callable[[int], int], intrinsic(typed))


lowest_bit = _instruction(lambda builder, word: builder.cttz(word, cgutils.false_bit))
top_bit = _instruction(lambda builder, word: builder.sub(word.type(63), builder.ctlz(word, cgutils.false_bit)))
count_bits = _instruction(lambda builder, word: builder.ctpop(word))
