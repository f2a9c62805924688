//! `helenus import` on the snapshots in `tests/imports`, which real Cassandra wrote for `scripts/record-imports`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::thread;

use tempfile::TempDir;

use crate::client::{Client, QUERY, SUPERUSER, bytes};
use crate::login::{create_user, guarded};
use crate::node::{Node, eventually};
use crate::render::join;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/imports");

/// One node's data folders.
pub struct Snapshot {
    folder: TempDir,
    kind: &'static str,
}

impl Snapshot {
    pub fn of(kind: &'static str) -> Self {
        let (folder, archive) = (TempDir::new().unwrap(), format!("{FIXTURES}/{kind}.tar.gz"));
        assert!(Command::new("tar").args(["-xzf", &archive, "-C"]).arg(folder.path()).status().unwrap().success());
        Self { folder, kind }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn table(&self, name: &str) -> PathBuf {
        let mut homes = files(&self.path().join("data/imported")).into_iter();
        let home = homes.find(|home| home.file_name().unwrap().to_str().unwrap().starts_with(&format!("{name}-")));
        home.unwrap().join("snapshots/moving")
    }

    /// The second at which Cassandra was asked, the statement, and its answer.
    fn recorded(&self) -> Vec<(u32, String, String)> {
        let text = fs::read_to_string(format!("{FIXTURES}/{}.out", self.kind)).unwrap();
        // It was recorded in protocol v4, which has no name for this type, and is compared in v5.
        let text = text.replace("org.apache.cassandra.db.marshal.DurationType", "duration");
        let exchanges = text.trim_end().split("\n\n").map(|exchange| {
            let (second, rest) = exchange.split_once("> ").unwrap();
            let (statement, answer) = rest.split_once('\n').unwrap();
            (second.parse().unwrap(), statement.into(), answer.into())
        });
        exchanges.collect()
    }

    /// Has the node answer those of the recorded statements that pass the `filter`, as of the second at which Cassandra did.
    fn compare(&self, node: &Node, mut filter: impl FnMut(&str) -> bool) {
        let mut client = Client::connect_with(node.address, 5, None);
        client.run("USE imported");
        let exchanges = Vec::from_iter(self.recorded().into_iter().filter(|(_, statement, _)| filter(statement)));
        assert!(!exchanges.is_empty());
        for (second, statement, expected) in exchanges {
            const NOW_IN_SECONDS: u32 = 0x100;
            let parameters = [&[0, client.level][..], &NOW_IN_SECONDS.to_be_bytes(), &second.to_be_bytes()].concat();
            let reply = client.request(QUERY, &[bytes(&statement), parameters].concat());
            assert_eq!(reply.error(), None, "{statement}");
            if statement.starts_with("SELECT") {
                let page = reply.page();
                let count = format!("({} rows)", page.rows.len());
                let actual = join([page.header].into_iter().chain(page.rows).chain([count]), "\n");
                assert!(actual == expected, "{statement} in {}\nCassandra:\n{expected}\nHelenus:\n{actual}", self.kind);
            }
        }
    }

    fn compare_table(&self, node: &Node, table: &str) {
        self.compare(node, |statement| statement.ends_with(&format!("FROM \"{table}\"")));
    }
}

pub fn files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    files.sort();
    files
}

/// Copies the files whose names start with `stem`.
pub fn copy(from: &Path, stem: &str, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for file in files(from).iter().filter(|it| it.file_name().unwrap().to_str().unwrap().starts_with(stem)) {
        fs::copy(file, to.join(file.file_name().unwrap())).unwrap();
    }
}

/// The plain bytes of a Data.db that is one chunk of LZ4.
pub fn decompressed(path: &Path) -> Vec<u8> {
    let stored = fs::read(path).unwrap();
    lz4_flex::block::decompress_size_prepended(&stored[..stored.len() - 4]).unwrap()
}

/// Writes an SSTable without compression, whose files' paths start with `stem`.
pub fn write_plain(data: &[u8], statistics: &Path, stem: &Path) {
    let path = |component| format!("{}-{component}", stem.display());
    fs::write(path("CRC.db"), [1 << 16, crc32fast::hash(data)].map(u32::to_be_bytes).as_flattened()).unwrap();
    fs::write(path("Data.db"), data).unwrap();
    fs::copy(statistics, path("Statistics.db")).unwrap();
}

pub fn import(node: &Node, folder: &Path, flags: &[&str]) -> Output {
    node.command("import", &[&[folder.to_str().unwrap()], flags].concat())
}

/// All that it has printed.
#[track_caller]
pub fn success(output: Output) -> String {
    let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
    assert!(output.status.success(), "{text}");
    text
}

#[track_caller]
pub fn failure(output: Output) -> String {
    let text = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{text}");
    text
}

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
fn a_later_snapshot_drops_what_cassandra_has_dropped() {
    let (snapshot, node) = (Snapshot::of("4.1-nb"), Node::ephemeral());
    let (mut client, folder) = (node.connect(), snapshot.table("redone"));
    client.run("CREATE KEYSPACE imported WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
    let schema = fs::read_to_string(folder.join("schema.cql")).unwrap();
    // Each drop is earlier than the old values.
    let earlier = schema.replace("USING TIMESTAMP 17", "USING TIMESTAMP 16");
    let by_hand = "CREATE TABLE imported.redone (k int PRIMARY KEY, back text, retyped blob, items list<int>);";
    let make = |client: &mut Client, script: &str| {
        client.run("DROP TABLE IF EXISTS imported.redone");
        script.trim().split_terminator(';').for_each(|statement| client.run(statement));
        client.run("UPDATE imported.redone USING TIMESTAMP 1700000000000000 SET back = 'old', items = [1] WHERE k = 1");
    };
    for script in [&earlier, by_hand] {
        make(&mut client, script);
        success(import(&node, &folder, &[]));
        snapshot.compare_table(&node, "redone");
    }
    make(&mut client, by_hand);
    client.run("CREATE INDEX in_the_way ON imported.redone (back)");
    let error = failure(import(&node, &folder, &[]));
    assert!(error.contains("DROP back") && error.contains("in_the_way"), "{error}");
}

#[test]
fn words_in_a_string_do_not_open_or_close_a_comment() {
    let (snapshot, node) = (Snapshot::of("4.1-nb"), Node::ephemeral());
    let text = "/*\nWarning: Table t (this should not be used to reproduce this schema)\n    \
                AND CLUSTERING ORDER BY (c ASC)\n*/ kept";
    for table in ["hasty", "flat"] {
        let path = snapshot.table(table).join("schema.cql");
        let schema = fs::read_to_string(&path).unwrap();
        fs::write(&path, schema.replace("comment = ''", &format!("comment = '{text}'"))).unwrap();
        success(import(&node, &snapshot.table(table), &[]));
        let found = format!(
            "SELECT table_name FROM system_schema.tables \
             WHERE keyspace_name = 'imported' AND table_name = '{table}' AND comment = '{text}' ALLOW FILTERING"
        );
        assert_eq!(node.connect().rows(&found), [format!("'{table}'")]);
        snapshot.compare_table(&node, table);
    }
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
fn a_table_that_is_there_must_fit_and_is_left_as_it_is() {
    let (snapshot, node) = (Snapshot::of("4.1-nb"), Node::ephemeral());
    let (mut client, folder) = (node.connect(), snapshot.table("altered"));
    client.run("CREATE KEYSPACE imported WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
    let mut import_into = |rest: &str| {
        client.run("DROP TABLE IF EXISTS imported.altered");
        client.run(&format!("CREATE TABLE imported.altered (k int, renamed int, {rest}"));
        import(&node, &folder, &[])
    };
    for (rest, expected) in [
        ("back int, PRIMARY KEY (k, renamed))", "it has no column retyped"),
        ("back int, retyped float, PRIMARY KEY (k, renamed))", "retyped is not of the same type int"),
        ("back int, retyped int, PRIMARY KEY ((k, renamed)))", "another primary key"),
        ("back int, retyped int, PRIMARY KEY (renamed, k))", "another role or order"),
        ("back int, retyped int, PRIMARY KEY (k, renamed)) WITH CLUSTERING ORDER BY (renamed DESC)", "role or order"),
    ] {
        let error = failure(import_into(rest));
        assert!(error.contains(expected) && error.contains("schema.cql"), "{error}");
    }
    let report = success(import_into("back int, retyped int, PRIMARY KEY (k, renamed))"));
    assert!(report.contains("7 cells of dropped columns left out"), "{report}");
    snapshot.compare_table(&node, "altered");
}

#[test]
fn a_schema_that_was_cut_short_is_finished() {
    let (snapshot, node) = (Snapshot::of("4.1-nb"), Node::ephemeral());
    let (mut client, folder) = (node.connect(), snapshot.table("redone"));
    success(import(&node, &folder, &[]));
    let describe = "DESCRIBE TABLE imported.redone WITH INTERNALS";
    let (whole, schema) = (client.rows(describe), fs::read_to_string(folder.join("schema.cql")).unwrap());
    let statements = Vec::from_iter(schema.trim().split_terminator(';'));
    for done in 1..statements.len() {
        client.run("DROP TABLE imported.redone");
        statements[..done].iter().for_each(|statement| client.run(statement));
        success(import(&node, &folder, &[]));
        assert_eq!(client.rows(describe), whole, "after {done} statements");
    }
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
