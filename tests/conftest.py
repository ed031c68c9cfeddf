import os
import subprocess
import sys
from pathlib import Path

import pytest

# Before numba is imported: in tests, a kernel that reads out of range raises.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or each new process starts threads that only spin


def pytest_addoption(parser):
    parser.addoption("--shared", type=Path, help="a folder with maps/ and papers/, for the tests that read them")
    parser.addoption("--require-gl", action="store_true", help="fail, not skip, the tests that need OpenGL")
    parser.addoption("--train", action="store_true", help="also run the training recipes, which need the extra train")
    parser.addoption("--freeze", action="store_true", help="also build a game with PyInstaller, which takes minutes")


def pytest_sessionstart(session):
    """Before workers start, or each would compile the same kernels."""
    if getattr(session.config.option, "numprocesses", None) and not hasattr(session.config, "workerinput"):
        subprocess.run([sys.executable, "-c", "import defilade; defilade.compile_kernels()"], check=True)


@pytest.fixture(scope="session")
def shared(request):
    folder = request.config.getoption("--shared")
    if folder is None:
        pytest.skip("needs the real maps and papers: pass --shared=FOLDER")
    return folder.resolve()
