"""Runs nodes as processes of the binary named by $HELENUS, or else of the debug build."""

import os
import random
import re
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

BINARY = os.environ.get("HELENUS", Path(__file__).parents[2] / "target" / "debug" / "helenus")
PATIENCE_SECONDS = 60


def wait_for(condition, what, seconds=PATIENCE_SECONDS, despite=()):
    """Polls until `condition` gives something true, and gives that. It may raise the exceptions in `despite`."""
    deadline = time.monotonic() + seconds
    while True:
        with suppress(*despite):
            if result := condition():
                return result
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.02)


def wait_until_empty(faults):
    """Polls until `faults` gives none. If that never happens, the failure shows the last ones."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while found := faults():
        assert time.monotonic() < deadline, f"{len(found)} remain: {str(found)[:2000]}"
        time.sleep(0.05)


class Node:
    """Runs for the length of a `with` block, after which it must stop cleanly and must not have panicked."""

    def __init__(self, log, *options):
        self.log, self.options, self.process, self.is_out = log, options, None, False

    def __enter__(self):
        if not self.process:
            self.start()
        return self

    def __exit__(self, failure, *_):
        try:
            if not failure and not self.is_out:
                self.process.terminate()
                assert self.process.wait(PATIENCE_SECONDS) == 0, self.log.read_text()
            assert failure or "panicked" not in self.log.read_text(), self.log.read_text()
        finally:
            self.kill()
            if failure:
                print(f"--- {self.log}\n{self.log.read_text()}")

    def start(self):
        """Returns once the node takes clients."""
        self.launch()
        self.wait_until_ready()

    def launch(self):
        self.log.touch()
        self.earlier = len(self.log.read_text())
        with self.log.open("a") as stderr:
            self.process = subprocess.Popen([BINARY, "serve", *self.options], stderr=stderr)

    def wait_until_ready(self):
        def ready():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"listening for CQL clients on (.+):(\d+)\n", self.log.read_text()[self.earlier :])

        try:
            found = wait_for(ready, f"the node that logs to {self.log} to start")
        except BaseException:
            self.kill()
            raise
        self.ip, self.port = found[1], int(found[2])

    def kill(self):
        self.process.kill()
        self.process.wait()

    def lose(self):
        """Kills it for good."""
        self.kill()
        self.is_out = True

    def last_words(self, status):
        """Waits for it to end by itself with that status, and gives the last line of its log."""
        assert self.process.wait(PATIENCE_SECONDS) == status, self.log.read_text()
        self.is_out = True
        return self.log.read_text().splitlines()[-1]

    def refusal(self, command, *arguments):
        """Gives why one of the nodetool-like commands fails."""
        line = [BINARY, command, "--host", self.ip, "--port", str(self.port), *arguments]
        done = subprocess.run(line, capture_output=True, text=True, check=False, timeout=PATIENCE_SECONDS)
        assert done.returncode == 1, done
        return done.stderr

    def tool(self, command, *arguments):
        """Gives what one of the nodetool-like commands prints."""
        line = [BINARY, command, "--host", self.ip, "--port", str(self.port), *arguments]
        return subprocess.run(line, stdout=subprocess.PIPE, text=True, check=True, timeout=PATIENCE_SECONDS).stdout

    def sees_up(self):
        return set(re.findall(r"^UN +(\S+)", self.tool("status"), re.MULTILINE))


class Ring(ExitStack):
    """Nodes on some of `ips` that share their port numbers. The seed of each is the first that is still in."""

    def __init__(self, folder, ips):
        super().__init__()
        self.folder, self.nodes = folder, []
        # Below the ports that the kernel hands out, so that no connection takes one while its node is dead.
        free = (port for port in random.sample(range(10_000, 30_000), 100) if all(is_free(ip, port) for ip in ips))
        self.port, self.storage_port = next(free), next(free)

    def add(self, ip, *options, durable=False, waits=True):
        seed = next((node.ip for node in self.nodes if not node.is_out), ip)
        name = f"{len(self.nodes)}-{ip}"
        node = Node(
            self.folder / f"{name}.log",
            *(["--data", self.folder / name] if durable else ["--ephemeral"]),
            *["--listen", ip, "--port", str(self.port), "--storage-port", str(self.storage_port)],
            *["--seeds", f"{seed}:{self.storage_port}", "--memory", "256MiB", *options],
        )
        node.ip = ip
        if not waits:
            node.launch()
        self.nodes.append(self.enter_context(node))
        return node

    def living(self):
        return [node for node in self.nodes if not node.is_out]


def is_free(ip, port):
    with socket.socket() as probe:
        try:
            probe.bind((ip, port))
        except OSError:
            return False
    return True


def wait_until_they_see_only_each_other(nodes):
    ips = {node.ip for node in nodes}
    wait_until_empty(lambda: {node.ip: seen for node in nodes if (seen := node.sees_up()) != ips})
