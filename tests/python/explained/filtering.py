"""The rows that a refused SELECT asks for, found with no remedy.

That is its answer with ALLOW FILTERING. Where even that is refused, each relation is filtered by on its own, and the
rest is done here.
"""

import json
import re
from collections import Counter, defaultdict
from contextlib import contextmanager

from cqlclient import Failure, Rows

from .clauses import Select, quoted, split, unquoted
from .server import fixed, listed


def comparable(answer):
    """Each row by the names of its columns, whose order a new key may change."""
    names = [name for name, _ in answer.columns]
    if names == ["[json]"]:
        return [repr(sorted(json.loads(row[0], parse_float=str, strict=False).items())) for row in answer.rows]
    return [repr(sorted(zip(names, row, strict=True), key=lambda cell: cell[0])) for row in answer.rows]


def assert_same_rows(server, text, values, answers):
    """`answers` are those of a remedy's queries. Says what they were compared with."""
    filtered = server.run(re.sub(r"(?i)( ALLOW FILTERING)?;?$", " ALLOW FILTERING", text, count=1), values, 0)
    if failures := [answer for answer in answers if isinstance(answer, Failure)]:
        # Such as an overflow in a selector, which some row must then cause for filtering too.
        select = Select.of(text)
        assert (
            isinstance(filtered, Failure)
            and filtered.code == failures[0].code
            or isinstance(server.run(f"{select.head} FROM {select.table}"), Failure)
        ), failures
        return "fail on a row's value"
    actual = [row for answer in answers for row in comparable(answer)]
    if isinstance(filtered, Rows):
        assert Counter(actual) == Counter(comparable(filtered))
        return "equal filtering"

    select = Select.of(text)
    table = server.table(select.table)
    keys = matching(server, table, select.where) if select.where else keys_of(server, table)
    if ranked := re.match(r"(?i)(\S+) ANN OF", select.order_by):
        keys &= present(server, table, ranked[1])
    expected = selected(server, table, select, keys)
    assert not Counter(actual) - Counter(expected), (actual, expected)
    assert select.per_partition_limit or len(actual) == min(len(expected), select.limit or len(expected))
    return "equal filtering by each relation"


def keys_of(server, table, where="", values=None):
    answer = server.run(f"SELECT {listed(table.key)} FROM {table.name} {where} ALLOW FILTERING", values)
    return set(map(tuple, answer.rows)) if isinstance(answer, Rows) else None


def cells(server, table, column):
    return {
        tuple(key): cell for cell, *key in server.must(f"SELECT {column}, {listed(table.key)} FROM {table.name}").rows
    }


def present(server, table, column):
    return {key for key, cell in cells(server, table, column).items() if cell is not None}


def matching(server, table, where):
    """The primary keys of the rows that pass."""
    for word, combine in (("OR", set.union), ("AND", set.intersection)):
        if len(parts := split(where, rf"\b{word}\b")[::2]) > 1:
            return combine(*(matching(server, table, part) for part in parts))
    subject, operator, value = [*split(where, r"!=|<>|\bLIKE\b"), "", ""][:3]
    if operator == "LIKE":
        pattern = re.escape(value[1:-1].replace("''", "'").encode())
        pattern = re.sub(rb"^%|%$", b".*", pattern) + (b"" if b"%" in pattern else b".*")
        return {key for key, it in cells(server, table, subject).items() if it and re.fullmatch(pattern, it, re.S)}
    if operator:
        first = subject if not subject.startswith(("(", "token")) else quoted(table.key[0])
        return present(server, table, first) - matching(server, table, f"{subject} = {value}")
    if (keys := keys_of(server, table, f"WHERE {where}")) is not None:
        return keys
    if len(split(where, r"[<=>]+|\bIN\b")) == 1:
        return matching(server, table, where[1:-1])
    if not (first := re.match(r"\(\s*([^,)]+)[,)]", where)):
        # An indexed vector cannot filter.
        with copy_of(server, table, server.records(f"SELECT * FROM {table.name}")) as copy:
            return keys_of(server, copy, f"WHERE {where}")
    # A tuple cannot filter, but can seek once all the columns before it are fixed.
    before = table.key[: table.key.index(unquoted(first[1]))]
    prefixes = {key[: len(before)] for key in keys_of(server, table)}
    sought = (keys_of(server, table, f"WHERE {fixed(before)} AND {where}", it) for it in prefixes if None not in it)
    return set().union(*sought)


def selected(server, table, select, keys):
    """The selection of the rows with those keys."""
    all_keys = [tuple(row) for row in server.must(f"SELECT {listed(table.key)} FROM {table.name}").rows]
    if not select.group_by and not re.search(r"(?i)\b(count|min|max|sum|avg)\(", select.head):
        head, is_distinct = re.subn(r"(?i)\bDISTINCT ", "", select.head)
        rows = comparable(server.must(f"{head} FROM {table.name}"))
        rows = [row for key, row in zip(all_keys, rows, strict=True) if key in keys]
        return list(set(rows)) if is_distinct else rows

    # Each group is copied into a table of its own, and folded there.
    groups = defaultdict(list, {} if select.group_by else {(): []})
    names = ", ".join([*select.group_by, quoted(table.key[0])])
    labels = [tuple(row[:-1]) for row in server.must(f"SELECT {names} FROM {table.name}").rows]
    for key, label, record in zip(all_keys, labels, server.records(f"SELECT * FROM {table.name}"), strict=True):
        if key in keys:
            groups[label].append(record)
    rows = []
    for records in groups.values():
        with copy_of(server, table, records) as copy:
            rows += comparable(server.must(f"{select.head} FROM {copy.name}"))
    return rows


@contextmanager
def copy_of(server, table, records):
    """A table like this one, with no index and only these rows."""
    columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in table.types.items())
    server.must(f"CREATE TABLE plain_copy ({columns}, PRIMARY KEY ({listed(table.key)}))")
    server.fill(copy := server.table("plain_copy"), records)
    yield copy
    server.must("DROP TABLE plain_copy")
