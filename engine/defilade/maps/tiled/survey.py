"""What a Tiled map holds, as the rules that would pick it out."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from defilade.maps.files import listing
from defilade.maps.tiled.model import TiledMap

_TELLING_WORDS = {
    "walls": re.compile("wall|colli[ds]|block|solid|obstacle|impassable|unwalkable", re.IGNORECASE),
    "cover": re.compile("(?<!dis)cover|fence|sandbag|barricade|crate", re.IGNORECASE),
    "slow": re.compile("slow|mud|swamp|marsh|rubble", re.IGNORECASE),
    "water": re.compile("water|river|lake|ocean", re.IGNORECASE),
}
_DENIAL = re.compile("(?<![a-z])(non|no[_ -]|not[_ -])", re.IGNORECASE)


@dataclass(frozen=True)
class Survey:
    """Counts by rule: of tiles on each layer, of tiles and objects with each property, and of objects."""

    layers: Counter[str]
    properties: Counter[str]
    objects: Counter[str]
    mixed: set[str]  # rules for whole object layers that hold several kinds of thing

    def likely_rules(self) -> dict[str, list[str]]:
        """Rules whose names hint at walls, cover, slow ground or water. Only the user can say."""
        rules = [rule for rule in self.layers + self.properties + self.objects if not _DENIAL.search(rule)]
        rules = [rule for rule in rules if rule not in self.mixed]
        likely = {kind: list(filter(words.search, rules)) for kind, words in _TELLING_WORDS.items()}
        return {kind: found for kind, found in likely.items() if found}

    def __str__(self) -> str:
        sections = {"Layers": self.layers, "Properties": self.properties, "Objects": self.objects}
        lines = [
            f"{title}: {listing(f'{rule} ({count:,})' for rule, count in counts.most_common())}"
            for title, counts in sections.items()
        ]
        lines += [f"Likely {kind}: {listing(rules)}" for kind, rules in self.likely_rules().items()]
        return "\n".join(f"  {line}" for line in lines)


def survey(tiled: TiledMap) -> Survey:
    found = Survey(Counter(), Counter(), Counter(), set())
    described = np.unique([0, *(gid for gids in tiled.gids_by_property.values() for gid in gids)])
    uses: Counter[int] = Counter()
    for layer in tiled.tile_layers:
        gids = np.concatenate([np.empty(0, np.uint8), *(patch.gids[patch.gids > 0] for patch in layer.patches)])
        found.layers[f"layer:{layer.path}"] += len(gids)
        numbers, counts = np.unique(gids[np.isin(gids, described)], return_counts=True)
        uses.update(dict(zip(numbers.tolist(), counts.tolist(), strict=True)))
    for name, true_gids in tiled.gids_by_property.items():
        found.properties[f"property:{name}"] = sum(uses[gid] for gid in true_gids)
    for object_layer in tiled.object_layers:
        whole_layer = f"objects:{object_layer.path}/*"
        found.objects[whole_layer] += len(object_layer.objects)
        if len({entry.class_name or entry.name for entry in object_layer.objects} - {""}) > 1:
            found.mixed.add(whole_layer)
        for entry in object_layer.objects:
            found.objects.update(f"objects:{name}" for name in sorted({entry.name, entry.class_name} - {""}))
            found.properties.update(f"property:{name}" for name, true in entry.properties.items() if true)
    return found
