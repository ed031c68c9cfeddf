import pytest

from agents import by_rote
from defilade.errors import DefiladeError
from defilade.rl import policy
from defilade_tools.tournament import Player, tournament
from defilade_tools.tournament.players import as_player


def test_settings_become_the_keys_of_a_team():
    player = as_player("x = flank: degrees=80, heat_weight=0,targeting=focus,commander=boss,commander.plans=[1,2]")
    assert player.label == "x"
    assert player.team([{"unit": "orc"}]) == {
        "heat_weight": 0,
        "commander": "boss",
        "commander_params": {"plans": [1, 2]},
        "squads": [{"unit": "orc", "behaviour": "flank", "params": {"degrees": 80}, "targeting": "focus"}],
    }


@pytest.mark.parametrize(
    "value", [False, 0.5, "word", "12", "a,b=c:'d\" $e\n", "[", "", [[1, 2], [3, 4]], {"a b": [1]}]
)
def test_any_value_survives_being_written_as_text(value):
    player = Player("mine", {"x": value, "heat_weight": value}, commander="boss", commander_params={"y": value})
    assert as_player(player.text) == player


@pytest.mark.parametrize(
    ("player", "words"),
    [
        ("", "write it as"),
        ("assault,heat_weight=0", "write it as"),
        ("assault heat_weight=0", "write it as"),
        ("assault:cover", "KEY=VALUE"),
        ("assault:a=1,", "KEY=VALUE"),
        ("assault:a=1,a=2", "set twice"),
        ("patrol:points=[[1,2],[3,4]", "close its brackets"),
        ("assault:commander.budget=1", "add commander="),
        (Player("assault", name="a=b"), "cannot be a name"),
        (Player("assault", [1]), "dictionaries"),
        (3, "a player is text"),
    ],
)
def test_a_mistake_is_explained(player, words):
    with pytest.raises(DefiladeError, match=words):
        as_player(player)


def test_a_policy_fights_at_any_size_or_is_refused_before_any_battle():
    options, progress = {"against": "rush", "battles": 4, "sizes": [2, 3], "workers": 1, "time_limit": None}, []
    assert not tournament([policy(by_rote, "shared", view=3, frame_skip=20)], **options).failures
    with pytest.raises(DefiladeError, match="an army of 3"):
        tournament([policy(lambda seen, masks: [0, 0], "pair", view=3)], on_progress=progress.append, **options)
    assert progress == []
