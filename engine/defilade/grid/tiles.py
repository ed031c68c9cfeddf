"""The kinds of ground, as rows of one table.

A cell holds a code: the number of its tile, plus SMOKE while smoke lies on it.
"""

import math
import re
from collections.abc import Mapping
from enum import IntEnum
from typing import Annotated, Any, ClassVar, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from defilade.errors import DefiladeError, unknown
from defilade.mistakes import Mistake, at, convert
from defilade.spec import Spec, about

SMOKE = MAX_TILES = 128
CODES = 2 * MAX_TILES
LEAST_COST, MOST_COST = 0.1, 1000
MOST_SIGHT_DEPTH = 16


class Tile(IntEnum):
    """The six tiles that every Tileset begins with.

    - OPEN can be crossed at a cost of 1, and SLOW at a higher cost.
    - WALL stops movement, sight and shots. DOOR is a wall until it is opened.
    - WATER stops movement only. So does COVER, a low wall that shields the units beside it.
    """

    OPEN = 0
    WALL = 1
    SLOW = 2
    WATER = 3
    COVER = 4
    DOOR = 5

    @classmethod
    def named(cls, tile: "Tile | str") -> "Tile":
        """The Tile for `tile`, which is a name in any letter case, or a Tile."""
        return cls(BUILT_IN_TILES.number(tile))


Cost = Annotated[float, Meta(ge=LEAST_COST)]
_Amount = Annotated[float, Meta(ge=0)]


class TileSpec(Spec, frozen=True):
    like: Annotated[str | None, about("An earlier tile, which lends the keys not given. By default `open`.")] = None
    symbol: Annotated[str | None, about("One character, for text maps.")] = None
    colour: Annotated[str | None, about("`#rrggbb`, for pictures and for PNG maps.")] = None
    cost: Annotated[Cost | None, about("And time, to cross it, up to 1,000. Open ground is 1; `inf` stops feet.")] = (
        None
    )
    blocks_sight: Annotated[bool | None, about("Nothing behind it is seen, or aimed at.")] = None
    blocks_shots: Annotated[bool | None, about("It stops shots and splashes, even if it can be seen through.")] = None
    sight_depth: Annotated[
        Annotated[int, Meta(ge=1, le=MOST_SIGHT_DEPTH)] | None,
        about("Cells that sight goes into it. 1 is the same as `blocks_sight`."),
    ] = None
    muffles: Annotated[_Amount | None, about("Cells of its range that a noise loses in it; `inf` stops noise.")] = None
    cover: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None,
        about("The share of hits that it stops: on those in it, or if it stops feet, on those behind it."),
    ] = None
    opens_to: Annotated[str | None, about("The tile that it becomes when a unit opens it.")] = None
    destroyed_to: Annotated[str | None, about("The tile that it becomes when a blast destroys it.")] = None
    toughness: Annotated[_Amount | None, about("The least damage of a blast that destroys it.")] = None


class TileType(NamedTuple):
    """One tile of a Tileset, as `tileset[name]` gives it. An empty string means none.

    - `name`, `symbol` and `colour` identify it in scenarios, text maps and pictures. `like` is the built-in tile that
      it is based on.
    - `cost` is the cost and time of a step into it: 1 for open ground, and inf if it cannot be walked on.
    - `sight_depth` is how many cells sight goes into it, and `blocks_shots` is whether it stops shots and splashes.
    - `muffles` is the cells of range that a noise loses in it, and `cover` is the share of hits that it stops.
    - `opens_to` names the tile that it becomes when opened, and `destroyed_to` the one that it becomes in a blast of at
      least `toughness` damage.
    """

    name: str
    symbol: str = ""
    colour: str = ""  # empty for each picture's own colour of the built-in tile that it is `like`
    like: Tile = Tile.OPEN
    cost: float = 1
    sight_depth: float = math.inf
    blocks_shots: bool = False
    muffles: float = 0
    cover: float = 0
    opens_to: str = ""
    destroyed_to: str = ""
    toughness: float = 50

    @property
    def blocks_sight(self) -> bool:
        """Whether nothing behind it is seen."""
        return self.sight_depth == 1


def _built_in(slow_cost: float, cover: float) -> list[TileType]:
    wall = TileType("wall", "#", "", Tile.WALL, math.inf, sight_depth=1, blocks_shots=True, muffles=math.inf)
    return [
        TileType("open", "."),
        wall,
        TileType("slow", ",", "", Tile.SLOW, slow_cost),
        TileType("water", "~", "", Tile.WATER, math.inf),
        TileType("cover", "o", "", Tile.COVER, math.inf, cover=cover, destroyed_to="open"),
        wall._replace(name="door", symbol="+", like=Tile.DOOR, muffles=5, opens_to="open"),
    ]


def _changed(base: TileType, spec: TileSpec) -> TileType:
    given = {key: value for key, value in msgspec.structs.asdict(spec).items() if value is not None and key != "like"}
    if MOST_COST < given.get("cost", 1) < math.inf:
        raise Mistake(("cost",), f"{spec.cost:g} is over {MOST_COST:,}; to stop feet, write inf")
    if spec.symbol is not None and (len(spec.symbol) != 1 or not spec.symbol.isprintable() or spec.symbol.isspace()):
        raise Mistake(("symbol",), f"{spec.symbol!r} is not one character that can be seen")
    if spec.colour is not None:
        if not re.fullmatch("#[0-9a-fA-F]{6}", spec.colour):
            raise Mistake(("colour",), f"{spec.colour!r} is not a colour such as '#2f5d34'")
        given["colour"] = spec.colour.lower()
    if given.pop("blocks_sight", None) is not None:
        if spec.sight_depth is not None and spec.blocks_sight != (spec.sight_depth == 1):
            raise Mistake(("sight_depth",), "it says otherwise than blocks_sight; give one of the two")
        given.setdefault("sight_depth", 1 if spec.blocks_sight else math.inf)
    tile = base._replace(**given)
    # What stops both feet and sight is a wall, unless it says otherwise.
    if spec.blocks_shots is None and ("cost" in given or "sight_depth" in given) and tile.like == Tile.OPEN:
        tile = tile._replace(blocks_shots=base.blocks_shots or (tile.blocks_sight and tile.cost == math.inf))
    if spec.muffles is None and tile.blocks_shots != base.blocks_shots:
        tile = tile._replace(muffles=math.inf if tile.blocks_shots else 0)
    if spec.toughness is not None and not tile.destroyed_to:
        raise Mistake(("toughness",), "say what it becomes too, as in destroyed_to = 'open'")
    return tile


class Tileset:
    """The tiles that a Terrain is made of: the six of `Tile`, and then your own, in order, up to 128 in all.

    `tiles` has a dict for each name, with the keys of a scenario's `tiles`: `blocks_sight` and the fields of
    `TileType`. A built-in name changes that tile. `slow_cost` is the cost of slow ground, and `cover` is the share of
    hits that low cover stops.

    >>> tileset = Tileset({"hedge": {"symbol": "H", "cost": 3, "blocks_sight": True}})
    >>> tileset.number("hedge"), tileset["hedge"].cost
    (6, 3.0)
    """

    is_immutable: ClassVar[bool] = True

    def __init__(self, tiles: Mapping[str, Any] | None = None, *, slow_cost: float = 2, cover: float = 0.6) -> None:
        self.specs: dict[str, TileSpec] = convert({} if tiles is None else tiles, dict[str, TileSpec])
        self.types = _built_in(slow_cost, cover)
        self._numbers = {tile.name: number for number, tile in enumerate(self.types)}
        seen = set()
        for name, spec in self.specs.items():
            with at(name):
                if not 1 <= len(name) <= 100 or name.casefold() in seen:
                    raise DefiladeError("a tile needs a name of 1 to 100 characters that is its own in any letter case")
                seen.add(name.casefold())
                self._add(name, spec)
        for name in self.specs:
            with at(name):
                self._check(self[name])
        self.names = [tile.name for tile in self.types]
        self.symbols = {tile.symbol: number for number, tile in enumerate(self.types) if tile.symbol}
        # By code
        self.cost, self.sight_depth = self.column("cost"), self.column("sight_depth")
        self.sight_depth[SMOKE:] = 1
        self.walkable, self.transparent = np.isfinite(self.cost), self.sight_depth > 1
        self.blocks_shots = self.column("blocks_shots") != 0

    def _add(self, name: str, spec: TileSpec) -> None:
        number = self._numbers.get(name.casefold(), len(self.types))
        if number == MAX_TILES:
            raise DefiladeError(f"there can be {MAX_TILES} tiles, the built-in ones included")
        if number < len(self.types):
            if spec.like is not None:
                raise Mistake(("like",), "a built-in tile is like no other; give the new tile a name of its own")
            self.types[number] = _changed(self.types[number], spec)
        else:
            with at("like"):
                base = self[spec.like or "open"]
            self.types.append(_changed(base._replace(name=name, symbol=""), spec))
            self._numbers[name.casefold()] = number

    def _check(self, tile: TileType) -> None:
        for other in self.types:
            if other is not tile and other.symbol == tile.symbol != "":
                raise Mistake(("symbol",), f"{tile.symbol!r} is the symbol of {other.name!r} too")
        for key in ("opens_to", "destroyed_to"):
            with at(key):
                if getattr(tile, key) and self[getattr(tile, key)] is tile:
                    raise DefiladeError('it would become itself; for no change, write ""')

    def number(self, tile: Tile | str | int) -> int:
        """The value of `tile` in `Terrain.tiles`, from its name in any letter case, a `Tile`, or the value itself."""
        if isinstance(tile, str) and tile.casefold() in self._numbers:
            return self._numbers[tile.casefold()]
        if isinstance(tile, int | np.integer) and not isinstance(tile, bool) and 0 <= tile < len(self.types):
            return int(tile)
        raise DefiladeError(unknown("tile", tile, (each.name for each in self.types)))

    def column(self, field: str) -> NDArray[np.float64]:
        """One `field` of every tile, such as "cost", as an array to index with `Terrain.codes`.

        A field that names a tile gives that tile's number, or -1 for none.
        """
        values = [getattr(tile, field) for tile in self.types]
        if field in ("opens_to", "destroyed_to"):
            values = [self.number(name) if name else -1 for name in values]
        return np.tile(np.array(values + values[:1] * (MAX_TILES - len(values)), np.float64), CODES // MAX_TILES)

    def colours(self, built_in: Mapping[Tile, tuple[int, ...]]) -> NDArray[np.uint8]:
        """The (red, green, blue) of each tile. One with no colour takes it from `built_in`, by the Tile it is like."""
        rows = [bytes.fromhex(tile.colour[1:]) or bytes(built_in[tile.like][:3]) for tile in self.types]
        return np.frombuffer(b"".join(rows), np.uint8).reshape(-1, 3)

    def __getitem__(self, tile: Tile | str | int) -> TileType:
        return self.types[self.number(tile)]

    def __len__(self) -> int:
        return len(self.types)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tileset) and self.types == other.types

    def __hash__(self) -> int:
        return hash(tuple(self.types))

    def __repr__(self) -> str:
        return f"<Tileset of {', '.join(self.names)}>"


BUILT_IN_TILES = Tileset()
