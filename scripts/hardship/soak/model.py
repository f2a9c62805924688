"""What an answer may be, given all that clients have been told. A write with no answer may take effect any time."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple


class WrongAnswer(Exception):
    pass


class Span(NamedTuple):
    """From before a request was sent until after it was answered, in seconds of the clock that the nodes share."""

    began: float
    ended: float


class Version(NamedTuple):
    """A write or a deletion of a row. A TTL counts in whole seconds, from some moment of the request."""

    timestamp: int
    is_deletion: bool = False
    written: Span = Span(0, 0)
    ttl: int = 0

    def allows(self, found: int | None, read: Span) -> bool:
        """Whether a read may find the row with that timestamp, or no row, if this is its latest version."""
        if found is None:
            return self.is_deletion or 0 < self.ttl <= math.floor(read.ended) - math.floor(self.written.began)
        has_expired = 0 < self.ttl <= math.floor(read.began) - math.floor(self.written.ended)
        return found == self.timestamp and not self.is_deletion and not has_expired


@dataclass
class Row:
    """It has one client, whose timestamps rise. Its first version is on a quorum, and the later ones may be."""

    name: str
    versions: list[Version] = field(default_factory=lambda: [Version(0, is_deletion=True)])

    def write(self, version: Version, acknowledged: bool) -> None:
        self.versions = [version] if acknowledged else [*self.versions, version]

    def read(self, found: int | None, read: Span) -> None:
        """Read repair puts what a read has seen on a quorum, so no later one may see less."""
        for at, version in enumerate(self.versions):
            if version.allows(found, read):
                del self.versions[:at]
                return
        raise WrongAnswer(f"{self.name} reads as {found or 'absent'} in {read}, and must be one of {self.versions}")


@dataclass
class Tally:
    """A counter to which all clients add ones."""

    name: str
    sent: int = 0
    acknowledged: int = 0
    highest_read: int = 0

    @property
    def floor(self) -> int:
        return max(self.acknowledged, self.highest_read)

    def read(self, found: int, floor: int) -> None:
        """`floor` is from before the read was sent."""
        if not floor <= found <= self.sent:
            raise WrongAnswer(f"{self.name} reads as {found}, and must be from {floor} to {self.sent}")
        self.highest_read = max(self.highest_read, found)


@dataclass
class Register:
    """A number that all clients try to raise by one, each on condition that it is the highest that any has seen."""

    name: str
    floor: int = 0
    won: set[int] = field(default_factory=set)
    # For each value, the tries at it that are in flight or got no answer.
    open: Counter[int] = field(default_factory=Counter)

    def propose(self) -> int:
        self.open[self.floor + 1] += 1
        return self.floor + 1

    def withdraw(self, value: int) -> None:
        self.open -= Counter([value])

    def applied(self, value: int) -> None:
        if value in self.won:
            raise WrongAnswer(f"{self.name} was raised to {value} twice")
        self.won.add(value)
        self.withdraw(value)
        self.floor = max(self.floor, value)

    def refused(self, value: int, found: int) -> None:
        """It was at least `value - 1` already, so the condition can only have failed on more."""
        self.withdraw(value)
        self.read(found, floor=value)

    def read(self, found: int, floor: int) -> None:
        """`floor` is from before the read was sent."""
        if found < floor or not (found == 0 or found in self.won or self.open[found]):
            raise WrongAnswer(f"{self.name} reads as {found}: it was at least {floor}, and {[*self.open]} are in doubt")
        self.floor = max(self.floor, found)
