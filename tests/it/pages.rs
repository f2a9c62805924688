//! The examples of the docs do what their pages say.

use cql::syntax::script::statements;
use helenus::Builder;

use crate::check::{assert_findings, check, report};
use crate::client::Client;

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn key_design_has_the_answers_of_a_node_and_the_findings_of_check() {
    let script = blocks(include_str!("../../docs/key-design.md"), "cql").concat();
    assert_findings(&script, &[]);

    let node = Builder::new().start().unwrap();
    let (mut client, mut refusals, mut rows_seen) = (Client::connect(node.address()), Vec::new(), 0);
    for piece in statements(&script) {
        let below = script[piece.range.end..].lines().skip(1);
        let given = Vec::from_iter(below.map_while(|line| line.strip_prefix("-- gives ")));
        let reply = client.query(piece.text);
        match reply.error() {
            Some((_, message)) => refusals.push(message.to_owned()),
            None if reply.result().0 == 2 => {
                assert_eq!(reply.page().rows, given, "{}", piece.text);
                rows_seen += given.len();
            }
            None => {}
        }
    }
    assert_eq!(rows_seen, script.matches("-- gives ").count());
    let report = report(&script, &[]);
    let errors = report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] == "error");
    assert_eq!(refusals, Vec::from_iter(errors.map(|finding| finding["message"].as_str().unwrap())));
}

#[test]
fn check_prints_what_its_page_shows() {
    let page = include_str!("../../docs/check.md");
    let ([schema, queries], [session]) = (&blocks(page, "cql")[..], &blocks(page, "console")[..]) else {
        panic!("the page has two files and one command");
    };
    let (status, printed) = check(&[("schema.cql", schema), ("queries.cql", queries)], &[]);
    assert_eq!((status, format!("$ helenus check schema.cql queries.cql\n{printed}").as_str()), (1, *session));
}
