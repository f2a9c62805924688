//! Tells how far a pass over the files has come: in one line on a terminal, and otherwise in a new line now and then.

use std::io::{IsTerminal, stderr};
use std::time::{Duration, Instant};

use bytesize::ByteSize;

const ERASE_LINE: &str = "\r\x1b[K";

pub struct Progress {
    doing: &'static str,
    done: u64,
    total: u64,
    started: Instant,
    shown: Instant,
    is_terminal: bool,
}

impl Progress {
    pub fn new(doing: &'static str, total: u64) -> Self {
        let now = Instant::now();
        Self { doing, done: 0, total, started: now, shown: now, is_terminal: stderr().is_terminal() }
    }

    /// For work that was not foreseen.
    pub fn extend(&mut self, bytes: u64) {
        self.total += bytes;
    }

    pub fn advance(&mut self, bytes: u64) {
        self.done += bytes;
        if self.shown.elapsed() < Duration::from_millis(if self.is_terminal { 200 } else { 5_000 }) {
            return;
        }
        self.shown = Instant::now();
        let (Self { doing, done, total, .. }, seconds) = (&*self, self.started.elapsed().as_secs_f64());
        let (percent, rate) = (100 * done / total.max(&1), ByteSize((*done as f64 / seconds) as u64));
        let line = format!("{doing}: {percent}%, {} of {} at {rate}/s", ByteSize(*done), ByteSize(*total));
        if self.is_terminal { eprint!("{ERASE_LINE}{line}") } else { eprintln!("{line}") }
    }

    /// Makes room for other output.
    pub fn clear(&self) {
        if self.is_terminal {
            eprint!("{ERASE_LINE}");
        }
    }
}
