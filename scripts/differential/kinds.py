"""Sorts differences into kinds, so that one fault is reported once however often it shows."""

import re

from cqlclient import Failure, Rows

from .generate.scalars import SCALARS
from .pair import Exchange, Reply

SHAPES = {
    "ANN",
    "DESCRIBE",
    "DISTINCT",
    "GROUP BY",
    "IF column",
    "LIKE",
    "ORDER BY",
    "PER PARTITION LIMIT",
    "SELECT JSON",
    "conditional batch",
    "filtering",
    "query on a view",
    "query on analyzed text",
    "query with a SAI index",
    "query with a SASI index",
    "query with a legacy index",
    "token range",
    "tuple range",
}
PARTICULARS = [
    (re.compile(r"'[^']*'|\"[^\"]*\"|\b[a-zA-Z]\d+\b|-?\b\d[\w.+-]*"), "_"),
    (re.compile(rf"\b({'|'.join(SCALARS)})\b", re.I), "_"),
    (re.compile(r"\w*<.*>|\(.*\)|\[.*\]|\{.*\}"), "(_)"),
]
MAX_LENGTH = 90


def kind_of(exchange: Exchange) -> str:
    theirs, ours = exchange.theirs, exchange.ours
    if theirs.markers and ours.markers and theirs.markers != ours.markers:
        columns = zip(theirs.markers[0].split(" | "), ours.markers[0].split(" | "), strict=False)
        return "bind markers: " + next((general(a) for a, b in columns if a != b), "their number")
    if not (isinstance(theirs.answer, Rows) and isinstance(ours.answer, Rows)):
        stage = "refused at another stage: " if theirs.answer.lines() == ours.answer.lines() else ""
        return f"{stage}{outline(theirs)} / {outline(ours)}"
    return rows_kind(exchange, theirs.answer, ours.answer)


def rows_kind(exchange: Exchange, theirs: Rows, ours: Rows) -> str:
    shape = ", ".join(sorted(exchange.statement.features & SHAPES)) or exchange.statement.text.split()[0]
    if len(theirs.columns) != len(ours.columns):
        return f"number of columns: {shape}"
    for their_column, our_column in zip(theirs.columns, ours.columns, strict=True):
        if their_column != our_column:
            return f"column name or type: {general(their_column[0])}"
    if len(theirs.rows) == len(ours.rows):
        for their_row, our_row in zip(theirs.rows, ours.rows, strict=True):
            for (name, kind), their_cell, our_cell in zip(theirs.columns, their_row, our_row, strict=True):
                if their_cell != our_cell:
                    return f"values of {general(name)}: " + (shape if general(name) == "_" else kind.name[:20])
    return f"number of rows: {shape}"


def outline(reply: Reply) -> str:
    if isinstance(reply.answer, Failure):
        return f"{reply.answer.code:#06x} {general(reply.answer.lines()[0].partition(': ')[2])}"
    return "rows" if isinstance(reply.answer, Rows) else general(reply.answer.outcome)


def general(text: str) -> str:
    """The text without the names, values and types of one case."""
    for pattern, replacement in PARTICULARS:
        text = pattern.sub(replacement, text)
    return text[:MAX_LENGTH]
