"""The load that scripts/comparison/clients.py describes, by Spark: each pass is of whole scans."""

import sys
from pathlib import Path
from zlib import crc32

from pyspark.sql import SparkSession

settings = {"spark.cassandra.connection.host": sys.argv[1], "spark.ui.enabled": "false"}
spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
spark.sparkContext.setLogLevel("ERROR")
table = spark.read.format("org.apache.spark.sql.cassandra").options(keyspace="clients", table="points").load()
rows = Path(sys.argv[2]).read_bytes().split()
expected = (len(rows), sum(map(crc32, rows)))
print("ready", flush=True)
for count in sys.stdin:
    for _ in range(int(count) // len(rows)):
        assert table.selectExpr("count(*)", "sum(crc32(concat_ws(',', *)))").first() == expected
    print("done", flush=True)
