"""The `defilade` command, each time in a process of its own, but forked from one that has its kernels loaded."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver" if os.name == "posix" else "spawn")
if os.name == "posix":
    _CONTEXT.set_forkserver_preload(["forked_server"])


def _run(arguments, folder, streams, environment):
    from defilade_tools.cli import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for number in (1, 2):
        os.dup2(os.open(Path(streams, str(number)), os.O_WRONLY | os.O_CREAT), number)
    sys.argv = ["defilade", *arguments]
    main()


def run_command(*arguments, cwd="."):
    """As `subprocess.run`, with its output as text."""
    arguments, path = list(map(str, arguments)), os.environ.get("PYTHONPATH")
    with tempfile.TemporaryDirectory() as streams:
        process = _CONTEXT.Process(target=_run, args=(arguments, Path(cwd).resolve(), streams, dict(os.environ)))
        os.environ["PYTHONPATH"] = str(Path(__file__).parent)  # for the server, which ignores `sys.path`
        try:
            process.start()
        finally:
            os.environ.pop("PYTHONPATH") if path is None else os.environ.update(PYTHONPATH=path)
        process.join()
        output = (Path(streams, number).read_text("utf-8") for number in "12")
        return subprocess.CompletedProcess(arguments, process.exitcode, *output)
