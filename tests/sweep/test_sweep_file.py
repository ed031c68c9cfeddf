import codecs
import csv
import io
import shutil

import pytest

from defilade.errors import DefiladeError
from defilade_tools.sweep import fingerprint, sweep
from sweep.sweep_scenes import DUEL, WEIGHTS, read_cells, rerun_hash, write_duel


def run(folder, vary=WEIGHTS, **changes):
    """The result, and how many of its battles were already in the file."""
    progress = []
    options = {"seeds": 3, "swap_sides": True, "workers": 1, "out": folder / "out.csv"} | changes
    return sweep(folder / "duel.toml", vary, on_progress=progress.append, **options), progress[0]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = write_duel(tmp_path_factory.mktemp("original")).parent
    return folder, run(folder)[0]


@pytest.fixture
def out(original, tmp_path):
    """A finished sweep, moved to another folder."""
    shutil.copytree(original[0], tmp_path, dirs_exist_ok=True)
    return tmp_path / "out.csv"


def resave(file, change=list, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(change(list(csv.reader(file.read_text("utf-8-sig").splitlines()))))
    file.write_bytes(text.getvalue().encode(encoding))


def outcomes(result):
    return [row.outcome for row in result.rows]


@pytest.mark.parametrize(("cut", "kept"), [(0, 12), (1, 12), (5, 11), (20, 11), (200, 11), (10**6, 0)])
def test_a_cut_file_resumes_to_the_same_bytes(out, cut, kept):
    run(out.parent)
    whole = out.read_bytes()
    out.write_bytes(whole[: max(len(whole) - cut, 0)])
    assert run(out.parent)[1] == kept
    assert out.read_bytes() == whole


def test_a_file_has_one_byte_order_mark_and_resumes_without_it(out):
    run(out.parent)
    whole = out.read_bytes()
    assert whole.startswith(codecs.BOM_UTF8 + b"setting,")
    out.write_bytes(whole.removeprefix(codecs.BOM_UTF8))
    marks = []
    longer = {"seeds": 4, "swap_sides": True, "workers": 1, "out": out}
    sweep(out.parent / "duel.toml", WEIGHTS, on_progress=lambda done: marks.append((done, out.read_bytes())), **longer)
    assert marks[0][0] == 12
    assert marks[-1][1].count(codecs.BOM_UTF8) == out.read_bytes().count(codecs.BOM_UTF8) == 1


def test_more_seeds_extend_a_sweep_and_fewer_lose_nothing(out, original):
    longer, kept = run(out.parent, seeds=5)
    assert kept == 12
    assert longer == run(out.parent, seeds=5, out=None)[0]
    assert outcomes(run(out.parent)[0]) == outcomes(original[1])
    assert len(read_cells(out)) == 20


@pytest.mark.parametrize(
    "saving",
    [
        {"encoding": "utf-8-sig", "quoting": csv.QUOTE_ALL},
        {"lineterminator": "\r"},
        {"change": lambda lines: [lines[0], [""] * 5, *reversed(lines[1:]), lines[1]]},
        {"change": lambda lines: [[*reversed(line), ""] for line in lines]},
        {"change": lambda lines: [[f"{cell}.00" if cell.isdigit() else cell for cell in line] for line in lines]},
    ],
)
def test_a_file_saved_by_a_spreadsheet_resumes(out, original, saving):
    resave(out, **saving)
    result, kept = run(out.parent)
    assert (kept, outcomes(result), result.summaries) == (12, outcomes(original[1]), original[1].summaries)


def assert_refused(out, words, **changes):
    before = out.read_bytes()
    with pytest.raises(DefiladeError, match=words):
        run(out.parent, **changes)
    assert out.read_bytes() == before


@pytest.mark.parametrize(
    ("saving", "words"),
    [
        ({"delimiter": ";"}, "not separated by commas"),
        ({"encoding": "utf-16"}, "not UTF-8"),
        ({"change": lambda lines: [["My sweep"], *lines]}, "column names are on line 2"),
        ({"change": lambda lines: [[*line, "mine"] for line in lines]}, "added columns mine"),
        ({"change": lambda lines: [*lines[:2], [*lines[2], "mine"]]}, "line 3 has a cell outside"),
        ({"change": lambda lines: [line[:6] + line[7:] for line in lines]}, "lost the columns ticks"),
        ({"change": lambda lines: [lines[0], [*lines[1][:6], "999", *lines[1][7:]]]}, "line 2 is not as"),
        ({"change": lambda lines: [["shopping"], ["milk"]]}, "does not have a sweep's column names"),
    ],
)
def test_a_file_that_cannot_resume_is_left_alone(out, saving, words):
    resave(out, **saving)
    assert_refused(out, words)


@pytest.mark.parametrize(
    "changes",
    [
        {"vary": {"teams.blue.heat_weight": [8, 0]}},
        {"vary": {"teams.red.heat_weight": [0, 8]}},
        {"overrides": {"max_ticks": 9}},
        {"swap_sides": False},
    ],
)
def test_other_settings_do_not_mix(out, changes):
    assert_refused(out, "other settings", **changes)


@pytest.mark.parametrize(
    ("name", "old", "new"), [("duel.toml", "33.3", "34"), ("field.txt", "#", "."), ("tactics.py", "hunt", "wait")]
)
def test_a_changed_scenario_does_not_mix(out, name, old, new):
    file = out.parent / name
    file.write_text(file.read_text().replace(old, new))
    assert_refused(out, "another scenario, map or script")


def test_another_engine_does_not_mix(out, monkeypatch):
    monkeypatch.setattr(fingerprint, "engine_digest", lambda: "0123456789")
    assert_refused(out, "another engine version")


def test_a_file_replaced_midway_is_not_overwritten(out):
    def replace(done):
        if done > 12:
            out.unlink()
            out.write_text("mine")

    with pytest.raises(DefiladeError, match="another program replaced it"):
        sweep(out.parent / "duel.toml", WEIGHTS, seeds=6, swap_sides=True, out=out, workers=1, on_progress=replace)
    assert out.read_text() == "mine"


def test_awkward_names_stay_text_and_still_rerun(tmp_path):
    write_duel(tmp_path, DUEL.replace("teams.blue", 'teams."=1+1"').replace("teams.red", 'teams."a.\\n\\u001b,é"'))
    vary = {"description": ["@SUM(A1)", "-2+3"]}
    result, _ = run(tmp_path, vary, seeds=8)
    rows = read_cells(tmp_path / "out.csv")
    assert {row["winner"] for row in rows} >= {"'=1+1", "a.\\n\\x1b,é"}
    assert all(
        cell.isprintable() and not cell.startswith(tuple("=+-@")) for row in rows for cell in (*row, *row.values())
    )
    assert [rerun_hash(row["command"]) for row in rows] == [row["hash"].lstrip("'") for row in rows]
    assert run(tmp_path, vary, seeds=8) == (result, 32)
