import tracemalloc

import numpy as np
import pytest

from defilade.errors import DefiladeError
from defilade.maps import load_map
from maps.ldtk_files import int_grid, level, write_ldtk
from maps.tiled_files import csv_layer, packed, write_tmj, write_tmx


def assert_refused_cheaply(file, message, rule="layer:*"):
    tracemalloc.start()
    try:
        with pytest.raises(DefiladeError, match=message):
            load_map(file, walls=rule)
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("compression", ["zlib", "gzip", "zstd"])
def test_data_that_inflates_past_its_size(compression, tmp_path):
    data = packed(np.zeros(4 << 20, np.uint32), compression)
    body = f'<layer><data encoding="base64" compression="{compression}">{data}</data></layer>'
    assert_refused_cheaply(write_tmx(tmp_path, body), "inflates past the 24 bytes")


def test_sizes_past_the_limits(tmp_path):
    assert_refused_cheaply(write_tmx(tmp_path, "", 5000, 5000), "5000×5000 cells is too large")
    assert_refused_cheaply(write_tmx(tmp_path, '<layer width="99999" height="9"/>'), "too large")
    assert_refused_cheaply(write_tmx(tmp_path, "<layer/>" * 9, 4096, 4096), "cells in all tile layers")


def test_chunks_far_apart(tmp_path):
    chunks = [{"x": x, "y": 0, "width": 1, "height": 1, "data": [1]} for x in (0, 10**9)]
    assert_refused_cheaply(write_tmj(tmp_path, [{"type": "tilelayer", "chunks": chunks}], infinite=True), "far apart")


def test_too_much_markup(tmp_path):
    assert_refused_cheaply(write_tmx(tmp_path, "<a/>" * 500_000), "500,000 XML elements")
    assert_refused_cheaply(write_tmj(tmp_path, [{}] * 500_000), "JSON objects")
    assert_refused_cheaply(write_tmx(tmp_path, "<layer/>" * 10_001), "10,000 layers")


def test_entities(tmp_path):
    (tmp_path / "a.tmx").write_text('<!DOCTYPE map [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><map>&b;</map>')
    assert_refused_cheaply(tmp_path / "a.tmx", "entities")


@pytest.mark.parametrize("depth", [40, 5000])
def test_deep_nesting(depth, tmp_path):
    assert_refused_cheaply(write_tmx(tmp_path, "<group>" * depth + "</group>" * depth), "too deeply")
    file = write_tmj(tmp_path, "GROUPS")
    file.write_text(file.read_text().replace('"GROUPS"', '[{"type":"group","layers":' * depth + "[]" + "}]" * depth))
    assert_refused_cheaply(file, "too deeply")


@pytest.mark.parametrize("depth", [40, 5000])
def test_deep_class_properties(depth, tmp_path):
    nested = '<properties><property name="a" type="class">' * depth + "</property></properties>" * depth
    assert_refused_cheaply(write_tmx(tmp_path, f"<objectgroup>{nested}</objectgroup>"), "too deeply")
    file = write_tmj(tmp_path, [{"type": "objectgroup", "properties": [{"name": "a", "type": "class", "value": "X"}]}])
    file.write_text(file.read_text().replace('"X"', '{"a":' * depth + "1" + "}" * depth))
    assert_refused_cheaply(file, "too deeply")


def test_a_huge_collision_shape(tmp_path):
    tileset = '<tileset><tile><objectgroup><object width="1e9" height="1e9"/></objectgroup></tile></tileset>'
    file = write_tmx(tmp_path, tileset + csv_layer("a", [[1] * 3] * 2))
    assert_refused_cheaply(file, "cells under the objects or shapes", "shapes:*")


def test_ldtk_past_the_limits(tmp_path):
    file, layer = tmp_path / "a.ldtk", int_grid("a", [[1]])
    assert_refused_cheaply(write_ldtk(file, level("a", [layer], pxWid=10**9)), "too large")
    assert_refused_cheaply(write_ldtk(file, level("a", [layer | {"__cWid": 10**9}])), "too large")
    assert_refused_cheaply(write_ldtk(file, level("a", [layer] * 9, pxWid=65536, pxHei=65536)), "all tile layers")
    assert_refused_cheaply(write_ldtk(file, level("a", [{}] * 500_001)), "500,000")
    file.write_text("{" * 2_000_001)
    assert_refused_cheaply(file, "2,000,000 JSON objects")
    file.write_text('{"a":' + "[" * 100_000)
    assert_refused_cheaply(file, "too deeply")


def test_a_template_that_uses_itself(tmp_path):
    (tmp_path / "a.tx").write_text('<template><object template="a.tx"/></template>')
    file = write_tmx(tmp_path, '<objectgroup><object template="a.tx"/></objectgroup>')
    assert_refused_cheaply(file, "uses a template itself")


def test_objects_that_cover_the_map_many_times(tmp_path):
    objects = [{"name": "w", "width": 10_000, "height": 10_000}] * 100
    file = write_tmj(tmp_path, [{"type": "objectgroup", "objects": objects}], 1000, 1000)
    assert_refused_cheaply(file, "cells under the objects", "objects:w")
