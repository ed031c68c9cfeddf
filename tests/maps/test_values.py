import csv

import numpy as np
import pytest

from defilade.errors import DefiladeError
from defilade.maps import load_map, read_map

LEGEND = {"0": "open", "1": "wall"}
EXPORT = {"-1": "open", "other": "wall"}


def rows(folder, text, legend=LEGEND, name="a.csv"):
    (folder / name).write_bytes(text.encode())
    return " ".join(str(load_map(folder / name, legend=legend)).split())


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.txt"])
@pytest.mark.parametrize(
    "text",
    [
        "1,0,1\n0,1,1",
        "\ufeff1;0;1\r\n\r\n0;1;1\r\n",
        "1\t0\t1\r0\t1\t1\t",
        "  1, 0, 1,\n  0, 1, 1  \n",
        '"1","0","1"\n"0","1","1"\n',
        "1 0  1\n0 1  1",
        "1.0,0.0,1.0\n0.0,1.0,1.0",
    ],
)
def test_separators_and_spellings(text, name, tmp_path):
    assert rows(tmp_path, text, name=name) == "#.# .##"


@pytest.mark.parametrize("text", ["sep=;\n1,0;0;1\n0;1;1,00", ",,,\n1,0,1,,\n,,\n0,1,1,,\n,,", "Wall,.,#\nOPEN,1,1"])
def test_what_spreadsheets_add(text, tmp_path):
    assert rows(tmp_path, text) == "#.# .##"


@pytest.mark.parametrize("separator", ",;\t ")
def test_grids_that_libraries_write(separator, tmp_path):
    grid = np.random.default_rng(1).integers(0, 2, (7, 9))
    np.savetxt(tmp_path / "a.txt", grid, delimiter=separator)
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(grid)
    for name in ("a.txt", "a.csv"):
        assert (load_map(tmp_path / name, legend=LEGEND).walkable == (grid == 0)).all()


def test_tileds_export(tmp_path):
    text = f"-1,12,{12 - 2**31}\n340,-1,{12 + 2**30}\n"
    assert rows(tmp_path, text, EXPORT) == rows(tmp_path, text, EXPORT, "a.txt") == ".## #.#"
    assert rows(tmp_path, text, EXPORT | {"12": "water"}) == ".~~ #.~"
    assert len(read_map(tmp_path / "a.csv", legend=EXPORT | {"12": "open"}).places("symbol:12")) == 3


def test_empty_cells_can_have_a_tile(tmp_path):
    assert rows(tmp_path, ",x,\n,,\n\nx\n", {"": "open", "x": "wall"}) == ".#. ... #.."
    assert rows(tmp_path, "\tx\t\n\t\t\nx\n", {"": "open", "x": "wall"}) == ".#. ... #.."


@pytest.mark.parametrize(
    ("text", "legend", "message"),
    [
        ("1,0", None, "line 1, column 1: unknown value '1'.*legend"),
        ("-1,3", None, '"-1" = "open", other = "wall"'),
        ("1,0\n\n1,2", LEGEND, "line 3, column 2: unknown value '2'"),
        ("1,,0", EXPORT, 'column 2: the value is empty.*"" = "open"'),
        ("1,0\n1", LEGEND, "line 2 has 1 values but line 1 has 2"),
        ("My map\n1,0", LEGEND, "remove any title"),
        ("2024\n1,0", EXPORT, "remove any title"),
        ("1,0\n(1),#N/A", EXPORT, "line 2, column 1: unknown value"),
        ("a,b,c\nx,.,x", {"other": "wall"}, "line 1 looks like headings"),
        ("0,1,2\n1,-1,1", EXPORT, "line 1 looks like headings"),
        (",,\n", LEGEND, "no rows"),
        pytest.param("1," * 20_000, LEGEND, "too large", id="wide"),
        pytest.param("1 " * 20_000, LEGEND, "too large", id="wide with blanks"),
        pytest.param("1\n" * 20_000, LEGEND, "too large", id="tall"),
        pytest.param("1," + "1" * 200_000, LEGEND, "line 1: field larger", id="long"),
        pytest.param(
            "\n".join(",".join(map(str, range(y, y + 1000))) for y in range(0, 101_000, 1000)),
            EXPORT,
            "too many different values",
            id="varied",
        ),
    ],
)
def test_mistakes_are_explained(text, legend, message, tmp_path):
    with pytest.raises(DefiladeError, match=message):
        rows(tmp_path, text, legend)
