"""Each battle has its own globals of the scenario's script files."""

import gc
import pickle
import sys
import textwrap
import types
from concurrent.futures import ThreadPoolExecutor

import pytest

import defilade as dl
from battles import advance, field, scenario, squad
from defilade.replay import load_replay, record, verify
from defilade.rl import ArrayEnv

# Each defines `tick`, which counts its calls from 1.
COUNTERS = {
    "a dict": "held = {'n': 0}\ndef tick():\n    held['n'] += 1\n    return held['n']",
    "a number": "n = 0\ndef tick():\n    global n\n    n += 1\n    return n",
    "a new name": "def tick():\n    globals()['n'] = globals().get('n', 0) + 1\n    return n",
    "a class attribute": "class C:\n    n = 0\ndef tick():\n    C.n += 1\n    return C.n",
    "a class's list": "class C:\n    seen = []\ndef tick():\n    C().seen.append(1)\n    return len(C.seen)",
    "an instance": "class C:\n    n = 0\nc = C()\ndef tick():\n    c.n += 1\n    return c.n",
    "a function attribute": "def tick():\n    tick.n = getattr(tick, 'n', 0) + 1\n    return tick.n",
    "a default": "def tick(seen=[]):\n    seen.append(1)\n    return len(seen)",
    "a method's default": "class C:\n    def __init__(self, s=[]):\n        s.append(1)\n        self.n = len(s)\n"
    "def tick():\n    return C().n",
    "a closure": "def make():\n    n = 0\n    def tick():\n        nonlocal n\n        n += 1\n        return n\n"
    "    return tick\ntick = make()",
    "an alias": "a = b = []\ndef tick():\n    a.append(1)\n    return len(b)",
    "an array": "import numpy as np\na = np.zeros(1)\ndef tick():\n    a[0] += 1\n    return a[0]",
    "a bound method": "tick = list(range(999, 0, -1)).pop",
}
ENDS_AT_20 = """
@dl.system("outcome")
def count(battle):
    if tick() == 20:
        battle.end("blue", "held out")
"""


def duel(script, behaviour="stand", **keys):
    teams = {"blue": [squad("walker", (0, 0), 1, behaviour)], "red": [squad("walker", (7, 0))]}
    return scenario(field(8, 1), script, max_ticks=60, **(teams | keys))


def counting(name):
    return duel(COUNTERS[name] + ENDS_AT_20)


@pytest.mark.parametrize("name", COUNTERS)
def test_battles_copies_and_restarts_do_not_share_them(name):
    shared = counting(name)
    one, other = dl.Simulation(shared), dl.Simulation(shared)
    for _ in range(10):
        one.step(), other.step()
    snapshot, copies = one.snapshot(), [one.fork(), pickle.loads(pickle.dumps(one)), other]
    result = one.run()
    assert (result.ticks, [each.run() for each in copies]) == (20, [result] * 3)
    for go_back in (lambda: one.restore(snapshot), lambda: one.restore(5), one.reset):
        go_back()
        assert one.run() == result
    assert dl.run_many(shared, seeds=[0, 0], workers=1) == [result] * 2


def test_threads_and_episodes_do_not_share_them():
    shared = counting("a dict")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: dl.Simulation(shared).run().ticks, range(16))) == [20] * 16
    env = ArrayEnv(shared, teams=["blue"])
    for _ in range(2):
        env.reset(seed=0)
        while env.sim.result is None:
            env.step([0])
        assert env.sim.result.ticks == 20


def test_every_kind_of_script_code_has_the_battles_own(tmp_path):
    script = """
        from dataclasses import dataclass, field
        import numpy as np
        calls = []
        def note(what):
            calls.append(what)
            return len(calls)
        @dl.component
        @dataclass
        class Badge:
            number: int = field(default_factory=lambda: note("component"))
        @dl.team_layer
        def own(team):
            return np.full((1, 8), note("layer"))
        @dl.commander(every=2)
        def chief(hq):
            forecast = hq.imagine()
            with forecast.trial():
                forecast.run(3)
            hq.team.board["chief"] = note("commander")
        @dl.system("outcome")
        def count(battle):
            note("system")
        @dl.behaviour
        def planted(unit):
            return dl.tree.sequence(dl.wait(note("tree")))
        @dl.behaviour
        def lively(unit):
            while True:
                unit.team.board["seen"] = note("generator"), float(unit.team.layer("own")[0, 0])
                yield dl.wait(1)
    """
    blue = {"commander": "chief", "squads": [squad("walker", (0, 0), 1, "planted", components={"Badge": {}})]}
    shared = duel(script, blue=blue, red=[squad("walker", (7, 0), 1, "lively")])
    alone, one, other = advance(dl.Simulation(shared), 9), dl.Simulation(shared), dl.Simulation(shared)
    for _ in range(9):
        one.step(), other.step()
    assert alone.state_hash() == one.state_hash() == other.state_hash() == one.fork().state_hash()
    assert one.team("blue").board == {"chief": 2 + 3 * 8 + 5}  # the forecasts' systems count in their own


def test_the_hash_and_verify_see_them(tmp_path):
    script = "n = 0\n@dl.system('outcome')\ndef count(battle):\n    global n\n    n += {}"
    one, other = (advance(dl.Simulation(duel(script.format(step))), 3) for step in (1, 2))
    assert one.state_hash() != other.state_hash()
    (tmp_path / "g.py").write_text("import time\nimport defilade as dl\nBEGAN = [time.time()]\n" + script.format(1))
    (tmp_path / "g.toml").write_text('scripts = ["g.py"]\nmap.rows = "."\nunits.s = {}\nteams.blue.squads = []')
    with record(dl.Simulation(dl.load_scenario(tmp_path / "g.toml")), tmp_path / "a.replay") as recorder:
        advance(recorder, 3)
    assert verify(load_replay(tmp_path / "a.replay"), tmp_path) is None


def test_one_that_cannot_be_copied_is_made_for_each_battle_and_a_fork_names_it():
    shared = duel("numbers = (n for n in range(1, 99))\ndef tick():\n    return next(numbers)" + ENDS_AT_20)
    one, other = advance(dl.Simulation(shared), 5), advance(dl.Simulation(shared), 9)
    with pytest.raises(dl.DefiladeError, match=r"the global test_script\.numbers .* is a generator"):
        one.fork()
    assert (one.run().ticks, other.run().ticks) == (20, 20)


def test_a_cached_function_is_not_shared():
    script = "import functools\n@functools.cache\ndef held():\n    return []\n"
    shared = duel(script + "def tick():\n    held().append(1)\n    return len(held())" + ENDS_AT_20)
    assert [dl.Simulation(shared).run().ticks for _ in range(2)] == [20, 20]


def test_a_log_and_what_another_module_holds_are_shared(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tallies", tallies := types.SimpleNamespace(calls=[]))
    script = f"""
        from tallies import calls
        log = open({str(tmp_path / "log")!r}, "w", buffering=1)
        def tick():
            calls.append(print("tick", file=log))
    """
    sim = advance(dl.Simulation(shared := duel(textwrap.dedent(script) + ENDS_AT_20)), 2)
    advance(sim.fork(), 3)
    shared.library.modules["test_script"].log.close()
    assert len(tallies.calls) == len((tmp_path / "log").read_text().split()) == 5


def test_a_dropped_battles_finally_blocks_leave_other_battles_alone():
    script = "@dl.behaviour\ndef tidy(unit):\n    try:\n        yield dl.wait()\n    finally:\n        tick()\n"
    shared = duel(script + COUNTERS["a dict"] + ENDS_AT_20, "tidy")
    dropped, kept = advance(dl.Simulation(shared), 2), advance(dl.Simulation(shared), 2)
    del dropped
    gc.collect()
    assert kept.run().ticks == 20


def test_a_fork_that_is_known_to_a_team_begins_them_afresh():
    assert advance(dl.Simulation(counting("a dict")), 7).fork(known_to="blue").run().ticks == 27
