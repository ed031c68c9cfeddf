"""Each system's time, against the tick's budget."""

from itertools import cycle

from defilade_tools.viewer.camera import Box
from defilade_tools.viewer.fonts import SMALL
from defilade_tools.viewer.palette import ALARM, DISTINCT, MUTED, RAISED, TEXT, WHITE, faded
from defilade_tools.viewer.pen import Pen
from defilade_tools.viewer.view import Timings

_COLOURS = (*DISTINCT, MUTED, *(faded(colour, 0.5) for colour in DISTINCT))  # there are more systems than hues


def _time(microseconds: float) -> str:
    return f"{microseconds:.0f} µs" if microseconds < 999.5 else f"{microseconds / 1000:,.1f} ms"


def timing_bar(pen: Pen, box: Box, timings: Timings) -> None:
    total = sum(time for _, time in timings.systems)
    is_over = total > timings.budget
    pen.heading("Tick time", box, box.y + 14)
    words = f"{_time(total)} of {_time(timings.budget)}" + ": over budget" * is_over
    pen.text(words, box.x, box.y + 32, ALARM if is_over else TEXT, SMALL, box.width)
    bar, pixels = Box(box.x, box.y + 44, box.width, 10), box.width / max(total, timings.budget)
    pen.box(bar, RAISED, 2)
    rows, width, done = (box.height - 66) // 16, box.width // 2 + 6, 0.0
    for number, ((name, time), colour) in enumerate(zip(timings.systems, cycle(_COLOURS))):
        left, done = round(done * pixels), done + time
        pen.box(Box(bar.x + left, bar.y, round(done * pixels) - left, bar.height), colour)
        if number < 2 * rows:
            x, y = box.x + number // rows * width, box.y + 70 + number % rows * 16
            pen.box(Box(x, y - 4, 8, 8), colour, 2)
            pen.text(name.rpartition("/")[2], x + 13, y, MUTED, SMALL, width - 30 - pen.width(_time(time), SMALL))
            pen.text(_time(time), x + width - 12, y, TEXT, SMALL, align=1)
    pen.box(Box(bar.x + round(timings.budget * pixels) - 2, bar.y - 3, 2, bar.height + 6), WHITE)
