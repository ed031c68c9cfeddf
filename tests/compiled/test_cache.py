import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import defilade

PROBE = """
import numpy as np
from defilade.compiled import I64, kernel
from defilade.offsets import offset

@kernel
def read(values: I64):
    return values[offset()]

print(read(np.arange(8)[:3]), len(read.stats.cache_hits))
"""


@pytest.fixture
def run(tmp_path):
    """Runs a kernel in a new process. Gives its result and its cache hits, or else the error."""
    package = tmp_path / "defilade"
    source = Path(defilade.__file__).parent
    shutil.copytree(source / "compiled", package / "compiled", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(source / "errors.py", package)
    (package / "__init__.py").touch()
    (package / "probe.py").write_text(PROBE)

    def run(offset, bounds="0", **variables):
        (package / "offsets.py").write_text(
            f"from defilade.compiled import helper\n@helper\ndef offset(): return {offset}\n"
        )
        environment = os.environ | {"NUMBA_BOUNDSCHECK": bounds, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(
            [sys.executable, "-B", "-m", "defilade.probe"],
            cwd=tmp_path,
            env=environment | variables,
            capture_output=True,
            text=True,
        )
        return done.stdout.split() or done.stderr.splitlines()[-1]

    return run


def test_the_cache_follows_a_callee_in_another_file_and_the_bounds_setting(run):
    assert [run(1), run(1), run(5)] == [["1", "0"], ["1", "1"], ["5", "0"]]
    assert run(5, bounds="1").startswith("IndexError")


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda data: data[:-9], lambda data: data.replace(b"ELF", b"elf") + b"."]
)
def test_a_damaged_file_is_compiled_again_and_replaced(run, tmp_path, damage):
    run(1)
    for file in tmp_path.rglob("*.nb?"):
        file.write_bytes(damage(file.read_bytes()))
    assert [run(1), run(1)] == [["1", "0"], ["1", "1"]]


def test_two_cpu_types_never_write_the_same_file(run, tmp_path):
    names = []
    for cpu in ({}, {"NUMBA_CPU_NAME": "generic"}):
        run(1, **cpu)
        names.append({file.name for file in tmp_path.rglob("*.nbc")})
        shutil.rmtree(tmp_path / "cache")  # as if each began before the other had written
    assert all(names)
    assert not names[0] & names[1]


def test_disabling_the_compiler_is_refused_with_or_without_a_cache(run):
    for _ in range(2):
        assert "DefiladeError: NUMBA_DISABLE_JIT" in run(1, NUMBA_DISABLE_JIT="1")
        run(1)


def test_a_cache_that_can_no_longer_be_written_is_still_read(run, tmp_path):
    """The tests may run as root, whom no permission stops."""
    assert run(1) == ["1", "0"]
    (tmp_path / "sitecustomize.py").write_text(
        "import tempfile\ndef refuse(*args, **keys): raise PermissionError\ntempfile.TemporaryFile = refuse\n"
    )
    read_only = {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path]), "XDG_CACHE_HOME": str(tmp_path / "home")}
    assert run(1, **read_only) == ["1", "1"]
    assert run(2, **read_only) == ["2", "0"]
