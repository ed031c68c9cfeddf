import functools
import os
import shutil
import subprocess
import sys

import pytest

from defilade.errors import DefiladeError
from defilade_tools.viewer.offscreen import start_drawing
from viewer.battles import write_yard
from viewer.desktop import Desktop, xvfb

_OPEN_A_WINDOW = "from defilade_tools.viewer.context import open_window; open_window((16, 16), True)"


def _do_without(request, reason):
    (pytest.fail if request.config.getoption("--require-gl") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def gl(request):
    try:
        start_drawing()
    except DefiladeError as error:
        _do_without(request, str(error))


@pytest.fixture(scope="session")
def display(request):
    if missing := [program for program in ("Xvfb", "xdotool") if not shutil.which(program)]:
        _do_without(request, f"needs {' and '.join(missing)}")
    with xvfb() as name:
        environment = os.environ | {"DISPLAY": name}
        trial = subprocess.run([sys.executable, "-c", _OPEN_A_WINDOW], env=environment, capture_output=True, text=True)
        if trial.returncode:
            _do_without(request, trial.stderr.splitlines()[-1])
        yield name


@pytest.fixture
def view(display, tmp_path):
    return functools.partial(Desktop, display, tmp_path)


@pytest.fixture
def yard(tmp_path):
    return write_yard(tmp_path)
