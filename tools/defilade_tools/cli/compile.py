"""`defilade compile`."""

from defilade.errors import DefiladeError
from defilade_tools.terminal import progress, say


def compile_command() -> None:
    """Compile every kernel now, so that no later run stops for one. The install may then be made read-only."""
    from defilade.battle.preloading import compile_kernels
    from defilade.compiled.pieces import pieces_under

    pieces = pieces_under("")
    missing = [each for each in pieces if not each.is_compiled]
    if not all(each.kernel().can_save for each in missing):
        raise DefiladeError("there is no folder to keep the kernels in; set NUMBA_CACHE_DIR to one that can be written")
    if missing:
        say(f"Compiling {len(missing)} of {len(pieces)} kernels. All of them take about a minute.")
    with progress("Kernels", len(pieces)) as show:
        compile_kernels(lambda done, _: show(done))
    if unsaved := [each for each in pieces if not each.kernel().is_saved]:
        raise DefiladeError(f"{len(unsaved)} kernels could not be saved; is the disk full?")
    print(f"All {len(pieces)} kernels are compiled for this processor.")
