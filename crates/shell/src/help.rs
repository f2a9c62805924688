//! HELP: the shell's commands, and the forms of the commonest statements.

use anyhow::{Result, ensure};

use crate::console::Console;
use crate::table;

/// Paragraphs that each open with `#`, whether they are of the shell or of CQL, and the names of their topic.
const TEXT: &str = include_str!("help.txt");

struct Topic {
    is_command: bool,
    names: Vec<&'static str>,
    text: &'static str,
}

fn topics() -> impl Iterator<Item = Topic> {
    TEXT.split("# ").filter_map(|paragraph| {
        let (title, text) = paragraph.split_once('\n')?;
        let (kind, names) = title.split_once(' ')?;
        Some(Topic { is_command: kind == "shell", names: names.split(' ').collect(), text: text.trim_end() })
    })
}

pub fn names() -> impl Iterator<Item = &'static str> {
    topics().flat_map(|topic| topic.names)
}

/// `words` are in upper case. Together they may name one topic, as `CREATE TABLE` does, and otherwise each names one.
pub fn print(words: &[String], console: &mut Console) -> Result<()> {
    if words.is_empty() {
        for (title, is_command) in [("Documented shell commands:", true), ("CQL help topics:", false)] {
            console.say(&format!("\n{title}\n{}", "=".repeat(title.len())))?;
            let listed = topics().filter(|topic| topic.is_command == is_command).flat_map(|topic| topic.names);
            table::list(&Vec::from_iter(listed.map(String::from)), console)?;
        }
        return console
            .say("\nHELP TOPIC says more. Tab completes, Ctrl-R searches the history, and Ctrl-C cancels.\n");
    }
    let joined = [words.join("_")];
    for word in if names().any(|name| name == joined[0]) { &joined } else { words } {
        ensure!(names().any(|name| name == word), "*** No help on {}", word.to_lowercase());
        for topic in topics().filter(|topic| topic.names.contains(&word.as_str())) {
            console.say(&format!("\n{}\n", topic.text))?;
        }
    }
    Ok(())
}
