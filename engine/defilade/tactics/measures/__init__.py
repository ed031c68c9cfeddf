"""The terms. Each file declares a family of them, and is compiled apart from the rest of the engine."""

import importlib
import pkgutil

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
