"""What the process that `forked.py` forks from has loaded."""

import defilade
import defilade.replay
import defilade_tools.cli  # noqa: F401

defilade.compile_kernels()
