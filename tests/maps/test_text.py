import os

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
        (".", {" ": "open"}, "not a blank"),
        (".", ["T"], "legend must map"),
    ],
)
def test_bad_rows_are_explained(text, legend, message):
    with pytest.raises(DefiladeError, match=f"^fight.toml: .*{message}"):
        parse_rows(text, legend=legend, source="fight.toml")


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
