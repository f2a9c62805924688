"""The metrics port: its page in Chromium, and its metrics in Prometheus's parser.

The browser is $CHROMIUM, or `chromium` on the PATH. With SCREENSHOT=FILE the page is kept as a picture.
"""

import os
import re
import shutil
import subprocess
from functools import partial
from urllib.request import ProxyHandler, build_opener

import pytest
from cassandra.cluster import Cluster
from nodes import BINARY, PATIENCE_SECONDS, Ring, wait_for, wait_until_they_see_only_each_other
from playwright.sync_api import expect, sync_playwright
from prometheus_client.parser import text_string_to_metric_families

IPS = ["127.0.63.1", "127.0.63.2", "127.0.63.3"]
CLUSTER = 'Shop "</title><script>window.ran = 1</script>'
RACK = 'r\\1"} 1\nhelenus_forged{a="<b>'
COMMENT = '<img src=x onerror="window.ran = 1">\n&amp; more'
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@pytest.fixture
def ring(tmp_path):
    with Ring(tmp_path, IPS) as ring:
        for ip in IPS:
            ring.add(ip, "--metrics", "0", "--cluster-name", CLUSTER, "--rack", RACK, "--stream-throughput", "4KiB")
        wait_until_they_see_only_each_other(ring.nodes)
        first = ring.nodes[0]
        with Cluster([first.ip], port=first.port, schema_metadata_enabled=False) as cluster:
            session = cluster.connect()
            host = cluster.metadata.get_host(first.ip, first.port)
            session.execute("CREATE KEYSPACE shop WITH replication = {'class':'SimpleStrategy','replication_factor':2}")
            session.execute(f"CREATE TABLE shop.t (k int, c int, v int, PRIMARY KEY (k, c)) WITH comment = '{COMMENT}'")
            rows = ", ".join(map(str, range(1000)))
            for k in range(100):
                session.execute(f"UPDATE shop.t SET v = 1 WHERE k = {k} AND c IN ({rows})", host=host)
                session.execute(f"SELECT * FROM shop.t WHERE k = {k} AND c = 1", host=host)
        first.tool("flush")
        yield ring


@pytest.fixture
def page():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert path, "this test needs chromium on the PATH, or its path in CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET).new_page()


def url(node):
    return re.search(r"http://\S+", node.log.read_text())[0]


def samples(node):
    with build_opener(ProxyHandler({})).open(url(node) + "metrics", timeout=PATIENCE_SECONDS) as response:
        families = text_string_to_metric_families(response.read().decode())
    return [sample for family in families for sample in family.samples]


def metric(node, name, **labels):
    return sum(it.value for it in samples(node) if it.name == name and labels.items() <= it.labels.items())


def test_prometheus_reads_the_metrics_with_names_as_they_are(ring):
    value = partial(metric, ring.nodes[0])
    wait_for(lambda: value("helenus_requests_total", kind="read") == 100, "all reads to be counted")
    assert value("helenus_info", cluster=CLUSTER, rack=RACK) == 1
    assert value("helenus_node_up", rack=RACK) == 3
    assert value("helenus_forged") == 0
    assert value("helenus_table_sstables", keyspace="shop", table="t") >= 1
    timed = value("helenus_request_duration_seconds_count", kind="write")
    assert value("helenus_request_duration_seconds_bucket", kind="write", le="10") == timed > 0
    assert value("helenus_request_duration_seconds_bucket", kind="write", le="0.000005") == 0


def test_the_page_draws_the_cluster_and_follows_it(ring, page):
    first, faults = ring.nodes[0], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.goto(url(first))

    expect(page.locator("#health")).to_have_text("Healthy")
    expect(page.locator("#ring circle")).to_have_count(3 * 16)
    expect(page.locator("#ring .total")).to_have_text("3 of 3")
    reads = page.locator("#latencies tr", has_text="read")
    expect(reads.locator("td").nth(1)).to_have_text("100")
    expect(reads.locator("rect").first).to_be_visible()

    assert page.locator("h1").text_content() == CLUSTER
    assert page.locator("#nodes td").nth(3).text_content() == RACK
    assert page.locator("#tables .comment").text_content() == COMMENT
    assert page.locator("img, b, body script").count() == 0 and page.evaluate("window.ran") is None

    # The page looks only now and then, so compactions follow each other until it has seen one.
    def draws_a_compaction():
        with subprocess.Popen([BINARY, "-h", first.ip, "-p", str(first.port), "compact"]):
            wait_for(lambda: page.reload() and page.locator("#compaction p").first.text_content(), "the page")
            return page.locator("#compaction progress").count()

    wait_for(draws_a_compaction, "a compaction on the page")
    expect(page.locator("#compaction")).to_contain_text(re.compile(r"Compactions done: [1-9]"))

    first.tool("repair")
    expect(page.locator("#repair")).to_contain_text(re.compile(r"Rounds done: [1-9].*reached every replica"))
    assert metric(first, "helenus_repair_rounds_total") >= 1 and metric(first, "helenus_repair_held_back") == 0

    ring.nodes[2].tool("stopdaemon")
    expect(page.locator("#repair")).to_contain_text(f"Held back: {IPS[2]} is down")
    assert metric(first, "helenus_repair_held_back") == 1
    expect(page.locator("#ring circle.down")).to_have_count(16)
    expect(page.locator("#nodes tr", has_text=IPS[2])).to_contain_text("Down")
    if path := os.environ.get("SCREENSHOT"):
        page.screenshot(path=path, full_page=True)
    assert faults == []

    first.tool("stopdaemon")
    expect(page.locator("#health")).to_have_text("The node does not answer")
    assert [node.process.wait(PATIENCE_SECONDS) for node in ring.nodes[::2]] == [0, 0]


def test_a_node_is_seen_to_leave(ring, page):
    first, leaver = ring.nodes[0], ring.nodes[2]
    page.goto(url(first))
    assert metric(first, "helenus_movement_active") == 0
    with subprocess.Popen([BINARY, "-h", leaver.ip, "-p", str(leaver.port), "decommission"]) as command:
        try:
            expect(page.locator("#nodes tr", has_text=leaver.ip)).to_contain_text("Up, leaving")
            expect(page.locator("#movement")).to_contain_text(re.compile(rf"{leaver.ip} \(copying\).* of [1-9]"))
            expect(page.locator("#movement progress").first).to_be_visible()
            assert metric(first, "helenus_movement_active") == 1
            assert metric(first, "helenus_movement_ranges") > metric(first, "helenus_movement_ranges_done")
        finally:
            command.kill()
