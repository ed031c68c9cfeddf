"""The queries and terms of formats 1 to 4, which held numbers, in the form that is stored now."""

from typing import Any

from defilade.replay.older.numbers import ANCHORS

Stored = dict[str, Any]
_SOURCES = dict(enumerate(("reachable", "ring", "cover_spots", "points")))
_CURVES = dict(enumerate(("raw", "rising", "peak", "filter")))
# By number: each measure's name, and what it calls the field `number` if it has a use for that.
_MEASURES = dict(enumerate("""
    layer friendly_without_self threat danger terrain cover sight_of line_of_fire distance_to range_to cover_from
    cover_from_side:direction flank_angle spacing:up_to openness walk_cost travel_cost enemy_distance:up_to
    head_start:up_to progress_to health suppression sees_enemy knows_enemy target_in_view heard ended:events constant
    ammo uses_left cooldown heard_noise:within elevation height_above dead_ground firepower incoming_fire:lead
    drawn_fire:lead advantage friendly standoff friends_firing:within best_throw target_firepower target_range
    target_speed target_in_cover support fire_superiority
""".split()))  # fmt: skip  # noqa: SIM905


def _place(stored: int | list[int] | None) -> list[Any] | None:
    return [ANCHORS[stored].lower()] if isinstance(stored, int) else stored


def query_with_names(stored: list[Any] | None) -> list[Any] | None:
    if stored is None:
        return None
    candidates, terms, otherwise, *others = stored
    places = {name: _place(candidates[name]) for name in ("centre", "towards")}
    candidates = candidates | places | {"source": _SOURCES[candidates["source"]]}
    return [candidates, list(map(term_with_names, terms)), query_with_names(otherwise), *others]


def condition_with_names(stored: Stored | None) -> Stored | None:
    if stored is None:
        return None
    term = stored["term"] and term_with_names(stored["term"])
    return stored | {"term": term, "parts": list(map(condition_with_names, stored["parts"]))}


def term_with_names(stored: Stored) -> Stored:
    measure, _, number = _MEASURES[stored["measure"]].partition(":")
    arguments = {number: stored["number"]} if number else {}
    arguments |= {name: stored[name] for name in ("layer", "signal") if stored.get(name)}
    if measure in ("ammo", "uses_left", "cooldown", "best_throw"):
        arguments["weapon"] = stored.get("weapon") or None
    if number == "lead":  # it had a place if it counted cover
        arguments["cover"] = int(stored["place"] is not None)
    elif stored["place"] is not None:
        arguments["place"] = _place(stored["place"])
        measure = "hidden_from" if measure == "dead_ground" else measure
    if measure == "flank_angle":
        arguments |= {"front": _place(stored["other"]), "has_front": int(stored["other"] is not None)}
    shape = {name: stored[name] for name in ("name", "weight", "low", "high", "power")}
    return shape | {"measure": measure, "arguments": arguments, "curve": _CURVES[stored["curve"]]}
