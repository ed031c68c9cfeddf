import os
import shutil
import subprocess
import sys
from pathlib import Path

import defilade

PROBE = """
import numpy as np
from defilade.compiled import flat, kernel
from defilade.offsets import offset

@kernel
def read(values):
    return flat(values)[offset()]

print(read(np.arange(8)[:3]), len(read.stats.cache_hits))
"""


def test_the_cache_follows_a_callee_in_another_file_and_the_bounds_setting(tmp_path):
    package = tmp_path / "defilade"
    shutil.copytree(
        Path(defilade.__file__).parent / "compiled", package / "compiled", ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "__init__.py").touch()
    (package / "probe.py").write_text(PROBE)

    def run(offset, bounds="0"):
        (package / "offsets.py").write_text(
            f"from defilade.compiled import helper\n@helper\ndef offset(): return {offset}\n"
        )
        environment = os.environ | {"NUMBA_BOUNDSCHECK": bounds, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(
            [sys.executable, "-B", "-m", "defilade.probe"],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
        )
        return done.stdout.split() or done.stderr.splitlines()[-1]

    assert [run(1), run(1), run(5)] == [["1", "0"], ["1", "1"], ["5", "0"]]
    assert run(5, bounds="1").startswith("IndexError")
