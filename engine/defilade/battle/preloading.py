"""Loading compiled code before a battle's first tick, so that no tick waits for it."""

import functools
import importlib
import pkgutil
from collections.abc import Callable

from defilade.compiled.indirect import address_of
from defilade.compiled.pieces import Piece, declare, load_pieces, pieces_in, pieces_of, pieces_under
from defilade.ecs.model import Model
from defilade.ecs.state import State
from defilade.ecs.tables import EventRow
from defilade.ecs.weapon_effects import Payload, WeaponEffect, weapon_effects
from defilade.ecs.workspace import follow_codes, follow_map
from defilade.grid.frontier import flood
from defilade.grid.sight import cast_view
from defilade.influence.spread import trace_footprint
from defilade.paths.classic import a_star
from defilade.scenario.scenario import Scenario
from defilade.systems.caution import keep_out_of_danger
from defilade.systems.checksum import route_checksum
from defilade.systems.decisions import linked_decisions, load_decisions
from defilade.systems.detection import detect
from defilade.systems.facing import turn_units
from defilade.systems.guides import find_leg
from defilade.systems.hearing import listen
from defilade.systems.loop import advance
from defilade.systems.noticing import notice_changes
from defilade.systems.passing import make_way
from defilade.systems.placing import bring_squad, place_starters, reinforce, schedule_arrivals
from defilade.systems.plans import make_plans
from defilade.systems.roster import add_units
from defilade.systems.shared_fields import field_for
from defilade.systems.terrain import edit_terrain, link_terrain
from defilade.systems.threats import map_harm, new_threat

_USUAL_TERMS = ("unit", "layers", "geometry", "walking", "sight", "influence", "exchange")
_FOR_COMMANDS = ("battle", "systems", "ecs", "behaviours", "orders")
_FOR_SCRIPTS = ("grid", "influence", "paths", "commanders", "tactics")


def _effect_piece(effect: WeaponEffect) -> Piece:
    hints = State, Payload, *((EventRow,) if effect.is_thrown else (int, int))
    return declare(__name__, effect.key, lambda: effect.linked(*hints).kernel, lambda: effect.linked(*hints).addresses)


_EFFECTS = {key: _effect_piece(effect) for key, effect in weapon_effects().items()}


def _with_the_usual(others: list[Piece]) -> list[Piece]:
    """In an order that suits two processes: the loop and what shares its helpers; from the far end, the decisions."""
    pieces = pieces_of(advance, make_plans, place_starters, add_units, schedule_arrivals, route_checksum)
    pieces += pieces_in([linked_decisions.__module__]) + pieces_of(flood, cast_view, trace_footprint, a_star) + others
    return sorted(pieces, key=pieces_of(linked_decisions).__contains__)


def _needed_by(model: Model) -> list[Piece]:
    needs = (
        ((edit_terrain, follow_codes, follow_map, notice_changes), model.changes_terrain),
        ((map_harm, keep_out_of_danger, new_threat), model.has_threats),
        ((reinforce, bring_squad), len(model.arrivals)),
        ((field_for, find_leg), len(model.arrivals)),
        ((make_way,), model.widest or len(model.terrain.link_steps)),
        ((listen,), model.best_hearing),
        ((detect,), model.has_detection),
        ((turn_units,), model.has_cones),
    )
    needed = [piece for kernels, is_needed in needs if is_needed for piece in pieces_of(*kernels)]
    needed += [_EFFECTS[effect.key] for effect in model.effects.values()]
    if not pieces_of(advance)[0].is_compiled:  # its trees will want these, and there are two cores now
        needed += pieces_in(f"defilade.tactics.measures.{family}" for family in _USUAL_TERMS)
    return needed


@functools.cache
def load_for_scripts() -> None:
    """Nobody can tell which commands, orders, terms and classes a script will use."""
    load_pieces(_with_the_usual(pieces_under(*_FOR_COMMANDS, *_FOR_SCRIPTS)))
    for package in _FOR_SCRIPTS:
        folder = importlib.import_module(f"defilade.{package}").__path__
        for module in pkgutil.walk_packages(folder, f"defilade.{package}."):
            importlib.import_module(module.name)


@functools.cache
def _load_for_commands() -> None:
    """What is not compiled yet is left to the command that needs it, between ticks, to keep a first run short."""
    load_pieces(each for each in pieces_under(*_FOR_COMMANDS) if each.is_compiled)


def link_model(state: State, scenario: Scenario) -> None:
    """No state of a Model can advance before this is called."""
    model = state.model
    if model.is_linked:
        return
    if scenario.runs_own_code_in_ticks() or scenario.commanders:
        load_for_scripts()
    load_pieces(_with_the_usual(_needed_by(model)))
    _load_for_commands()
    if model.changes_terrain:
        link_terrain(state)
    if len(model.arrivals):
        model.reinforce = address_of(reinforce)
    for number, effect in model.effects.items():
        model.payloads["action"][number] = _EFFECTS[effect.key].kernel().entry()[0]
    decisions = load_decisions()
    model.decisions, model.order_kinds = decisions.address, decisions.order_kinds
    model.replace_behaviour, model.is_linked = linked_decisions().addresses[2], True


def compile_kernels(on_progress: Callable[[int, int], object] | None = None) -> None:
    """Compile all of Defilade's kernels that are not on disk yet, on two cores, and load them all into this process.

    Call it behind a loading screen, or as you build an image: nothing then stops later to compile or to load.
    `on_progress` is called with how many are done, and how many there are. Your own terms, rules and systems are
    compiled when a battle that has them is made.
    """
    pieces = pieces_under("rl", "replay", "topology", "maps", "game", "")
    load_pieces(_with_the_usual(pieces), on_progress)
