"""python -m benchmarks [SUITE ...] [--shared FOLDER] [--out FILE], or python -m benchmarks --against COMMIT"""

import argparse
import gc
import importlib
import importlib.metadata
import os
import platform
import subprocess
import sys
import time
import traceback
from pathlib import Path

from benchmarks import baseline, page

_PACKAGES = ("numba", "numpy", "scipy", "pyastar2d", "w9-pathfinding", "dijkstra3d", "tcod", "magent2")


def _machine() -> str:
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in _PACKAGES)
    return (
        f"{os.cpu_count()} {platform.machine()} cores under {platform.system()}, with Python "
        f"{platform.python_version()}, {versions}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Run Defilade beside its peers.")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(page.SUITES)}; by default, all")
    parser.add_argument("--shared", type=Path, help="a folder with maps/movingai and papers")
    parser.add_argument("--out", type=Path, help="a Markdown page: these suites' figures are replaced, the rest kept")
    parser.add_argument("--against", metavar="COMMIT", help="only print ticks, batches and copies beside this commit's")
    options = parser.parse_args()
    if options.against is not None:
        if options.suites or options.out:
            parser.error("--against only prints its own workloads, so it takes no suites and no --out")
        try:
            folder = baseline.export(options.against)
        except subprocess.CalledProcessError:
            parser.error(f"git cannot export the engine and scenarios of {options.against!r}")
        importlib.import_module("benchmarks.against").compare(folder)
        return
    if strays := set(options.suites) - set(page.SUITES):
        parser.error(f"no suite called {', '.join(strays)}")
    machine, failed = _machine(), []
    for suite in options.suites or page.SUITES:
        print(suite, flush=True)
        start = time.perf_counter()
        gc.collect()
        gc.freeze()  # or one suite's leftovers make a collection in the next take 100 ms, on either side
        try:
            sections = list(importlib.import_module(f"benchmarks.{suite}").run(options.shared))
        except Exception:  # the other suites' minutes are not lost with it
            traceback.print_exc()
            failed.append(suite)
            continue
        print(f"  took {time.perf_counter() - start:.0f} s")
        if options.out:
            page.write(options.out, suite, machine, sections)
    if failed:
        sys.exit(f"These suites failed, so their figures were not replaced: {' '.join(failed)}")


main()
