"""Reading the files of one map, each once."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from defilade.errors import DefiladeError
from defilade.maps.files import blaming, printable, read_text
from defilade.maps.tiled import schema
from defilade.maps.tiled.budget import Budget, Limit
from defilade.maps.tiled.tmx import translate_xml

Document = TypeVar("Document", schema.Map, schema.Tileset, schema.Template)


def read_within(file: Path, budget: Budget) -> str:
    """The text of a file that is not empty. Its size is spent from `budget`."""
    text = read_text(file, budget.left(Limit.BYTES))
    budget.spend(Limit.BYTES, len(text))
    if not text or text.isspace():
        raise DefiladeError("the file is empty")
    return text


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """Turn msgspec's errors into a DefiladeError that says that the text is not a valid `what`."""
    try:
        yield
    except msgspec.DecodeError as error:
        raise DefiladeError(f"not a valid {what}: {printable(str(error)[:300])}") from None
    except RecursionError:
        raise DefiladeError("the JSON is nested too deeply") from None


class Documents:
    def __init__(self, budget: Budget) -> None:
        self.files: list[Path] = []
        self._budget = budget
        self._linked: dict[tuple[Path, type], Any] = {}

    def read(self, file: Path, kind: type[Document]) -> Document:
        text = read_within(file, self._budget).lstrip()
        self.files.append(file)
        name = kind.__name__.lower()
        with decoding(f"Tiled {name}"):
            if text.startswith("<"):
                return msgspec.convert(translate_xml(text, name, self._budget), kind, strict=False)
            if '"layerInstances"' in text and '"tilewidth"' not in text:
                raise DefiladeError('it was saved by LDtk, not Tiled; give format = "ldtk"')
            self._budget.spend(Limit.NODES, text.count("{") + text.count("["))
            self._budget.spend(Limit.VALUES, text.count(":"))
            return msgspec.json.decode(text, type=kind, strict=False)

    def follow(self, link: str, origin: Path, kind: type[Document]) -> tuple[Path, Document]:
        """The file that `origin` names with `link`, and what it holds."""
        # Tiled resolves ".." in the text of a path, not through symbolic links.
        file = Path(os.path.normpath(origin.parent / link))
        if (file, kind) not in self._linked:
            self._budget.spend(Limit.LINKED_FILES)
            with blaming(f"{kind.__name__.lower()} {str(file)[:500]}"):
                self._linked[file, kind] = self.read(file, kind)
        return file, self._linked[file, kind]
