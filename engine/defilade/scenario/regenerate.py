"""A scenario's generated map, from another seed."""

from msgspec.structs import asdict, replace

from defilade.grid.terrain import Terrain
from defilade.maps import generate_map
from defilade.scenario.scenario import Scenario
from defilade.scenario.schema import Generate, ScenarioSpec, add_links


def regenerated(scenario: Scenario, recipe: Generate) -> tuple[ScenarioSpec, Terrain]:
    """Its spec and its terrain with this recipe. Links and given heights stay. Nothing is checked to fit."""
    spec, old = scenario.spec, scenario.terrain
    terrain = generate_map(**asdict(recipe), tileset=old.tileset)
    if spec.map.heights is not None:
        terrain = Terrain.from_tiles(terrain.tiles, heights=old.heights, tileset=old.tileset)
    add_links(spec, terrain)
    return replace(spec, map=replace(spec.map, generate=recipe)), terrain
