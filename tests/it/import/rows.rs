//! Imported rows give Cassandra's answers, whatever the format, the folders and the order.

use std::fs;
use std::thread;

use tempfile::TempDir;

use super::{Snapshot, copy, decompressed, failure, import, success, write_plain};
use crate::client::SUPERUSER;
use crate::login::{create_user, guarded};
use crate::node::{Node, eventually};

fn all_is_as_in_cassandra(kind: &'static str, flags: &[&str]) {
    let (snapshot, node) = (Snapshot::of(kind), Node::ephemeral());
    success(import(&node, snapshot.path(), flags));
    snapshot.compare(&node, |_| true);
}

#[test]
fn format_nb_of_cassandra_4() {
    all_is_as_in_cassandra("4.1-nb", &[]);
}

#[test]
fn format_nb_of_cassandra_5_with_each_item_in_a_request_of_its_own() {
    all_is_as_in_cassandra("5.0-nb", &["--request-bytes=1"]);
}

#[test]
fn format_oa_from_two_data_folders() {
    all_is_as_in_cassandra("5.0-oa", &[]);
}

#[cfg(target_os = "linux")]
#[test]
fn format_da_into_three_nodes() {
    let (snapshot, nodes) = (Snapshot::of("5.0-da"), crate::node::ring(3, |_| Vec::new()));
    let report = success(import(&nodes[0], snapshot.path(), &[]));
    assert!(report.contains("'datacenter1': 3"), "{report}");
    // Each replica by itself has all. A view's replicas may still be getting it.
    let rows = |node: &Node| node.connect().rows("SELECT * FROM imported.by_city").len();
    eventually("the view is whole", || nodes.iter().all(|node| rows(node) == 2).then_some(()));
    for node in &nodes {
        let mut is_before_writes = true;
        snapshot.compare(node, |statement| {
            is_before_writes &= statement.starts_with("SELECT");
            is_before_writes
        });
    }
}

#[test]
fn copies_of_several_nodes_and_a_second_run_change_nothing() {
    let (snapshot, replica, node) = (Snapshot::of("5.0-nb"), Snapshot::of("5.0-nb"), Node::ephemeral());
    success(import(&node, snapshot.path(), &[replica.path().to_str().unwrap()]));
    let mut client = node.connect();
    client.run("ADMIN FLUSH imported counts nested graves people");
    client.run("UPDATE imported.counts SET n = n + 7 WHERE k = 1 AND c = 3");
    success(import(&node, snapshot.path(), &[]));
    client.run("UPDATE imported.counts SET n = n - 7 WHERE k = 1 AND c = 3");
    client.run("ADMIN COMPACT imported counts nested graves people");
    snapshot.compare(&node, |statement| !statement.contains(r#"ttl("n"), writetime("s")"#));
}

#[test]
fn tombstones_may_come_before_their_data_while_the_node_compacts() {
    let (snapshot, node, copies) = (Snapshot::of("4.1-nb"), Node::ephemeral(), TempDir::new().unwrap());
    for at in 0..30 {
        let folder = copies.path().join(format!("{at:02}"));
        copy(&snapshot.table("hasty"), if at == 0 { "nb-2-" } else { "nb-1-" }, &folder);
        copy(&snapshot.table("hasty"), "schema.cql", &folder);
    }
    thread::scope(|scope| {
        let (running, mut client) = (scope.spawn(|| success(import(&node, copies.path(), &[]))), node.connect());
        while !running.is_finished() {
            ["ADMIN FLUSH", "ADMIN COMPACT"].into_iter().for_each(|verb| client.run(verb));
        }
    });
    snapshot.compare_table(&node, "hasty");
}

#[test]
fn tombstones_that_may_have_been_purged_are_sent_again() {
    // Four deletions, and a row that has expired, which is its liveness and a cell.
    const DEAD: usize = 6;
    let (snapshot, node, folder) = (Snapshot::of("4.1-nb"), Node::ephemeral(), TempDir::new().unwrap());
    let (hasty, mut client) = (snapshot.table("hasty"), node.connect());
    copy(&hasty, "nb-2-", folder.path());
    let schema = fs::read_to_string(hasty.join("schema.cql")).unwrap();
    for (table, grace, requests) in [("patient", "600000000", DEAD), ("hasty", "0", 2 * DEAD)] {
        let schema = schema.replace("hasty", table).replace("grace_seconds = 0", &format!("grace_seconds = {grace}"));
        let schema = if table == "hasty" { schema } else { schema.replace("ID = 1", "ID = 2") };
        fs::write(folder.path().join("schema.cql"), schema).unwrap();
        success(import(&node, folder.path(), &["--request-bytes=1"]));
        let count = format!(
            "SELECT count FROM system_views.coordinator_write_latency \
             WHERE keyspace_name = 'imported' AND table_name = '{table}'"
        );
        eventually("each is counted", || (client.rows(&count) == [requests.to_string()]).then_some(()));
    }
}

/// `m` of row (1, 2) was deleted and then added to. Between the two, a range of partition 2 and all of 3 were deleted.
#[test]
fn a_counter_lives_again_if_its_tombstone_is_covered_by_another() {
    let (snapshot, node) = (Snapshot::of("4.1-nb"), Node::ephemeral());
    let (counts, mut client) = (snapshot.table("counts"), node.connect());
    let mut counter_after = |stems: &[&str], moved: Option<u8>| {
        let folder = TempDir::new().unwrap();
        stems.iter().chain(&["schema.cql"]).for_each(|stem| copy(&counts, stem, folder.path()));
        if let Some(moved) = moved {
            // One more file, in which that partition has changed keys with the first.
            let mut plain = decompressed(&counts.join("nb-2-big-Data.db"));
            let key = |k| plain.windows(6).position(|it| it == [0, 4, 0, 0, 0, k]).unwrap() + 5;
            let (first, other) = (key(1), key(moved));
            (plain[first], plain[other]) = (9, 1);
            write_plain(&plain, &counts.join("nb-2-big-Statistics.db"), &folder.path().join("nb-9-big"));
        }
        success(import(&node, folder.path(), &[]));
        let rows = client.rows("SELECT m FROM imported.counts WHERE k = 1 AND c = 2");
        client.run("TRUNCATE imported.counts");
        rows
    };
    let (added, all) = (counter_after(&["nb-3-"], None), ["nb-1-", "nb-2-", "nb-3-"]);
    assert!(added[0].parse::<i64>().unwrap() >= 100);
    assert_eq!(counter_after(&all, None), ["null"]);
    assert_eq!(counter_after(&all, Some(2)), added);
    assert_eq!(counter_after(&all, Some(3)), added);
}

#[test]
fn a_data_folder_gives_the_snapshot_with_the_tag_and_tells_what_it_leaves_out() {
    let (snapshot, node) = (Snapshot::of("4.1-nb"), Node::ephemeral());
    let (graves, flat) = (snapshot.table("graves"), snapshot.table("flat"));
    copy(&graves, "", &graves.with_file_name("other"));
    copy(&graves, "nb-", &graves.join("../.."));
    fs::rename(&flat, flat.with_file_name("other")).unwrap();
    copy(
        &graves,
        "nb-",
        &snapshot.path().join("data/system_auth/roles-5bc52802de2535edaeab188eecebb090/snapshots/moving"),
    );

    assert!(failure(import(&node, snapshot.path(), &[])).contains("Choose one with --tag: moving, other"));
    assert!(failure(import(&node, snapshot.path(), &["--tag=lost"])).contains("no snapshot is called lost"));
    let report = success(import(&node, snapshot.path(), &["--tag=other"]));
    for expected in ["imported.graves: 2 SSTables", "imported.flat: ", "/natives-", "roles and permissions"] {
        assert!(report.contains(expected), "{expected} is not in {report}");
    }
    let tables = node.connect().rows("SELECT table_name FROM system_schema.tables WHERE keyspace_name = 'imported'");
    assert_eq!(tables, ["'flat'", "'graves'"]);
    snapshot.compare_table(&node, "graves");
}

#[test]
fn it_needs_the_rights_to_write_and_to_operate() {
    let (snapshot, node) = (Snapshot::of("4.1-nb"), guarded());
    let (mut root, _) = (node.connect(), create_user(&node, "app"));
    let import_as = |role| import(&node, &snapshot.table("flat"), &["-u", role, "-pw", role]);
    assert!(failure(import_as("app")).contains("no CREATE permission"));
    success(import_as(SUPERUSER));
    root.run("TRUNCATE imported.flat");
    for (permission, on) in [("MODIFY", "imported.flat"), ("EXECUTE", "ALL MBEANS")] {
        assert!(failure(import_as("app")).contains(&format!("no {permission} permission")));
        assert!(root.rows("SELECT * FROM imported.flat").is_empty());
        root.run(&format!("GRANT {permission} ON {on} TO app"));
    }
    success(import_as("app"));
    snapshot.compare_table(&node, "flat");
}
