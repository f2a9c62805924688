"""What a server can answer, as data that compares exactly and as the lines of a transcript."""

import re
from dataclasses import dataclass, field

from .types import Type, render

SYNTAX_ERROR = 0x2000
JAVA_EXCEPTION = re.compile(r"\b(com|java|org)\.[\w.]+(Exception|Error)\b.*")

Columns = list[tuple[str, Type]]


def header(columns: Columns) -> str:
    return " | ".join(f"{name} {kind}" for name, kind in columns)


@dataclass
class Rows:
    """All the pages of a result."""

    columns: Columns
    rows: list[list[bytes | None]]
    paging_faults: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        kinds = [kind for _, kind in self.columns]
        rows = [" | ".join(map(render, kinds, row, strict=True)) for row in self.rows]
        return [header(self.columns), *rows, *self.paging_faults, f"({len(rows)} rows)"]


@dataclass
class Failure:
    code: int
    message: str

    def lines(self) -> list[str]:
        if self.code == SYNTAX_ERROR:
            return ["syntax error"]
        return [f"error {self.code:#06x}: {' '.join(self.message.split())}"]

    def without_java(self) -> Failure:
        """The same error, with `…` in place of a quoted Java exception and all that follows it."""
        return Failure(self.code, JAVA_EXCEPTION.sub("…", " ".join(self.message.split())))


@dataclass
class Done:
    """Success without rows: a write, a `USE` or a schema change."""

    outcome: str

    def lines(self) -> list[str]:
        return [self.outcome]


Answer = Rows | Failure | Done
