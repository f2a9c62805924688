"""Some nodes of Helenus, or another server, as a test of a client sees them."""

import os
import subprocess
from contextlib import contextmanager

from cassandra import ConsistencyLevel
from cassandra.query import SimpleStatement
from nodes import wait_until_they_see_only_each_other


class Servers:
    """`nodes` is empty if they are not ours. The program that $NODETOOL names then takes the contact point away."""

    def __init__(self, host, port, session, nodes):
        self.host, self.port, self.session, self.nodes = host, port, session, nodes
        self.size = len(session.cluster.metadata.all_hosts())

    def run(self, text, *values):
        return self.session.execute(SimpleStatement(text, consistency_level=ConsistencyLevel.ALL), values or None)

    def renew_keyspace(self, name, replicas=None):
        replication = {"class": "SimpleStrategy", "replication_factor": replicas or self.size}
        self.run(f"DROP KEYSPACE IF EXISTS {name}")
        self.run(f"CREATE KEYSPACE {name} WITH replication = {replication}")

    @contextmanager
    def without_contact_point(self):
        if self.size == 1:
            yield
        elif self.nodes:
            self.nodes[0].kill()
            try:
                yield
            finally:
                self.nodes[0].start()
                wait_until_they_see_only_each_other(self.nodes)
        else:
            subprocess.run([os.environ["NODETOOL"], "-h", self.host, "disablebinary"], check=True)
            try:
                yield
            finally:
                subprocess.run([os.environ["NODETOOL"], "-h", self.host, "enablebinary"], check=True)

    def on_every_node(self, verb):
        for node in self.nodes:
            node.tool(verb)
        for host in [] if self.nodes else self.session.cluster.metadata.all_hosts():
            subprocess.run([os.environ["NODETOOL"], "-h", host.address, verb], check=True)
