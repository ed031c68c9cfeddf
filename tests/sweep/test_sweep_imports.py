import sys
import zipfile

import pytest

from defilade.errors import DefiladeError
from defilade_tools.sweep import sweep
from defilade_tools.sweep.fingerprint import fingerprint
from defilade_tools.sweep.plan import make_plan
from sweep.sweep_scenes import write_duel

MODULES = {
    "leaf.py": "X = 1",
    "unused.py": "X = 1",
    "middle.py": "import middle\ndef later():\n    from leaf import X",
    "box/__init__.py": "X = 1",
    "box/outer.py": "from . import inner",
    "box/inner.py": "X = 1",
    "space/deep/part.py": "X = 1",
    "site-packages/bought/__init__.py": "",
    "site-packages/bought/part.py": "X = 1",
}


@pytest.fixture
def library(tmp_path, monkeypatch):
    folder = tmp_path / "library"
    for name, text in MODULES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.syspath_prepend(folder / "site-packages")
    yield folder
    for name in ("leaf", "middle"):
        sys.modules.pop(name, None)


def identity(file):
    return fingerprint(make_plan(file, {}, {}, swap_sides=False))


@pytest.mark.parametrize(
    ("statement", "edited"),
    [
        ("import leaf as other", "leaf.py"),
        ("import middle", "leaf.py"),
        ("from box import outer", "box/inner.py"),
        ("import box.outer", "box/__init__.py"),
        ("from space.deep.part import X", "space/deep/part.py"),
        ("import importlib; importlib.import_module('leaf')", "leaf.py"),
        ("import bought", "site-packages/bought/part.py"),
    ],
)
def test_an_edit_to_an_imported_module_makes_another_sweep(tmp_path, library, statement, edited):
    file = write_duel(tmp_path, each_battle=statement)
    before = identity(file)
    (library / "unused.py").write_text("X = 2")
    assert identity(file) == before
    (library / edited).write_text("X = 2")
    assert identity(file) != before


def test_a_module_in_a_zip_file_counts(tmp_path, monkeypatch):
    file, identities = write_duel(tmp_path, each_battle="import zipped"), set()
    monkeypatch.syspath_prepend(tmp_path / "a.zip")
    for value in (1, 2):
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            archive.writestr("zipped.py", f"X = {value}")
        identities.add(identity(file))
    assert len(identities) == 2


def test_rows_from_a_module_that_is_already_imported_do_not_mix(tmp_path, library):
    file, out = write_duel(tmp_path), tmp_path / "out.csv"
    with (tmp_path / "tactics.py").open("a") as script:
        script.write("import middle\nmiddle.later()\n")
    notes = []
    assert not sweep(file, seeds=1, out=out, on_note=notes.append).failures
    assert not notes
    saved = out.read_bytes()
    (library / "leaf.py").write_text("X = 2")
    with pytest.raises(DefiladeError, match="a module that its scripts import"):
        sweep(file, seeds=2, out=out)
    assert out.read_bytes() == saved


def test_an_import_that_cannot_be_foreseen_is_pointed_out_once(tmp_path, library):
    notes = []
    file = write_duel(tmp_path, each_battle="__import__('le' + 'af'); import fractions, scipy.special")
    assert not sweep(file, seeds=3, workers=1, on_note=notes.append).failures
    assert ["imported leaf" in note for note in notes] == [True]
