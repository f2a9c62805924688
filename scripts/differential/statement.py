"""One generated statement, as the generator hands it to the runner."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from cqlclient import Bound, bind_directive

UNPAGED = 5000


class Effect(Enum):
    READ = auto()
    WRITE = auto()
    SCHEMA = auto()
    ADMIN = auto()
    """Sent to Helenus alone. It must change no answer."""


@dataclass(frozen=True)
class Ranking:
    """How to answer a vector search without an index: sort the rows of `scored` by their last column, and cut."""

    scored: Statement
    limit: int


@dataclass(frozen=True)
class Statement:
    effect: Effect
    text: str
    features: frozenset[str]
    page_size: int = UNPAGED
    values: tuple[Bound, ...] | None = None
    """Present if the statement is to be prepared."""
    spelled_out: str | None = None
    """A prepared statement's text with literals for its markers, if all of its values have one."""
    ranking: Ranking | None = None
    """Present in a vector search."""
    searched: frozenset[str] = frozenset()
    """The restricted columns whose text an index matches in a way that no filter does."""

    def unprepared(self) -> Statement:
        return replace(self, text=self.spelled_out, values=None, spelled_out=None) if self.spelled_out else self

    def unpaged(self) -> Statement:
        return replace(self, page_size=UNPAGED)

    def script(self) -> str:
        """As `scripts/replay` reads it."""
        if self.effect is Effect.ADMIN:
            return f"-- Here, on Helenus only: {self.text}"
        page = [] if self.page_size == UNPAGED else [f"-- page {self.page_size}"]
        bind = [] if self.values is None else [bind_directive(self.values)]
        return "\n".join([*page, *bind, f"{self.text};"])
