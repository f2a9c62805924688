"""The load that scripts/comparison/clients.py describes, by the Python driver."""

import sys
from itertools import cycle, islice
from pathlib import Path

from cassandra.cluster import Cluster
from cassandra.concurrent import execute_concurrent_with_args

IN_FLIGHT = 256

rows = cycle(tuple(line.split(",")) for line in Path(sys.argv[2]).read_text().split())
with Cluster([sys.argv[1]]) as cluster:
    session = cluster.connect()
    select = session.prepare("SELECT * FROM clients.points WHERE k = ?")
    print("ready", flush=True)
    for count in sys.stdin:
        expected = list(islice(rows, int(count)))
        keys = (row[:1] for row in expected)
        answers = execute_concurrent_with_args(session, select, keys, IN_FLIGHT, results_generator=True)
        assert [found.one() for _, found in answers] == expected
        print("done", flush=True)
