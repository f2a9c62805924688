//! A data folder of each format opens, whole. A released format's folder is never written again: a new format adds its
//! own.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::node::{HELENUS, Node};

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for path in fs::read_dir(from).unwrap().map(|entry| entry.unwrap().path()) {
        let to = &to.join(path.file_name().unwrap());
        if path.is_dir() { copy(&path, to) } else { fs::copy(&path, to).map(drop).unwrap() }
    }
}

fn fixture(name: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name), folder.path());
    folder
}

/// The folder is that of a node which was killed after running `format-1.cql`.
#[test]
fn format_1_opens_whole() {
    let folder = fixture("format-1");
    let node = Node::durable(folder.path(), &[]);
    let mut client = node.connect();
    for _ in 0..2 {
        assert_eq!(
            client.rows("SELECT JSON * FROM old.rows"),
            [
                r#"'{"k": 1, "c": 5, "s": "static", "again": null, "m": {"a": 1, "b": 2}, "p": {"x": 1, "y": 2}}'"#,
                r#"'{"k": 1, "c": 1.50, "s": "static", "again": "new", "m": null, "p": null}'"#,
            ]
        );
        assert_eq!(client.rows("SELECT n FROM old.counts"), ["7"]);
        for table in ["lz4", "snappy", "deflate", "zstd"] {
            assert_eq!(client.rows(&format!("SELECT count(v), sum(k) FROM old.{table}")), ["20 | 190"]);
        }
        assert_eq!(client.rows("SELECT count(v), sum(a) FROM old.many"), ["8400 | 75600"]);
        assert_eq!(client.rows("SELECT count(*) FROM old.many WHERE a IN (0, 7, 19) AND b IN (0, 8, 19)"), ["180"]);
        assert_eq!(client.rows("SELECT c, d FROM old.many WHERE a = -1 AND b = -1 AND c > 17 LIMIT 1"), ["18 | 0"]);
        for rows in ["WHERE n > 15 AND n < 25", "WHERE t = 'two'", "ORDER BY v ANN OF [0.1, 1] LIMIT 1"] {
            assert_eq!(client.rows(&format!("SELECT k FROM old.found {rows}")), ["2"]);
        }
        assert_eq!(client.rows("SELECT k FROM old.by_n WHERE n IN (10, 20, 30)"), ["2", "1"]);
        client.run("ADMIN FLUSH");
        client.run("ADMIN COMPACT");
    }
    client.run("ADMIN RESTORE -t early");
    assert_eq!(client.rows("SELECT n FROM old.counts"), ["3"]);
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let folder = fixture("format-1");
    let path = folder.path().join("manifest");
    let mut bytes = fs::read(&path).unwrap();
    bytes[8] = 99;
    let checksum = crc32fast::hash(&bytes[..36]);
    bytes[36..40].copy_from_slice(&checksum.to_le_bytes());
    fs::write(&path, bytes).unwrap();
    let log = Node::try_start(Command::new(HELENUS).args(["serve", "--data"]).arg(folder.path())).err().unwrap();
    assert!(log.contains("manifest: written in format 99 by a newer Helenus"), "{log}");
}
