import os
import subprocess
import sys

PROGRAM = """
import numba
from defilade.compiled import kernel
from defilade_tools.terminal import announce_compiling

@kernel
def one(): return 1

@kernel
def two(): return 2

announce_compiling()
announce_compiling()
print(one() + two() + numba.njit(lambda: 3)())
"""


def messages(folder, *arguments):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    (folder / "program.py").write_text(PROGRAM)
    done = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.stdout == "6\n", done.stderr
    return done.stderr.splitlines()


def test_one_message_on_the_first_run_and_none_for_the_users_own_code_on_the_next(tmp_path):
    (message,) = messages(tmp_path, "program.py")
    assert message.startswith("Compiling") and "is kept" in message
    assert messages(tmp_path, "program.py") == []


def test_nothing_is_promised_where_nothing_can_be_kept(tmp_path):
    (message,) = messages(tmp_path, "-c", PROGRAM)  # code with no file has no cache folder
    assert "NUMBA_CACHE_DIR" in message
