"""Defilade: a tactical AI simulation engine.

Names load on first use, so a program that wants only paths never imports the battle, and `--help` imports
no compiler. `__init__.pyi` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
