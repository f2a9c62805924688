//! `helenus import` on snapshots that are damaged or incomplete.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use tempfile::TempDir;

use super::{Snapshot, copy, decompressed, failure, files, import, success, write_plain};
use crate::node::{HELENUS, Node};

fn dry_run(folder: &Path) -> Output {
    dry_run_of(&[folder], &[])
}

fn dry_run_of(folders: &[&Path], flags: &[&str]) -> Output {
    Command::new(HELENUS).args(["import", "--dry-run"]).args(flags).args(folders).output().unwrap()
}

/// Checks in one run that each version of a file is refused by name. `None` stands for a missing one.
fn refuses(table: &Path, name: &str, versions: impl Iterator<Item = Option<Vec<u8>>>) {
    let (copies, mut paths) = (TempDir::new().unwrap(), Vec::new());
    copy(table, "schema.cql", copies.path());
    let (stem, component) = name.split_once("-big-").unwrap();
    for (at, version) in (100..).zip(versions) {
        let path = |component| copies.path().join(format!("nb-{at}-big-{component}"));
        for component in ["Data.db", "Statistics.db", "CompressionInfo.db", "CRC.db", "Digest.crc32"] {
            let _may_lack_it = fs::copy(table.join(format!("{stem}-big-{component}")), path(component));
        }
        version.map_or_else(|| fs::remove_file(path(component)), |bytes| fs::write(path(component), bytes)).unwrap();
        paths.push(format!("/nb-{at}-big-"));
    }
    let errors = failure(dry_run(copies.path()));
    for path in paths {
        let line = errors.lines().find(|line| line.contains(&path));
        assert!(line.is_some_and(|line| line.contains(component)), "{path}{component} of {table:?}: {errors}");
    }
}

#[test]
fn a_file_that_is_damaged_short_or_missing_is_named() {
    let snapshot = Snapshot::of("4.1-nb");
    for (table, names) in [
        ("snappy", &["nb-1-big-Data.db", "nb-1-big-Statistics.db", "nb-1-big-CompressionInfo.db"][..]),
        ("plain", &["nb-2-big-Data.db", "nb-2-big-CRC.db"]),
    ] {
        for name in names {
            let table = snapshot.table(table);
            let bytes = fs::read(table.join(name)).unwrap();
            let places = (0..bytes.len()).step_by(bytes.len() / 40 + 1).chain([bytes.len() - 1]);
            // This CRC.db ends with the checksum of an empty chunk, which nothing needs.
            let needed = bytes.len() - if name.ends_with("CRC.db") { 4 } else { 0 };
            let short = places.clone().filter(|&length| length < needed).map(|length| Some(bytes[..length].to_vec()));
            refuses(&table, name, short.chain([None]));
            // The other two have numbers that any larger one would serve for.
            if name.ends_with("Data.db") || name.ends_with("Statistics.db") {
                let flipped = places.map(|at| [&bytes[..at], &[bytes[at] ^ 0x10], &bytes[at + 1..]].concat());
                refuses(&table, name, flipped.chain([[&bytes[..], &[0]].concat()]).map(Some));
            }
        }
    }
    let graves = snapshot.table("graves");
    for component in ["Statistics.db", "Digest.crc32"] {
        let others = fs::read(graves.join(format!("nb-2-big-{component}"))).unwrap();
        refuses(&graves, &format!("nb-1-big-{component}"), [Some(others)].into_iter());
    }
}

#[test]
fn damage_under_a_right_checksum_causes_no_panic() {
    let (snapshot, mut rng) = (Snapshot::of("4.1-nb"), fastrand::Rng::with_seed(1));
    for table in ["graves", "nested", "counts", "wide", "keys"].map(|name| snapshot.table(name)) {
        let (plain, copies) = (decompressed(&table.join("nb-1-big-Data.db")), TempDir::new().unwrap());
        copy(&table, "schema.cql", copies.path());
        for at in 0..150 {
            let mut bytes = plain.clone();
            bytes[rng.usize(..plain.len())] ^= if at == 0 { 0 } else { rng.u8(1..) };
            write_plain(&bytes, &table.join("nb-1-big-Statistics.db"), &copies.path().join(format!("nb-{at}-big")));
        }
        let errors = failure(dry_run(copies.path()));
        assert!(errors.contains("SSTables cannot be read") && !errors.contains("nb-0-"), "{errors}");
    }
}

#[test]
fn nothing_is_imported_unless_all_can_be() {
    let (snapshot, node) = (Snapshot::of("4.1-nb"), Node::ephemeral());
    success(dry_run(snapshot.path()));
    let folder = snapshot.table("zstd");
    let refused = |expected: &str| {
        let error = failure(import(&node, snapshot.path(), &[]));
        assert!(error.contains(expected) && error.contains("/zstd-"), "{error}");
    };
    let with = |name: &str, bytes: Option<&[u8]>, expected| {
        let (path, original) = (folder.join(name), fs::read(folder.join(name)).ok());
        let put =
            |bytes: Option<&[u8]>| bytes.map_or_else(|| fs::remove_file(&path), |it| fs::write(&path, it)).unwrap();
        put(bytes);
        refused(expected);
        put(original.as_deref());
    };
    let schema = fs::read_to_string(folder.join("schema.cql")).unwrap();
    with("schema.cql", None, "schema.cql is missing");
    with("schema.cql", Some(b""), "defines no table");
    with("schema.cql", Some(&schema.as_bytes()[..300]), "in the middle of a statement");
    with("schema.cql", Some(schema.replace("v text", "v int").as_bytes()), "stored as UTF8Type");
    with("schema.cql", Some(schema.replace("v text", "w text").as_bytes()), "it has a column v");
    with("schema.cql", Some(format!("{schema} DROP KEYSPACE other;").as_bytes()), "has no place");
    with("schema.cql", Some(format!("CREATE TYPE other.t (x int); {schema}").as_bytes()), "has no place");
    with("schema.cql", Some(schema.replace("ID = 2", "ID = 3").as_bytes()), "lies in the folder of table 2");
    with("manifest.json", Some(b"{\"files\": ["), "manifest.json");
    with("me-9-big-Data.db", Some(b""), "upgradesstables");
    with("imported-zstd-ka-9-Data.db", Some(b""), "upgradesstables");
    files(&folder)
        .iter()
        .filter(|it| it.to_str().unwrap().contains("-big-"))
        .for_each(|it| fs::remove_file(it).unwrap());
    refused("Data.db is missing, though manifest.json lists it");

    assert!(node.connect().rows("SELECT * FROM system_schema.keyspaces WHERE keyspace_name = 'imported'").is_empty());
    assert!(failure(dry_run(node.temporary.path())).contains("there is no snapshot"));
}

#[test]
fn what_one_node_lacks_is_not_hidden_by_another() {
    let [one, other] = ["5.0-oa"; 2].map(Snapshot::of);
    let (both, name) = ([one.path(), other.path()], one.path().file_name().unwrap().to_str().unwrap());
    assert!(!success(dry_run_of(&both, &[])).contains("note:"));
    let in_second =
        |table| one.path().join("second").join(one.table(table).strip_prefix(one.path().join("data")).unwrap());

    fs::remove_dir_all(in_second("graves")).unwrap();
    let error = failure(dry_run_of(&both, &[]));
    assert!(error.contains(name) && error.contains("oa-2-big-Data.db is missing"), "{error}");
    fs::remove_file(one.table("graves").join("manifest.json")).unwrap();
    let report = success(dry_run_of(&both, &[]));
    assert!(report.contains(name) && report.matches("has no manifest.json").count() == 1, "{report}");

    let rename = |folder: &Path| fs::rename(folder, folder.with_file_name("other")).unwrap();
    rename(&one.table("graves"));
    let report = success(dry_run_of(&both, &["--tag=moving"]));
    assert!(
        report.lines().any(|it| [name, "/graves-", "is left out"].iter().all(|part| it.contains(part))),
        "{report}"
    );
    let error = failure(dry_run_of(&both, &["--tag=other"]));
    assert!(error.contains("there is no snapshot called other") && !error.contains(name), "{error}");
}

#[cfg(unix)]
#[test]
fn a_hidden_folder_is_searched_and_a_broken_link_is_named() {
    let (snapshot, link) = (Snapshot::of("4.1-nb"), "node2");
    fs::rename(snapshot.path().join("data"), snapshot.path().join(".node1")).unwrap();
    assert!(success(dry_run(snapshot.path())).contains("imported.people: "));
    std::os::unix::fs::symlink("unmounted", snapshot.path().join(link)).unwrap();
    assert!(failure(dry_run(snapshot.path())).contains(&format!("/{link}: No such file")));
}
