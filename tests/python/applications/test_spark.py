"""PySpark, with the stock connector."""

import re
import subprocess

from comparison.programs import spark_program


def run_job(servers, step, folder):
    line = [*spark_program("job"), servers.host, servers.port, step]
    return subprocess.check_output(line, cwd=folder, text=True, timeout=900)


def test_spark_writes_scans_filters_and_joins(servers, tmp_path):
    servers.renew_keyspace("spark")
    servers.run("CREATE TABLE spark.sensors (sensor int PRIMARY KEY, site text)")
    columns = "sensor int, day int, at int, value bigint, note text"
    servers.run(f"CREATE TABLE spark.readings ({columns}, PRIMARY KEY ((sensor, day), at))")
    run_job(servers, "write", tmp_path)
    for verb in ["flush", "refreshsizeestimates"]:
        servers.on_every_node(verb)
    splits = int(re.search(r"splits (\d+)", run_job(servers, "read", tmp_path))[1])
    print(f"\n{splits} splits")
    # The table has about 12 MB, and a split is to have one. With no estimate there are 5 on each node, at most.
    assert 8 <= splits <= 40
