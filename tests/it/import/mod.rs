//! `helenus import` on the snapshots in `tests/imports`, which real Cassandra wrote for `scripts/record-imports`.

mod faults;
mod rows;
mod schemas;
mod statement;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

use crate::client::{Client, QUERY, bytes};
use crate::node::Node;
use crate::render::join;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/imports");

/// One node's data folders.
struct Snapshot {
    folder: TempDir,
    kind: &'static str,
}

impl Snapshot {
    fn of(kind: &'static str) -> Self {
        let (folder, archive) = (TempDir::new().unwrap(), format!("{FIXTURES}/{kind}.tar.gz"));
        assert!(Command::new("tar").args(["-xzf", &archive, "-C"]).arg(folder.path()).status().unwrap().success());
        Self { folder, kind }
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    fn table(&self, name: &str) -> PathBuf {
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

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    files.sort();
    files
}

/// Copies the files whose names start with `stem`.
fn copy(from: &Path, stem: &str, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for file in files(from).iter().filter(|it| it.file_name().unwrap().to_str().unwrap().starts_with(stem)) {
        fs::copy(file, to.join(file.file_name().unwrap())).unwrap();
    }
}

/// The plain bytes of a Data.db that is one chunk of LZ4.
fn decompressed(path: &Path) -> Vec<u8> {
    let stored = fs::read(path).unwrap();
    lz4_flex::block::decompress_size_prepended(&stored[..stored.len() - 4]).unwrap()
}

/// Writes an SSTable without compression, whose files' paths start with `stem`.
fn write_plain(data: &[u8], statistics: &Path, stem: &Path) {
    let path = |component| format!("{}-{component}", stem.display());
    fs::write(path("CRC.db"), [1 << 16, crc32fast::hash(data)].map(u32::to_be_bytes).as_flattened()).unwrap();
    fs::write(path("Data.db"), data).unwrap();
    fs::copy(statistics, path("Statistics.db")).unwrap();
}

fn import(node: &Node, folder: &Path, flags: &[&str]) -> Output {
    node.command("import", &[&[folder.to_str().unwrap()], flags].concat())
}

/// All that it has printed.
#[track_caller]
fn success(output: Output) -> String {
    let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
    assert!(output.status.success(), "{text}");
    text
}

#[track_caller]
fn failure(output: Output) -> String {
    let text = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{text}");
    text
}
