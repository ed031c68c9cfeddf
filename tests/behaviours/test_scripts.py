import pytest

import defilade as dl
from battles import advance, battle, field, squad, trail

ALONE = {"blue": [squad("runner", (0, 0), 1, "act")]}


def log_of(body, rows=None, ticks=60, **keys):
    """Run `act`, whose `log(...)` notes a value with its tick."""
    script = "@dl.behaviour\ndef act(unit):\n"
    script += "    def log(value): unit.team.board.setdefault('log', []).append((unit.tick, value))\n"
    script += "\n".join(line[4:] for line in body.splitlines())
    return advance(battle(rows or field(30, 1), script, **(ALONE | keys)), ticks).team("blue").board["log"]


def test_orders_end_and_say_how():
    body = """
        log((yield dl.move((3, 0))))
        log((yield dl.wait(2)))
        log((yield dl.move((9, 0), ticks=1)))
        log((yield dl.move((9, 0), within=3)))
        log((yield dl.move((12, 0))))
        log(unit.position)
    """
    event = dl.Event
    expected = [(4, event.DONE), (6, event.DONE), (7, event.TIMEOUT), (9, event.DONE), (12, event.FAILED), (12, (9, 0))]
    assert log_of(body, "..........#...") == expected


def test_interrupts():
    body = """
        log((yield dl.move((29, 0), until=dl.Event.ENEMY_SEEN)))
        log((yield dl.wait(until=dl.Event.ENEMY_SEEN)))
        log((yield dl.move((29, 0), until=dl.Event.HURT)))
        log((yield dl.move((0, 0), until=dl.Event.ENEMY_LOST)))
    """
    units = {"gun": {"weapon": {"accuracy": 1, "damage": 1}}}
    log = log_of(body, units=units, red=[squad("gun", (20, 0))])
    assert log == [(9, dl.Event.ENEMY_SEEN), (9, dl.Event.ENEMY_SEEN), (13, dl.Event.HURT), (18, dl.Event.ENEMY_LOST)]


def test_attack_ends_when_its_target_dies_and_can_hold_fire():
    body = """
        yield dl.wait(10, fire=False)
        log(unit.enemies[0].health)
        log((yield dl.attack(unit.enemies[1])))
        log([enemy.position for enemy in unit.enemies])
        yield dl.wait(fire=False)
    """
    units = {"gun": {"weapon": {"accuracy": 1, "damage": 50, "cooldown": 1}}}
    log = log_of(
        body, units=units, blue=[squad("gun", (0, 0), 1, "act")], red=[squad("walker", (3, 0)), squad("walker", (6, 0))]
    )
    assert log == [(11, 100), (13, dl.Event.DONE), (13, [(3, 0)])]


def test_signals_reach_the_squad_next_tick_and_are_kept_until_asked_for():
    body = """
        if unit.position == (0, 0):
            yield dl.wait(4)
            unit.squad.signal("go")
            yield dl.wait(9)
        yield from dl.wait_for(unit, "go")
        log((unit.position, unit.heard("go")))
    """
    blue = [squad("runner", (0, 0, 2, 1), 2, "act"), squad("runner", (5, 0), 1, "act")]
    assert log_of(body, blue=blue) == [(6, ((1, 0), False)), (14, ((0, 0), False))]


def test_clean_up_runs_when_a_unit_dies():
    body = """
        try:
            yield dl.wait()
        finally:
            log(unit.alive)
    """
    assert log_of(body, threats=[{"at": [0, 0], "damage": 50}]) == [(3, False)]


def test_priority_preempts_cleans_up_and_leaves_a_running_order_alone():
    body = """
        def rest(unit):
            log("rest")
            yield dl.wait(6)
        def walk(unit):
            try:
                yield dl.wait(3)
                log("waited")
                yield dl.move((29, 0))
            finally:
                log("stopped")
        def nothing(unit):
            yield from ()
        options = dl.when(lambda unit: 10 <= unit.tick < 15, rest), dl.when(lambda unit: unit.tick < 17, walk)
        yield from dl.priority(unit, *options, nothing, every=1)
    """
    assert log_of(body) == [(4, "waited"), (10, "stopped"), (10, "rest"), (17, "stopped")]


def test_utility_needs_a_margin_and_nests_in_a_sequence():
    body = """
        def say(word):
            def action(unit):
                log(word)
                yield dl.wait(2 if word == "first" else None)
            return action
        def choose(unit):
            options = (lambda unit: 1, say("steady")), (lambda unit: unit.tick / 10, say("rising"))
            yield from dl.utility(unit, *options, margin=0.55, every=1)
        yield from dl.priority(unit, lambda unit: dl.sequence(unit, say("first"), choose), every=7)
    """
    assert log_of(body) == [(1, "first"), (3, "steady"), (16, "rising")]


def test_random_follows_the_seed():
    body = "        log(unit.random.random())\n        yield dl.wait()"
    assert log_of(body, seed=1) == log_of(body, seed=1) != log_of(body, seed=2)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("yield 5", "yielded 5"),
        ("yield dl.stock.stand(unit)", "yield from"),
        ("yield dl.move((99, 0))", r"\(99, 0\) is off"),
        ("yield dl.attack(unit.nearest_enemy)", "the enemy is None"),
        ("yield dl.take(dl.Query(dl.reachable(2), dl.layer('thret')))", "did you mean 'threat'"),
        ("while True: yield dl.move((0, 0))", "ended at once"),
        ("while True: yield dl.wait(0)", "ended at once"),
        ("raise SystemExit", "SystemExit"),
    ],
)
@pytest.mark.parametrize("call", ["inner(unit)", "dl.priority(unit, inner)"])
def test_a_fault_names_the_unit_the_tick_and_the_users_line(line, words, call):
    script = f"def inner(unit):\n    yield dl.wait(4)\n    {line}\n@dl.behaviour\ndef act(unit):\n    yield from {call}"
    sim = battle(field(3, 1), script, **ALONE)
    with pytest.raises(dl.ScriptError, match=rf"^unit blue-1, tick 5, test_script.py line 4, in inner: .*{words}"):
        sim.run()
    with pytest.raises(dl.DefiladeError, match="cut short"):
        sim.step()
    sim.restore(4)
    assert sim.tick == 4


def test_an_exit_in_a_layer_is_a_script_error():
    script = "@dl.team_layer\ndef doom(team):\n    raise SystemExit"
    sim = battle(field(3, 1), script, blue=[squad("runner", (0, 0))])
    with pytest.raises(dl.ScriptError, match=r"^layer doom, test_script.py line 4, in doom: SystemExit"):
        sim.team("blue").layer("doom")


def test_an_exit_as_a_system_is_made_is_a_script_error():
    script = "@dl.system('outcome')\nclass Doom:\n    def __init__(self):\n        raise SystemExit"
    with pytest.raises(dl.ScriptError, match=r"^system Doom, test_script.py line 5, in __init__: SystemExit"):
        battle(field(3, 1), script, blue=[squad("runner", (0, 0))])


def test_an_exit_in_clean_up_is_a_script_error():
    script = "@dl.behaviour\ndef act(unit):\n    try:\n        yield dl.wait()\n    finally:\n        raise SystemExit"
    sim = advance(battle(field(3, 1), script, **ALONE), 1)
    with pytest.raises(dl.ScriptError, match=r"^unit blue-1, tick 1, test_script.py line 7, in act: SystemExit"):
        sim.remove("blue-1")


def test_patrol_goes_round():
    sim = battle(field(6, 6), blue=[squad("runner", (0, 0), 1, "patrol", params={"points": [[5, 0], [5, 5], [0, 5]]})])
    corners = [cell for cell in trail(sim, "blue-1", 100) if set(cell) <= {0, 5}]
    assert corners[:6] == [(0, 0), (5, 0), (5, 5), (0, 5), (5, 0), (5, 5)]


def test_hold_takes_the_side_of_cover_that_faces_away_from_the_enemy():
    rows = "...........\n.....o.....\n..........."
    for enemy, shielded in (((10, 1), (4, 1)), ((0, 1), (6, 1))):
        sim = battle(rows, blue=[squad("rifleman", (5, 0), 1, "hold")], red=[squad("post", enemy)])
        assert trail(sim, "blue-1", 60)[-1] == shielded


def test_guard_goes_out_for_a_shot_and_comes_back():
    sim = battle(field(30, 1), blue=[squad("rifleman", (2, 0), 1, "guard")], red=[squad("walker", (13, 0))])
    cells = trail(sim, "blue-1", 300)
    assert (max(cells), cells[-1], sim.result.winner) == ((5, 0), (2, 0), "blue")


def test_retreat_takes_the_cool_way_to_its_goal():
    rows = ".........\n.#######.\n.#######.\n........."
    sim = battle(rows, blue=[squad("walker", (0, 0), 1, "retreat", goal=[8, 0])], threats=[{"at": [4, 0], "radius": 1}])
    assert (4, 3) in trail(sim, "blue-1", 100)


def test_search_finds_an_enemy_that_slipped_round_a_corner():
    rows = "\n".join(["." * 14] + ["." * 3 + "#" * 10 + "."] * 4 + ["####" + "." * 10])
    sim = battle(
        rows, blue=[squad("rifleman", (1, 0), 1, "search")], red=[squad("walker", (12, 0), 1, "move", goal=[4, 5])]
    )
    assert sim.run().winner == "blue"
    assert "search" in [query.name for query in sim.roster.registry.registered.queries]


def test_in_overwatch_the_halves_never_move_together():
    sim = battle(field(50, 12), blue=[squad("rifleman", (0, 3, 2, 6), 6, "overwatch", goal=[49, 6])])
    turns = []
    while sim.positions("blue")[:, 0].max() < 40:
        before = sim.positions("blue")
        halves = {row % 2 for row, moved in enumerate((advance(sim, 1).positions("blue") - before)[:, 0] > 0) if moved}
        assert len(halves) <= 1
        turns += [half for half in halves if [half] != turns[-1:]]
    assert len(turns) >= 8
