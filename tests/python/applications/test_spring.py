"""Spring Data Cassandra, which makes its own tables."""

import subprocess
from pathlib import Path


def test_a_repository_stores_and_finds_its_entities(servers):
    servers.renew_keyspace("spring")
    folder = Path(__file__).with_name("spring")
    subprocess.run(["mvn", "--quiet", "--batch-mode", "package"], cwd=folder, check=True, timeout=900)
    line = ["java", "-XX:TieredStopAtLevel=1", "-jar", folder / "target" / "shop-1.jar"]
    subprocess.run([*line, f"--spring.cassandra.contact-points={servers.host}:{servers.port}"], check=True, timeout=300)
    left = servers.run("SELECT number, state, version FROM spring.orders WHERE customer = 'ada' LIMIT 2")
    assert list(left) == [(4, "paid", 1), (2, "open", 0)]
