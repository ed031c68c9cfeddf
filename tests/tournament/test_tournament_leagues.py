import collections
import itertools
import json
import random
import shlex

import pytest
from typer.testing import CliRunner

import defilade as dl
from battles import battle, field, squad
from defilade_tools.cli import app
from defilade_tools.tournament import tournament
from defilade_tools.tournament.conduct import conduct_of
from defilade_tools.tournament.entries import make_conditions, make_formats
from defilade_tools.tournament.formats import RULES, scaled
from defilade_tools.tournament.players import Player

HERE = {"workers": 1, "time_limit": None}


def test_an_army_is_scaled_in_proportion():
    rng = random.Random(0)
    for _ in range(200):
        army, size = {name: (rng.randint(1, 9), {}) for name in "abcd"[: rng.randint(1, 4)]}, rng.randint(1, 300)
        total, counts = sum(count for count, _ in army.values()), scaled(army, size)
        assert sum(count for count, _ in counts.values()) == size
        assert all(abs(counts.get(name, (0,))[0] - size * count / total) < 1 for name, (count, _) in army.items())


def test_formats_are_shared_out_evenly_and_go_with_no_map_or_army():
    conditions = make_conditions(False, None, (), (), make_formats(list(RULES), [2, 20, 200], ["meeting", "attack"]))
    assert set(collections.Counter(map(conditions.format, range(48))).values()) == {2}
    met = {(conditions.format(n).rules, conditions.arena(n).kind, conditions.arena(n).army_name) for n in range(960)}
    assert len(met) == 4 * 4 * 6


@pytest.mark.parametrize(("size", "mission"), itertools.product([1, 2, 9, 200], ["meeting", "attack"]))
def test_every_size_takes_the_field(size, mission):
    conditions = make_conditions(False, None, (), (), make_formats(None, [size], [mission]))
    for number in range(10, 16):
        figures = dl.Simulation(conditions.scenario(number, Player("stand"), Player("stand"))).figures()
        defenders = size if mission == "meeting" else {1: 1, 2: 1, 9: 6, 200: 133}[size]
        assert (figures["blue"]["alive"], figures["red"]["alive"]) == (size, defenders)


def test_a_defence_that_is_left_alone_wins():
    result = tournament(["stand", "guard"], battles=2, missions="attack", sizes=3, **HERE)
    assert result.battles[0].winner == "guard"
    assert result.battles[0].outcome.reason == "objective"


@pytest.mark.parametrize("rules", RULES)
def test_each_set_of_rules_changes_the_battle_and_its_command_fights_it_again(rules):
    players = ["second_assault", "patient_skirmisher"]
    fought = tournament(players, battles=2, rules=rules, sizes=4, missions="attack", **HERE).battles[1]
    usual = tournament(players, battles=2, sizes=4, missions="attack", **HERE).battles[1]
    assert (fought.outcome.teams == usual.outcome.teams) == (rules == "standard")
    done = CliRunner().invoke(app, shlex.split(fought.command.replace("--watch", "--run"))[1:])
    assert fought.outcome.hash in done.stdout, done.output


def test_a_routed_unit_hits_nothing_under_the_leagues_morale():
    conditions = make_conditions(False, None, (), (), make_formats(["armour"], [3], None))
    sim = dl.Simulation(conditions.scenario(2, Player("rush"), Player("rush")))
    for unit in sim.team("blue").units:
        morale = unit.component(sim.scenario.library.components["Morale"])
        morale.is_routed, morale.rallies_at = True, 2
    assert sim.run().winner == "red"
    assert sim.figures()["red"]["damage_taken"] == 0


def test_results_are_broken_down_by_what_varies():
    words = "tournament assault rush --battles 16 --rules standard,short_sight --sizes 2,3 --workers 1 --conduct 2"
    text = CliRunner().invoke(app, words.split()).stdout
    assert all(heading in text for heading in ("Score by rules", "Score by size", "Steps reversed"))
    assert "Score by mission" not in text
    player = json.loads(CliRunner().invoke(app, [*words.split(), "--json"]).stdout)["players"]["assault"]
    assert (list(player["rules"]), list(player["sizes"])) == (["standard", "short_sight"], ["2", "3"])
    assert sum(each["value"] for each in player["sizes"].values()) / 2 == pytest.approx(player["score"]["value"])
    assert 0 < player["conduct"]["fired"] <= 1


def test_conduct_counts_the_idle_and_the_turning_back():
    units = {"gun": {"weapon": {"damage": 0}}}
    pacing = squad("walker", (0, 4), 1, "patrol", params={"points": [[1, 4], [0, 4]], "pause": 1})
    blue = [squad("gun", (25, 0)), squad("gun", (0, 0)), pacing]
    sim = battle(field(30, 5), units=units, blue=blue, red=[squad("walker", (29, 0))], max_ticks=400)
    assert conduct_of([(sim, "blue")]) == pytest.approx((1 / 3, 2 / 3, 1), abs=0.02)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rules": "infantri"}, "infantry"),
        ({"rules": []}, "at least one"),
        ({"sizes": [0]}, "a size must be"),
        ({"sizes": "ten"}, "a size must be"),
        ({"sizes": []}, "at least one size"),
        ({"missions": "siege"}, "unknown mission"),
    ],
)
def test_a_bad_format_is_refused(keys, message):
    with pytest.raises(dl.DefiladeError, match=message):
        tournament(["assault", "rush"], **keys)
