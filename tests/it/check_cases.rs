//! `helenus check` gives every statement of `tests/cases` the verdict that Cassandra gave it. `cases` holds the server
//! to the same recordings.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use cql::syntax::ast::Statement;
use cql::syntax::parse;
use helenus::Builder;

use crate::cases::{Step, one_line, scripts, steps};
use crate::check::report;
use crate::client::Client;

/// Refusals that turn on who asks, or on a node's settings. Such a statement changed nothing, and is left out.
const OF_THE_SETTING: [&str; 3] = ["Guardrail ", "SASI indexes are disabled", "You have to be logged in"];

/// Refusals that turn on the length of a stored list, or on how many values a client sends.
const OF_THE_DATA: [&str; 3] = ["List index ", "a list which is null", "Invalid amount of bind variables"];

/// Cassandra found that its condition did not hold. It refuses it whenever that does, as `check` assumes.
const NOT_APPLIED: &str = "INSERT INTO dense (k, c) VALUES (1, 1) IF NOT EXISTS;";

const KEYSPACE: &str = "CREATE KEYSPACE replay WITH replication = {'class': 'SimpleStrategy'}; USE replay;";

struct Case {
    text: String,
    is_paged: bool,
    /// Whether it was prepared, and then run with values that `check` does not see.
    has_values: bool,
    /// `None` if it was accepted, and empty for a syntax error.
    refusal: Option<String>,
}

fn cases(script: &Path) -> Vec<Case> {
    let recorded = fs::read_to_string(script.with_extension("out")).unwrap();
    let mut answers = recorded.split("\n\n").map(|answer| Vec::from_iter(answer.lines().skip(1)));
    let (mut cases, mut is_paged, mut is_superuser) = (Vec::new(), true, true);
    for step in steps(&fs::read_to_string(script).unwrap()) {
        match step {
            Step::PageSize(size) => is_paged = size > 0,
            Step::As(role) => is_superuser = role == "cassandra",
            Step::Bind(_) | Step::Sleep(_) => {}
            Step::Statement(text) => {
                let answer = answers.next().unwrap();
                let last = answer.last().unwrap();
                let refusal = match last.strip_prefix("error 0x") {
                    Some(rest) => Some(rest["2200: ".len()..].to_owned()),
                    None => (*last == "syntax error").then(String::new),
                };
                let is_forbidden = !is_superuser && last.starts_with("error 0x2100");
                if !is_forbidden
                    && !OF_THE_SETTING.iter().any(|text| refusal.as_ref().is_some_and(|it| it.starts_with(text)))
                {
                    let has_values = answer.len() > 1 && !answer[0].starts_with("markers: ;");
                    cases.push(Case { text, is_paged, has_values, refusal });
                }
            }
        }
    }
    cases
}

/// The message for each statement, if it is refused.
fn verdicts(cases: &[Case], flags: &[&str]) -> Vec<Option<String>> {
    let (mut script, mut starts) = (KEYSPACE.to_owned(), BTreeMap::new());
    let mut line = 1;
    for (at, case) in cases.iter().enumerate() {
        starts.insert(line, at);
        script += &format!("{}\n", case.text);
        line += case.text.split('\n').count() as u64;
    }
    let report = report(&script, flags);
    assert_eq!(report["statements"], 2 + cases.len());
    let mut verdicts = vec![None; cases.len()];
    for finding in report["findings"].as_array().unwrap().iter().filter(|it| it["severity"] == "error") {
        let (_, &at) = starts.range(..=finding["place"]["line"].as_u64().unwrap()).next_back().unwrap();
        verdicts[at] = Some(one_line(finding["message"].as_str().unwrap()));
    }
    verdicts
}

/// Whether a node takes `text` in the schema that the `earlier` statements leave.
fn passes_with_no_rows(earlier: &[Case], text: &str) -> bool {
    let is_ddl = |text: &str| parse(text).is_ok_and(|it| matches!(it.statement, Statement::Ddl(_) | Statement::Use(_)));
    let schema = earlier.iter().filter(|case| case.refusal.is_none() && is_ddl(&case.text));
    let node = schema.fold(Builder::new().init(KEYSPACE), |node, case| node.init(&case.text)).start().unwrap();
    let mut client = Client::connect(node.address());
    client.run("USE replay");
    client.query(text).error().is_none()
}

#[test]
fn each_recorded_statement_gets_cassandras_verdict() {
    let (mut differences, mut counts) = (Vec::new(), BTreeMap::<_, usize>::new());
    for script in scripts() {
        let cases = cases(&script);
        let is_random = fs::read_to_string(&script).unwrap().starts_with("-- serve --partitioner RandomPartitioner");
        let partitioner =
            if is_random { "--partitioner=RandomPartitioner" } else { "--partitioner=Murmur3Partitioner" };
        let run = |page_size| verdicts(&cases, &["--dc=datacenter1", partitioner, page_size]);
        let paged = run("--page-size=5000");
        let unpaged = if cases.iter().all(|case| case.is_paged) { paged.clone() } else { run("--page-size=0") };
        for (at, Case { text, is_paged, has_values, refusal }) in cases.iter().enumerate() {
            let found = if *is_paged { &paged[at] } else { &unpaged[at] };
            // A recorded error is cut short where it would quote a Java exception.
            let is_same = |recorded: &str, found: &str| {
                recorded.is_empty()
                    || recorded == found
                    || recorded.strip_suffix('…').is_some_and(|it| found.starts_with(it))
            };
            let agreement = match (refusal, found) {
                (None, None) => "accepted",
                (Some(recorded), Some(found)) if is_same(recorded, found) => "refused",
                (Some(_), _) if *has_values => "refused for its bound values",
                (Some(recorded), _) if OF_THE_DATA.iter().any(|it| recorded.contains(it)) => "refused for its rows",
                (Some(_), None) if passes_with_no_rows(&cases[..at], text) => "refused for its rows",
                (None, Some(_)) if text == NOT_APPLIED => "not applied",
                _ => {
                    let name = script.file_stem().unwrap().display();
                    differences
                        .push(format!("{name}: {}\n  Cassandra: {refusal:?}\n  check: {found:?}", one_line(text)));
                    continue;
                }
            };
            *counts.entry(agreement).or_default() += 1;
        }
    }
    println!("{counts:?}");
    assert!(differences.is_empty(), "{}\n\n{} verdicts differ", differences.join("\n"), differences.len());
}
