"""A small native protocol v4 client that shows exactly what a server answers.

A stock driver hides what these scripts compare: error texts, column types, empty values and the bytes of each cell.
"""

from .answer import SYNTAX_ERROR, Answer, Done, Failure, Rows
from .body import UNSET, Body, Bound, pack_value
from .connection import ONE, QUORUM, Connection
from .script import bind_directive, parse_bind, steps

__all__ = [
    "ONE",
    "QUORUM",
    "SYNTAX_ERROR",
    "UNSET",
    "Answer",
    "Body",
    "Bound",
    "Connection",
    "Done",
    "Failure",
    "Rows",
    "bind_directive",
    "pack_value",
    "parse_bind",
    "steps",
]
