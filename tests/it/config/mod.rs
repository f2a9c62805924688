//! cassandra.yaml and the environment: how they are read, and that what they say takes effect.

mod effects;
mod guardrails;
mod reading;
mod security;

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::client::{Client, SUPERUSER};
use crate::command_line::succeeds;
use crate::node::{HELENUS, Node};

/// A working directory with a cassandra.yaml.
struct Setup(TempDir);

impl Setup {
    fn new(yaml: &str) -> Self {
        Self(TempDir::new().unwrap()).with("cassandra.yaml", yaml)
    }

    fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::write(self.0.path().join(name), contents).unwrap();
        self
    }

    fn serve(&self) -> Command {
        let mut command = Command::new(HELENUS);
        command.args(["serve", "--config=cassandra.yaml"]).current_dir(&self.0);
        command.env("HELENUS_SUPERUSER_PASSWORD", SUPERUSER);
        command
    }

    fn start(&self) -> Node {
        Node::start(&mut self.serve())
    }

    fn files(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.0.path().join(folder)).into_iter().flatten();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }
}

#[track_caller]
fn comes_to(command: &mut Command, lines: &[&str]) {
    let report = succeeds(command.arg("--check").output().unwrap());
    lines.iter().for_each(|line| assert!(report.lines().any(|it| it == *line), "{line}\n{report}"));
}

#[track_caller]
fn error(client: &mut Client, statement: &str) -> String {
    client.query(statement).error().expect("it was not refused").1.into()
}

fn seeds(list: &str) -> String {
    format!(
        "seed_provider:\n  - class_name: org.apache.cassandra.locator.SimpleSeedProvider\n    parameters:\n      - seeds: \"{list}\"\n"
    )
}
