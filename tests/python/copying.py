"""Runs COPY in either shell, and reads tables as their bytes."""

import subprocess
import sys
from pathlib import Path

from nodes import BINARY

SHELLS = {"helenus": [BINARY, "shell"], "cqlsh": [Path(sys.executable).with_name("cqlsh")]}


class Workbench:
    """A keyspace, and a folder that is both the shells' home and their working directory."""

    def __init__(self, address, admin, keyspace, folder):
        self.address, self.admin, self.keyspace, self.folder = address, admin, keyspace, folder
        admin.set_keyspace(keyspace)

    def execute(self, *statements):
        for statement in statements:
            self.admin.execute(statement)

    def run(self, script, shell="helenus", stdin=""):
        host, port = self.address
        command = [*SHELLS[shell], host, str(port), "-k", self.keyspace, *(["-e", script] if script else [])]
        variables = {"HOME": str(self.folder), "LANG": "C.UTF-8"}
        return subprocess.run(
            command, input=stdin, capture_output=True, text=True, timeout=120, env=variables, cwd=self.folder
        )

    def shell(self, script, shell="helenus", succeeds=True, stdin=""):
        """Gives standard output, or standard error of a run that must fail."""
        done = self.run(script, shell, stdin)
        assert done.returncode == (0 if succeeds else 2), done.stdout + done.stderr
        return done.stdout if succeeds else done.stderr

    def load(self, content, options="", target="t", succeeds=True):
        (self.folder / "in.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.shell(f"COPY {target} FROM 'in.csv' {options and 'WITH'} {options}", succeeds=succeeds)

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / name).read_bytes().decode()

    def rows(self, table="t"):
        return sorted(map(tuple, self.admin.execute(f"SELECT * FROM {table}")))

    def exact_rows(self, table):
        """As the server prints them, since the driver rounds some values and cannot hold others."""
        return [row[0] for row in self.admin.execute(f"SELECT JSON * FROM {table}")]
