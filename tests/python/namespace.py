"""Cuts loopback addresses off from each other, by routing rules in a network namespace that one test has to itself."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest
from nodes import PATIENCE_SECONDS

# Names the namespace that a test was re-run from.
OUTER = "HELENUS_OUTER_NETWORK"


def is_inside():
    return OUTER in os.environ


def rerun_inside(request, folder):
    """Runs the requesting test in a new namespace, and fails unless it passes there."""
    for tool in ["unshare", "ip"]:
        if not shutil.which(tool):
            pytest.skip(f"cutting the network needs `{tool}`, which is not on the PATH")
    trial = subprocess.run(["unshare", "-rn", "true"], capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    if trial.returncode:
        pytest.skip(f"cutting the network needs `unshare -rn`, which fails here: {trial.stderr.strip()}")

    test = f"{request.path}::{request.node.name}"
    command = ["unshare", "-rn", sys.executable, "-m", "pytest", "-qs", "-p", "no:cacheprovider", "--basetemp", folder]
    environment = os.environ | {OUTER: os.readlink("/proc/self/ns/net")}
    with subprocess.Popen([*command, test], env=environment, stdout=subprocess.PIPE, text=True, process_group=0) as run:
        try:
            output, _ = run.communicate(timeout=4 * PATIENCE_SECONDS)
        finally:
            # The group holds that run and its nodes, which would outlive it if it hung or crashed.
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
    print(output)
    assert run.returncode == 0 and "1 passed" in output


def ip(*arguments):
    line = ["ip", *arguments]
    return subprocess.run(line, stdout=subprocess.PIPE, text=True, check=True, timeout=PATIENCE_SECONDS).stdout


class Network:
    """The new namespace's network. It refuses to touch one that anything else could be using."""

    def __init__(self):
        assert os.readlink("/proc/self/ns/net") != os.environ[OUTER] and not ip("link", "show", "up")
        ip("link", "set", "lo", "up")
        # At priority 0 the local table would deliver every packet before any other rule saw it.
        ip("rule", "add", "priority", "100", "lookup", "local")
        ip("rule", "del", "priority", "0")

    @contextmanager
    def cut(self, these, those):
        """Drops all packets between two groups. Clients send from 127.0.0.1, and so still reach both."""
        pairs = [*itertools.product(these, those), *itertools.product(those, these)]
        rules = [["priority", "10", "from", source, "to", target, "blackhole"] for source, target in pairs]
        for rule in rules:
            ip("rule", "add", *rule)
        try:
            yield
        finally:
            for rule in rules:
                ip("rule", "del", *rule)

    def reaches(self, source, target, port):
        try:
            socket.create_connection((target, port), timeout=5, source_address=(source, 0)).close()
        except OSError:
            return False
        return True
