//! Where output goes. All of it passes through here, so that no control character of the data reaches a terminal.

use std::borrow::Cow;
use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, IsTerminal, Stdout, Write, stderr, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use nu_ansi_term::{Color, Style};

/// Ends more than the statement that meets it.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error("interrupted")]
    Interrupted,
    #[error("Could not write the output: {0}")]
    Output(io::Error),
}

impl Stop {
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe)
    }
}

pub struct Console {
    out: BufWriter<Stdout>,
    pub is_terminal: bool,
    has_color: bool,
    /// Takes the results while CAPTURE is on.
    capture: Option<(PathBuf, BufWriter<File>)>,
    /// Why standard output did not take what COPY wrote.
    failure: Option<io::Error>,
}

impl Console {
    pub fn new(has_color: bool) -> Self {
        Self {
            out: BufWriter::new(stdout()),
            is_terminal: stdout().is_terminal(),
            has_color,
            capture: None,
            failure: None,
        }
    }

    /// Prints a line about the shell itself, which is never captured.
    pub fn say(&mut self, line: &str) -> Result<()> {
        self.print(line, Style::new())?;
        self.print("\n", Style::new())
    }

    pub fn prompt(&mut self, text: &str) -> Result<()> {
        self.print(text, Style::new())?;
        self.flush()
    }

    /// Prints a line of a result.
    pub fn line(&mut self, line: &str) -> Result<()> {
        self.piece(line, Style::new())?;
        self.piece("\n", Style::new())
    }

    pub fn piece(&mut self, text: &str, style: Style) -> Result<()> {
        match &mut self.capture {
            Some((path, file)) => file.write_all(text.as_bytes()).with_context(|| unwritable(path)),
            None => self.print(text, style),
        }
    }

    /// A pipe gets the text as it is, so that a schema that has been described can be run again.
    fn print(&mut self, text: &str, style: Style) -> Result<()> {
        let text = if self.is_terminal { harmless(text) } else { text.into() };
        let written = match self.has_color {
            true => write!(self.out, "{}", style.paint(text)),
            false => self.out.write_all(text.as_bytes()),
        };
        Ok(written.map_err(Stop::Output)?)
    }

    pub fn error(&mut self, line: &str) -> Result<()> {
        self.out.flush().map_err(Stop::Output)?;
        let style = if self.has_color { Color::Red.bold() } else { Style::new() };
        let _ = writeln!(stderr(), "{}", style.paint(harmless(line)));
        Ok(())
    }

    pub fn clear(&mut self) -> Result<()> {
        Ok(self.out.write_all(b"\x1b[H\x1b[2J\x1b[3J").map_err(Stop::Output)?)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.out.flush().map_err(Stop::Output)?;
        self.capture.as_mut().map_or(Ok(()), |(path, file)| file.flush().with_context(|| unwritable(path)))
    }

    /// To COPY a failure of standard output is one error among others, but it is to stop the shell.
    pub fn take_failure(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), |error| Err(Stop::Output(error).into()))
    }

    fn keep_failure(&mut self, outcome: io::Result<()>) -> io::Result<()> {
        outcome.map_err(|error| self.failure.insert(error).kind().into())
    }

    pub fn is_capturing(&self) -> bool {
        self.capture.is_some()
    }

    pub fn shows_color(&self) -> bool {
        self.has_color && !self.is_capturing()
    }

    pub fn capture(&mut self, wanted: Option<PathBuf>) -> Result<()> {
        let message = match (wanted, &self.capture) {
            (None, None) => "Currently not capturing query output.".into(),
            (None, Some((path, _))) => format!("Currently capturing query output to '{}'.", path.display()),
            (Some(_), Some((path, _))) => {
                bail!("Already capturing output to {}. Use CAPTURE OFF to disable.", path.display())
            }
            (Some(path), None) => {
                let file = OpenOptions::new().create(true).append(true).open(&path);
                let file = file.with_context(|| format!("Could not open '{}' for append", path.display()))?;
                let (path, _) = self.capture.insert((path, BufWriter::new(file)));
                format!("Now capturing query output to '{}'.", path.display())
            }
        };
        self.say(&message)
    }

    pub fn end_capture(&mut self) -> Result<()> {
        let (path, mut file) = self.capture.take().context("Not currently capturing output.")?;
        file.flush().with_context(|| unwritable(&path))
    }
}

/// Takes what COPY prints, as a result.
impl Write for Console {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = match &mut self.capture {
            Some((_, file)) => return file.write(bytes),
            None if self.is_terminal => {
                let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
                self.out.write_all(harmless(&text).as_bytes())
            }
            None => self.out.write_all(bytes),
        };
        self.keep_failure(written).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let flushed = self.out.flush();
        self.keep_failure(flushed)
    }
}

fn unwritable(path: &Path) -> String {
    format!("Could not write to '{}'", path.display())
}

/// Prints a line to standard error. If that fails there is nowhere left to say so.
pub fn note(line: &str) {
    let _ = writeln!(stderr(), "{}", harmless(line));
}

/// Spells out each control character but for line feeds and tabs.
pub fn harmless(text: &str) -> Cow<'_, str> {
    let is_harmful = |c: char| c.is_control() && c != '\n' && c != '\t';
    if !text.contains(is_harmful) {
        return text.into();
    }
    text.chars().map(|c| if is_harmful(c) { format!("\\x{:02x}", u32::from(c)) } else { c.into() }).collect()
}
