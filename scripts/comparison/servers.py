"""The two servers: how each is started, compacted and measured on disk."""

import os
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from cqlclient import Connection

from .cluster import Cluster, run_on
from .meter import Meter

CASSANDRA_SCRIPT = Path(__file__).resolve().parent.parent / "cassandra"
START_LIMIT_SECONDS = 300
KEYSTORE = "keystore.pem"

type Command = tuple[list[str], dict[str, str]]  # The arguments, and what is added to the environment.


@dataclass(frozen=True)
class Machine:
    """Where the servers run: one node on each address, all on one core unless there is a second."""

    hosts: list[str]
    scratch: Path
    server_core: int
    client_core: int
    second_server_core: int | None = None

    @property
    def server_cores(self) -> set[int]:
        return {core for core in (self.server_core, self.second_server_core) if core is not None}

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """An empty folder for the nodes, which is gone afterwards whatever happens."""
        with tempfile.TemporaryDirectory(prefix="compare-", dir=self.scratch) as name:
            yield Path(name)


class Server(ABC):
    name: str
    # From `make_certificates`. With them a node also takes TLS, and the script's own connections stay plain.
    certificates: Path | None

    @abstractmethod
    def command(self, directory: Path, host: str, seed: str | None, memory_mib: int, syncs: bool) -> Command:
        """What starts a node, alone if it has no `seed`. With `syncs`, it must sync before it acknowledges."""

    @abstractmethod
    def maintain(self, cluster: Cluster, verb: str, keyspace: str) -> None:
        """Runs one of nodetool's verbs on every node."""

    @abstractmethod
    def stored_bytes(self, cluster: Cluster, keyspace: str) -> int:
        """The size on all nodes of the files of the only keyspace that has data."""

    def compacted_bytes(self, cluster: Cluster, keyspace: str) -> int:
        for verb in ("flush", "compact"):
            self.maintain(cluster, verb, keyspace)
        cluster.meter.wait_until_quiet()
        return self.stored_bytes(cluster, keyspace)

    def set_up(self, cluster: Cluster) -> None:  # noqa: B027
        """What has to be done on running nodes before any load."""

    @contextmanager
    def running(self, machine: Machine, folder: Path, memory_mib: int, syncs: bool = False) -> Iterator[Cluster]:
        """A node on each of the machine's addresses, with data in `folder`. All stop afterwards whatever happens."""
        require_free(machine.hosts)
        seed = machine.hosts[0] if len(machine.hosts) > 1 else None
        directories = [folder / host for host in machine.hosts]
        with ExitStack() as nodes:
            pids, start_seconds = [], 0.0
            # One at a time: they share a core anyway, and Cassandra gives up on a seed that is slow to answer.
            for host, directory in zip(machine.hosts, directories, strict=True):
                command = self.command(directory, host, seed, memory_mib, syncs)
                pid, seconds = nodes.enter_context(self.node(machine, host, command, folder / f"{host}.output"))
                pids.append(pid)
                start_seconds += seconds
            cluster = Cluster(machine.hosts, directories, Meter(*pids), start_seconds)
            cluster.wait_until_joined()
            self.set_up(cluster)
            yield cluster

    @contextmanager
    def node(self, machine: Machine, host: str, command: Command, log: Path) -> Iterator[tuple[int, float]]:
        """Gives the id of the process, and the seconds that it took to answer a query."""
        arguments, environment = command
        with log.open("w") as output, pinned(machine.server_cores, then=machine.client_core):
            started = time.monotonic()
            process = subprocess.Popen(arguments, env=os.environ | environment, stdout=output, stderr=output)
        try:
            while not answers(host):
                if process.poll() is not None or time.monotonic() - started > START_LIMIT_SECONDS:
                    raise RuntimeError(f"{self.name} did not start on {host}")
                time.sleep(0.0005)
            yield process.pid, time.monotonic() - started
            # A clean stop, so that the folder can be used again.
            process.terminate()
            process.wait(START_LIMIT_SECONDS)
        except Exception as error:
            error.add_note(f"{self.name}'s last output on {host}:\n{log.read_text(errors='replace')[-2000:]}")
            raise
        finally:
            process.kill()
            process.wait()


class Cassandra(Server):
    name = "Cassandra"
    # Neither server takes a snapshot on DROP or TRUNCATE. And on one core, a long pause must not fail the run.
    SETTINGS = (
        "auto_snapshot: false",
        "native_transport_timeout: 300s",
        "cas_contention_timeout: 300s",
        *(f"{kind}request_timeout: 300s" for kind in ("", "read_", "range_", "write_", "counter_write_", "truncate_")),
    )

    def __init__(self, certificates: Path | None = None) -> None:
        self.certificates = certificates
        # The script downloads Cassandra on first use, which must not count as start-up.
        subprocess.run([CASSANDRA_SCRIPT, "nodetool", "help"], check=True, stdout=subprocess.DEVNULL)

    def command(self, directory: Path, host: str, seed: str | None, memory_mib: int, syncs: bool) -> Command:
        arguments = [str(CASSANDRA_SCRIPT), "run", str(directory), host, *self.SETTINGS]
        arguments += ["commitlog_sync: batch", "commitlog_sync_period:"] if syncs else []
        arguments += ["auto_bootstrap: false"] if seed else []  # There is no data to stream.
        if self.certificates:
            factory = "ssl_context_factory: {class_name: org.apache.cassandra.security.PEMBasedSslContextFactory}"
            store = f"keystore: '{self.certificates / 'nodes' / host / KEYSTORE}'"
            arguments.append(f"client_encryption_options: {{enabled: true, optional: true, {store}, {factory}}}")
        return arguments, {"PROFILE": "fast", "HEAP": f"{memory_mib}M", "SEEDS": seed or host}

    def maintain(self, cluster: Cluster, verb: str, keyspace: str) -> None:
        for host in cluster.hosts:
            subprocess.run([CASSANDRA_SCRIPT, "nodetool", "-h", host, verb, keyspace], check=True)

    def stored_bytes(self, cluster: Cluster, keyspace: str) -> int:
        return sum(bytes_under(directory / "data" / "data" / keyspace) for directory in cluster.directories)


class Helenus(Server):
    name = "Helenus"

    def __init__(self, binary: Path, auth: bool = False, certificates: Path | None = None) -> None:
        self.binary, self.auth, self.certificates = binary, auth, certificates

    def set_up(self, cluster: Cluster) -> None:
        if self.auth:
            # No superuser: it has rights only on what it creates. `helenus bench` inherits the variables.
            run_on(cluster.hosts[0], "CREATE ROLE IF NOT EXISTS bench WITH PASSWORD = 'bench' AND LOGIN = true")
            run_on(cluster.hosts[0], "GRANT CREATE ON ALL KEYSPACES TO bench")
            os.environ.update(HELENUS_USERNAME="bench", HELENUS_PASSWORD="bench")

    def command(self, directory: Path, host: str, seed: str | None, memory_mib: int, syncs: bool) -> Command:
        options = ["--data", str(directory), "--listen", host, "--memory", f"{memory_mib}MiB", "--no-auto-snapshot"]
        options += ["--seeds", seed] if seed else []
        options += ["--auth"] if self.auth else []
        if self.certificates:
            options += ["--client-tls", str(self.certificates / "nodes" / host), "--client-tls-optional"]
        return [str(self.binary), "serve", *options], {"HELENUS_SUPERUSER_PASSWORD": "cassandra"}

    def maintain(self, cluster: Cluster, verb: str, keyspace: str) -> None:
        for host in cluster.hosts:
            run_on(host, f"ADMIN {verb.upper()} {keyspace}")

    def stored_bytes(self, cluster: Cluster, keyspace: str) -> int:
        return sum(bytes_under(directory) - bytes_under(directory / "commitlog") for directory in cluster.directories)


def make_certificates(binary: Path, folder: Path, hosts: list[str]) -> Path:
    """The same for both servers. Cassandra takes a node's key and certificate in one file."""
    certificates = folder.resolve() / "certificates"
    subprocess.run([binary, "certs", "--out", certificates, *hosts], check=True, stdout=subprocess.DEVNULL)
    for node in (certificates / "nodes" / host for host in hosts):
        (node / KEYSTORE).write_text((node / "tls.key").read_text() + (node / "tls.crt").read_text())
    return certificates


@contextmanager
def pinned(cores: set[int], then: int) -> Iterator[None]:
    """Children started inside inherit `cores` from their first instruction."""
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, {then})


def require_free(hosts: list[str]) -> None:
    if taken := [host for host in hosts if answers(host)]:
        raise RuntimeError(f"another server is already listening on {', '.join(taken)}; choose another --host")


def answers(host: str) -> bool:
    try:
        with closing(Connection(host)) as connection:
            connection.require("SELECT release_version FROM system.local")
    except ConnectionError:
        return False
    return True


def bytes_under(directory: Path) -> int:
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())
