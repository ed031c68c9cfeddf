"""python -m benchmarks [SUITE ...] [--shared FOLDER] [--out FILE]"""

import argparse
import gc
import importlib
import importlib.metadata
import os
import platform
from pathlib import Path

SUITES = ("paths", "arrays", "battle", "replays", "viewer", "sweeps", "rl", "commands", "memory", "paper", "tactics")
_PACKAGES = ("numba", "numpy", "scipy", "pyastar2d", "w9-pathfinding", "dijkstra3d", "tcod", "magent2")


def main() -> None:
    parser = argparse.ArgumentParser(description="Run Defilade beside its peers.")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}; by default, all")
    parser.add_argument("--shared", type=Path, help="a folder with maps/movingai and papers")
    parser.add_argument("--out", type=Path, help="write the figures here, as Markdown")
    options = parser.parse_args()
    if strays := set(options.suites) - set(SUITES):
        parser.error(f"no suite called {', '.join(strays)}")
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in _PACKAGES)
    page = [
        "# Benchmarks\n",
        "`make bench SHARED=FOLDER` writes this page in one run; `FOLDER/maps/movingai` holds Moving AI "
        "maps (N. Sturtevant, "
        '"Benchmarks for Grid-Based Pathfinding", 2012). Every figure is through the public Python API with default '
        "settings, unless its section says otherwise. Trust the ratios more than the times.\n",
        f"Measured on {os.cpu_count()} {platform.machine()} cores under {platform.system()}, with Python "
        f"{platform.python_version()}, {versions}.\n",
    ]
    for suite in options.suites or SUITES:
        print(suite)
        gc.collect()
        gc.freeze()  # or one suite's leftovers make a collection in the next take 100 ms, on either side
        page += [section.markdown() for section in importlib.import_module(f"benchmarks.{suite}").run(options.shared)]
    if options.out:
        options.out.write_text("\n".join(page), encoding="utf-8")


main()
