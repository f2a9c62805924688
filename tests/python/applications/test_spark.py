"""PySpark, with the stock connector."""

import os
import re
import subprocess
from pathlib import Path

from programs import INSTALLED, JAVA_HOME, LOOPBACK


def run_job(servers, step, folder):
    (jar,) = (INSTALLED / "jars").glob("spark-cassandra-connector-*.jar")
    job = [Path(__file__).with_name("spark_job.py"), servers.host, servers.port, step]
    python = str(INSTALLED / "bin" / "python")
    environment = os.environ | {"JAVA_HOME": str(JAVA_HOME), "SPARK_LOCAL_IP": LOOPBACK, "PYSPARK_PYTHON": python}
    line = [INSTALLED / "bin" / "spark-submit", "--jars", jar, *job]
    return subprocess.check_output(line, env=environment, cwd=folder, text=True, timeout=900)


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
