"""Real battles, from Python."""

import threading
from collections import Counter

import pytest

import defilade as dl
from defilade.rl import policy
from defilade.scenario.load import from_data
from defilade_tools.tournament import Player, tournament
from defilade_tools.tournament.arena import arena, meeting
from defilade_tools.tournament.opponents import sharpshooter

HERE = {"workers": 1, "time_limit": None}


def test_a_player_against_itself_is_exactly_even():
    result = tournament(["rush", "twin=rush"], battles=24, **HERE)
    assert result.score("rush", "twin").value == 0.5
    assert result.ratings["twin"].low < 0 == result.ratings["twin"].value
    assert {battle.outcome.winner for battle in result.battles} >= {"blue", "red"}


def test_battles_are_those_of_scenarios_made_by_hand():
    result = tournament(
        [Player("rush", heat_weight=0, targeting="random"), sharpshooter], battles=8, tuning=True, **HERE
    )
    for number in range(4):
        keys = meeting(
            arena(number, tuning=True), {"behaviour": "sharpshooter"}, {"behaviour": "rush", "targeting": "random"}
        )
        keys["teams"]["red"]["heat_weight"] = 0
        by_hand = dl.Simulation(from_data(keys, None, [sharpshooter]), 1_000_000 + number).run()
        assert result.battles[2 * number + 1].outcome.hash == by_hand.hash
    assert result.score("rush: targeting=random, heat_weight=0") == result.score(result.players[0])


def test_everyone_meets_one_opponent_on_the_same_chosen_arenas():
    result = tournament(
        ["rush", "assault"], against="first_assault", battles=4, kinds="hills", armies=["mixed"], **HERE
    )
    assert Counter((each.arena, each.blue, each.red) for each in result.battles) == {
        (number, *pair): 1
        for number in (15, 39)
        for player in ("rush", "assault")
        for pair in ((player, "first_assault"), ("first_assault", player))
    }
    assert (result.kinds, result.armies, result.ratings["first_assault"]) == (["hills"], ["mixed"], (0, 0, 0))
    with pytest.raises(dl.DefiladeError, match="fought no battles against 'assault'"):
        result.score("rush", "assault")


def test_workers_change_nothing_and_can_run_the_programs_own_behaviours():
    spot = dl.Query(dl.reachable(3), dl.line_of_fire().required(), dl.cover_from())

    @dl.behaviour(needs_goal=True)
    def direct(unit):
        yield dl.advance(unit.goal, position=spot)
        yield dl.hunt()

    here, away = (tournament([direct, "rush", "sharpshooter"], battles=8, **how) for how in (HERE, {"workers": 2}))
    assert here.battles == away.battles and not away.failures
    assert all((each.command is None) == ("direct" in (each.blue, each.red)) for each in away.battles)
    losses = away.worst_losses("direct")
    assert losses[0].survivors == max(each.survivors for each in losses) > 0
    assert losses[0].simulation().run().hash == losses[0].outcome.hash


def test_the_fixed_opponents_give_the_same_on_threads_and_from_inside_a_world():
    players = ["first_assault", "sharpshooter"]
    here = tournament(players, battles=4, **HERE)
    assert tournament(players, battles=4, workers=3).battles == here.battles and not here.failures
    with here.battles[0].simulation().world:  # which holds the lock that their generators need
        assert tournament(players, battles=4, workers=3).battles == here.battles


def test_a_behaviour_that_cannot_be_sent_to_a_worker_is_named():
    lock = threading.Lock()

    @dl.behaviour
    def careful(unit):
        with lock:
            yield dl.wait(1)

    with pytest.raises(dl.DefiladeError, match="careful cannot be sent"):
        tournament([careful, "rush"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"players": "rush"}, "2 to 100 players"),
        ({"players": ["rush", "rush"]}, "name one"),
        ({"players": ["rush", "sharpshoter"]}, "did you mean 'sharpshooter'"),
        ({"against": "flank:degres=1"}, "player 'flank:degres=1': unknown parameter of flank"),
        ({"against": "rush:heat_weight=-1"}, "': heat_weight: -1 is not allowed"),
        ({"battles": 7}, "must be even"),
        ({"battles": 0}, "from 2 to"),
        ({"kinds": ["hils"]}, "did you mean 'hills'"),
        ({"armies": []}, "at least one army"),
        ({"armies": ["militia"]}, "tuning army"),
        ({"workers": 0}, "workers must be"),
        ({"time_limit": 0}, "above 0"),
        ({"scripts": ["missing.py"]}, "missing.py"),
        ({"using": [print]}, "mark it with"),
    ],
)
def test_a_mistake_is_refused_before_any_battle(arguments, words):
    with pytest.raises(dl.DefiladeError, match=words):
        tournament(**{"players": ["rush", "assault"]} | arguments, on_progress=pytest.fail)


def test_a_policy_that_sees_through_the_fog_is_refused():
    def idle(observations, masks):
        return [0] * len(masks)

    @dl.commander
    def boss(hq):
        hq.assign(hq.squads, "teacher")

    using = [policy(idle, "teacher", fog=False), policy(idle, "pupil", frame_skip=500), boss]
    for players, against in (
        (["rush", "Teacher"], None),
        (["rush"], using[0]),
        (["rush", "pupil:commander=boss"], None),
    ):
        with pytest.raises(dl.DefiladeError, match=r"(?i)policy 'teacher'.*fog=False"):
            tournament(players, against=against, using=using, battles=2, **HERE)
    assert not tournament(["rush", "pupil:commander=objectives"], using=using, battles=2, **HERE).failures
