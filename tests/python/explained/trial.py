"""Sends statements to a server, and for each holds EXPLAIN to the answer and applies the remedies."""

import json
import re
import struct
import subprocess
from collections import Counter

from nodes import BINARY

from cqlclient import Failure, Rows, pack_value
from differential.builds import await_builds

from .clauses import TOKEN, named_markers, split
from .filtering import assert_same_rows

FUNCTION_FAILURE = 0x1400
# What only the stored rows or the request can cause, which no explanation or check foresees.
UNFORESEEABLE = re.compile("Invalid amount of bind variables|Attempted to (set|delete) an element|List index")


class Trial:
    def __init__(self, server, counts: Counter):
        self.server, self.counts = server, counts
        self.answered = []

    def take(self, text, values=None):
        try:
            explanation = None
            if re.match(r"(?i)(select|insert|update|delete|begin)\b", text):
                explanation = self.server.explain(text, values)
            answer = self.server.run(text, values)
            if values is None:
                self.answered.append((text, answer, explanation))
            if re.match(r"(?i)CREATE (CUSTOM |MATERIALIZED )?(INDEX|VIEW)", text) and not isinstance(answer, Failure):
                await_builds(self.server, self.server.keyspace)
            if text[:6].upper() == "SELECT" and explanation:
                self.judge_select(text, values, explanation, answer)
            elif explanation:
                self.judge_write(explanation, answer)
        except Exception as error:
            error.add_note(f"The statement was: {text}\nwith the values {values}")
            raise

    def judge_select(self, text, values, explanation, answer):
        self.counts["SELECTs"] += 1
        if isinstance(explanation, Failure):
            assert isinstance(answer, Failure) and (values or explanation == answer), explanation
        elif explanation.refusal:
            assert isinstance(answer, Failure) and answer.message == explanation.refusal, (explanation, answer)
            rule = explanation.items.get("rule", "").partition(":")[0]
            self.counts[f"refused {'with a rule' if rule else 'as invalid'}"] += 1
            self.counts["refused with a rule, and no remedy"] += bool(rule and not explanation.remedies)
            for remedy in explanation.remedies:
                try:
                    self.apply(remedy, text, values)
                except Exception as error:
                    error.add_note(f"The remedy was: {remedy}")
                    raise
        else:
            analyzed = self.server.explain(f"ANALYZE {text}", values)
            if isinstance(answer, Rows):
                assert analyzed.items["rows returned"] == str(len(answer.rows))
            else:
                assert analyzed == answer

    def judge_write(self, explanation, answer):
        self.counts["writes"] += 1
        if isinstance(explanation, Failure):
            assert isinstance(answer, Failure), explanation
        elif explanation.refusal:
            assert is_unapplied(answer) or isinstance(answer, Failure), (explanation, answer)
            for query in (query for remedy in explanation.remedies for query in remedy.queries):
                assert self.server.explain(query).refusal is None, query
        elif isinstance(answer, Failure):
            assert UNFORESEEABLE.match(answer.message) or answer.code == FUNCTION_FAILURE, answer

    def apply(self, remedy, text, values):
        """Runs its setup and its queries, and takes the setup back."""
        server, undo = self.server, []
        source = split(text, r"\bFROM\b")[2].split()[0].rstrip(",;")
        keyspace = server.table(source).keyspace if remedy.setup else ""
        indexes = f"SELECT index_name FROM system_schema.indexes WHERE keyspace_name = '{keyspace}'"
        old_indexes = server.must(indexes).rows if remedy.kind == "index" else []
        for statement in remedy.setup:
            server.must(statement)
            if created := re.match(r"CREATE (TABLE|MATERIALIZED VIEW) (\S+)", statement):
                undo.append(f"DROP {created[1]} {created[2]}")
                if created[1] == "TABLE":
                    server.fill(server.table(created[2]), server.records(f"SELECT * FROM {source}"))
        if remedy.kind == "index":
            new_indexes = [row for row in server.must(indexes).rows if row not in old_indexes]
            undo += [f'DROP INDEX "{keyspace}"."{name.decode()}"' for [name] in new_indexes]
        if remedy.setup:
            await_builds(server, keyspace)

        answers = [self.run_remedy(query, remedy, source, values) for query in remedy.queries]
        for statement in undo:
            server.must(statement)
        outcome = "are accepted, and say how they differ"
        if None in answers:
            outcome = "are accepted, with no values to run them on"
        elif remedy.difference is None:
            outcome = assert_same_rows(server, text, values, answers)
            self.counts["remedies that were compared on some rows"] += any(getattr(it, "rows", 0) for it in answers)
        self.counts[f"remedies that {outcome}"] += 1
        self.counts[f"remedies of kind {remedy.kind}"] += 1

    def run_remedy(self, query, remedy, source, values):
        """A marker that it has added gets its value from some row. `None` if there is none, or it has others too."""
        server, page_size = self.server, 0 if "Paging must be off" in remedy.cost else 5000
        if values is not None or "?" in TOKEN.findall(query):
            explanation = server.explain(query, [], page_size)
            assert explanation.refusal is None, explanation
            return None
        if markers := named_markers(query):
            assert server.explain(query, [], page_size).refusal is None
            records = server.records(f"SELECT * FROM {source}")
            if not (record := next((it for it in records if all(it.get(name) for name, _ in markers)), None)):
                return None
            one = struct.pack(">i", 1)
            values = [one + pack_value(record[name]) if is_list else record[name] for name, is_list in markers]
        explanation = server.explain(query, values, page_size)
        assert explanation.refusal is None, explanation
        answer = server.run(query, values, page_size)
        if isinstance(answer, Failure) and answer.code != FUNCTION_FAILURE:
            # Only a selector may fail, on some row of the table.
            head = split(query, r"\bFROM\b")[0]
            assert server.run(f"{head} FROM {source}") == answer
        return answer

    def compare_with_check(self, folder):
        """`helenus check` must refuse what the server has, in the same words and by the rule that EXPLAIN names.

        Where it cannot, since a stored row is the cause, the server must accept the query on a table with no rows.
        """
        script, lines = "", {}
        for text, *answers in self.answered:
            lines[script.count("\n") + 1] = (text, *answers)
            script += text.rstrip(";") + ";\n"
        (path := folder / "statements.cql").write_text(script, encoding="utf-8")
        command = [BINARY, "check", "--format", "json", "--dc", "datacenter1", path]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        report = json.loads(done.stdout)
        errors = [finding for finding in report["findings"] if finding["severity"] == "error"]
        errors = {max(line for line in lines if line <= it["place"]["line"]): it for it in errors}
        assert (report["statements"], done.returncode) == (len(lines), int(bool(errors)))
        self.server.use_fresh_keyspace("empty")
        for line, (text, answer, explanation) in lines.items():
            error, outcome = errors.get(line), "agree"
            if not isinstance(answer, Failure):
                assert not error or is_unapplied(answer), (text, error)
                if text.startswith(("CREATE", "ALTER", "DROP")) and "KEYSPACE" not in text:
                    self.server.must(text)
                outcome = "check refuses a write whose condition fails first" if error else outcome
            elif not error or not answer.message.replace("'<EOF>'", "';'").endswith(error["message"]):
                is_of_rows = text.startswith("SELECT") and not error and isinstance(self.server.run(text), Rows)
                assert is_of_rows or UNFORESEEABLE.match(answer.message), (text, answer, error)
                outcome = "the server fails on stored rows or missing values"
            elif rule := getattr(explanation, "items", {}).get("rule"):
                assert rule.startswith(f"{error['rule']}: "), (text, error)
            self.counts[f"check and the server: {outcome}"] += 1


def is_unapplied(answer):
    return isinstance(answer, Rows) and answer.columns[0][0] == "[applied]" and answer.rows[0][0] == b"\0"
