import re
import runpy
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples/tune_query.py"


def test_the_example_tunes_on_some_maps_and_checks_on_others(capsys, monkeypatch):
    main = runpy.run_path(EXAMPLE)["main"]
    fight, maps = main.__globals__["fight"], []
    monkeypatch.setitem(main.__globals__, "fight", lambda weights, seeds: maps.append(seeds) or fight(weights, seeds))
    main(generations=1, maps=1)
    *tuning, before, after = maps
    assert before == after and not set(after) & set().union(*tuning)
    assert re.search(r"tuned: wins \d+% on 10 unseen maps\ngain in lead: [+-]\d", capsys.readouterr().out)
