"""Jaeger, with the schema that its own script prints."""

import json
import os
import subprocess
import time
from urllib.parse import urlencode

from programs import INSTALLED, LOOPBACK, eventually, fetch, free_port, running

# The nearest version of the module to the installed program's that the registry has.
MODULE = "github.com/jaegertracing/jaeger@v1.42.0"
LISTENERS = [
    "admin.http.host-port",
    "collector.grpc-server.host-port",
    "collector.http-server.host-port",
    "collector.zipkin.host-port",
    "http-server.host-port",
    "processor.jaeger-binary.server-host-port",
    "processor.jaeger-compact.server-host-port",
    "processor.zipkin-compact.server-host-port",
    "query.grpc-server.host-port",
    "query.http-server.host-port",
]


def create_schema(servers):
    module = json.loads(subprocess.check_output(["go", "mod", "download", "-json", MODULE]))["Dir"]
    settings = {"MODE": "test", "KEYSPACE": "jaeger", "REPLICATION_FACTOR": str(servers.size)}
    script = ["bash", f"{module}/plugin/storage/cassandra/schema/create.sh"]
    servers.run("DROP KEYSPACE IF EXISTS jaeger")
    for statement in subprocess.check_output(script, env=os.environ | settings, text=True).split(";")[:-1]:
        servers.run(statement)


def spans(number):
    """A trace of two, in Zipkin's form."""
    trace, now = f"{number + 1:016x}", time.time_ns() // 1000
    common = {"traceId": trace, "timestamp": now, "duration": 1000 * (number + 1)}
    return [
        common
        | {"id": trace, "name": "buy", "localEndpoint": {"serviceName": "shop"}, "tags": {"odd": str(number % 2)}},
        common | {"id": "f" * 16, "parentId": trace, "name": "pay", "localEndpoint": {"serviceName": "bank"}},
    ]


def test_jaeger_stores_and_finds_traces(servers, tmp_path):
    create_schema(servers)
    at = {name: f"{LOOPBACK}:{free_port()}" for name in LISTENERS}
    line = [INSTALLED / "bin" / "jaeger-all-in-one", *(f"--{name}={address}" for name, address in at.items())]
    line += [f"--reporter.grpc.host-port={at['collector.grpc-server.host-port']}"]
    line += [f"--cassandra.servers={servers.host}", f"--cassandra.port={servers.port}", "--cassandra.keyspace=jaeger"]
    settings = {"SPAN_STORAGE_TYPE": "cassandra", "JAEGER_DISABLED": "true"}
    api = f"http://{at['query.http-server.host-port']}/api"

    def find(**conditions):
        traces = fetch(f"{api}/traces?{urlencode({'service': 'shop', 'limit': 100} | conditions)}")["data"]
        return sorted(int(trace["traceID"], 16) - 1 for trace in traces if len(trace["spans"]) == 2)

    with running(line, tmp_path / "log", env=os.environ | settings):
        eventually(lambda: fetch(f"{api}/services"), "Jaeger to start")
        body = json.dumps([span for number in range(20) for span in spans(number)])
        fetch(f"http://{at['collector.zipkin.host-port']}/api/v2/spans", body, **{"Content-Type": "application/json"})
        eventually(lambda: find() == list(range(20)), "the traces")
        eventually(lambda: find(tags='{"odd": "1"}') == list(range(1, 20, 2)), "the traces with a tag")
        eventually(lambda: find(operation="buy", minDuration="17500us") == [17, 18, 19], "the slow traces")
        assert sorted(fetch(f"{api}/services")["data"]) == ["bank", "shop"]
        assert fetch(f"{api}/services/bank/operations")["data"] == ["pay"]
