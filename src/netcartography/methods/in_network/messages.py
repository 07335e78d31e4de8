"""Messages between neighbouring routers, and the loop that runs several routers in one process.

A router is a coroutine that waits for one named neighbour at a time. So what it computes cannot depend on the order in
which messages arrive, or on where its neighbours run.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Coroutine, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import coroutine
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

Message = tuple[np.ndarray, ...]
Share = TypeVar("Share")
Outcome = TypeVar("Outcome")


class Ranks(Protocol):
    """Processes that can post things to each other, as `distributed.mpi` provides."""

    size: int

    def run(self, job: Callable[[Share, Any], Outcome], shares: Sequence[Share]) -> list[Outcome]:
        """Call `job(share, ranks)` on every rank at once, each with its own share."""

    def post(self, rank: int, item: Any) -> None:
        """Send without waiting. Items from one rank to another keep their order."""

    def collect(self) -> Any:
        """Wait for the next item from any rank."""


class Envelope(NamedTuple):
    """`round` is the length of the longest chain of messages that ends in this one."""

    sender: int
    receiver: int
    round: int
    message: Message


def as_message(parts: Iterable[ArrayLike]) -> Message:
    """Copies, so that routers in one process share no memory."""
    return tuple(np.array(part, order="C") for part in parts)


@dataclass(eq=False)
class Port:
    """All that a router has of the outside world. It counts what it sends."""

    number: int
    neighbours: tuple[int, ...]
    outbox: list[Envelope] = field(default_factory=list)
    rounds: int = 0
    messages: int = 0
    bytes_sent: int = 0

    def send(self, neighbour: int, parts: Iterable[ArrayLike]) -> None:
        if neighbour not in self.neighbours:
            raise ValueError(f"Router {self.number} has no link to router {neighbour}.")
        message = as_message(parts)
        self.messages += 1
        self.bytes_sent += sum(part.nbytes for part in message)
        self.outbox.append(Envelope(self.number, neighbour, self.rounds + 1, message))

    @coroutine
    def receive(self, neighbour: int) -> Generator[int, Envelope, Message]:
        envelope = yield neighbour
        self.rounds = max(self.rounds, envelope.round)
        return envelope.message

    async def exchange(self, messages: Mapping[int, Iterable[ArrayLike]]) -> dict[int, Message]:
        """Send each of these neighbours its message, and wait for one from each."""
        for neighbour, parts in messages.items():
            self.send(neighbour, parts)
        return {neighbour: await self.receive(neighbour) for neighbour in messages}


def run_routers(
    routers: Mapping[Port, Coroutine[Any, Any, Outcome]], homes: Mapping[int, int], ranks: Ranks | None
) -> list[Outcome]:
    """Run these routers to their ends. `homes` gives the rank of each router that runs elsewhere."""
    running = {port.number: (port, program) for port, program in routers.items()}
    mailboxes: defaultdict[tuple[int, int], deque[Envelope]] = defaultdict(deque)
    awaited: dict[int, int] = {}
    ready: deque[tuple[int, Envelope | None]] = deque((number, None) for number in running)
    outcomes: dict[int, Outcome] = {}

    def wake(number: int) -> None:
        if number in awaited and (mailbox := mailboxes[awaited[number], number]):
            del awaited[number]
            ready.append((number, mailbox.popleft()))

    def deliver(envelope: Envelope) -> None:
        if ranks and envelope.receiver not in running:
            ranks.post(homes[envelope.receiver], envelope)
        else:
            mailboxes[envelope.sender, envelope.receiver].append(envelope)
            wake(envelope.receiver)

    try:
        while len(outcomes) < len(running):
            while ranks and not ready:
                deliver(ranks.collect())
            number, arrived = ready.popleft()
            port, program = running[number]
            try:
                awaited[number] = program.send(arrived)
            except StopIteration as end:
                outcomes[number] = end.value
            for envelope in port.outbox:
                deliver(envelope)
            port.outbox.clear()
            wake(number)
    finally:
        for program in routers.values():
            program.close()
    return [outcomes[number] for number in running]
