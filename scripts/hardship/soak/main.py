"""The command line of `scripts/soak`, and the course of a run."""

import argparse
import random
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from comparison.main import TARGET, add_binary, hosts_from, loopback
from comparison.method import log

from . import levels
from .levels import TENTHS, Tenth
from .ring import NODES, Ring
from .traffic import PARTITION_ROWS, TABLES, NoAnswer, Shared, Worker

KEYSPACE = "soak"
WORKERS = 16
SAMPLE_SECONDS = 0.5
# A node is down for a third of its turn, up to this. Gossip needs some seconds to notice.
MAX_DOWN_SECONDS = 20


class Run:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.seconds = options, options.minutes * 60
        self.tenths = [Tenth() for _ in range(TENTHS)]
        self._stopping, self._started = threading.Event(), 0.0

    def soak(self, ring: Ring, folder: Path) -> None:
        """Raises at the first wrong answer."""
        cluster = ring.form(self.options.helenus, self.options.hosts, folder, self.options.memory)
        replication = f"{{'class': 'SimpleStrategy', 'replication_factor': {NODES}}}"
        cluster.run(f"CREATE KEYSPACE {KEYSPACE} WITH replication = {replication}")
        for table in TABLES:
            cluster.run(table.format(KEYSPACE))
        shared, partitions = Shared(), range(max(WORKERS, self.options.rows // PARTITION_ROWS))
        nodes = [node.connect for node in ring.nodes]
        workers = [Worker(nodes, KEYSPACE, partitions[place::WORKERS], shared) for place in range(WORKERS)]

        with ThreadPoolExecutor(WORKERS) as threads:
            list(threads.map(Worker.fill, workers))
            log(f"{len(partitions) * PARTITION_ROWS:,} rows are loaded")
            self._started = time.monotonic()
            sending = threads.map(self._send, workers)
            try:
                self._watch(ring)
            finally:
                self._stopping.set()
            list(sending)
            log("killing all nodes at once, and then reading everything")
            ring.crash_all()
            cluster.wait_until_joined()
            list(threads.map(Worker.read_everything, workers))
        ring.check_health()

    def _now(self) -> float:
        return time.monotonic() - self._started

    def _tenth(self, moment: float) -> Tenth:
        return self.tenths[min(int(moment / self.seconds * TENTHS), TENTHS - 1)]

    def _send(self, worker: Worker) -> None:
        """Requests fall due on a schedule, and one that is sent late counts its wait."""
        interval = WORKERS / self.options.rate
        due = random.uniform(0, interval)
        try:
            with closing(worker):
                while due < self.seconds and not self._stopping.wait(max(0, early := due - self._now())):
                    tenth, began = self._tenth(due), self._now() if early > 0 else due
                    try:
                        worker.step()
                    except NoAnswer as why:
                        tenth.failures.append(str(why))
                    tenth.latencies.append(self._now() - began)
                    due += interval
        except Exception:
            self._stopping.set()
            raise

    def _watch(self, ring: Ring) -> None:
        """Each turn begins with all nodes up, and ends so."""
        turn = self.seconds / max(self.options.kills, 1)
        for number in range(self.options.kills):
            if self._sample_until(ring, (number + 1 / 3) * turn):
                ring.kill_next()
                log(f"kill {number + 1} of {self.options.kills}")
                self._sample_until(ring, self._now() + min(turn / 3, MAX_DOWN_SECONDS))
                ring.revive()
        self._sample_until(ring, self.seconds)

    def _sample_until(self, ring: Ring, moment: float) -> bool:
        """Whether the run goes on."""
        while (left := moment - self._now()) > 0 and not self._stopping.wait(min(left, SAMPLE_SECONDS)):
            self._tenth(self._now()).samples += ring.sample()
        return not self._stopping.is_set()


def main() -> int:
    parser = argparse.ArgumentParser(
        description="Check three nodes through a long mixed load at QUORUM, with kills and restarts.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add_binary(parser)
    add = parser.add_argument
    add("--minutes", type=float, default=60, help="the length of the run")
    add("--rate", type=int, default=1000, help="requests a second")
    add("--rows", type=int, default=40_000, help="the keys that there are, each with 1 KiB")
    add("--memory", type=int, default=64, metavar="MIB", help="for each node")
    add("--kills", type=int, default=20, help="a multiple of 10 makes the tenths alike")
    add("--host", type=loopback, default="127.0.0.24", help="the first node's loopback address; others count up")
    add("--scratch", type=Path, default=TARGET, help="where the data and the logs go; they stay if the run fails")
    options = parser.parse_args()
    options.hosts = hosts_from(parser, options.host, NODES)
    if min(options.minutes, options.rate, options.rows) <= 0 or options.kills < 0:
        parser.error("--minutes, --rate and --rows must be positive, and --kills not negative")
    if not options.helenus.is_file():
        parser.error(f"{options.helenus} does not exist: run `cargo build --release`, or pass --helenus")
    # As an exception, it stops the nodes on the way out.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))

    options.scratch.mkdir(parents=True, exist_ok=True)
    run, folder = Run(options), Path(tempfile.mkdtemp(prefix="soak-", dir=options.scratch))
    with Ring() as ring:
        try:
            run.soak(ring, folder)
            faults = list(levels.faults(run.tenths, NODES))
        except Exception as error:
            traceback.print_exc()
            faults = [f"{type(error).__name__}: {error}"]
        faults += ring.complaints()
    print(levels.markdown(run.tenths, NODES), end="\n\n")
    if faults:
        print(*(f"Failed: {fault}" for fault in faults), f"The nodes' data and logs are in {folder}", sep="\n")
        return 1
    shutil.rmtree(folder)
    print("Every answer was right, and every figure level.")
    return 0
