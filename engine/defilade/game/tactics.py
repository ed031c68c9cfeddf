"""The class that a game holds one side's knowledge by."""

import functools
import math
import reprlib
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from numpy.typing import ArrayLike

from defilade.compiled import F64, direct
from defilade.ecs.components import NOBODY, UNSEEN
from defilade.ecs.specs import PresetName, UnitType
from defilade.ecs.state import State
from defilade.errors import DefiladeError
from defilade.game.fire import aim_for, threatened_layer
from defilade.game.frames import lift_all, refresh
from defilade.game.hazards import Hazards
from defilade.game.paths import NO_EXTRA, PathPlanner, as_extra_cost
from defilade.game.questions import Plans, cells_asked_about, pick, try_claim
from defilade.game.ranking import MOST_RANKED, Choice, Ranking
from defilade.game.roster import Side
from defilade.game.setting import OURS, THEIRS, GameSetup
from defilade.game.troops import Positions, Roll, Troops, cell_under, read_roll
from defilade.game.walking import Blocking, WalkingRules, as_budget, reach_of_unit
from defilade.grid.areas import box_of, cells_of
from defilade.grid.checks import Point, PointLike, as_count, as_number
from defilade.grid.moves import NOWHERE, STEPS
from defilade.grid.sight import DEFAULT_EYE
from defilade.grid.terrain import Terrain, as_terrain
from defilade.limits import MAX_TICKS
from defilade.paths.path import Path
from defilade.systems.links import relink
from defilade.systems.terrain import follow_tiles
from defilade.tactics.asking import account_of, nearest_known
from defilade.tactics.assigning import assign_cells, require_assignable
from defilade.tactics.layers import Layers
from defilade.tactics.outcome import ExpectedOutcome, expected_outcome
from defilade.tactics.query import Explanation, Query

_CELLS_AN_AREA = 256  # following one more area takes about as long as this many more cells
_MADE_AFRESH = ("_state", "_layers", "_ranking", "_planner", "_links")  # in a copy


class Sighting(NamedTuple):
    """An enemy as it was last known."""

    position: Point
    facing: Point  # the nearest of the eight steps, such as (1, 0) for east
    health: float
    age: int  # ticks since it was last passed or seen


class Tactics:
    """What one side of a game knows, and where its units should go. The game owns the units and moves them.

    Call `update` each frame or turn, and then ask. The answers are those that a battle's units would get. It follows
    the changes of `terrain`. Keep one for each side that thinks, and use it from one thread at a time.

    - `types`: unit types by name, each a dict with the keys of a scenario's `units`. The first is the default.
      With none, all are soldiers who see 12 cells and shoot 8.
    - `fog`: if true, an enemy that is passed to `update` is known only once a friend sees it.
    - `memory`: the ticks over which an enemy fades, once it is no longer passed or seen.
    - `heat_weight`: to a path, a cell costs its terrain plus this times its heat.
    - `layers`: the game's own, by name: each an array [y, x], or a function from the Tactics to one. Edits to an
      array count at once. A function is called when it is first needed after an update. Values may be infinite.
    - `using`: the game's own hit rules, damage rules and components of numbers. A type's `components` gives its units
      theirs, and so does `Troops`.
    - `blocking`: "enemies" if no walk can enter a known enemy's cells, or "all" if it cannot enter a friend's either.
    - `zone_of_control`: if true, a walk ends in the first cell that is next to a known enemy, unless it starts there.
    - `friend_cost`: what paths add to the cost of a cell that a friend is in or has claimed, so that a pack spreads
      out. Like heat, it uses up no budget.
    - `preset`, `corner_cover`, `neighbours`, `cut_corners`, `diagonal_cost` and `eye` are as in a scenario's `rules`.
      `seed` breaks ties.

    >>> from defilade import Query, cover_from, reachable
    >>> terrain = Terrain([[1] * 12] * 5)
    >>> terrain.set((3, 2), "cover")
    >>> tactics = Tactics(terrain)
    >>> tactics.update(friends={"ann": (0, 2)}, enemies={7: (9, 2)})
    >>> tactics.take(Query(reachable(4), cover_from().required()), "ann")
    (2, 2)
    >>> tactics.path("ann", (2, 2)).cells.tolist()
    [[0, 2], [1, 2], [2, 2]]
    """

    def __init__(
        self,
        terrain: Terrain,
        types: Mapping[Any, Mapping[str, Any] | UnitType] | None = None,
        *,
        fog: bool = False,
        memory: int = 120,
        heat_weight: float = 4,
        layers: Mapping[str, ArrayLike | Callable[["Tactics"], ArrayLike]] | None = None,
        using: Sequence[Any] = (),
        blocking: Blocking = None,
        zone_of_control: bool = False,
        friend_cost: float = 0,
        preset: PresetName = "none",
        corner_cover: float | None = None,
        neighbours: int = 8,
        cut_corners: bool = False,
        diagonal_cost: float = math.sqrt(2),
        eye: float = DEFAULT_EYE,
        seed: int = 0,
    ) -> None:
        self._terrain, self._has_fog = as_terrain(terrain), bool(fog)
        rules = {"preset": preset, "neighbours": neighbours, "cut_corners": cut_corners, "diagonal_cost": diagonal_cost}
        rules |= {} if corner_cover is None else {"corner_cover": corner_cover}
        self._setting = GameSetup(terrain, types, layers, using, heat_weight, seed, memory=memory, eye=eye, **rules)
        self._walking = WalkingRules.checked(blocking, zone_of_control, friend_cost)
        self._friends, self._enemies, self._hazards, self._plans = Side(OURS), Side(THEIRS), Hazards(), Plans()
        self._begin()

    def _begin(self) -> None:
        self._state = self._setting.new_state(self._terrain)
        self._layers, self._ranking = Layers(self._state, self._own_layer), Ranking()
        self._planner = PathPlanner(any(self._walking))
        self._walking.install(self._state)
        self._links = self._terrain.link_steps
        self._version, self._thread, self._is_stale = self._terrain.version, threading.get_ident(), False

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name not in _MADE_AFRESH}
        return kept | {"contents": self._ready().save()}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        self._begin()
        self._state.load(vars(self).pop("contents"))
        self._state.map_key = self._state.links_key = 0  # the new model's first map is the one that was saved
        self._plans.drop(self._state.attached())  # their terms hold addresses in another process
        self._is_stale = True  # its workspace is new

    def __repr__(self) -> str:
        return f"<Tactics at tick {self.tick}: {len(self._friends.slots)} friends, {len(self.enemies)} known enemies>"

    @property
    def terrain(self) -> Terrain:
        """The game's own, not a copy. Change it with `terrain.set`."""
        return self._terrain

    @property
    def tick(self) -> int:
        """The sum of the `ticks` of all updates so far."""
        return self._state.tick

    def update(
        self,
        friends: Troops | Positions,
        enemies: Troops | Positions = (),
        *,
        revealed: Iterable[Hashable] = (),
        ticks: int = 1,
    ) -> None:
        """Say where `friends` and `enemies` now are, `ticks` after the last update. If it raises, nothing has changed.

        Each side is a dict of cells (x, y) by id, an (n, 2) array whose ids are its row numbers, or `Troops`, which
        adds types, health, facing and components. An id is anything hashable but None, and each side has its own.

        A friend that is left out is gone, and an enemy that is left out fades from memory. With `fog`, the enemies
        whose ids are in `revealed` are known as if they were in view: one that fires, say.

        With `ticks=0` no time passes, so memories and hazards do not age: use it after each move of a turn.
        """
        if as_number(ticks, "ticks", 0, MAX_TICKS) % 1:
            raise DefiladeError(f"ticks must be a whole number, not {ticks}")
        if (tick := self._state.tick + int(ticks)) > MAX_TICKS:
            raise DefiladeError(f"a Tactics can last {MAX_TICKS:,} ticks; make a new one")
        ours, theirs = self._roll(friends, "friends"), self._roll(enemies, "enemies")
        shown = _revealed_ids(revealed, theirs)
        state = self._follow_terrain()
        state.tick = tick
        self._friends.enrol(state, ours)
        self._enemies.enrol(state, theirs)
        lift_all(state)
        self._enemies.place(state, theirs, not self._has_fog)  # first, so that a shared cell counts as an enemy's
        self._friends.place(state, ours, False)
        for enemy in shown:
            state.columns.contacts.revealed_until[self._contact(self._enemies.slots[enemy])] = tick + 1
        for enemy in theirs.dead:
            self.forget(enemy)
        self._refresh(is_new_frame=True)

    def forget(self, enemy: Hashable) -> None:
        """Drop the id `enemy` from memory at once, as when it dies. One that is not known is left alone."""
        if (slot := self._enemies.find(enemy)) is not None:
            contacts, row = self._state.columns.contacts, self._contact(slot)
            contacts.known[row], contacts.seen_at[row], self._is_stale = False, UNSEEN, True

    def set_hazard(self, hazard: Hashable, at: PointLike, **keys: Any) -> None:
        """Add a fire, a grenade or a turret `at` an (x, y). `hazard` is your id for it, and replaces any with that id.

        `keys` are those of a scenario's threat: `strength`, `radius`, `damage`, `weapon`, and `starts`, `ends` and
        `fuse`, which count from now. It gives heat and danger, and harms nobody.
        """
        if self._hazards.ended > len(self._hazards):
            self._ready()  # which frees their slots
        self._hazards.set(self._state, hazard, self._cell(at, "a hazard at"), keys)
        self._is_stale = True

    def remove_hazard(self, hazard: Hashable) -> None:
        """Remove the hazard whose id is `hazard`. One that has already ended is left alone."""
        self._hazards.remove(self._state, hazard)
        self._is_stale = True

    @property
    def enemies(self) -> dict[Any, Sighting]:
        """Those that are in view or remembered, by id."""
        contacts, tick, width = self._state.columns.contacts, self._state.tick, self._terrain.width
        rows = ((enemy, self._contact(slot)) for enemy, slot in self._enemies.slots.items())
        return {
            enemy: Sighting(
                divmod(contacts.cell[row], width)[::-1],
                STEPS[contacts.facing[row]],
                contacts.health[row],
                tick - contacts.noticed_at[row],
            )
            for enemy, row in rows
            if contacts.known[row]
        }

    def nearest_enemy(self, friend: Hashable) -> Any:
        """The id of TARGET for `friend`, or None. An enemy in view counts as half as far as one remembered."""
        return self._enemies.ids.get(nearest_known(self._ready(), self._slot(friend)))

    def best(
        self, query: Query, friend: Hashable, *, target: Hashable = None, goal: PointLike | None = None
    ) -> Point | None:
        """The cell that `query` chooses for the id `friend`, or None. It claims nothing.

        `target` is the id of a known enemy, to be TARGET in place of the nearest. `goal` is the cell for GOAL.
        """
        return self._pick(self._question(query, friend, target, goal), False)

    def take(
        self, query: Query, friend: Hashable, *, target: Hashable = None, goal: PointLike | None = None
    ) -> Point | None:
        """Claim the cell that `query` chooses for `friend`, so that no other friend can choose it, and return it.

        `target` and `goal` are as for `best`. If no cell passes it returns None, and an old claim stays.
        """
        return self._pick(self._question(query, friend, target, goal), True)

    def explain(
        self, query: Query, friend: Hashable, *, target: Hashable = None, goal: PointLike | None = None
    ) -> Explanation:
        """What `best` would choose for `query`, `friend`, `target` and `goal`, and why. Print it for a summary.

        It has each candidate's score, term by term, or the filter that rejected it.
        """
        return account_of(self._state, query, *self._question(query, friend, target, goal))

    def rank(
        self,
        query: Query,
        friend: Hashable,
        *,
        targets: Literal["all"] | Iterable[Hashable] = "all",
        top: int = 3,
        goal: PointLike | None = None,
    ) -> list[Choice]:
        """The `top` pairs of a cell and a target for `friend`, best first; each has `.cell`, `.target` and `.score`.

        It runs `query` with each of `targets` as TARGET: "all" the known enemies, or a list of their ids. If there are
        none it runs once, and each `.target` is None. A fallback is tried only if no pair at all passes, so the list is
        empty if none does. `goal` is as for `best`. It claims nothing, and the query's `margin` does not count.
        """
        most = as_count(top, "top", 1, MOST_RANKED)
        slot, plan, _, goal_cell = self._question(query, friend, None, goal, any_target=True)
        enemies = self._targets(targets) or [NOBODY]
        pairs, ids = self._ranking.best_pairs(self._state, slot, plan, goal_cell, enemies, most), self._enemies.ids
        width = self._terrain.width
        return [Choice((cell % width, cell // width), ids.get(enemy), score) for cell, enemy, score in pairs]

    def assign_positions(
        self,
        query: Query,
        friends: Iterable[Hashable] | None = None,
        *,
        target: Hashable = None,
        goal: PointLike | None = None,
    ) -> dict[Any, Point | None]:
        """Share the cells of `query` among `friends`, by default all, so that their scores add up to most; by id.

        They give up their old claims and claim these. One gets None only if there are too few cells. A cell that a
        friend is in is open only to that friend. `target` and `goal` are as for `best`.
        """
        slots = self._slots(friends)
        questions = [functools.partial(self._question, query, friend, target, goal) for friend in slots]
        require_assignable(self._state, list(slots.values()))
        for question in questions[:1]:
            question()  # so that a bad query costs no claim
        for friend in slots:
            self.release(friend)
        cells = assign_cells(self._ready(), questions)
        for slot, cell in zip(slots.values(), cells, strict=True):
            try_claim(self._state, slot, cell)
        return dict(zip(slots, map(self._point, cells), strict=True))

    def expected_outcome(
        self, friends: Iterable[Hashable] | None = None, enemies: Iterable[Hashable] | None = None
    ) -> ExpectedOutcome:
        """What to expect if `friends`, by default all, fight it out with `enemies`, by default all that are known.

        It counts health, each weapon's range and falloff, cover where each now stands, and the game's own rules.
        """
        theirs = self._targets("all" if enemies is None else enemies)
        return expected_outcome(self._ready(), OURS, list(self._slots(friends).values()), theirs)

    def claim(self, friend: Hashable, cell: PointLike) -> bool:
        """Claim `cell` for `friend`. False if another has it, an enemy is seen in it, or it cannot be stood on."""
        return try_claim(self._ready(), self._slot(friend), self._cell(cell, "cell"))

    def release(self, friend: Hashable) -> None:
        """Give up the claim of `friend`. From the next update it holds whichever cell it is in, as it did at first."""
        try_claim(self._ready(), self._slot(friend), NOWHERE)

    def claim_of(self, friend: Hashable) -> Point | None:
        """The cell that `friend` has taken or claimed, or else the one that it holds; None if it has neither."""
        return self._point(self._ready().columns.claim.cell[self._slot(friend)])

    def reach(self, friend: Hashable, budget: float) -> F64:
        """The cost of the shortest walk of `friend` to each cell, as an array [y, x]; inf where it is over `budget`.

        It has the cells that the unit may only pass through too, such as a friend's. Heat does not count.
        """
        return reach_of_unit(self._ready(), self._slot(friend), as_budget(budget))

    def path(
        self,
        friend: Hashable,
        goal: PointLike,
        *,
        budget: float | None = None,
        layer: str | ArrayLike | None = None,
        nearest: bool = False,
    ) -> Path:
        """The cheapest path for `friend` to `goal`, with heat in its cost. It keeps to `blocking` and zones of control.

        - `budget`: only paths whose walk costs this or less, as `reach` counts it. It is the cheapest of all those.
        - `layer`: the name of a layer, or an array [y, x], to add to each cell's cost. Values are from 0 to inf.
        - `nearest`: a goal that is blocked or sealed off gives a path to the nearest cell that can be reached. With a
          `budget`, one that is too far gives as much of the whole path as the budget allows, up to a free cell.
        """
        slot, cell, most = (
            self._slot(friend),
            self._cell(goal, "goal"),
            as_budget(math.inf if budget is None else budget),
        )
        given = self.layer(layer) if isinstance(layer, str) else layer
        extra = NO_EXTRA if given is None else as_extra_cost(given, self._terrain.shape)
        return self._planner.find(self._ready(), slot, cell, bool(nearest), most, extra)

    def best_aim(self, friend: Hashable, weapon: str) -> Point | None:
        """The cell where `friend`, from where it is, would do most harm with the grenade named `weapon`; or None.

        It may be an empty cell between enemies. Only enemies in view count, as for `best_throw`, and no friend is ever
        within the splash, nor is the thrower. It is None too if the friend's type has no such weapon.
        """
        return self._point(aim_for(self._ready(), self._slot(friend), weapon))

    def layer(self, name: str, *, move: float | None = None, friend: Hashable = None) -> F64:
        """The layer `name`, such as "threat" or "visible", as a read-only array [y, x] that nothing later changes.

        The layer "threatened" needs a `move`, and is the term `threatened(move)` for `friend` at every cell. With no
        friend it is for one more unit, which walks and fills one cell.
        """
        if not isinstance(name, str):
            raise DefiladeError(f"a layer's name must be text, not {reprlib.repr(name)}")
        state = self._ready()
        if name == "threatened" and (move is not None or name not in self._setting.layers):
            return threatened_layer(state, NOBODY if friend is None else self._slot(friend), move)
        if move is not None or friend is not None:
            raise DefiladeError(f"only the layer 'threatened' takes a move or a friend, not {name!r}")
        return self._layers.get(OURS, name)

    def _own_layer(self, team: int, name: str) -> Any:
        layer = self._setting.layers[name]
        return layer(self) if callable(layer) else layer

    def _roll(self, side: Troops | Positions, name: str) -> Roll:
        try:
            return read_roll(side, self._setting.kinds, self._terrain, self._state.model)
        except DefiladeError as error:
            raise DefiladeError(f"{name}: {error}") from None

    def _slot(self, friend: Hashable) -> int:
        slot = self._friends.find(friend)
        if slot is None:
            known = reprlib.repr(list(self._friends.slots))
            raise DefiladeError(f"{friend!r} is not one of the last update's living friends, which are {known}")
        return slot

    def _slots(self, friends: Iterable[Hashable] | None) -> dict[Any, int]:
        if isinstance(friends, str) or not isinstance(friends, Iterable | None):
            raise DefiladeError(f"friends must be a list of ids, not {reprlib.repr(friends)}")
        return {friend: self._slot(friend) for friend in (self._friends.slots if friends is None else friends)}

    def _contact(self, slot: int) -> int:
        return slot * self._state.team_count + OURS

    def _cell(self, point: PointLike, name: str) -> int:
        return cell_under(point, self._terrain, name)

    def _point(self, cell: int) -> Point | None:
        return None if cell == NOWHERE else (cell % self._terrain.width, cell // self._terrain.width)

    def _pick(self, question: tuple[int, int, int, int], takes: bool) -> Point | None:
        return self._point(direct(pick)(self._state, *question, takes))

    def _question(
        self, query: Query, friend: Hashable, target: Hashable, goal: PointLike | None, any_target: bool = False
    ) -> tuple[int, int, int, int]:
        """A slot, a plan, a target and a goal, with the state ready to be asked."""
        for name in getattr(query, "layers", ()):
            self._ready()
            self._layers.source(OURS, name)  # first, because a game's own layer may run queries too
        state = self._ready()
        plan = self._plans.get(query) if isinstance(query, Query) else None
        if plan is None:
            plan = self._plans.add(state, query)
        enemy = NOBODY if target is None else self._target(target)
        question = self._slot(friend), plan, enemy, NOWHERE if goal is None else self._cell(goal, "goal")
        if query.layers:
            self._layers.lend(OURS, state.columns.plans.layers[plan], cells_asked_about(state, question, any_target))
        return question

    def _target(self, target: Hashable) -> int:
        enemy = self._enemies.find(target)
        if enemy is None or not self._state.columns.contacts.known[self._contact(enemy)]:
            raise DefiladeError(f"the target {target!r} is not a known enemy; `tactics.enemies` has those that are")
        return enemy

    def _targets(self, targets: object) -> list[int]:
        if isinstance(targets, str) and targets == "all":
            known, teams = self._state.columns.contacts.known, self._state.team_count
            return [slot for slot in self._enemies.ids if known[slot * teams + OURS]]
        if isinstance(targets, str) or not isinstance(targets, Iterable):
            raise DefiladeError(f'targets must be "all" or a list of enemies\' ids, not {reprlib.repr(targets)}')
        return list(dict.fromkeys(map(self._target, targets)))

    def _ready(self) -> State:
        """The state, with all that has happened since the last update worked in."""
        if self._is_stale or self._version != self._terrain.version or self._thread != threading.get_ident():
            self._follow_terrain()
            self._refresh(is_new_frame=False)
        return self._state

    def _follow_terrain(self) -> State:
        state, terrain = self._state.attached(), self._terrain
        if self._version != terrain.version:
            tiles, areas = state.tiles.reshape(terrain.shape), terrain.changes_since(self._version)
            if areas and (box := box_of(areas))[2] * box[3] <= _CELLS_AN_AREA * len(areas):
                areas = [box]
            for area in areas:
                tiles[cells_of(area)] = terrain.codes[cells_of(area)]
            if areas:
                follow_tiles(state, areas)
            self._follow_links()
            self._version = terrain.version
        return state

    def _follow_links(self) -> None:
        if self._terrain.link_steps is not self._links:
            self._links = self._terrain.link_steps
            relink(self._state, self._links)

    def _refresh(self, is_new_frame: bool) -> None:
        state = self._state
        if state.shares_cells:
            state.work.friendly.make_room_to_stack(state.slot_count)
        refresh(state, is_new_frame)
        for slot in state.columns.listing[: state.listed]:
            (self._friends if slot in self._friends.ids else self._enemies).drop(slot)
        self._hazards.drop_expired(state)
        self._layers.forget()
        self._walking.install(state)
        self._thread, self._is_stale = threading.get_ident(), False


def _revealed_ids(revealed: Any, enemies: Roll) -> set[Any]:
    """The ids of the living among those revealed."""
    try:
        ids = {revealed} if isinstance(revealed, str) else set(revealed)
    except TypeError:
        raise DefiladeError(f"revealed must be a list of enemies' ids, not {reprlib.repr(revealed)}") from None
    if ids and (strays := ids.difference(enemies.ids, enemies.dead)):
        raise DefiladeError(f"revealed: {strays.pop()!r} is not one of the enemies in this update")
    return ids.difference(enemies.dead)
