import os
from pathlib import Path

import pytest

# Before numba is imported: in tests, a kernel that reads out of range raises.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")


def pytest_addoption(parser):
    parser.addoption("--shared", type=Path, help="a folder with maps/ and papers/, for the tests that read them")
    parser.addoption("--require-gl", action="store_true", help="fail, not skip, the tests that need OpenGL")
    parser.addoption("--freeze", action="store_true", help="also build a game with PyInstaller, which takes minutes")


@pytest.fixture(scope="session")
def shared(request):
    folder = request.config.getoption("--shared")
    if folder is None:
        pytest.skip("needs the real maps and papers: pass --shared=FOLDER")
    return folder.resolve()
