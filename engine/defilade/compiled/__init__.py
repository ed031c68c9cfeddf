"""What kernels are written with: the decorators, and the memory that they share with Python."""

from defilade.compiled.bits import count_bits, lowest_bit, top_bit
from defilade.compiled.block import Block, Contents, Rows
from defilade.compiled.decorators import direct, helper, inline, kernel, long_kernel
from defilade.compiled.span import F32, F64, I8, I16, I32, I64, U8, copy_items, flat, prefetch, window
from defilade.compiled.struct import UNHASHED, Int8, Int32, Record, Struct, Table

__all__ = [
    "F32", "F64", "I8", "I16", "I32", "I64", "U8", "UNHASHED", "Block", "Contents", "Int8", "Int32", "Record", "Rows",
    "Struct", "Table", "copy_items", "count_bits", "direct", "flat", "helper", "inline", "kernel",
    "long_kernel", "lowest_bit", "prefetch", "top_bit", "window",
]  # fmt: skip
