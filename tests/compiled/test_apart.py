import pytest

from defilade.compiled import kernel
from defilade.compiled.apart import apart


@apart
def halve(number: int) -> float:
    if number < 0:
        raise ValueError("it is negative")
    return number / 2


@kernel
def call(number: int):
    return halve(number) + 1


def test_a_helper_loads_itself_and_its_errors_reach_python():
    assert call(5) == 3.5
    with pytest.raises(ValueError, match="it is negative"):
        call(-1)
