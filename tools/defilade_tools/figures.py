"""What every matplotlib figure has in common."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from defilade.errors import DefiladeError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".png", ".svg", ".pdf")


def check_figure_name(file: str | Path) -> None:
    if Path(file).suffix.lower() not in _SUFFIXES:
        raise DefiladeError(f"{file}: a picture's name must end in {', '.join(_SUFFIXES)}")


@contextlib.contextmanager
def new_figure(width: float, height: float) -> Iterator["Figure"]:
    """Draw and save it inside the block, where users' names stay text."""
    import matplotlib
    from matplotlib.figure import Figure  # unlike pyplot, this draws with Agg and never looks for a display

    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield Figure((width, height), dpi=110, layout="constrained")
