from defilade.compiled import helper, kernel
from defilade.compiled.indirect import ask_at
from defilade.compiled.linking import Linked


@kernel
def call(address: int, number: int):
    return ask_at(address, (number,))


def linked(name, step, made):
    def make():
        made.append(name)
        return [(helper(lambda number: number + step), [int]), (helper(lambda number: number * step), [int])]

    return Linked(name, bytes([step]), make)


def test_helpers_are_called_by_address_and_compiled_once_for_a_digest(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    made = []
    for step in (3, 3, 4):
        each = linked("test.steps", step, made)
        assert [call(address, 5) for address in each.addresses] == [5 + step, 5 * step]
    assert len(made) == 2
