//! The shell's explanation of a refusal.

use std::process::Command;
use std::{fs, io};

use super::with_tables;
use crate::node::{HELENUS, Node};

/// Runs each `$ helenus shell` of a page, which must print the lines below it. Only the time may differ.
#[test]
fn the_examples_in_the_docs_are_real_output() {
    for page in ["README.md", "docs/explain.md"] {
        let (node, text) =
            (Node::ephemeral(), fs::read_to_string(format!("{}/{page}", env!("CARGO_MANIFEST_DIR"))).unwrap());
        let blocks = text.split("```console\n").skip(1).map(|block| block.split("```").next().unwrap());
        let examples = Vec::from_iter(blocks.flat_map(|block| block.split("$ helenus shell -e \"").skip(1)));
        assert!(!examples.is_empty());
        for (statements, expected) in examples.into_iter().map(|example| example.split_once("\"\n").unwrap()) {
            let (reader, writer) = io::pipe().unwrap();
            let (ip, port) = (node.address.ip().to_string(), node.address.port().to_string());
            let mut shell = Command::new(HELENUS)
                .args(["shell", &ip, &port, "-e", statements])
                .env("HOME", node.temporary.path())
                .stdout(writer.try_clone().unwrap())
                .stderr(writer)
                .spawn()
                .unwrap();
            let printed = io::read_to_string(reader).unwrap();
            shell.wait().unwrap();
            let steady = |text: &str| {
                let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
                Vec::from_iter(lines.map(|line| line.split_inclusive(" time |").next().unwrap().to_owned())).join("\n")
            };
            assert!(steady(&printed) == steady(expected), "{page} should have:\n{printed}");
        }
    }
}

#[test]
fn the_shell_goes_by_its_page_size() {
    let node = Node::ephemeral();
    with_tables(&node);
    let printed = |statements: &str| {
        let (ip, port) = (node.address.ip().to_string(), node.address.port().to_string());
        let mut shell = Command::new(HELENUS);
        shell.args(["shell", &ip, &port, "-e", statements]).env("HOME", node.temporary.path());
        String::from_utf8(shell.output().unwrap().stderr).unwrap()
    };
    assert!(printed("SELECT * FROM test.t WHERE k IN (1, 2) ORDER BY c").contains("so paging must be off"));
    let query = "SELECT * FROM test.t WHERE k IN (1, 2) AND v = 1 ORDER BY c";
    let remedy = format!("{query} ALLOW FILTERING;");
    let [paged, unpaged] = ["", "PAGING OFF; "].map(|first| printed(&format!("{first}{query}")));
    assert!(paged.contains("Cost:") && !paged.contains(&remedy), "{paged}");
    assert!(unpaged.contains(&remedy), "{unpaged}");
    assert_eq!(
        printed(&format!("{query}; PAGING OFF; {query}; PAGING ON; {query}")),
        [&*paged, &unpaged, &paged].concat()
    );
}
