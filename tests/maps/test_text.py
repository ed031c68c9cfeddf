import os
import pickle

import pytest

from defilade.errors import DefiladeError
from defilade.maps import load_map, parse_rows, read_map

CLEAN = ".#,\n~o+"
MOVING_AI = "type octile\nheight 2\nwidth 4\nmap\n.GS@\nOTW.\n"


@pytest.mark.parametrize(
    "text", [CLEAN, "\n  .#,\n\t~o+\n\n", ".#,  \n\n~o+\t", ".#,\r\n~o+\r\n", ".#,\r~o+", "\ufeff" + CLEAN]
)
def test_untidy_rows_read_as_clean_ones(text, tmp_path):
    assert str(parse_rows(text)) == CLEAN
    for name in ("é a.TXT", "a.map"):
        (tmp_path / name).write_bytes(text.encode())
        assert str(load_map(tmp_path / name)) == CLEAN


def test_a_legend_adds_and_replaces_characters():
    assert str(parse_rows("█🌲o.", legend={"█": "Wall", "🌲": "cover", "o": "water"})) == "#o~."


@pytest.mark.parametrize(
    ("text", "legend", "message"),
    [
        ("\r\n  ...\r\n  .X.", None, "line 3, column 4: unknown map character 'X'"),
        (". .", None, "line 1, column 2: unknown map character ' '"),
        ("..\0", None, r"column 3: unknown map character '\\x00'"),
        ("...\n\n..", None, "line 3 has 2 cells but line 1 has 3"),
        (" \n", None, "no rows"),
        (["..."], None, "one string"),
        pytest.param("." * 16_385, None, "too large", id="wide"),
        pytest.param(".\n" * 16_385, None, "too large", id="tall"),
        (".", {"T": "wal"}, "legend 'T': .*did you mean 'wall'"),
        (".", {"TT": "wall"}, "one character"),
        (".", {"\t": "open"}, "can be seen, a blank"),
        ("##\n ##", None, "indent is uneven: line 2 is indented by 1 and line 1 by 0.*legend"),
        ("\t ##\n\t##", None, "indent is uneven"),
        ("#\t#", {" ": "open", "other": "wall"}, "column 2.*blanks for tabs"),
        ("###\n\n# #", {" ": "open"}, "line 2 is empty"),
        (" #\n\n##\n\n #", {" ": "open"}, "line 2 is empty"),
        pytest.param(" #\n" * 16_385, {" ": "open"}, "too large", id="tall with blanks"),
        pytest.param("#" * 9000 + "\n#" * 9000, {" ": "open"}, "too large", id="too large once filled"),
        ("#,#,#\n#,.,#", None, 'comma.*format = "csv".*format = "text"'),
        (",1,0\n,0,1", {"0": "open", "1": "wall"}, "column 1: the value is empty"),
        ("wall,open", None, 'unknown map character .*format = "csv"'),
        (".", ["T"], "legend must map"),
    ],
)
def test_bad_rows_are_explained(text, legend, message):
    with pytest.raises(DefiladeError, match=f"^fight.toml: .*{message}"):
        parse_rows(text, legend=legend, source="fight.toml")


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("####\n#  #   \n##", "#### #~~# ##~~"),
        ("\n\n  ##\r\n ###\t\r\n\r\n", "~~## ~###"),
        (" #\n\n##", "~# ~~ ##"),
        ("##\n \n##", "## ~~ ##"),
        ("   \n# #\n   \n \n", "~~~ #~# ~~~"),
    ],
)
def test_blanks_as_cells(text, rows, tmp_path):
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert str(load_map(tmp_path / "a.txt", legend={" ": "water"})).split() == rows.split()
    assert str(parse_rows(text, legend={" ": "water"})).split() == rows.split()


def test_rows_in_a_program_lose_the_indent_of_their_quotes():
    assert str(parse_rows("\n     #\n    ##\n    ", legend={" ": "open"})) == ".#\n##"
    assert str(parse_rows(".#\n    ##\n    ")) == ".#\n##"


@pytest.mark.parametrize("text", [".,.,.\n.,.,.", "#,.,#", ".,#\n#,.", "#,#,#\n#...#"])
def test_stripes_of_slow_ground_are_still_rows(text):
    assert str(parse_rows(text)) == text


def test_format_or_the_legend_says_what_commas_are():
    text, digits = "#,#,#\n#,.,#", {"0": "open", "1": "wall"}
    assert str(parse_rows(text, format="csv")) == "###\n#.#"
    assert str(parse_rows(text, format="text")) == str(parse_rows(text, legend={",": "slow"})) == text
    assert str(parse_rows("1,0", legend=digits, format="text")) == "#,."
    assert str(parse_rows("11,01\n10,11", legend=digits)) == "##,.#\n#.,##"


def test_letters_are_places(tmp_path):
    (tmp_path / "a.txt").write_text("A.x\n#AB")
    level = read_map(tmp_path / "a.txt", legend={"A": "open", "B": "slow", "C": "open", "other": "cover"})
    assert str(level.terrain) == "..o\n#.,"
    assert [cells.tolist() for cells in pickle.loads(pickle.dumps(level)).places("symbol:A")] == [[[0, 0]], [[1, 1]]]
    for rule in ("symbol:C", "symbol:a"):
        with pytest.raises(DefiladeError, match=r"matches no cell.*symbol:A \(2\), symbol:B \(1\)"):
            level.places(rule)
    (tmp_path / "a.txt").write_text(("." * 400 + "\n") * 400)
    with pytest.raises(DefiladeError, match="160,000 cells; the limit is 100,000"):
        read_map(tmp_path / "a.txt").places("symbol:.")


def test_a_format_can_be_named(tmp_path):
    file = tmp_path / "a.lvl"
    file.write_text(MOVING_AI)
    assert str(load_map(file, format="MovingAI")) == "...#\n##~."
    file.write_text(CLEAN)
    assert str(load_map(file, format="text")) == str(load_map(file, format=".txt")) == CLEAN
    mistakes = [
        ({}, "give its format: one of text, csv"),
        ({"format": "tilde"}, "did you mean 'tiled'"),
        ({"format": 1}, "must be one of"),
        ({"format": "png"}, "not a readable PNG"),
        ({"format": "text", "threshold": 0}, "threshold is for PNG"),
        ({"format": "text", "level": "a"}, "level is for LDtk"),
        ({"format": "text", "floor": "layer:*"}, "rules for Tiled"),
    ]
    for keys, message in mistakes:
        with pytest.raises(DefiladeError, match=message):
            load_map(file, **keys)


def test_moving_ai(tmp_path):
    file = tmp_path / "a.map"
    file.write_text(MOVING_AI)
    assert str(load_map(file)) == "...#\n##~."
    assert str(load_map(file, legend={"S": "slow", "T": "cover"})) == "..,#\n#o~."


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("height 2", "height 3", "says 4×3 cells but the rows hold 4×2"),
        ("height 2", "height 99999999", "too large"),
        ("height 2", "width 4", "starts with the lines"),
        ("OTW", "OXW", "line 6, column 2"),
    ],
)
def test_bad_moving_ai_is_explained(old, new, message, tmp_path):
    (tmp_path / "a.map").write_text(MOVING_AI.replace(old, new))
    with pytest.raises(DefiladeError, match=message):
        load_map(tmp_path / "a.map")


def test_files_that_cannot_be_maps(tmp_path):
    (tmp_path / "folder.txt").mkdir()
    (tmp_path / "wide.txt").write_text("...", "utf-16")
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(1 << 28)
    causes = {"folder.txt": "regular", "wide.txt": "UTF-8", "huge.txt": "too large", "no.txt": "no such", "a.b": ".tmx"}
    for name, cause in causes.items():
        with pytest.raises(DefiladeError, match=f"{name}: .*{cause}"):
            load_map(tmp_path / name)
    for path in (None, "a\0.txt"):
        with pytest.raises(DefiladeError):
            load_map(path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe.txt")
    with pytest.raises(DefiladeError, match="not a regular file"):
        load_map(tmp_path / "pipe.txt")


def test_rules_need_a_tiled_map(tmp_path):
    file = tmp_path / "a.txt"
    file.write_text(CLEAN)
    assert read_map(file).files == (file,)
    with pytest.raises(DefiladeError, match="rules for Tiled maps"):
        load_map(file, walls="layer:a")
    with pytest.raises(DefiladeError, match="needs a Tiled map"):
        read_map(file).places("objects:spawn")
