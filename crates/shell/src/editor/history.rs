//! Earlier entries, in a file that only its owner can read. One that may hold a password is not kept at all.

use std::fs::{self, OpenOptions};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::Result;
use reedline::{
    FileBackedHistory, History, HistoryItem, HistoryItemId, HistorySessionId, Reedline, SearchDirection, SearchQuery,
};

use crate::command::first_word;
use crate::console::note;
use crate::input::split;

const MAX_ENTRIES: usize = 5_000;

/// Without a file, or with one that cannot be used, the history lasts as long as the shell.
pub fn open(path: Option<&Path>) -> Box<dyn History> {
    let kept = path.and_then(|path| {
        let warn = |error: &_| note(&format!("Warning: the history will not be saved in {}: {error}", path.display()));
        open_file(path).inspect_err(warn).ok()
    });
    Box::new(WithoutPasswords(kept.unwrap_or_default()))
}

fn open_file(path: &Path) -> Result<FileBackedHistory> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    OpenOptions::new().create(true).append(true).mode(0o600).open(path)?;
    Ok(FileBackedHistory::with_file(MAX_ENTRIES, path.into())?)
}

/// Writes the file, so that a shell that is killed loses nothing. Gives the entries before `text` if it asks for them.
pub fn save(editor: &mut Reedline, text: &str) -> Vec<String> {
    if let Err(error) = editor.sync_history() {
        note(&format!("Warning: the history was not saved: {error}"));
    }
    if !split(text).0.into_iter().any(|statement| first_word(statement) == "history") {
        return Vec::new();
    }
    let all = editor.history().search(SearchQuery::everything(SearchDirection::Forward, None)).unwrap_or_default();
    let mut entries = Vec::from_iter(all.into_iter().map(|entry| entry.command_line));
    entries.pop_if(|last| last == text);
    entries
}

/// It goes by words and not by syntax, since a mistyped statement has the real password too.
fn may_hold_password(text: &str) -> bool {
    let text = text.to_lowercase();
    let has = |word| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| it == word);
    let sets_role = (has("create") || has("alter")) && (has("role") || has("user")) && !has("table") && !has("type");
    let (finished, unfinished) = split(&text);
    let logs_in = finished.into_iter().chain(unfinished).any(|statement| first_word(statement) == "login");
    logs_in || sets_role || (text.contains("passw") || has("login")) && text.contains(['\'', '"', '$', '='])
}

struct WithoutPasswords(FileBackedHistory);

impl History for WithoutPasswords {
    fn save(&mut self, entry: HistoryItem) -> reedline::Result<HistoryItem> {
        let is_unwanted = entry.command_line.trim().is_empty() || may_hold_password(&entry.command_line);
        if is_unwanted { Ok(entry) } else { self.0.save(entry) }
    }

    fn load(&self, id: HistoryItemId) -> reedline::Result<HistoryItem> {
        self.0.load(id)
    }

    fn count(&self, query: SearchQuery) -> reedline::Result<i64> {
        self.0.count(query)
    }

    fn search(&self, query: SearchQuery) -> reedline::Result<Vec<HistoryItem>> {
        self.0.search(query)
    }

    fn update(&mut self, id: HistoryItemId, change: &dyn Fn(HistoryItem) -> HistoryItem) -> reedline::Result<()> {
        self.0.update(id, change)
    }

    fn clear(&mut self) -> reedline::Result<()> {
        self.0.clear()
    }

    fn delete(&mut self, id: HistoryItemId) -> reedline::Result<()> {
        self.0.delete(id)
    }

    fn sync(&mut self) -> std::io::Result<()> {
        self.0.sync()
    }

    fn session(&self) -> Option<HistorySessionId> {
        self.0.session()
    }
}

#[cfg(test)]
mod tests {
    use super::may_hold_password;

    #[test]
    fn knows_a_password_even_in_a_mistyped_statement() {
        for text in [
            "LOGIN ann 'secret'",
            "USE k; login ann secret",
            "CREATE ROLE ann WITH PASSWORD = 'secret';",
            "create user ann with pasword secret;",
            "ALTR ROLE ann\nWITH HASHED PASSWORD=$$secret$$;",
            "INSERT INTO users (name, user_password) VALUES ('ann', 'secret');",
        ] {
            assert!(may_hold_password(text), "{text}");
        }
        for text in
            ["CREATE TABLE user (id int PRIMARY KEY, password text);", "LIST ROLES;", "SELECT * FROM t WHERE k = 'a';"]
        {
            assert!(!may_hold_password(text), "{text}");
        }
    }
}
