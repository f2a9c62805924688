"""COPY FROM and COPY TO of one file by both shells, against one Helenus node on the same cores."""

import argparse
import filecmp
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import product
from pathlib import Path

from .cluster import run_on
from .servers import Helenus, Machine

COLUMNS = "id bigint PRIMARY KEY, active boolean, at timestamp, device uuid, name text, score double"
SAMPLE_SECONDS = 0.02
LIMIT_SECONDS = 1800


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--helenus", type=Path, default="target/release/helenus", help="default: %(default)s")
    parser.add_argument("--cqlsh", type=Path, default=shutil.which("cqlsh"), help="default: the one on the PATH")
    parser.add_argument("--host", default="127.0.0.71", help="a free loopback address (default: %(default)s)")
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000], help="default: %(default)s")
    parser.add_argument("--runs", type=int, default=3, help="of which the median is given (default: %(default)s)")
    arguments = parser.parse_args()
    if not arguments.cqlsh:
        parser.error("there is no cqlsh on the PATH: name one with --cqlsh")
    shells = {"cqlsh": [str(arguments.cqlsh.absolute())], "Helenus": [str(arguments.helenus.resolve()), "shell"]}
    cores = sorted(os.sched_getaffinity(0))[:2]

    print("| COPY | Rows | cqlsh | Helenus | Ratio | cqlsh's memory | Helenus's memory |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    for rows in arguments.rows:
        runs: dict[tuple[str, str], list[Run]] = {key: [] for key in product(("FROM", "TO"), shells)}
        with tempfile.TemporaryDirectory(prefix="compare-copy-") as name:
            source = Path(name) / "in.csv"
            write_rows(source, rows)
            machine = Machine([arguments.host], Path(name), cores[0], cores[-1])
            for _, shell in product(range(arguments.runs), shells):
                loaded, exported = round_trip(Helenus(arguments.helenus), machine, shells[shell], source)
                runs["FROM", shell].append(loaded)
                runs["TO", shell].append(exported)
        for direction in ("FROM", "TO"):
            theirs, ours = (statistics.median(run.seconds for run in runs[direction, shell]) for shell in shells)
            peaks = " | ".join(f"{max(run.peak_bytes for run in runs[direction, it]) >> 20} MiB" for it in shells)
            print(f"| {direction} | {rows:,} | {theirs:.2f} s | {ours:.2f} s | {theirs / ours:.1f}× | {peaks} |")
    return 0


def write_rows(path: Path, rows: int) -> None:
    """In sorted order, and with values that both shells spell alike, so that a sorted export must equal the file."""
    dice = random.Random(rows)
    with path.open("w", newline="\r\n") as file:
        for key in sorted(map(str, range(rows))):
            at = datetime.fromtimestamp(1_700_000_000 + dice.randrange(10**8), UTC)
            device = uuid.UUID(int=dice.getrandbits(128), version=4)
            name, score = f'"Reader {dice.getrandbits(48):x}, floor {dice.randrange(99)}"', dice.randrange(10**5)
            print(f"{key},{dice.random() < 0.5},{at:%F %T}.000+0000,{device},{name},{score}.25", file=file)


def round_trip(server: Helenus, machine: Machine, shell: list[str], source: Path) -> tuple[Run, Run]:
    """Loads the file into a new node, exports it again, and checks that nothing has changed."""
    host, cores = machine.hosts[0], {machine.server_core, machine.client_core}
    with machine.folder() as folder:
        # Not through `running`, which keeps the node to one core.
        command, variables = server.command(folder / "data", host, None, 1024, syncs=True)
        command = ["taskset", "--cpu-list", ",".join(map(str, cores)), *command]
        with server.node(machine, host, (command, variables), folder / "log"):
            os.sched_setaffinity(0, cores)
            run_on(host, "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
            run_on(host, f"CREATE TABLE ks.t ({COLUMNS})")
            loaded = measure([*shell, host, "-e", f"COPY ks.t FROM '{source}'"], folder)
            run_on(host, "ADMIN FLUSH ks")
            exported = measure([*shell, host, "-e", "COPY ks.t TO 'out.csv'"], folder)
        subprocess.run(["sort", "-o", "out.csv", "out.csv"], cwd=folder, env=os.environ | {"LC_ALL": "C"}, check=True)
        if not filecmp.cmp(source, folder / "out.csv", shallow=False):
            raise RuntimeError(f"{shell[0]} did not give back the rows that it loaded")
    return loaded, exported


def measure(command: list[str], folder: Path) -> Run:
    """Wall time from start to exit, and the most memory that the process and its children held at once."""
    started, peak = time.monotonic(), 0
    variables = os.environ | {"HOME": str(folder)}
    with subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            if time.monotonic() - started > LIMIT_SECONDS:
                process.kill()
            peak = max(peak, resident_bytes(process.pid))
            time.sleep(SAMPLE_SECONDS)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Run(time.monotonic() - started, peak)


def resident_bytes(pid: int) -> int:
    """Of a process and all its descendants."""
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0  # It has ended.
    return own + sum(resident_bytes(int(child)) for child in children)
