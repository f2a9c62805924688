"""Writes a row and reads it back: pip install cassandra-driver && python example.py 127.0.0.1 9042"""

import sys

from cassandra.cluster import Cluster

with Cluster([sys.argv[1]], port=int(sys.argv[2])) as cluster:
    session = cluster.connect()
    session.execute(
        "CREATE KEYSPACE IF NOT EXISTS hello WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"
    )
    session.execute("CREATE TABLE IF NOT EXISTS hello.greetings (sender text PRIMARY KEY, words text)")
    insert = session.prepare("INSERT INTO hello.greetings (sender, words) VALUES (?, ?)")
    select = session.prepare("SELECT words FROM hello.greetings WHERE sender = ?")
    session.execute(insert, ["python", "Hello from python"])
    print(session.execute(select, ["python"]).one().words)
