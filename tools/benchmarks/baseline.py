"""A commit's engine and the current one, each in a process of its own.

This module must not import the engine: a worker loads it before it knows which engine is its own.
"""

import contextlib
import gc
import importlib
import io
import multiprocessing
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.harness import Made

_FOLDERS = ("engine", "scenarios")


def export(commit: str, repository: Path = Path(__file__).parents[2]) -> Path:
    """A commit's engine and scenarios, in a folder that git ignores. It is kept for its compiled kernels."""
    # By its hash, as a name such as HEAD moves.
    command = ["git", "rev-parse", "--verify", "--short=7", "--end-of-options", f"{commit}^{{commit}}"]
    commit = subprocess.check_output(command, cwd=repository, text=True).strip()
    folder = repository / ".bench_cache" / commit
    if not folder.exists():
        command = ["git", "archive", "--format=zip", commit, *_FOLDERS]
        archive = subprocess.run(command, cwd=repository, stdout=subprocess.PIPE, check=True).stdout
        folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:  # so that half an export is never used
            zipfile.ZipFile(io.BytesIO(archive)).extractall(Path(scratch, commit))
            Path(scratch, commit).rename(folder)
    return folder


def _use_engine(folder: Path | None) -> None:
    if folder is not None:
        sys.path[:0] = [str(folder / name) for name in _FOLDERS]
        found = Path(importlib.import_module("defilade").__file__ or "")
        assert found.is_relative_to(folder), f"the baseline's process loaded {found}"


def _call(work: Callable[..., Made], *arguments: Any) -> Made:
    gc.collect()
    gc.freeze()  # or a collection during the work would walk all of numba's objects
    return work(*arguments)


@contextlib.contextmanager
def worker(folder: Path | None = None) -> Iterator[Callable[..., Any]]:
    """Gives `call(function, *arguments)`, which runs it on the engine in `folder`, or else on the current one."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _use_engine, (folder,)) as pool:
        yield lambda *call: pool.submit(_call, *call).result()
