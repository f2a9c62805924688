//! Runs every script in `tests/cases` and compares the answers with Cassandra's, which `scripts/replay`
//! recorded beside it. That script describes the format. `CASE=paging` runs only those with such a name.
//! A first line `-- serve FLAGS` starts the server with those flags.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;
use std::{env, fs, mem, thread};

use crate::client::{Client, EXECUTE, PREPARE, QUERY, QUORUM, SUPERUSER, SYNTAX_ERROR, bytes, short_bytes};
use crate::node::ring;
use crate::render::{Page, join, markers};

/// How many scripts run at once, each on a new server.
const SERVERS: usize = 4;

const DEFAULT_PAGE_SIZE: i32 = 5000;

#[derive(Clone, Copy)]
struct Setting {
    /// Whether the coordinator flushes after every write.
    flush: bool,
    nodes: usize,
    replicas: usize,
}

#[test]
fn answers_are_cassandras() {
    check_all(Setting { flush: false, nodes: 1, replicas: 1 });
}

#[cfg(target_os = "linux")]
#[test]
fn answers_are_cassandras_on_three_nodes_with_one_replica() {
    check_all(Setting { flush: false, nodes: 3, replicas: 1 });
}

#[cfg(target_os = "linux")]
#[test]
fn answers_are_cassandras_on_three_nodes_at_quorum() {
    check_all(Setting { flush: true, nodes: 3, replicas: 3 });
}

#[test]
fn answers_are_cassandras_with_a_flush_after_every_write() {
    check_all(Setting { flush: true, nodes: 1, replicas: 1 });
}

pub fn scripts() -> Vec<PathBuf> {
    let wanted = env::var("CASE").unwrap_or_default();
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap();
    let mut scripts: Vec<PathBuf> = folder.map(|entry| entry.unwrap().path()).collect();
    scripts.retain(|path| {
        path.extension().is_some_and(|ending| ending == "cql")
            && path.file_stem().unwrap().to_string_lossy().contains(&wanted)
    });
    scripts.sort();
    assert!(!scripts.is_empty(), "there is no script to run");
    scripts
}

fn check_all(setting: Setting) {
    let (queue, differences) = (Mutex::new(scripts()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().pop();
    thread::scope(|scope| {
        for _ in 0..SERVERS {
            scope.spawn(|| {
                while let Some(script) = next() {
                    // The thread's name tells which script was running if the server fails.
                    let named = thread::Builder::new().name(script.display().to_string());
                    let failed = vec![format!("{}: did not finish", script.display())];
                    let found = named.spawn(move || check(&script, setting)).unwrap().join().unwrap_or(failed);
                    differences.lock().unwrap().extend(found);
                }
            });
        }
    });
    let differences = differences.into_inner().unwrap();
    assert!(differences.is_empty(), "{}\n\n{} answers differ", differences.join("\n\n"), differences.len());
}

/// Describes each answer that differs from the recorded one.
fn check(script: &Path, Setting { flush, nodes, replicas }: Setting) -> Vec<String> {
    let recorded = fs::read_to_string(script.with_extension("out")).unwrap();
    let text = fs::read_to_string(script).unwrap();
    let flags = text.lines().next().and_then(|line| line.strip_prefix("-- serve ")).unwrap_or_default();
    let nodes = ring(nodes, |_| flags.split_whitespace().map(String::from).collect());
    // Scripts take different coordinators.
    let (address, role) = (nodes[text.len() % nodes.len()].address, SUPERUSER.into());
    let mut client = Client::connect(address);
    client.level = if replicas > 1 { QUORUM } else { client.level };
    let actual =
        Replay { address, client, role, others: HashMap::new(), flush, keyspaces: Vec::new() }.run(&text, replicas);

    let mut recorded = recorded.trim_end().split("\n\n");
    let mut differences = Vec::new();
    for actual in actual {
        let expected = recorded.next().unwrap_or("nothing");
        // The recorded node had no peers, and the script's keyspace one replica.
        if nodes.len() > 1 && actual.lines().next().is_some_and(|statement| statement.contains("system.peers")) {
            continue;
        }
        let own = |factor| {
            format!("KEYSPACE replay WITH replication = {{'class': 'SimpleStrategy', 'replication_factor': '{factor}'")
        };
        let actual = actual.replace(&own(replicas), &own(1));
        // A recorded error is cut short where it would quote a Java exception.
        let is_cut_short = expected.strip_suffix('…').is_some_and(|start| actual.starts_with(start));
        if actual.trim_end() != expected.trim_end() && !is_cut_short {
            differences.push(format!("{}, Cassandra:\n{expected}\nHelenus:\n{actual}", script.display()));
        }
    }
    differences.extend(recorded.map(|expected| format!("{}, only Cassandra:\n{expected}", script.display())));
    differences
}

struct Replay {
    address: SocketAddr,
    /// The connection of `role`, and those of the other roles so far.
    client: Client,
    role: String,
    others: HashMap<String, Client>,
    flush: bool,
    /// Those that the script has created.
    keyspaces: Vec<String>,
}

impl Replay {
    /// Each statement with its answer.
    fn run(mut self, script: &str, replicas: usize) -> Vec<String> {
        let replication = format!("{{'class': 'SimpleStrategy', 'replication_factor': {replicas}}}");
        self.client.run(&format!("CREATE KEYSPACE replay WITH replication = {replication}"));
        self.client.run("USE replay");
        let (mut transcript, mut page_size, mut values) = (Vec::new(), DEFAULT_PAGE_SIZE, None);
        for step in steps(script) {
            match step {
                Step::PageSize(size) => page_size = size,
                Step::Sleep(pause) => thread::sleep(pause),
                Step::As(role) => self.become_role(&role),
                Step::Bind(list) => values = Some(list),
                Step::Statement(text) => {
                    transcript.push(self.exchange(&text, values.take(), page_size));
                    if self.flush && ["insert", "update", "delete", "begin"].iter().any(|word| starts_with(&text, word))
                    {
                        self.others.get_mut(SUPERUSER).unwrap_or(&mut self.client).run("ADMIN FLUSH");
                    }
                }
            }
        }
        self.become_role(SUPERUSER);
        for keyspace in self.keyspaces.clone().iter().filter(|&keyspace| keyspace != "replay") {
            transcript.push(self.exchange(&format!("DESCRIBE KEYSPACE \"{keyspace}\""), None, DEFAULT_PAGE_SIZE));
            self.client.run(&format!("DROP KEYSPACE IF EXISTS \"{keyspace}\""));
        }
        transcript
    }

    fn become_role(&mut self, role: &str) {
        if role != self.role {
            let client = self.others.remove(role).unwrap_or_else(|| {
                let mut client = Client::connect_as(self.address, role);
                client.level = self.client.level;
                client.run("USE replay");
                client
            });
            self.others.insert(mem::replace(&mut self.role, role.into()), mem::replace(&mut self.client, client));
        }
    }

    fn exchange(&mut self, statement: &str, values: Option<Vec<u8>>, page_size: i32) -> String {
        let answer = match values {
            None => self.answer(QUERY, &bytes(statement), &[], page_size),
            Some(values) => self.prepare_and_answer(statement, &values, page_size),
        };
        format!("> {}\n{answer}", one_line(statement))
    }

    fn prepare_and_answer(&mut self, statement: &str, values: &[u8], page_size: i32) -> String {
        let prepared = self.client.request(PREPARE, &bytes(statement));
        if let Some(error) = prepared.error() {
            return failure(error);
        }
        let (_, mut body) = prepared.result();
        let id = short_bytes(body.short_bytes());
        format!("{}\n{}", markers(body), self.answer(EXECUTE, &id, values, page_size))
    }

    fn answer(&mut self, opcode: u8, statement: &[u8], values: &[u8], page_size: i32) -> String {
        let (mut rows, mut state) = (Vec::new(), None);
        for _ in 0..10_000 {
            let reply = self.client.request_page(opcode, statement, values, page_size, state.as_deref());
            let page = match reply.error() {
                Some(error) => return failure(error),
                None => match reply.result() {
                    (2, body) => Page::read(body),
                    (3, mut body) => return format!("using {}", body.string()),
                    (5, mut body) => {
                        let (change, target, keyspace) = (body.string(), body.string(), body.string());
                        if (change, target) == ("CREATED", "KEYSPACE") {
                            self.keyspaces.push(keyspace.into());
                        }
                        let name = if target == "KEYSPACE" { String::new() } else { format!(".{}", body.string()) };
                        return format!("{change} {target} {keyspace}{name}");
                    }
                    _ => return "ok".into(),
                },
            };
            if page_size > 0 && page.rows.len() > page_size as usize {
                return format!("a page of {} rows", page.rows.len());
            }
            rows.extend(page.rows);
            state = page.paging_state;
            if state.is_none() {
                let count = format!("({} rows)", rows.len());
                return join([page.header].into_iter().chain(rows).chain([count]), "\n");
            }
        }
        "paging does not end".into()
    }
}

fn failure((code, text): (i32, &str)) -> String {
    if code == SYNTAX_ERROR { "syntax error".into() } else { format!("error {code:#06x}: {}", one_line(text)) }
}

pub enum Step {
    As(String),
    /// The encoded values of the next statement, which is then prepared.
    Bind(Vec<u8>),
    Statement(String),
    PageSize(i32),
    Sleep(Duration),
}

pub fn steps(mut script: &str) -> Vec<Step> {
    let (mut steps, mut pending) = (Vec::new(), String::new());
    while !script.is_empty() {
        let token;
        (token, script) = script.split_at(token_length(script));
        let argument =
            |directive| token.strip_prefix(directive).and_then(|number: &str| number.trim().parse::<f64>().ok());
        if let Some(size) = argument("-- page ") {
            steps.push(Step::PageSize(size as i32));
        } else if let Some(seconds) = argument("-- sleep ") {
            steps.push(Step::Sleep(Duration::from_secs_f64(seconds)));
        } else if let Some(role) = token.strip_prefix("-- as ").filter(|role| !role.contains(' ')) {
            steps.push(Step::As(role.into()));
        } else if let Some(words) = token.strip_prefix("-- bind ") {
            steps.push(Step::Bind(bound_values(words)));
        } else if !["--", "//", "/*"].iter().any(|comment| token.starts_with(comment)) {
            pending += token;
        }
        let ends_batch = || join(pending.to_lowercase().split_whitespace(), "").ends_with("applybatch;");
        if token == ";" && (!starts_with(&pending, "begin") || ends_batch()) {
            steps.push(Step::Statement(pending.trim().into()));
            pending.clear();
        }
    }
    steps
}

fn bound_values(words: &str) -> Vec<u8> {
    let value = |word| match word {
        "null" => (-1_i32).to_be_bytes().to_vec(),
        "unset" => (-2_i32).to_be_bytes().to_vec(),
        _ => bytes(hex::decode(str::trim_start_matches(word, "0x")).unwrap()),
    };
    let count = words.split_whitespace().count() as u16;
    count.to_be_bytes().into_iter().chain(words.split_whitespace().flat_map(value)).collect()
}

/// The length of the comment, quoted text or single character that `script` starts with.
fn token_length(script: &str) -> usize {
    if script.starts_with("--") || script.starts_with("//") {
        return script.find('\n').unwrap_or(script.len());
    }
    let enclosed = [("/*", "*/"), ("'", "'"), ("\"", "\""), ("$$", "$$")]
        .iter()
        .find_map(|(open, close)| Some(open.len() + script.strip_prefix(open)?.find(close)? + close.len()));
    enclosed.unwrap_or_else(|| script.ceil_char_boundary(1))
}

fn starts_with(statement: &str, keyword: &str) -> bool {
    let first = statement.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next();
    first.is_some_and(|word| word.eq_ignore_ascii_case(keyword))
}

pub fn one_line(text: &str) -> String {
    join(text.split_whitespace(), " ")
}
