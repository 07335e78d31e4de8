"""What it means when changes happen at once, on the same counters or at the same routers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

from netcartography.analysis.detection.catalogue import Catalogue
from netcartography.analysis.detection.episodes import Episode, Scene
from netcartography.analysis.detection.fault_log import counter_ends
from netcartography.methods.changes.change import Change

CROWDING = 0.4  # of a change's size; a smaller one beside it cannot be mistaken for it
DWARFED = 0.05
COUNTER_ECHO, FLOW_ECHO = 0.9, 2.0  # how many times steeper than its echo a change must be


@dataclass(frozen=True, eq=False)
class Coincidences:
    scene: Scene
    catalogue: Catalogue

    def groups(self, episodes: Iterable[Episode]) -> Iterator[list[Episode]]:
        """Episodes that begin together, end together or not sharply, and meet at some router; less the side effects."""
        groups: list[list[Episode]] = []
        for episode in sorted(episodes, key=lambda episode: (episode.first, -abs(episode.peak))):
            joined = [episode]
            for group in list(takewhile(lambda group: episode.first - group[-1].first <= 1, reversed(groups))):  # noqa: B023
                if any(self._together(episode, member) for member in group):
                    groups.remove(group)
                    joined = group + joined
            groups.append(joined)
        for group in groups:
            # A counter's noise grows with its load, so a very large change brings small ones with it.
            largest = max(abs(episode.peak) for episode in group)
            yield [each for each in group if abs(each.peak) > DWARFED * largest and not self._echoes(each)]

    def tangled(self, group: list[Episode]) -> bool:
        """Traffic that changed its path looks like some causes rising just as others fall."""
        families = {self.catalogue.identify(episode.owner)[0] for episode in group}
        mixed = len({episode.peak > 0 for episode in group}) > 1
        return (len(group) > 1 and families != {"flow"}) or (len(group) > 2 and mixed) or len(group) > 4

    def crowded(self, lead: Change) -> bool:
        """Whether another cause moved the same counters at the same time, and by a like amount."""
        return self._overshadowing(lead)[0] > CROWDING

    def _echoes(self, episode: Episode) -> bool:
        """Routers are not polled at one instant, so each sees its own share of a sharp change in the first sample."""
        if self.catalogue.identify(episode.owner)[0] == "counter":
            return max(self._overshadowing(episode.lead)) > COUNTER_ECHO
        return not episode.lead.lasting and min(self._overshadowing(episode.lead)) > FLOW_ECHO

    def _overshadowing(self, change: Change) -> list[float]:
        """For each edge, the steepest edge of another cause on its counters at that time, in multiples of its own."""
        return [self.scene.steepest_beside(change, at) * width / abs(size) for at, width, size in change.edges()]

    def _together(self, one: Episode, other: Episode) -> bool:
        ending = (one.lead.lasting and other.lead.lasting) or abs(one.last - other.last) <= 1
        return ending and abs(one.first - other.first) <= 1 and not self._routers(one).isdisjoint(self._routers(other))

    def _routers(self, episode: Episode) -> set[str]:
        routing = self.catalogue.routing
        counters = (routing.counters[row] for row in self.scene.steady.signatures.column(episode.lead.column)[0])
        return {end for counter in counters for end in counter_ends(routing.topology, counter)} - {""}
