"""Hooks that tell PyInstaller what a frozen program needs. It finds them by the `pyinstaller40` entry point."""

from pathlib import Path


def hook_dirs() -> list[str]:
    return [str(Path(__file__).parent)]
