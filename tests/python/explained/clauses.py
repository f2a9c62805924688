"""Cuts a SELECT into its clauses. It shares no code with the server."""

import re
from dataclasses import dataclass

TOKEN = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|\$\$.*?\$\$|\w+|!=|<>|\s+|.""", re.S)
CLAUSES = "FROM|WHERE|GROUP BY|ORDER BY|PER PARTITION LIMIT|LIMIT|ALLOW FILTERING"


def split(text, separator):
    """The parts between the matches of `separator` outside brackets and quotes, with those matches between them."""
    depth, bare = 0, ""
    for token in TOKEN.findall(text):
        depth += (token in "([{") - (token in ")]}")
        bare += "_" * len(token) if depth or token[0] in "'\"$" else token
    parts, start = [], 0
    for found in re.finditer(separator, bare, re.I):
        parts += [text[start : found.start()].strip(), found[0].upper()]
        start = found.end()
    return [*parts, text[start:].strip()]


def unquoted(name):
    return name[1:-1].replace('""', '"') if name.startswith('"') else name.lower()


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def named_markers(text):
    """The names in the `= :name` and `IN :name` that remedies add, and whether each is for a list."""
    tokens = [token for token in TOKEN.findall(text) if not token.isspace()]
    triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
    return [(unquoted(name), sign != "=") for sign, colon, name in triples if colon == ":" and sign in ("=", "IN")]


@dataclass
class Select:
    head: str
    table: str
    where: str
    group_by: list[str]
    order_by: str
    per_partition_limit: int | None
    limit: int | None

    @staticmethod
    def of(text):
        head, *rest = split(text.rstrip(";"), rf"\b({CLAUSES})\b")
        clauses = dict(zip(rest[::2], rest[1::2], strict=True))
        groups = split(clauses["GROUP BY"], ",")[::2] if "GROUP BY" in clauses else []
        limits = [int(clauses[it]) if it in clauses else None for it in ("PER PARTITION LIMIT", "LIMIT")]
        return Select(head, clauses["FROM"], clauses.get("WHERE", ""), groups, clauses.get("ORDER BY", ""), *limits)
