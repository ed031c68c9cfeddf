"""A real `defilade view` under Xvfb. Events go in through xdotool, and state comes out through a pipe.

Run as a script, this is the command line with that pipe added.
"""

import ast
import contextlib
import os
import queue
import select
import subprocess
import sys
import threading
import time

import numpy as np
from PIL import ImageGrab

PATIENCE = 180  # seconds; kernels may be compiling on a busy machine


@contextlib.contextmanager
def xvfb():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            number = server.stdout.readline().strip()
            assert number, "Xvfb did not start"
            yield f":{number}"
        finally:
            server.terminate()


class Desktop:
    def __init__(self, display, folder, *arguments):
        self.display, self._environment = display, os.environ | {"DISPLAY": display}
        self.xdotool("mousemove", 1399, 899)
        self.process = subprocess.Popen(
            [sys.executable, __file__, "view", *map(str, arguments)],
            cwd=folder,
            env=self._environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self):
        try:
            self.id = self.ask("viewer.window._window")
            self.xdotool("windowmove", self.id, 0, 0, "windowfocus", "--sync", self.id)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=self._environment, check=True, timeout=PATIENCE)

    def ask(self, expression):
        """Its value just after a frame, where `viewer`, `player`, `view` and `scene` are in scope."""
        print(expression, file=self.process.stdin, flush=True)
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "the viewer does not answer"
        answer = self.process.stdout.readline()
        assert answer, "the viewer has closed"
        return ast.literal_eval(answer)

    def wait(self, expression):
        deadline = time.monotonic() + PATIENCE / 3
        while not self.ask(f"bool({expression})"):
            assert time.monotonic() < deadline, f"never true: {expression}; {self.ask('repr(view)')}"

    def press(self, *keys, until):
        self.xdotool("key", *keys)
        self.wait(until)

    def place(self, expression):
        """The (x, y) of a complex point."""
        return self.ask(f"[(int(at.real), int(at.imag)) for at in [{expression}]][0]")

    def cell(self, x, y):
        return self.place(f"scene.lens.pixels({complex(x, y)})")

    def button(self, *action):
        return self.place(f"next(box for box, action in scene.buttons if action == {action}).centre")

    def point(self, at):
        self.xdotool("mousemove", *at)
        self.wait(f"view.pointer is not None and abs(view.pointer - {complex(*at)}) <= 1")

    def click(self, at, until, button=1):
        self.xdotool("mousemove", *at, "click", button)
        self.wait(until)

    def drag(self, start, end, until):
        self.xdotool("mousemove", *start, "mousedown", 1, "mousemove", *end, "mouseup", 1)
        self.wait(until)

    def with_shift(self, *arguments, until):
        self.xdotool("keydown", "shift", *arguments, "keyup", "shift")
        self.wait(until)

    def pixels(self):
        """What the X server shows, once the viewer has drawn its present state."""
        width, height = self.ask("finish() or viewer.window.get_size()")
        return np.asarray(ImageGrab.grab((0, 0, width, height), xdisplay=self.display)).astype(int)

    def quit(self):
        self.xdotool("key", "q")
        return self.process.wait(PATIENCE)


def _serve():
    import pyglet

    from defilade_tools.cli import main

    questions = queue.SimpleQueue()
    threading.Thread(target=lambda: [questions.put(line) for line in sys.stdin], daemon=True).start()

    def answer(_):
        (window,) = pyglet.app.windows
        viewer = window._event_stack[0]["on_text"]().__self__
        if not questions.empty() and viewer.drawn == viewer.player.view:

            def finish():
                pyglet.gl.glFinish()
                pyglet.libs.x11.xlib.XSync(window._x_display, False)

            player, scene = viewer.player, viewer.controls.scene
            names = {"viewer": viewer, "player": player, "view": player.view, "scene": scene, "finish": finish}
            print(repr(eval(questions.get(), names)), flush=True)

    pyglet.clock.schedule_interval(answer, 0.01)
    main()


if __name__ == "__main__":
    _serve()
