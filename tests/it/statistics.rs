//! The verbs and tables that give a node's figures, beside what Cassandra 5.0.9's nodetool printed for the same table.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::Client;
use crate::node::{HELENUS, Node, eventually, ring};
use crate::nodetool::{print, print_json, recorded, refusal};

pub fn list(numbers: impl Iterator<Item = u32>) -> String {
    Vec::from_iter(numbers.map(|number| number.to_string())).join(", ")
}

/// A hundred partitions of three rows, of which one is deleted.
fn shop(node: &Node) -> Client {
    let mut client = node.connect();
    client.run("CREATE KEYSPACE shop WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
    client.run("USE shop");
    client.run("CREATE TABLE orders (k int, c int, v text, PRIMARY KEY (k, c))");
    client.run(&format!("UPDATE orders SET v = 'x' WHERE k IN ({}) AND c IN (1, 2, 3)", list(0..100)));
    client.run("BEGIN BATCH DELETE FROM orders WHERE k = 1 AND c = 1; UPDATE orders SET v = 'y' WHERE k = 1 AND c = 2 APPLY BATCH");
    client.run("ADMIN FLUSH");
    client.run("SELECT * FROM orders WHERE k = 1");
    client
}

/// Whether each of our lines starts as one of theirs does, in the same order.
fn follows(ours: &str, theirs: &str, label: impl Fn(&str) -> String) -> bool {
    let mut theirs = theirs.lines().map(&label);
    ours.lines().all(|line| theirs.any(|other| other == label(line)))
}

#[test]
fn tablestats_has_nodetools_lines_and_json() {
    let node = Node::ephemeral();
    let mut client = shop(&node);
    let text = print(&node, "tablestats shop");
    assert!(follows(&text, &recorded("tablestats"), |line| line.split(':').next().unwrap().into()), "{text}");
    for line in ["\tWrite Count: 3\n", "\t\tSSTable count: 1\n", "(estimate): 100\n", "Local read count: 1\n"] {
        assert!(text.contains(line), "{line} in {text}");
    }
    let (ours, theirs) =
        (print_json(&node, "tablestats"), serde_json::from_str::<Value>(&recorded("tablestats-json")).unwrap());
    let (ours, theirs) = (&ours["shop"]["tables"]["orders"], &theirs["shop"]["tables"]["orders"]);
    for (key, value) in ours.as_object().unwrap() {
        assert!(!theirs[key].is_null() && theirs[key].is_string() == value.is_string(), "{key}: {value}");
    }
    assert_eq!(ours["maximum_live_cells_per_slice_last_five_minutes"], 2);
    assert_eq!(ours["maximum_tombstones_per_slice_last_five_minutes"], 1);
    assert_eq!(ours["space_used_live"], print_json(&node, "info")["load_bytes"].to_string());
    assert!(ours["local_read_latency_ms"].as_str().unwrap().parse::<f64>().unwrap() > 0.0);

    client.run("CREATE TABLE idle (k int PRIMARY KEY)");
    let names = |words| {
        Vec::from_iter(print(&node, words).lines().filter_map(|it| Some(it.split_once("Table: ")?.1.to_owned())))
    };
    assert_eq!(names("cfstats"), ["idle", "orders"]);
    assert_eq!(names("tablestats -i shop.orders"), ["idle"]);
    assert_eq!(names("tablestats -s writes"), ["shop.orders", "shop.idle"]);
    assert_eq!(names("tablestats -s table_name -t 1"), ["shop.idle"]);
    assert!(print(&node, "tablestats -H shop.orders").contains("Memtable data size: 0 bytes\n"));
    assert!(print(&node, "tablestats -F json shop.idle").contains(r#""local_read_latency_ms":"NaN""#));
    assert!(refusal(&node, "tablestats -s nothing").contains("must be one of"));
    assert!(refusal(&node, "tablestats shop.nothing").contains("does not exist"));
}

#[test]
fn tablehistograms_has_nodetools_layout() {
    let node = Node::ephemeral();
    shop(&node);
    let (ours, theirs) = (print(&node, "tablehistograms shop orders"), recorded("tablehistograms"));
    let outline = |text: &str| {
        let outline =
            |line: &str| if line.contains('.') { format!("{}{}", &line[..10], line.len()) } else { line.into() };
        Vec::from_iter(text.lines().map(outline))
    };
    assert_eq!(outline(&ours), outline(&theirs));
    let figures = &print_json(&node, "tablehistograms shop.orders")["shop.orders"];
    assert_eq!([&figures["cells"]["50%"], &figures["cells"]["Min"], &figures["sstables"]["Max"]], [3.0, 2.0, 1.0]);
    assert!(figures["write_latency_micros"]["Max"].as_f64() > figures["write_latency_micros"]["Min"].as_f64());
    assert!(refusal(&node, "tablehistograms shop").contains("requires <keyspace> <table>"));
}

/// Runs `work` over and over until `watch` returns.
fn meanwhile<T>(mut work: impl FnMut() + Send, watch: impl FnOnce() -> T) -> T {
    struct Done<'a>(&'a AtomicBool);
    impl Drop for Done<'_> {
        fn drop(&mut self) {
            self.0.store(true, Relaxed);
        }
    }
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        let _done = Done(&is_done);
        scope.spawn(|| {
            while !is_done.load(Relaxed) {
                work();
            }
        });
        watch()
    })
}

#[test]
fn compactions_and_pools_are_shown_as_they_work() {
    let node = Node::start(Command::new(HELENUS).args(["serve", "--ephemeral", "--memory", "64MiB"]));
    let mut client = shop(&node);
    let first_word = |line: &str| line.split(' ').next().unwrap().to_owned();
    assert!(follows(&print(&node, "compactionstats -H"), &recorded("compactionstats"), first_word));
    let (ours, theirs) = (print(&node, "tpstats"), recorded("tpstats"));
    let heads = |text: &str| Vec::from_iter(text.lines().next().unwrap().split_whitespace().map(String::from));
    assert_eq!(heads(&ours), heads(&theirs));
    let pools = &print_json(&node, "tpstats")["ThreadPools"];
    for (name, completed) in
        [("ReadStage", 1), ("MutationStage", 2), ("MemtableFlushWriter", 1), ("CompactionExecutor", 0)]
    {
        assert!(
            theirs.contains(name) && ours.contains(name) && pools[name]["CompletedTasks"] == completed,
            "{name}: {pools}"
        );
    }
    assert_eq!(pools["LongRequests"]["ActiveTasks"], 1, "the command itself");

    client.run(&format!("UPDATE orders SET v = 'x' WHERE k IN ({}) AND c IN ({})", list(0..400), list(0..100)));
    client.run("ADMIN FLUSH");
    let mut watcher = node.connect();
    meanwhile(
        || client.run("ADMIN COMPACT"),
        || {
            eventually("a compaction is seen midway", || {
                let task = print_json(&node, "compactionstats")["running"][0].take();
                let (done, total) = (task["completed_bytes"].as_u64()?, task["total_bytes"].as_u64()?);
                (task["table"] == "orders" && 0 < done && done < total).then_some(())
            });
            for (words, head) in [("compactionstats", "compaction type"), ("compactionstats -V", "completion ratio")] {
                eventually(words, || Some(print(&node, words)).filter(|it| it.contains(head) && it.contains("orders")));
            }
            let tasks = "SELECT table_name, kind FROM system_views.sstable_tasks";
            assert_eq!(eventually("the view has it", || watcher.rows(tasks).pop()), "'orders' | 'compaction'");
        },
    );
    let stats = print_json(&node, "compactionstats");
    assert!(stats["running"] == json!([]) && stats["completed"].as_u64() > Some(0), "{stats}");
}

#[test]
fn toppartitions_finds_the_hot_keys_and_prints_them_as_text() {
    let node = Node::ephemeral();
    let mut client = shop(&node);
    client.run("CREATE TABLE names (a text, b int, PRIMARY KEY ((a, b)))");
    let work = || {
        client.run("SELECT * FROM orders WHERE k IN (1, 2)");
        client.run("SELECT * FROM orders WHERE k = 1");
        client.run("INSERT INTO names (a, b) VALUES ('<i>\n\u{1b}[0m', 7)");
    };
    let (text, all, some) = meanwhile(work, || {
        let watch = |words, key: &str| {
            eventually(words, || Some(print_json(&node, words)).filter(|it| it[key][0]["value"].as_u64() > Some(3)))
        };
        let text = eventually("it sees the writes", || {
            Some(print(&node, "toppartitions 200")).filter(|it| it.contains("names"))
        });
        (
            text,
            watch("toppartitions shop * 200", "reads"),
            watch("toppartitions -k 1 -a writes,READS shop names 200", "writes"),
        )
    });
    assert!(follows(&text.replace("\n   ", " "), &recorded("toppartitions").replace("\n   ", " "), |it| it
        .split(':')
        .next()
        .unwrap()
        .into()));
    assert!(text.contains("   shop.names <i>\\n\\u{1b}[0m:7 "), "{text}");
    assert_eq!([&all["reads"][0]["partition"], &all["reads"][1]["partition"]], ["1", "2"]);
    assert_eq!([&all["read_row_count"][0]["value"], &all["read_tombstone_count"][0]["value"]], [3, 1]);
    assert_eq!((&some["writes"][0]["partition"], &some["reads"]), (&json!("<i>\n\u{1b}[0m:7"), &json!([])));
    assert!(some["write_size"].is_null());

    assert_eq!(print(&node, "toppartitions 1").matches("   Nothing recorded during sampling period...\n").count(), 5);
    for (words, complaint) in
        [("0", "Duration"), ("-k 9 -s 9 1", "smaller"), ("-a CAS_CONTENTIONS", "possible values"), ("a b 1", "exist")]
    {
        assert!(refusal(&node, &format!("toppartitions {words}")).contains(complaint), "{words}");
    }
}

/// The start, end, partitions and mean size of each range.
fn estimates(node: &Node, from: &str) -> Vec<[i128; 4]> {
    let rows = node
        .connect()
        .rows(&format!("SELECT range_start, range_end, partitions_count, mean_partition_size FROM {from}"));
    let numbers = |row: &String| Vec::from_iter(row.split(" | ").map(|cell| cell.trim_matches('\'').parse().unwrap()));
    rows.iter().map(|row| numbers(row).try_into().unwrap()).collect()
}

#[test]
fn size_estimates_cover_the_ring_once_and_come_close() {
    const TABLE: &str = "WHERE keyspace_name = 'test' AND table_name = 't'";
    for (partitioner, least) in [("Murmur3Partitioner", i64::MIN), ("RandomPartitioner", -1)] {
        let nodes = ring(2, |_| vec![format!("--partitioner={partitioner}")]);
        let mut client = nodes[0].connect().in_new_keyspace();
        client.run("CREATE TABLE t (k int PRIMARY KEY, v text)");
        let mut write =
            |keys| client.run(&format!("UPDATE t SET v = '{}' WHERE k IN ({})", "v".repeat(100), list(keys)));
        let of_all = |from: &str| Vec::from_iter(nodes.iter().flat_map(|node| estimates(node, from)));
        let total = || of_all(&format!("system.size_estimates {TABLE}")).iter().map(|range| range[2]).sum::<i128>();
        assert_eq!(total(), 0);
        write(0..500);
        assert_eq!(total(), 500, "a small table is counted");

        // Those that are both in an SSTable and in memory count once.
        for _ in 0..2 {
            nodes.iter().for_each(|node| node.connect().run("ADMIN FLUSH"));
            (0..10).for_each(|part| write(part * 2_000..(part + 1) * 2_000));
        }
        assert_eq!(total(), 500, "they are kept for a while");
        nodes.iter().for_each(|node| assert_eq!(print(node, "refreshsizeestimates"), ""));
        assert!((18_500..21_500).contains(&total()), "{}", total());

        let mut ranges = of_all(&format!("system.table_estimates {TABLE} AND range_type = 'local_primary'"));
        ranges.sort_unstable();
        assert_eq!((ranges.len(), ranges[0][0], ranges[32][1]), (33, least.into(), least.into()));
        assert!(ranges.is_sorted_by(|a, b| a[1] == b[0]), "{ranges:?}");
        assert!(ranges.iter().all(|range| range[2] == 0 || (110..150).contains(&range[3])), "{ranges:?}");
        assert_eq!(of_all("system.table_estimates").len(), 66);
        assert!(!print(&nodes[0], "tablestats").contains("maximum bytes"), "a sample does not know it");
    }
}

#[test]
fn a_wide_partition_is_not_read_to_its_end_and_still_counts_as_wide() {
    // Each range's share of the budget is then 256 KiB.
    let node = ring(1, |_| vec!["--num-tokens=255".into()]).remove(0);
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k int, c int, v text, PRIMARY KEY (k, c)) WITH compression = {'enabled': false}");
    let mut write = |rows| {
        client.run(&format!("UPDATE t SET v = '{}' WHERE k = 1 AND c IN ({})", "v".repeat(10_000), list(rows)));
        print(&node, "tablestats test.t").contains("maximum bytes")
    };
    assert!(write(0..20), "it was read whole");
    assert!(!write(20..200), "it was cut short");
    client.run("ADMIN FLUSH");
    let ranges = estimates(&node, "system.size_estimates WHERE keyspace_name = 'test'");
    let found = Vec::from_iter(ranges.iter().filter(|range| range[2] > 0));
    assert!(matches!(found[..], [[_, _, 1, 1_900_000..2_400_000]]), "{found:?}");
}

#[test]
fn system_views_describe_the_node() {
    let node = Node::ephemeral();
    let mut client = shop(&node);
    client.run("ADMIN SNAPSHOT -t monday");
    client.run("SELECT count(*) FROM orders");
    const TABLE: &str = "WHERE keyspace_name = 'shop' AND table_name = 'orders'";
    for (columns, from, expected) in [
        ("count", format!("coordinator_read_latency {TABLE} AND p99th_ms > 0 ALLOW FILTERING"), "1"),
        ("count", format!("coordinator_scan_latency {TABLE}"), "1"),
        ("count", format!("coordinator_write_latency {TABLE}"), "3"),
        ("count, CAST(max AS int), CAST(p50th AS int)", "rows_per_read".into(), "2 | 299 | 2"),
        ("CAST(max AS int)", "tombstones_per_read".into(), "1"),
        ("table_name, mebibytes", "disk_usage".into(), "'orders' | 1"),
        ("mebibytes", "max_sstable_size".into(), "1"),
        ("name, table_name, true_size", "snapshots".into(), "'monday' | 'orders' | 0"),
        ("completed_tasks", "thread_pools WHERE name = 'MemtableFlushWriter'".into(), "1"),
        ("value", "settings WHERE name = 'read_request_timeout'".into(), "'5000ms'"),
        ("name", "caches WHERE entry_count > 0 ALLOW FILTERING".into(), "'chunks'"),
    ] {
        assert_eq!(client.rows(&format!("SELECT {columns} FROM system_views.{from}")), [expected], "{from}");
    }
    assert!(client.query("DELETE FROM system_views.settings WHERE name = 'x'").error().is_some());
}

#[test]
fn stopdaemon_stops_cleanly() {
    let folder = TempDir::new().unwrap();
    let mut node = Node::durable(folder.path(), &[]);
    shop(&node).run("INSERT INTO orders (k, c) VALUES (1, 9)");
    assert_eq!(print(&node, "stopdaemon"), "");
    assert!(node.wait().success());
    let mut node = Node::durable(folder.path(), &[]);
    assert_eq!(node.connect().rows("SELECT count(*) FROM shop.orders"), ["300"]);
    assert_eq!(print_json(&node, "stopdaemon"), json!({}));
    assert!(node.wait().success());
}
