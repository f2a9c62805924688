"""Times each stock driver's prepared point read, and Spark's full scan, on Cassandra and on Helenus.

Each program is given an address and a CSV file of the rows in `clients.points`, and prints `ready`. For each number on
its input it then reads that many rows, compares them with the file, and prints `done`. Rust's is `helenus bench read`.
"""

import argparse
import math
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .cluster import Cluster
from .load import Pass, run_pass
from .main import TARGET, add_binary, whole_machine
from .method import KEYSPACE, TIMED_PASSES, Timing, log, until_two_agree
from .programs import Line, driver_program, spark_program
from .servers import Cassandra, Helenus, Machine, Server
from .tables import mark, middle, number, ratio, table

HOST = "127.0.0.14"
MEMORY_MIB = 1024
GOAL = 5
ROWS = 300_000
# The rows in a pass, which takes Cassandra some seconds. The fastest client comes first, to warm it up.
PASS_ROWS = {"rust": 200_000, "java": 80_000, "go": 60_000, "node": 60_000, "python": 20_000, "spark": ROWS}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clients", nargs="*", choices=PASS_ROWS, help="default: all")
    add_binary(parser)
    parser.add_argument("--only", choices=["cassandra", "helenus"], help="measure one server")
    options = parser.parse_args()
    clients = [client for client in PASS_ROWS if client in (options.clients or PASS_ROWS)]
    programs = {client: program(client) for client in clients}
    machine = whole_machine([HOST])
    theirs = {} if options.only == "helenus" else measure(Cassandra(), machine, options.helenus, programs)
    ours = {} if options.only == "cassandra" else measure(Helenus(options.helenus), machine, options.helenus, programs)
    heads = ["Client", "Cassandra CPU µs", "Helenus CPU µs", "Ratio", "Cassandra per s", "Helenus per s"]
    print(table(heads, [[client, *figures(theirs.get(client), ours.get(client))] for client in clients]))
    missed = [client for client in clients if misses(theirs.get(client), ours.get(client))]
    if missed:
        log(f"Under {GOAL}×: {', '.join(missed)}")
    return 1 if missed else 0


def program(client: str) -> Line | None:
    match client:
        case "rust":
            return None
        case "spark":
            return spark_program("scans")
        case _:
            return driver_program(client, "reads", TARGET)


def figures(*sides: Timing | None) -> list[str]:
    cpu, rate = ([middle(side, figure) for side in sides] for figure in ("cpu_micros", "per_second"))
    return [*map(number, cpu), ratio(*cpu) + mark(sides), *map(number, rate)]


def misses(*sides: Timing | None) -> bool:
    theirs, ours = (middle(side, "cpu_micros") for side in sides)
    return theirs is not None and ours is not None and theirs < GOAL * ours


def measure(server: Server, machine: Machine, binary: Path, programs: dict[str, Line | None]) -> dict[str, Timing]:
    timings = {}
    with machine.folder() as folder, server.running(machine, folder, MEMORY_MIB) as cluster:
        rows = load(cluster, binary, folder / "rows.csv")
        server.compacted_bytes(cluster, "clients")
        for client, line in programs.items():
            with passes(cluster, binary, line and [*line, HOST, rows], PASS_ROWS[client]) as one_pass:
                stages = until_two_agree(one_pass), [one_pass() for _ in range(TIMED_PASSES)]
            timings[client] = Timing(client, "row", ROWS, *stages)
            costs = (" ".join(f"{done.cpu_micros:.2f}" for done in stage) for stage in stages)
            log(f"{server.name}, {client}, µs a row: {', then '.join(costs)}")
    return timings


def load(cluster: Cluster, binary: Path, file: Path) -> Path:
    """Rows of the benchmark's shape: a key, and five values of 34 bytes that compress by about half."""
    dice = random.Random(0)
    with file.open("w") as output:
        for key in dice.sample(range(ROWS), ROWS):
            values = (f"{dice.getrandbits(56):014x}_the_same_every_time" for _ in range(5))
            print(f"{key:010}", *values, sep=",", file=output)
    cluster.run("CREATE KEYSPACE clients WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
    cluster.run("CREATE TABLE clients.points (k text PRIMARY KEY, a text, b text, c text, d text, e text)")
    copy = f"COPY clients.points FROM '{file.name}'"
    subprocess.run(
        [binary.resolve(), "shell", HOST, "-e", copy], cwd=file.parent, check=True, stdout=subprocess.DEVNULL
    )
    return file


@contextmanager
def passes(cluster: Cluster, binary: Path, line: Line | None, rows: int) -> Iterator[Callable[[], Pass]]:
    """One process makes all of a client's passes, so that it is warm too."""
    if line is None:
        yield lambda: run_pass(binary, cluster, KEYSPACE, "read", ROWS, rows)
        return
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as client:
        assert client.stdin and client.stdout
        orders, answers = client.stdin, client.stdout

        def expect(word: str) -> None:
            if f"{word}\n" not in answers:
                raise RuntimeError(f"{line[0]} has failed")

        def one_pass() -> Pass:
            cluster.meter.wait_until_quiet()
            cpu, started = cluster.meter.cpu_seconds(), time.monotonic()
            print(rows, file=orders, flush=True)
            expect("done")
            seconds = time.monotonic() - started
            cluster.meter.wait_until_quiet()
            return Pass(rows, seconds, (cluster.meter.cpu_seconds() - cpu) * 1e6 / rows, rows / seconds, math.nan, 0)

        expect("ready")
        yield one_pass
