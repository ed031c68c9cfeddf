"""Which battles a tournament fights, in what order."""

from dataclasses import dataclass

from defilade.batch.host import Host
from defilade.simulation import Simulation
from defilade_tools.sweep.battles import outcome_of
from defilade_tools.sweep.rows import Outcome
from defilade_tools.tournament.conditions import Conditions
from defilade_tools.tournament.players import Player


@dataclass(frozen=True, eq=False)
class Schedule:
    """Each of the `pairs` meets twice on each arena, once each way round. Battles are numbered arena by arena."""

    conditions: Conditions
    players: tuple[Player, ...]
    pairs: tuple[tuple[int, int], ...]  # as places in `players`
    against: int | None
    arenas: tuple[int, ...]

    def __len__(self) -> int:
        return 2 * len(self.pairs) * len(self.arenas)

    @property
    def scripts(self) -> tuple[str, ...]:
        """The paths of the user's scripts."""
        return tuple(self.conditions.sources)

    def fixture(self, battle: int) -> tuple[int, Player, Player]:
        """A battle's arena, and its blue and red players."""
        place, rest = divmod(battle, 2 * len(self.pairs))
        pair, swapped = divmod(rest, 2)
        return self.arenas[place], self.players[self.pairs[pair][swapped]], self.players[self.pairs[pair][1 - swapped]]

    def fight(self, battle: int, host: Host) -> Outcome:
        """Fight one battle, with the seed of its arena."""
        number, blue, red = self.fixture(battle)
        with self.conditions.printing_aside():
            scenario = self.conditions.scenario(number, blue, red)
            return outcome_of(host.run(Simulation(scenario, self.conditions.arena(number).seed)), {})
