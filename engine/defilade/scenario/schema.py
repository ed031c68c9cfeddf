"""The keys of a scenario file. The JSON Schema and the reference page come from these."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from msgspec import Meta, field

from defilade.ecs.presets import PRESETS
from defilade.ecs.specs import Area, Components, Name, Point, Rules, Targeting, Threat, Tick, UnitType
from defilade.grid.angles import Compass
from defilade.grid.links import LEAST_LINK_COST, MOST_LINK_COST
from defilade.grid.relief import MAX_HEIGHT
from defilade.grid.terrain import Terrain
from defilade.grid.tiles import MAX_TILES, Tileset, TileSpec
from defilade.limits import MAX_LINKS, MAX_SIDE, MAX_TEAMS, MAX_THREATS, MAX_TICKS, MAX_UNITS
from defilade.maps.formats import FormatName, Gaps
from defilade.mistakes import at, convert
from defilade.spec import Spec, about

FORMAT = 1
MapSide = Annotated[int, Meta(ge=1, le=MAX_SIDE)]
MapRules = str | list[str]


class Generate(Spec, frozen=True):
    kind: Annotated[Literal["town", "caves", "scatter", "hills"], about("The style of map.")]
    width: Annotated[MapSide, about("In cells.")] = 60
    height: Annotated[MapSide, about("In cells.")] = 40
    seed: Annotated[int, about("The map's own; a battle's seed does not change it.", 0)] = 0
    mirror: Annotated[Literal["x", "y", "xy"] | None, about("Left to right, top to bottom, or both.")] = None
    density: Annotated[Annotated[float, Meta(ge=0, le=1)] | None, about("How much is built on or blocked.")] = None
    relief: Annotated[
        Annotated[float, Meta(ge=0, le=MAX_HEIGHT)] | None,
        about("The highest hill, in cell widths. By default 4 for `hills`, and 0 for the rest."),
    ] = None


class MapSpec(Spec, frozen=True):
    file: Annotated[str | None, about("Relative to this file. Give one of `file`, `rows` and `generate`.")] = None
    rows: Annotated[str | None, about("The map as text, a line a row.")] = None
    generate: Annotated[Generate | None, about("A seeded map.")] = None
    format: Annotated[FormatName | None, about("Of `file` or `rows`. By default the file's extension says.")] = None
    level: Annotated[str | None, about("LDtk: which level, if the project has several.")] = None
    walls: Annotated[MapRules, about("Tiled and LDtk: [rules](maps.md#rules), such as `layer:Walls`.")] = []
    cover: Annotated[MapRules, about("Rules for low cover.")] = []
    slow: Annotated[MapRules, about("Rules for slow ground.")] = []
    water: Annotated[MapRules, about("Rules for water.")] = []
    floor: Annotated[MapRules, about("Rules for the floor. Ground with none is wall.")] = []
    rules: Annotated[dict[str, MapRules], about("Rules for any tile, by name. They win over those above.")] = {}
    legend: Annotated[
        dict[str, str], about("The tile of each extra character, value or colour; `other` stands for the rest.")
    ] = {}
    threshold: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None, about("PNG and PGM: a wall where the darkness is greater.")
    ] = None
    heights: Annotated[
        str | list[list[float]] | None,
        about("A [file](maps.md#heights) of the map's size, or a list of rows. Alone, it makes a map of open ground."),
    ] = None
    height_scale: Annotated[
        Annotated[float, Meta(ge=0, le=MAX_HEIGHT)] | None, about("Cell widths in one unit of `heights`. By default 1.")
    ] = None
    gaps: Annotated[Gaps, about("Where `heights` has no data: refuse it, or fill in from the cells round.")] = "error"


class SquadSpec(Spec, frozen=True):
    unit: Annotated[str, about("A name from `units`.")]
    area: Annotated[
        Area | str,
        about("`[x, y, width, height]`, or a map rule. Units start on random cells of it that they can enter."),
    ]
    count: Annotated[
        Annotated[int, Meta(ge=1, le=MAX_UNITS)] | None, about("By default 1, or one for each object of a rule.")
    ] = None
    behaviour: Annotated[str, about("A stock behaviour, or one from `scripts`.")] = "stand"
    goal: Annotated[Point | str | None, about("`[x, y]`, or a map rule for the middle of its first object.")] = None
    targeting: Annotated[
        Targeting | None,
        about("How it picks [targets](rules.md#combat). By default its behaviour's way, or `nearest`."),
    ] = None
    params: Annotated[dict[str, Any], about("Keyword arguments of the behaviour.")] = {}
    components: Components = {}
    name: Annotated[Name | None, about("For `sim.squad(name)`. By default `TEAM-squad-N`, counted from 1.")] = None
    arrives: Annotated[Tick, about("Makes it reinforcements, which come at this tick.")] = 0
    facing: Annotated[
        Compass | Annotated[float, Meta(ge=-360, le=360)] | None,
        about("Or degrees clockwise from east. By default, towards the middle of the map."),
    ] = None


class TeamSpec(Spec, frozen=True):
    squads: Annotated[list[SquadSpec], about("Units that share a type and a behaviour. Empty if all will be spawned.")]
    heat_weight: Annotated[float, about("A cell costs its terrain plus this times its heat.", 0, 10_000)] = 4.0
    allies: Annotated[list[str], about("Teams on its side. It is mutual, and an ally's ally is an ally.")] = []
    neutral: Annotated[bool, about("It fights nobody, is no target, and is not needed for an ending.")] = False
    commander: Annotated[
        str, about("A stock [commander](stock.md#commanders), or one from `scripts`. By default it has none.")
    ] = ""
    commander_params: Annotated[dict[str, Any], about("Keyword arguments of the commander.")] = {}


class ChangeSpec(Spec, frozen=True):
    tick: Annotated[Tick, about("When it happens.")]
    area: Annotated[Area | str, about("`[x, y, width, height]`, or a map rule.")]
    to: Annotated[str, about("The new tile: a built-in one, or one of `tiles`.")] = "open"


class LinkSpec(Spec, frozen=True):
    start: Annotated[Point, about("`[x, y]`.")] = field(name="from")
    end: Annotated[Point, about("`[x, y]`.")] = field(name="to")
    cost: Annotated[float, about("Of the whole step, and so its time.", LEAST_LINK_COST, MOST_LINK_COST)] = 1.0
    one_way: Annotated[bool, about("It cannot be taken back.")] = False


class ObjectiveSpec(Spec, frozen=True):
    area: Annotated[Area | str, about("`[x, y, width, height]`, or a map rule for the box round its first object.")]
    name: Annotated[str, about("For the viewer.")] = ""
    points: Annotated[int, about("Scored each tick by a side that is alone in it.", 0, 1_000_000)] = 1
    teams: Annotated[list[str], about("Those that can score here. By default, all.")] = []


class ScenarioSpec(Spec, frozen=True):
    map: Annotated[MapSpec, about("The terrain.")]
    units: Annotated[dict[Name, UnitType], about("Unit types, by name.")]
    teams: Annotated[
        dict[Name, TeamSpec],
        Meta(min_length=1, max_length=MAX_TEAMS),
        about("By name. Each fights all but its allies and neutrals."),
    ]
    format: Annotated[Literal[1], about("The version of this format.")] = 1
    description: Annotated[str, about("Shown by `defilade list`.")] = ""
    max_ticks: Annotated[int, about("The battle is a draw if it lasts this long.", 1, MAX_TICKS)] = 2000
    score_to_win: Annotated[int, about("Points from objectives that end the battle.", 1, 10**15)] = 100
    scripts: Annotated[list[str], about("Python files with behaviours and plugins, relative to this file.")] = []
    mechanics: Annotated[
        list[Literal["armour", "shields", "morale"]],
        about("[Ready-made rules](../guides/own-rules.md#ready-made-mechanics), in order."),
    ] = []
    tiles: Annotated[
        dict[Name, TileSpec],
        Meta(max_length=MAX_TILES),
        about("New kinds of ground, and changes to the built-in ones."),
    ] = {}
    rules: Annotated[Rules, about("Numbers that hold for the whole battle.")] = field(default_factory=Rules)
    links: Annotated[list[LinkSpec], Meta(max_length=MAX_LINKS), about("Stairs, ladders, portals and drops.")] = []
    threats: Annotated[list[Threat], Meta(max_length=MAX_THREATS), about("Known to all teams.")] = []
    changes: Annotated[list[ChangeSpec], about("Doors that open and walls that fall.")] = []
    objectives: Annotated[list[ObjectiveSpec], Meta(max_length=1000), about("Areas to hold.")] = []
    entities: Annotated[list[Components], about("Entities that are not units, each a table of components.")] = []
    budgets: Annotated[
        dict[str, str], about('For `defilade profile`: `tick` or a system, and a time such as "1ms".')
    ] = {}


def spec_from(data: dict[str, Any]) -> ScenarioSpec:
    """Check a scenario's keys, and fill in from its preset those that it leaves out."""
    spec = convert(data, ScenarioSpec)
    if spec.rules.preset == "none":
        return spec
    preset = PRESETS[spec.rules.preset]
    filled = {
        "rules": {**preset.rules, **data["rules"]},
        "units": {name: preset.fill_armed(keys) for name, keys in data["units"].items()},
        "threats": [preset.fill_armed(keys) for keys in data.get("threats", ())],
    }
    return convert(data | filled, ScenarioSpec)


def tileset_of(spec: ScenarioSpec) -> Tileset:
    with at("tiles"):
        return Tileset(spec.tiles, slow_cost=spec.rules.slow_cost, cover=spec.rules.cover)


def add_links(spec: ScenarioSpec, terrain: Terrain) -> None:
    for number, link in enumerate(spec.links):
        with at("links", number):
            terrain.link(link.start, link.end, link.cost, one_way=link.one_way)


def squads_of(spec: ScenarioSpec) -> Iterator[tuple[tuple[str | int, ...], SquadSpec]]:
    """Each squad, with its key in the file."""
    for name, team in spec.teams.items():
        for number, squad in enumerate(team.squads):
            yield ("teams", name, "squads", number), squad
