"""What the tests ask of a server, beyond a statement's answer."""

import struct
from dataclasses import dataclass, field

from cqlclient import Connection, Failure, Rows

from .clauses import quoted, split, unquoted


@dataclass
class Remedy:
    kind: str
    setup: list[str] = field(default_factory=list)
    queries: list[str] = field(default_factory=list)
    cost: str = ""
    difference: str | None = None


@dataclass
class Explanation:
    items: dict[str, str]
    remedies: list[Remedy]

    @property
    def refusal(self):
        return self.items.get("refused")


@dataclass
class Table:
    name: str
    keyspace: str
    partition_key: list[str]
    key: list[str]
    types: dict[str, str]


def listed(names):
    return ", ".join(map(quoted, names))


def fixed(names):
    return " AND ".join(f"{quoted(name)} = ?" for name in names)


class Server(Connection):
    keyspace = ""

    def run(self, text, values=None, page_size=5000):
        answer = self.ask(text, values, page_size)[1]
        if outcome := getattr(answer, "outcome", ""):
            self.keyspace = outcome.removeprefix("using ") if outcome.startswith("using ") else self.keyspace
        return answer

    def must(self, text, values=None):
        answer = self.run(text, values)
        assert not isinstance(answer, Failure), (text, answer)
        return answer

    def records(self, text, values=None):
        answer = self.must(text, values)
        return [dict(zip((name for name, _ in answer.columns), row, strict=True)) for row in answer.rows]

    def explain(self, text, values=None, page_size=5000):
        """`text` is what follows EXPLAIN."""
        answer = self.run(f"EXPLAIN {text}", values, page_size)
        if not isinstance(answer, Rows):
            return answer
        explanation = Explanation({}, [])
        for item, detail in ((item.decode(), detail.decode()) for item, detail in answer.rows):
            explanation.items[item] = detail
            match item:
                case "remedy":
                    explanation.remedies.append(remedy := Remedy(detail.partition(":")[0]))
                case "setup" | "query":
                    (remedy.setup if item == "setup" else remedy.queries).append(detail.removesuffix(";"))
                case "cost":
                    remedy.cost = detail
                case "differs":
                    remedy.difference = detail
        return explanation

    def table(self, name):
        """`name` is as a statement has it."""
        keyspace, bare = [self.keyspace, *map(unquoted, split(name, r"\.")[::2])][-2:]
        where = "WHERE keyspace_name = ? AND table_name = ?"
        columns = self.records(f"SELECT * FROM system_schema.columns {where}", [keyspace.encode(), bare.encode()])
        columns.sort(key=lambda column: struct.unpack(">i", column["position"]))
        shown = {name for name, _ in self.must(f"SELECT * FROM {name} LIMIT 1").columns}
        partition_key, clustering = (
            [column for it in columns if it["kind"] == kind and (column := it["column_name"].decode()) in shown]
            for kind in (b"partition_key", b"clustering")
        )
        types = {it["column_name"].decode(): it["type"].decode() for it in columns}
        return Table(name, keyspace, partition_key, partition_key + clustering, types)

    def fill(self, table, records):
        """Writes the rows that its key can hold, as an application would."""
        kinds = {name: kind.name for name, kind in self.must(f"SELECT * FROM {table.name} LIMIT 1").columns}
        for record in records:
            record = {name: record.get(name, bytes(4)) for name in kinds}  # The only new column is `bucket = 0`.
            key = [record[name] for name in table.key]
            if None in key or key[: len(table.partition_key)] == [b""]:
                continue
            if counters := [name for name, kind in kinds.items() if kind == "counter" and record[name] is not None]:
                steps = ", ".join(f"{quoted(name)} += ?" for name in counters)
                self.must(
                    f"UPDATE {table.name} SET {steps} WHERE {fixed(table.key)}", [*map(record.get, counters), *key]
                )
            elif "counter" not in kinds.values():
                markers = ", ".join("?" * len(record))
                self.must(f"INSERT INTO {table.name} ({listed(record)}) VALUES ({markers})", [*record.values()])
