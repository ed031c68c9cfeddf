"""What a Tiled map or an LDtk level holds, as the rules that would pick it out."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from defilade.maps.files import listing
from defilade.maps.tiled.model import ObjectLayer, TiledMap, TileLayer

_TELLING_WORDS = {
    "walls": re.compile("wall|colli[ds]|block|solid|obstacle|impassable|unwalkable", re.IGNORECASE),
    "cover": re.compile("(?<!dis)cover|fence|sandbag|barricade|crate", re.IGNORECASE),
    "slow": re.compile("slow|mud|swamp|marsh|rubble", re.IGNORECASE),
    "water": re.compile("water|river|lake|ocean", re.IGNORECASE),
}
_DENIAL = re.compile("(?<![a-z])(non|no[_ -]|not[_ -])", re.IGNORECASE)


@dataclass(frozen=True)
class Survey:
    """Counts by rule, of the tiles and objects that it names."""

    layers: Counter[str]
    properties: Counter[str]
    classes: Counter[str]
    shapes: Counter[str]
    objects: Counter[str]
    mixed: set[str]  # rules for whole object layers that hold several kinds of thing

    def likely_rules(self) -> dict[str, list[str]]:
        """Rules whose names hint at walls, cover, slow ground or water. Only the user can say."""
        named_classes = [rule for rule in +self.classes if not rule.rpartition("/")[2].isdecimal()]
        rules = [*(self.layers + self.properties), *named_classes, *(+self.objects)]
        rules = [rule for rule in rules if rule not in self.mixed and not _DENIAL.search(rule)]
        likely = {kind: list(filter(words.search, rules)) for kind, words in _TELLING_WORDS.items()}
        likely["walls"][:0] = ["shapes:*"] if self.shapes else []
        return {kind: found for kind, found in likely.items() if found}

    def __str__(self) -> str:
        sections = {"Layers": self.layers, "Properties": self.properties, "Objects": self.objects}
        sections |= {title: counts for title, counts in (("Classes", self.classes), ("Shapes", self.shapes)) if counts}
        lines = [
            f"{title}: {listing(f'{rule} ({count:,})' for rule, count in counts.most_common())}"
            for title, counts in sections.items()
        ]
        lines += [f"Likely {kind}: {listing(rules)}" for kind, rules in self.likely_rules().items()]
        return "\n".join(f"  {line}" for line in lines)


def survey(tiled: TiledMap) -> Survey:
    found = Survey(Counter(), Counter(), Counter(), Counter(), Counter(), set())
    found.properties.update({f"property:{name}": 0 for name in tiled.gids_by_property})
    properties = _names_by_gid(tiled.gids_by_property)
    # The layers of a Tiled map share their classes.
    tables = {id(layer.gids_by_class): layer.gids_by_class for layer in tiled.tile_layers}
    classes = {key: _names_by_gid(table) for key, table in tables.items()}
    described = {key: np.array(sorted({*names, *properties, *tiled.shaped_tiles})) for key, names in classes.items()}
    for layer in tiled.tile_layers:
        key = id(layer.gids_by_class)
        _count_layer(found, layer, sum(int(np.count_nonzero(patch.gids)) for patch in layer.patches))
        gids = [np.empty(0, np.uint8), *(patch.gids[patch.has(described[key])] for patch in layer.patches)]
        numbers, counts = np.unique(np.concatenate(gids), return_counts=True)
        for gid, count in zip(numbers.tolist(), counts.tolist(), strict=True):
            for name in properties.get(gid, ()):
                found.properties[f"property:{name}"] += 0 if name in layer.properties else count
            for name in classes[key].get(gid, ()):
                found.classes[f"class:{layer.path}/{name}" if name.isdecimal() else f"class:{name}"] += count
            if gid in tiled.shaped_tiles:
                found.shapes[f"shapes:{layer.path}"] += count
    for object_layer in tiled.object_layers:
        _count_objects(found, object_layer)
    return found


def _names_by_gid(gids_by_name: Mapping[str, list[int]]) -> dict[int, list[str]]:
    names: dict[int, list[str]] = {}
    for name, gids in gids_by_name.items():
        for gid in gids:
            names.setdefault(gid, []).append(name)
    return names


def _count_layer(found: Survey, layer: TileLayer, tiles: int) -> None:
    found.layers[f"layer:{layer.path}"] += tiles
    found.properties.update({f"property:{name}": tiles for name in sorted(layer.properties)})
    if layer.class_name:
        found.classes[f"class:{layer.class_name}"] += tiles


def _count_objects(found: Survey, layer: ObjectLayer) -> None:
    whole_layer = f"objects:{layer.path}/*"
    found.objects[whole_layer] += len(layer.objects)
    if layer.class_name:
        found.classes[f"class:{layer.class_name}"] += len(layer.objects)
    if len({entry.class_name or entry.name for entry in layer.objects} - {""}) > 1:
        found.mixed.add(whole_layer)
    for entry in layer.objects:
        found.objects.update(f"objects:{name}" for name in sorted({entry.name, entry.class_name} - {""}))
        found.properties.update(f"property:{name}" for name, true in entry.properties.items() if true)
        if entry.picture:
            found.shapes[f"shapes:{layer.path}"] += 1
