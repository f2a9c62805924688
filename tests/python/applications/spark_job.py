"""Runs under Spark's Python, with an address and a port. It fails unless every answer is right."""

import sys

from pyspark.sql import SparkSession

SOURCE = "org.apache.spark.sql.cassandra"
ROWS = 200_000

settings = {
    "spark.cassandra.connection.host": sys.argv[1],
    "spark.cassandra.connection.port": sys.argv[2],
    "spark.cassandra.input.consistency.level": "LOCAL_QUORUM",
    "spark.cassandra.input.split.sizeInMB": "1",
    "spark.sql.shuffle.partitions": "2",
    "spark.ui.enabled": "false",
}
spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
spark.sparkContext.setLogLevel("ERROR")


def table(name):
    return spark.read.format(SOURCE).options(keyspace="spark", table=name).load()


def append(frame, name):
    frame.write.format(SOURCE).options(keyspace="spark", table=name).mode("append").save()


def pushed_down(frame):
    return frame._jdf.queryExecution().executedPlan().toString().split("Cassandra Filters:")[1].splitlines()[0]


def write():
    columns = [
        "int(id % 100) sensor",
        "int(id / 100) % 50 day",
        "int(id / 5000) at",
        "id value",
        "sha(string(id)) note",
    ]
    append(spark.range(ROWS).selectExpr(*columns), "readings")
    append(spark.range(100).selectExpr("int(id) sensor", "concat('site ', id % 4) site"), "sensors")


def read():
    readings = table("readings")
    assert readings.selectExpr("count(*)", "sum(value)").first() == (ROWS, sum(range(ROWS)))
    print("splits", readings.rdd.getNumPartitions())

    slice = readings.filter("sensor = 7 AND day = 3 AND at >= 38")
    assert all(name in pushed_down(slice) for name in ['"sensor" =', '"day" =', '"at" >=']), pushed_down(slice)
    assert [row.value for row in slice.collect()] == [190_307, 195_307]

    readings.createTempView("readings")
    table("sensors").createTempView("sensors")
    assert spark.sql("SELECT sum(value) FROM readings WHERE sensor = 7").first()[0] == sum(range(7, ROWS, 100))
    joined = spark.sql("SELECT site, sum(value) FROM readings JOIN sensors USING (sensor) GROUP BY site ORDER BY site")
    assert joined.collect() == [(f"site {site}", sum(range(site, ROWS, 4))) for site in range(4)]


{"write": write, "read": read}[sys.argv[3]]()
spark.stop()
