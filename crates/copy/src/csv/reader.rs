//! Bytes into records.

use std::io::{self, BufRead};

use anyhow::{Result, ensure};

use super::{BYTE_ORDER_MARK, Dialect, END_MARKS};

/// A quote that is never closed must not bring the rest of a file into memory.
const MAX_RECORD_BYTES: usize = 64 << 20;
/// As many as a spreadsheet has. An empty field takes far more memory than its one byte.
const MAX_FIELDS: usize = 16_384;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field<'a> {
    pub text: &'a str,
    pub is_quoted: bool,
}

/// One row of a file. Its buffers are used again for the next.
#[derive(Default)]
pub struct Record {
    /// Where it starts, counted from 1.
    pub line: u64,
    pub last_line: u64,
    /// As the file has it, without the last line break.
    pub raw: Vec<u8>,
    /// The fields without their quotes and escapes, each followed by a delimiter.
    text: Vec<u8>,
    /// Where each field ends in `text`, and whether it was quoted.
    ends: Vec<(usize, bool)>,
    fault: Option<&'static str>,
}

impl Record {
    pub fn width(&self) -> usize {
        self.ends.len()
    }

    /// Whether it has only delimiters and spaces, as the empty rows of a spreadsheet do.
    pub fn is_blank(&self) -> bool {
        self.spans().all(|(span, is_quoted)| !is_quoted && self.text[span].trim_ascii().is_empty())
    }

    /// Its fields, or why it has none.
    pub fn fields(&self) -> Result<impl Iterator<Item = Field<'_>>, &'static str> {
        let text = str::from_utf8(&self.text).map_err(
            |_| "it is not UTF-8, or not what ENCODING says. Name the file's ENCODING, such as 'cp1252' for Excel's",
        )?;
        self.fault.map_or(Ok(()), Err)?;
        Ok(self.spans().map(move |(span, is_quoted)| Field { text: &text[span], is_quoted }))
    }

    fn spans(&self) -> impl Iterator<Item = (std::ops::Range<usize>, bool)> {
        self.ends.iter().scan(0, |start, &(end, is_quoted)| Some((std::mem::replace(start, end + 1)..end, is_quoted)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Start,
    Bare,
    Quoted,
    /// After the quote that closes a field.
    Closed,
}

pub struct Reader<R> {
    input: R,
    dialect: Dialect,
    lines: u64,
    /// Whether one of the [`END_MARKS`] ends the input, outside quotes. Nothing after it is taken.
    has_end_mark: bool,
    has_ended: bool,
    /// Whether a row was too long, so that it is not known where the next one starts.
    is_lost: bool,
}

impl<R: BufRead> Reader<R> {
    pub fn new(input: R, dialect: Dialect, has_end_mark: bool) -> Self {
        Self { input, dialect, lines: 0, has_end_mark, has_ended: false, is_lost: false }
    }

    /// Passes over the rest of the rows. If it cannot tell where they end, that is all of the input.
    pub fn skip_rest(&mut self) -> Result<()> {
        let mut record = Record::default();
        while !self.is_lost {
            match self.read(&mut record) {
                Ok(false) => return Ok(()),
                Err(error) if !self.is_lost => return Err(error),
                _ => {}
            }
        }
        io::copy(&mut self.input, &mut io::sink())?;
        Ok(())
    }

    /// Fills `record` with the next one, if there is one.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        record.raw.clear();
        record.text.clear();
        record.ends.clear();
        (record.line, record.fault) = (self.lines + 1, None);
        let mut state = State::Start;
        loop {
            let start = record.raw.len();
            let Some(line_break) = self.read_line(&mut record.raw)? else {
                if state == State::Start {
                    return Ok(false);
                }
                record.fault = Some("a quote is never closed. If a backslash is plain text here, use ESCAPE = '\"'");
                break;
            };
            (record.last_line, self.is_lost) = (self.lines, record.raw.len() > MAX_RECORD_BYTES);
            ensure!(
                !self.is_lost,
                "The row at line {} is over {} MiB long. Is a quote never closed?",
                record.line,
                MAX_RECORD_BYTES >> 20
            );
            state = self.split(record, start, state);
            if state != State::Quoted {
                break;
            }
            record.raw.extend_from_slice(line_break);
            record.text.extend_from_slice(line_break);
        }
        record.ends.push((record.text.len(), state == State::Closed));
        Ok(true)
    }

    fn read_line(&mut self, out: &mut Vec<u8>) -> io::Result<Option<&'static [u8]>> {
        if self.has_ended {
            return Ok(None);
        }
        let start = out.len();
        let line_break = read_line(&mut self.input, out)?;
        if self.lines == 0 && out.starts_with(BYTE_ORDER_MARK.as_bytes()) {
            out.drain(..BYTE_ORDER_MARK.len());
        }
        self.lines += 1;
        self.has_ended = line_break.is_none() || self.has_end_mark && start == 0 && END_MARKS.contains(&&out[..]);
        if self.has_ended {
            out.truncate(start);
        }
        Ok(line_break.filter(|_| !self.has_ended))
    }

    /// Adds the line that starts at `start` in the record's raw bytes to its fields.
    fn split(&self, record: &mut Record, start: usize, mut state: State) -> State {
        let Dialect { delimiter, quote, .. } = self.dialect;
        let Record { raw, text, ends, fault, .. } = record;
        let mut rest = &raw[start..];
        while let [byte, after @ ..] = rest {
            let (byte, next) = (*byte, after.first().copied());
            let mut taken = 1;
            match state {
                State::Start if byte == quote => state = State::Quoted,
                State::Quoted if byte == quote && next != Some(quote) => state = State::Closed,
                State::Start | State::Bare | State::Closed if byte == delimiter => {
                    if ends.len() + 1 < MAX_FIELDS {
                        ends.push((text.len(), state == State::Closed));
                    } else {
                        *fault = Some("it has over 16,384 fields");
                    }
                    text.push(delimiter);
                    state = State::Start;
                }
                State::Closed if byte == b' ' => {}
                State::Closed => {
                    *fault = Some("text follows a closing quote. If a backslash is plain text here, use ESCAPE = '\"'");
                    (state, taken) = (State::Bare, 0);
                }
                _ => {
                    taken = self.unescape(rest, state == State::Quoted, text);
                    if state == State::Start {
                        state = State::Bare;
                    }
                }
            }
            rest = &rest[taken..];
        }
        state
    }

    /// Appends the text that `rest` starts with, up to anything that may be special, and gives how much it took.
    fn unescape(&self, rest: &[u8], is_quoted: bool, text: &mut Vec<u8>) -> usize {
        let Dialect { delimiter, quote, escape } = self.dialect;
        let (byte, taken) = match (rest, escape) {
            (&[a, b, c, b'n', ..], Some(escape)) if [a, b, c] == [escape; 3] => (b'\n', 4),
            (&[a, b, c, b'r', ..], Some(escape)) if [a, b, c] == [escape; 3] => (b'\r', 4),
            (&[a, b, ..], _) if is_quoted && [a, b] == [quote; 2] => (quote, 2),
            // Before any other character an escape is itself, as in `C:\data`.
            (&[a, b, ..], Some(escape)) if a == escape && (b == quote || b == a || b == delimiter && !is_quoted) => {
                (b, 2)
            }
            _ => {
                let plain = memchr::memchr3(delimiter, quote, escape.unwrap_or(quote), &rest[1..]);
                let length = plain.map_or(rest.len(), |plain| plain + 1);
                text.extend_from_slice(&rest[..length]);
                return length;
            }
        };
        text.push(byte);
        taken
    }
}

/// Appends a line, and gives what ended it: LF, CRLF, CR or nothing. It stops early once `out` is too long.
fn read_line(input: &mut impl BufRead, out: &mut Vec<u8>) -> io::Result<Option<&'static [u8]>> {
    let start = out.len();
    loop {
        let buffer = input.fill_buf()?;
        if buffer.is_empty() || out.len() > MAX_RECORD_BYTES + BYTE_ORDER_MARK.len() {
            return Ok((out.len() > start || !buffer.is_empty()).then_some(b""));
        }
        let length = memchr::memchr2(b'\n', b'\r', buffer).unwrap_or(buffer.len());
        out.extend_from_slice(&buffer[..length]);
        let end = buffer.get(length).copied();
        input.consume(length + usize::from(end.is_some()));
        match end {
            None => {}
            Some(b'\n') => return Ok(Some(b"\n")),
            Some(_) if input.fill_buf()?.first() != Some(&b'\n') => return Ok(Some(b"\r")),
            Some(_) => {
                input.consume(1);
                return Ok(Some(b"\r\n"));
            }
        }
    }
}
