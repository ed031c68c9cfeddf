"""The example game in a real window. Run as a script, this is the game with a pipe for questions added."""

import os
import queue
import runpy
import subprocess
import sys
import threading
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples/hunted.py"


def desktop_on(display):
    from viewer.desktop import Desktop

    class GameDesktop(Desktop):
        def __init__(self):
            self.display, self._environment = display, os.environ | {"DISPLAY": display}
            self.xdotool("mousemove", 1399, 899)
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self.process = subprocess.Popen([sys.executable, __file__], env=self._environment, text=True, **pipes)

    return GameDesktop()


def _serve():
    import pyglet

    questions = queue.SimpleQueue()
    threading.Thread(target=lambda: [questions.put(line) for line in sys.stdin], daemon=True).start()

    def answer(_):
        (window,) = pyglet.app.windows
        screen = window._event_stack[0]["on_draw"]().__self__

        def finish():
            window.draw(0)
            pyglet.gl.glFinish()
            pyglet.libs.x11.xlib.XSync(window._x_display, False)

        if not questions.empty():
            names = {"viewer": screen, "view": screen.game.player, "game": screen.game, "finish": finish}
            print(repr(eval(questions.get(), names | {"clock": pyglet.clock})), flush=True)

    pyglet.clock.schedule_interval(answer, 0.01)
    runpy.run_path(str(EXAMPLE), run_name="__main__")


if __name__ == "__main__":
    _serve()
