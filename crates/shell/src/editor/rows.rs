//! The rows of a COPY FROM STDIN, as a person types or pastes them.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};

use reedline::{EditCommand, Emacs, KeyCode, KeyModifiers, Reedline, ReedlineEvent, Signal, default_emacs_keybindings};

use super::Prompt;
use crate::console::Stop;

/// Unlike a plain read of the terminal, it heeds Ctrl-C at once.
#[derive(Default)]
pub struct TypedRows {
    unread: VecDeque<u8>,
    has_ended: bool,
}

impl BufRead for TypedRows {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.unread.is_empty() && !self.has_ended {
            let mut keys = default_emacs_keybindings();
            keys.add_binding(
                KeyModifiers::NONE,
                KeyCode::Tab,
                ReedlineEvent::Edit(vec![EditCommand::InsertChar('\t')]),
            );
            let editor = Reedline::create().with_edit_mode(Box::new(Emacs::new(keys)));
            let prompt = Prompt { first: "[copy] ".into(), later: "[copy] ".into() };
            match editor.with_ansi_colors(false).use_bracketed_paste(true).read_line(&prompt)? {
                Signal::Success(lines) => self.unread.extend((lines + "\n").bytes()),
                Signal::CtrlD => self.has_ended = true,
                _ => return Err(io::Error::other(Stop::Interrupted)),
            }
        }
        self.unread.fill_buf()
    }

    fn consume(&mut self, len: usize) {
        self.unread.consume(len);
    }
}

impl Read for TypedRows {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.unread.read(out)
    }
}
