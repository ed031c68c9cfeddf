"""What every system of the engine says about itself."""

from collections.abc import Callable
from typing import NamedTuple

from defilade.ecs.schedule import Phase
from defilade.ecs.state import State


class System(NamedTuple):
    """`run` is a compiled helper that returns 0 or a request. `reads` and `writes` name arrays of the State.

    What it writes it may also read. The tests hold both lists to the code.
    """

    phase: Phase
    run: Callable[[State], int]
    reads: str
    writes: str
