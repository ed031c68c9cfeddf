"""Checking the files that a command will write, before it does the work."""

import os
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from defilade.errors import DefiladeError


def check_outputs(outputs: Mapping[str, Path | None], inputs: Iterable[Path] = ()) -> None:
    """Refuse a file that cannot be written, or that would replace an input or another output. Keys are options."""
    given = {option: file for option, file in outputs.items() if file is not None}
    inputs = list(inputs)
    owners: dict[str, str] = {}
    for option, file in given.items():
        # Letter case is ignored, as it is by the usual file systems of macOS and Windows.
        owner = owners.setdefault(os.path.realpath(file).casefold(), option)
        if owner != option:
            raise DefiladeError(f"{owner} and {option} both name {file}; give them different files")
        _check_writable(file)
        if any(_is_same_file(file, source) for source in inputs):
            raise DefiladeError(f"{file}: {option} would overwrite a file that the command reads; give it another name")
        if _is_standard_output(file):
            raise DefiladeError(f"standard output and {option} both go to {file}; give them different files")


def check_standard_output(source: Path) -> None:
    """Refuse to print onto the end of the file that the command reads."""
    if _is_standard_output(source):
        raise DefiladeError(f"standard output goes to {source}, which the command reads; send it somewhere else")


def _is_standard_output(file: Path) -> bool:
    try:
        return _is_same_file(file, sys.stdout.fileno())
    except OSError:  # a caller may have replaced the stream with one that is no file
        return False


def _is_same_file(file: Path, other: Path | int) -> bool:
    try:
        return os.path.samestat(file.stat(), os.stat(other))  # noqa: PTH116  it may be a descriptor
    except OSError:
        return False


def _check_writable(file: Path) -> None:
    try:
        if file.exists() and not file.is_file():
            raise DefiladeError(f"{file}: cannot be written: it is not a regular file")
        tempfile.TemporaryFile(dir=Path(os.path.realpath(file)).parent).close()
    except FileNotFoundError:
        raise DefiladeError(f"{file}: cannot be written: there is no such folder") from None
    except OSError as error:
        raise DefiladeError(f"{file}: cannot be written: {error.strerror}") from None
