"""Runs each stock driver's example, and its program in tests/drivers on one node and on three.

Each program is given an address and a port, and fails unless all of these hold for its driver:

- The metadata shows every node, and the keys and order of `events`.
- The row `literal` of `types` reads as the right values, which it then writes under its own name.
- 250 rows, written in logged and unlogged batches, come back in order in pages of 100. So does a counter batch's sum.
- A read of `owners` goes to the one node that has the row.
- A prepared `SELECT *` stays right after a column is added.
- After it has printed `ready` and read a line, QUORUM requests succeed, though its contact point may be gone.
"""

import subprocess
from bisect import bisect_left
from pathlib import Path

import pytest
from nodes import BINARY

from comparison.programs import ROOT, driver_program

BUILT = Path(BINARY).parent / "examples"
DRIVERS = ["python", "java", "go", "node", "rust"]


def note_owners(servers):
    """By the server's own tokens, so that no driver's hash vouches for another's."""
    ring = sorted(
        (int(token), host.address)
        for host in servers.session.cluster.metadata.all_hosts()
        for token in servers.session.execute("SELECT tokens FROM system.local", host=host).one().tokens
    )
    for number in range(40):
        servers.run("INSERT INTO drivers_routed.owners (k) VALUES (%s)", f"schlüssel {number}é")
    for key, token in list(servers.run("SELECT k, token(k) FROM drivers_routed.owners")):
        owner = ring[bisect_left(ring, (token,)) % len(ring)][1]
        servers.run("UPDATE drivers_routed.owners SET owner = %s WHERE k = %s", owner, key)


@pytest.fixture(scope="module")
def prepared(servers):
    servers.renew_keyspace("drivers")
    servers.renew_keyspace("drivers_routed", replicas=1)
    for statement in (ROOT / "tests/drivers/schema.cql").read_text().split(";")[:-1]:
        servers.run(statement)
    note_owners(servers)


def stored(servers, key):
    return servers.run("SELECT JSON * FROM drivers.types WHERE k = %s", key).one()[0].replace(f'"{key}"', "", 1)


@pytest.mark.usefixtures("prepared")
@pytest.mark.parametrize("driver", DRIVERS)
def test_the_driver_does_all_that_applications_need(servers, driver):
    line = [*driver_program(driver, "check", BUILT), servers.host, servers.port, str(servers.size)]
    with subprocess.Popen(
        ["timeout", "120", *line], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as program:
        assert program.stdout.readline() == "ready\n"
        with servers.without_contact_point():
            assert program.communicate("go\n")[0] == "done\n"
    assert program.returncode == 0
    assert stored(servers, driver) == stored(servers, "literal")


@pytest.mark.parametrize("driver", DRIVERS)
def test_the_example_runs(address, driver):
    line = [*driver_program(driver, "example", BUILT), *map(str, address)]
    printed = subprocess.run(line, stdout=subprocess.PIPE, text=True, check=True, timeout=120).stdout
    assert printed == f"Hello from {driver}\n"
