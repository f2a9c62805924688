//! Gathers lines into statements. CQL ends at a semicolon, and most of the shell's commands at the end of a line too.

use std::io::{self, BufRead, Cursor, IsTerminal, Read, stdin};
use std::path::Path;

use anyhow::{Result, ensure};
use cql::syntax::lexer::Kind;
use cql::syntax::script::{self, NotText};

/// The finished statements of `text`, and what is left if it ends within another.
pub fn split(text: &str) -> (Vec<&str>, Option<&str>) {
    let mut pieces = Vec::from_iter(script::statements_and_commands(text));
    let rest = pieces.pop_if(|last| !last.is_finished).map(|last| &text[last.range.start..]);
    (pieces.into_iter().map(|piece| piece.text).collect(), rest)
}

/// A few words that the same lines would finish as would finish `open`, so that no line need be lexed again.
///
/// What counts is how a statement starts, whether a batch has come to APPLY, and any quote or comment that is open.
fn outline(open: &str) -> String {
    /// As in `EXPLAIN ANALYZE BEGIN BATCH`.
    const FIRST_WORDS: usize = 4;

    let (mut words, mut has_apply) = (Vec::new(), false);
    for (kind, range) in script::tokens(open, 0) {
        let (token, is_first) = (&open[range], words.len() < FIRST_WORDS);
        match kind {
            Kind::Unterminated => words.push(&token[..if token.starts_with(['$', '/']) { 2 } else { 1 }]),
            _ if token.eq_ignore_ascii_case("APPLY") && !std::mem::replace(&mut has_apply, true) => words.push(token),
            Kind::Keyword(_) | Kind::Identifier | Kind::Symbol(_) if is_first => words.push(token),
            _ if is_first => words.push("0"),
            _ => {}
        }
    }
    words.join(" ") + "\n"
}

/// Statements that are read as they are needed, a line at a time.
pub struct Script {
    name: String,
    pub reader: CountsLines,
    /// The text that has been read but not run.
    pending: String,
    is_decoded: bool,
    /// Whether no statements follow those that are pending. The reader is then only for COPY.
    is_last: bool,
}

impl Script {
    fn new(name: &str, reader: impl BufRead + 'static, is_decoded: bool) -> Self {
        let reader = CountsLines { inner: Box::new(reader), lines: 0, is_within_line: false };
        Self { name: name.into(), reader, pending: String::new(), is_decoded, is_last: false }
    }

    pub fn of_stdin() -> Self {
        Self::new("<stdin>", stdin().lock(), false)
    }

    /// Decodes it first, so that no half of a damaged file is run.
    pub fn of_file(path: &Path) -> Result<Self> {
        Ok(Self::new(&path.to_string_lossy(), Cursor::new(script::decode(&std::fs::read(path)?)?), true))
    }

    /// The text of `-e`, whose last statement needs no semicolon.
    pub fn of_argument(text: &str) -> Self {
        let closed = ["", ";", "\n;"].map(|end| format!("{text}{end}")).into_iter().find(|it| split(it).1.is_none());
        Self { pending: closed.unwrap_or_else(|| text.into()), is_last: true, ..Self::of_stdin() }
    }

    /// What stands before an error. As in cqlsh, the line is the one after the statement.
    pub fn place(&self) -> String {
        format!("{}:{}:", self.name, self.reader.lines + 1)
    }

    /// Reads until no statement is left open, or to the end. `prompt` is told before each line whether one is open.
    pub fn next_text(&mut self, mut prompt: impl FnMut(bool) -> Result<()>) -> Result<Option<String>> {
        let mut open = String::new();
        while !self.is_last {
            prompt(!open.is_empty())?;
            let Some(line) = self.next_line()? else { break };
            self.pending += &line;
            open += &line;
            let Some(rest) = split(&open).1 else { break };
            open = outline(rest);
        }
        Ok(Some(std::mem::take(&mut self.pending)).filter(|text| !text.is_empty()))
    }

    /// Beside `-e`, standard input holds only rows. Any that follow the last end mark would be lost without a word.
    pub fn check_no_rows_are_left(&mut self) -> Result<()> {
        let mark = self.reader.lines;
        if self.is_last && mark > 0 && !stdin().is_terminal() {
            let mut bytes = self.reader.by_ref().bytes();
            let next = bytes.find(|byte| !byte.as_ref().is_ok_and(u8::is_ascii_whitespace)).transpose()?;
            ensure!(
                next.is_none(),
                "Line {mark} of standard input ended the rows, so those after it were not loaded. If it is a value, \
                 put it in quotes."
            );
        }
        Ok(())
    }

    pub fn next_line(&mut self) -> Result<Option<String>> {
        let mut bytes = Vec::new();
        if self.reader.read_until(b'\n', &mut bytes)? == 0 {
            return Ok(None);
        }
        if self.is_decoded {
            return Ok(Some(String::from_utf8(bytes)?));
        }
        Ok(Some(script::decode(&bytes).map_err(|mut error| {
            let (NotText::Malformed { line, .. } | NotText::ZeroByte { line }) = &mut error;
            *line += self.reader.lines - 1;
            error
        })?))
    }
}

/// COPY FROM STDIN takes lines from it too.
pub struct CountsLines {
    inner: Box<dyn BufRead>,
    /// How many have been begun.
    lines: usize,
    is_within_line: bool,
}

impl BufRead for CountsLines {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.inner.fill_buf()
    }

    fn consume(&mut self, len: usize) {
        if len > 0
            && let Ok(buffered) = self.inner.fill_buf()
        {
            for &byte in &buffered[..len] {
                self.lines += usize::from(!self.is_within_line);
                self.is_within_line = byte != b'\n';
            }
        }
        self.inner.consume(len);
    }
}

impl Read for CountsLines {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(out).inspect(|&len| self.consume(len))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_ends_with_its_line_and_cql_does_not() {
        let text = "expand on -- it's wide\nSELECT *\nFROM t; DESC t; source 'a\nb'\nPAGING\nSELECT 1";
        let finished = vec!["expand on", "SELECT *\nFROM t;", "DESC t;", "source 'a\nb'", "PAGING"];
        assert_eq!(split(text), (finished, Some("SELECT 1")));
        assert_eq!(split("SOURCE 'a\n"), (vec![], Some("SOURCE 'a\n")));
        assert_eq!(split("SELECT c FROM t ORDER BY c\nDESC\n").0, [""; 0]);
    }

    fn texts(script: &str) -> Vec<String> {
        let mut script = Script::new("", Cursor::new(script.to_owned()), true);
        std::iter::from_fn(|| script.next_text(|_| Ok(())).unwrap()).collect()
    }

    #[test]
    fn lines_are_gathered_until_no_statement_is_open() {
        let whole = [
            "EXPLAIN\nANALYZE BEGIN\n\nUNLOGGED BATCH a;\n'APPLY\n;'';\n' b;\nAPPLY\nBATCH\n;\n",
            "SELECT a, b, $$\n';\n$$, \"\n;\" /*\n;*/ -- ;\n; USE\nk;\n",
            "SOURCE 'a\nb'\n",
            "/* a\n*/ EXPAND\n",
            "SELECT\nhelp\n;\n",
        ];
        assert_eq!(texts(&whole.concat()), whole);
    }

    /// It would take minutes to lex all that is pending for each line.
    #[test]
    fn a_long_statement_is_gathered_in_one_pass() {
        let batch = format!("BEGIN BATCH\n{}", "DELETE FROM t WHERE k = 'a';\n".repeat(10_000));
        assert_eq!(texts(&batch), [batch]);
    }

    #[test]
    fn an_argument_needs_no_last_semicolon() {
        for (text, expected) in [("USE a", "USE a;"), ("USE a -- b", "USE a -- b\n;"), ("USE 'a", "USE 'a")] {
            assert_eq!(Script::of_argument(text).next_text(|_| Ok(())).unwrap().unwrap(), expected);
        }
    }
}
