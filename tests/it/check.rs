//! `helenus check`: its messages, its status and its traps.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::node::HELENUS;

/// Runs it on files with these names and contents. Gives its status and all that it prints.
pub fn check(files: &[(&str, impl AsRef<[u8]>)], flags: &[&str]) -> (i32, String) {
    let (folder, mut command) = (TempDir::new().unwrap(), Command::new(HELENUS));
    command.current_dir(folder.path()).env_remove("CLICOLOR_FORCE").arg("check").args(flags);
    for (name, contents) in files {
        fs::write(folder.path().join(name), contents).unwrap();
        command.arg(name);
    }
    let output = command.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

pub fn report(script: &str, flags: &[&str]) -> Value {
    let (_, printed) = check(&[("a.cql", script)], &[flags, &["--format=json"]].concat());
    serde_json::from_str(&printed).unwrap_or_else(|_| panic!("{printed}"))
}

/// Each line of `script` that should have findings ends in `-- expect` and their rules.
pub fn assert_findings(script: &str, flags: &[&str]) {
    let expected =
        script.lines().zip(1..).filter_map(|(line, number)| Some((line.split_once("-- expect ")?.1, number)));
    let expected = expected.flat_map(|(rules, line)| rules.split(", ").map(move |rule| format!("{line}: {rule}")));
    let report = report(script, flags);
    let found = report["findings"].as_array().unwrap().iter();
    let found = found.map(|it| format!("{}: {}", it["place"]["line"], it["rule"].as_str().unwrap()));
    let numbered = script.lines().zip(1..).map(|(line, number)| format!("{number} {line}\n"));
    assert_eq!(Vec::from_iter(found), Vec::from_iter(expected), "\n{}", String::from_iter(numbered));
}

const SCHEMA: &str = "CREATE KEYSPACE shop WITH replication = {'class': 'NetworkTopologyStrategy', 'east': 3};
USE shop;
CREATE TABLE orders (customer text, id int, total int, PRIMARY KEY (customer, id));
";

#[test]
fn the_status_says_whether_anything_is_refused() {
    let status = |queries: &str, flags| check(&[("schema.cql", SCHEMA), ("queries.cql", queries)], flags).0;
    assert_eq!(status("SELECT * FROM orders WHERE customer = ? AND id > :id LIMIT ?", &["--deny-warnings"]), 0);
    assert_eq!(status("SELECT * FROM orders WHERE total = ?;", &[]), 1);
    assert_eq!(status("SELECT * FROM orders;", &[]), 0);
    assert_eq!(status("SELECT * FROM orders;", &["--deny-warnings"]), 1);
    assert_eq!(status("SELECT * FROM orders;", &["--deny-warnings", "--allow=full-scan"]), 0);
    assert_eq!(status("", &["--dc=west"]), 1);
    assert_eq!(status("", &["--keyspace=shop"]), 0);
    assert_eq!(status("", &["absent.cql"]), 2);
}

#[test]
fn a_refusal_comes_with_its_place_and_with_remedies_that_pass() {
    let report = report(&format!("{SCHEMA}/* é */ SELECT * FROM orders\n  WHERE total = ?;"), &[]);
    assert_eq!([&report["statements"], &report["errors"], &report["warnings"]], [4, 1, 0]);
    let finding = &report["findings"][0];
    assert!(finding["message"].as_str().unwrap().ends_with("use ALLOW FILTERING"));
    assert_eq!([&finding["place"]["file"], &finding["place"]["line"]], [&json!("a.cql"), &json!(5)]);
    let remedies = finding["remedies"].as_array().unwrap();
    assert!(remedies.iter().any(|remedy| remedy["kind"] == "index"));
    for remedy in remedies {
        let statements = ["setup", "queries"].iter().flat_map(|part| remedy[part].as_array().unwrap());
        let script = String::from_iter(statements.map(|statement| format!("{};", statement.as_str().unwrap())));
        assert_eq!(check(&[("schema.cql", SCHEMA), ("remedy.cql", &script)], &[]).0, 0, "{script}");
    }
}

#[test]
fn markers_hide_no_refusal_that_any_values_would_get() {
    let script = "CREATE TABLE t (k int, c int, v text, l list<int>, PRIMARY KEY (k, c));
        SELECT * FROM t WHERE k = ? LIMIT 0; -- expect invalid
        SELECT * FROM t WHERE k IN ? ORDER BY c DESC; -- expect order-by
        UPDATE t USING TTL 999999999 SET v = ? WHERE k = ? AND c = ?; -- expect invalid
        UPDATE t SET v = ? WHERE k = ? AND c = null; -- expect invalid
        UPDATE t SET v = ? WHERE k IN (?, ?) AND c = ? IF EXISTS; -- expect invalid
        INSERT INTO t JSON ?;
        INSERT INTO t JSON ? USING TTL -1; -- expect invalid
        INSERT INTO t JSON '{\"k\": 1, \"c\": 1, \"zz\": 1}' USING TTL ?; -- expect invalid
        BEGIN BATCH UPDATE t SET v = ? WHERE k = 1 AND c = ? IF v = ''; DELETE FROM t WHERE k = 2; APPLY BATCH; -- expect invalid
        BEGIN BATCH UPDATE t SET v = ? WHERE k = ? AND c = 1 IF v = ''; DELETE FROM t WHERE k = 5; APPLY BATCH;
        BEGIN BATCH DELETE FROM t WHERE k = ? AND c = 1 IF v = '' DELETE FROM t WHERE k = ? AND c = 1 IF EXISTS APPLY BATCH; -- expect invalid
        BEGIN BATCH DELETE FROM t WHERE k = ? AND c = ? IF v = '' DELETE FROM t WHERE k = ? AND c = ? IF EXISTS APPLY BATCH;
        UPDATE t SET l = fromJson(?), v = blobAsText(?) WHERE k = blobAsInt(?) AND c = (int) ? + 2147483647;
        UPDATE t SET l[7] = ? WHERE k = ? AND c = ?;
        SELECT 1 / count(*) FROM t WHERE k = 1;";
    assert_findings(script, &["-k", "Shop", "--allow=mixed-conditional,multi-partition-batch"]);
}

#[test]
fn a_command_hides_no_statement_and_a_describe_may_span_lines() {
    let script = "CREATE TABLE t (k int PRIMARY KEY, v int);
        DESCRIBE
            TABLE t;
        DESCRIBE t
        COPY t (k, -- expect shell-command
            v) TO 'a.csv'
            WITH header = true;
        COPY t TO 'a.csv' -- expect syntax
        SELECT * FROM t WHERE v = 1; -- expect filtering
        COPY t TO 'a.csv' -- expect shell-command";
    assert_findings(script, &["-k", "shop"]);
}

#[test]
fn each_trap_is_told_from_what_only_looks_like_it() {
    assert_findings(include_str!("../traps.cql"), &["-k", "shop"]);
}

#[test]
fn files_as_people_save_them_give_the_same_report_or_the_cause() {
    let clean = format!("{SCHEMA}SELECT 'é'\n FROM orders WHERE;\n");
    let printed = |bytes: &[u8]| check(&[("a.cql", bytes)], &[]);
    let windows = format!("\u{FEFF}{}", clean.replace('\n', "\r\n"));
    let utf_16 = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
    assert!(printed(clean.as_bytes()).1.contains("--> a.cql:5:19"));
    assert_eq!(printed(windows.as_bytes()), printed(clean.as_bytes()));
    assert_eq!(printed(&utf_16), printed(clean.as_bytes()));
    for (bytes, cause) in [
        (&utf_16[2..], "as UTF-16 and binary files do"),
        (b"\nUSE \xE9;", "line 2 is not valid UTF-8"),
        ("USE \u{201C}shop\u{201D};".as_bytes(), "U+201C can stand only within quotes"),
        (b"USE system\nSELECT * FROM local", "may lack its semicolon"),
        (b"USE system; SELECT 'a; SELECT 1;", "unterminated string"),
        (b"SELECT * FROM orders", "name it with --keyspace"),
    ] {
        let (status, printed) = printed(bytes);
        assert!(status != 0 && printed.contains(cause), "{printed}");
    }
}
