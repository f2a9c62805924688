//! The library's nodes in this process, and `--init`.

use std::fs;
use std::net::TcpStream;
use std::process::Command;

use helenus::Builder;
use scylla::client::session_builder::SessionBuilder;
use tempfile::TempDir;

use crate::client::Client;
use crate::node::{HELENUS, Node};

const SCHEMA: &str = "
    CREATE KEYSPACE shop WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 3};
    USE shop;
    CREATE TABLE stock (item text PRIMARY KEY, count int);
    INSERT INTO stock (item, count) VALUES ('lamp;', 7)";
const READ: &str = "SELECT count FROM shop.stock WHERE item = 'lamp;'";

#[test]
fn a_node_keeps_its_data_and_address_over_a_restart() {
    let mut node = Builder::new().init(SCHEMA).flags(["--dc", "east"]).start().unwrap();
    let mut client = Client::connect(node.address());
    assert_eq!(client.rows("SELECT data_center FROM system.local"), ["'east'"]);
    client.run("UPDATE shop.stock SET count = 8 WHERE item = 'lamp;'");

    node.stop().unwrap();
    assert!(client.is_closed() && node.nodes_up() == 0);
    node.restart().unwrap();
    assert_eq!(Client::connect(node.address()).rows(READ), ["8"]);
}

#[tokio::test]
async fn a_node_starts_and_stops_within_an_async_test() {
    let node = Builder::new().superuser_password("s3cret").init(SCHEMA).init("CREATE ROLE clerk").start().unwrap();
    let driver = || SessionBuilder::new().known_node_addr(node.address());
    assert!(driver().build().await.is_err());
    let session = driver().user("cassandra", "s3cret").build().await.unwrap();
    let roles = session.query_unpaged("LIST ROLES", ()).await.unwrap().into_rows_result().unwrap();
    assert_eq!(roles.rows_num(), 2);
    drop(node);
    assert!(session.query_unpaged("LIST ROLES", ()).await.is_err());
}

#[test]
fn a_start_that_fails_says_why() {
    for (builder, why) in [
        (
            Builder::new().init(SCHEMA).init("\n\nSELECT * FROM stock\n  WHERE OR"),
            "<init 2>:4:9: no viable alternative",
        ),
        (Builder::new().init_file("absent.cql"), "cannot read absent.cql: No such file"),
        (Builder::new().flags(["--data=here"]), "--ephemeral cannot be used with --data"),
        (Builder::new().flags(["--check"]), "--check is not for a node of the library"),
    ] {
        let error = format!("{:#}", builder.start().unwrap_err());
        assert!(error.contains(why), "{error}");
    }
}

/// It counts what the whole process has, so it runs again as a process by itself.
#[cfg(target_os = "linux")]
#[test]
fn a_cluster_leaves_no_file_thread_or_socket_behind() {
    use crate::client::QUORUM;
    use crate::node::eventually;

    let Some(folder) = std::env::var_os("ALONE_IN") else {
        let (folder, mut again) = (TempDir::new().unwrap(), Command::new(std::env::current_exe().unwrap()));
        again.args(["--exact", "embedding::a_cluster_leaves_no_file_thread_or_socket_behind"]);
        let output = again.env("ALONE_IN", folder.path()).env("TMPDIR", folder.path()).output().unwrap();
        let [report, log] = [output.stdout, output.stderr].map(String::from_utf8_lossy_owned);
        return assert!(report.contains("1 passed") && !log.contains("panicked"), "{report}{log}");
    };
    let count = |folder: &std::ffi::OsStr| fs::read_dir(folder).unwrap().count();
    let held = || [&*folder, "/proc/self/task".as_ref(), "/proc/self/fd".as_ref()].map(count);
    // With its first runtime, tokio opens a pair of sockets for the whole process's signals.
    drop(tokio::runtime::Builder::new_current_thread().enable_all().build());
    let before = held();

    assert!(Builder::new().init("DROP TABLE no.such").start_cluster(2).is_err());
    let mut nodes = Builder::new().init(SCHEMA).start_cluster(3).unwrap();
    assert!(held().iter().zip(before).all(|(now, before)| *now >= before + 3));
    nodes.iter().for_each(|node| assert_eq!(Client::connect(node.address()).rows(READ), ["7"]));
    nodes[0].stop().unwrap();
    assert!(TcpStream::connect(nodes[0].address()).is_err());
    eventually("it is seen as down", || (nodes[1].nodes_up() == 2).then_some(()));
    let mut client = Client::connect(nodes[1].address());
    client.level = QUORUM;
    client.run("UPDATE shop.stock SET count = 6 WHERE item = 'lamp;'");
    nodes[0].restart().unwrap();
    eventually("it is back", || nodes.iter().all(|node| node.nodes_up() == 3).then_some(()));
    assert_eq!(client.rows(READ), ["6"]);

    drop((nodes, client));
    // A thread is listed for a moment after its work is over.
    eventually("all is gone", || (held() == before).then_some(()));
}

#[test]
fn serve_runs_its_scripts_before_it_is_ready() {
    let folder = TempDir::new().unwrap();
    let serve = |flag: &str, scripts: &[&str]| {
        let mut command = Command::new(HELENUS);
        command.current_dir(folder.path()).args(["serve", flag]);
        for (name, text) in ["schema.cql", "rows.cql"].into_iter().zip(scripts) {
            fs::write(folder.path().join(name), format!("\u{FEFF}{}", text.replace('\n', "\r\n"))).unwrap();
            command.args(["--init", name]);
        }
        Node::try_start(&mut command)
    };
    let node = serve("--ephemeral", &[SCHEMA, "UPDATE stock SET count = 9 WHERE item = 'lamp;';"]).unwrap();
    assert_eq!(node.connect().rows(READ), ["9"]);
    assert!(node.log().contains("schema.cql:2:5: Your replication factor 3"), "{}", node.log());

    let log = serve("--ephemeral", &[SCHEMA, "-- rows\n\nINSERT INTO stok (item) VALUES ('a');"]).err().unwrap();
    assert!(log.ends_with("error: rows.cql:3:1: table stok does not exist\n"), "{log}");
    assert!(serve("--data=data", &[SCHEMA]).err().unwrap().contains("--init needs --ephemeral"));
}
