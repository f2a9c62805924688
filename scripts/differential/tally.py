"""What a run covered and what it found."""

from collections import Counter
from dataclasses import dataclass, field

from cqlclient import Rows

from .kinds import kind_of
from .pair import Exchange
from .reduce import Case
from .statement import Effect

# A run below these shares has mostly compared refusals and empty answers, which proves little.
LEAST_SUCCEEDING, LEAST_WITH_ROWS = 0.7, 0.5


@dataclass
class Tally:
    statements: int = 0
    succeeded: int = 0
    selects: int = 0
    selects_with_rows: int = 0
    features: Counter[str] = field(default_factory=Counter)
    features_succeeded: Counter[str] = field(default_factory=Counter)
    explained: Counter[str] = field(default_factory=Counter)
    unexplained: Counter[str] = field(default_factory=Counter)
    examples: dict[str, Case] = field(default_factory=dict)

    def count(self, exchange: Exchange) -> None:
        """Success is by Cassandra's answer."""
        statement, theirs = exchange.statement, exchange.theirs
        self.features.update(statement.features)
        if not theirs.failed:
            self.features_succeeded.update(statement.features)
        if statement.effect is Effect.ADMIN:
            return
        self.statements += 1
        self.succeeded += not theirs.failed
        if statement.text.startswith("SELECT"):
            self.selects += 1
            self.selects_with_rows += isinstance(theirs.answer, Rows) and bool(theirs.answer.rows)

    def add_difference(self, case: Case) -> None:
        kind = kind_of(case.exchange)
        self.unexplained[kind] += 1
        self.examples[kind] = min(self.examples.get(kind, case), case, key=effort_to_read)

    @property
    def thorough(self) -> bool:
        return (
            self.succeeded >= LEAST_SUCCEEDING * self.statements
            and self.selects_with_rows >= LEAST_WITH_ROWS * self.selects
        )

    def markdown(self) -> str:
        features = [
            f"| {name} | {self.features[name]:,} | {self.features_succeeded[name]:,} |"
            for name in sorted(self.features, key=str.lower)
        ]
        explained = [f"| {name} | {count:,} |" for name, count in self.explained.most_common()]
        return "\n".join(
            [
                *("| Feature | Statements | Succeeded |", "|---|---:|---:|", *features, ""),
                *("| Explained difference | Statements |", "|---|---:|", *explained, ""),
                f"{self.statements:,} statements, of which {self.succeeded / self.statements:.1%} succeeded.",
                f"{self.selects:,} SELECTs, of which {self.selects_with_rows / (self.selects or 1):.1%} gave rows.",
                f"{self.unexplained.total():,} unexplained differences, of {len(self.unexplained)} kinds.",
            ]
        )


def effort_to_read(case: Case) -> int:
    return len(case.exchange.statement.text) + len(case.history) // 2
