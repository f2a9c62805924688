//! The calls that wait for a connection.
//!
//! Gossip and Raft take a late answer for a dead node, so their calls pass those for data. Data is handed out in pieces,
//! between which they get their turn.

use std::collections::VecDeque;
use std::mem;

const PIECE_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct Outbox {
    urgent: Vec<u8>,
    full_pieces: VecDeque<Vec<u8>>,
    last_piece: Vec<u8>,
}

impl Outbox {
    /// Where a whole message is to be appended.
    pub fn end(&mut self, is_for_data: bool) -> &mut Vec<u8> {
        if !is_for_data {
            return &mut self.urgent;
        }
        if self.last_piece.len() >= PIECE_BYTES {
            self.full_pieces.push_back(mem::take(&mut self.last_piece));
        }
        &mut self.last_piece
    }

    pub fn is_empty(&self) -> bool {
        self.urgent.is_empty() && self.full_pieces.is_empty() && self.last_piece.is_empty()
    }

    /// Fills an empty buffer with the messages to send next.
    pub fn take(&mut self, output: &mut Vec<u8>) {
        if !self.urgent.is_empty() {
            output.extend(mem::take(&mut self.urgent));
        } else if let Some(piece) = self.full_pieces.pop_front() {
            *output = piece;
        } else {
            mem::swap(output, &mut self.last_piece);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_urgent_call_waits_for_one_piece_at_most_and_data_keeps_its_order() {
        let (mut outbox, mut sent) = (Outbox::default(), Vec::new());
        let data = Vec::from_iter((1..=100).flat_map(|call| [call; 50_000]));
        data.chunks(50_000).for_each(|call| outbox.end(true).extend(call));
        outbox.take(&mut sent);
        outbox.end(false).push(0);
        while !outbox.is_empty() {
            let mut output = Vec::new();
            outbox.take(&mut output);
            sent.extend(output);
        }
        let urgent = sent.iter().position(|&byte| byte == 0).unwrap();
        assert!(urgent < PIECE_BYTES + 50_000 && urgent % 50_000 == 0);
        sent.remove(urgent);
        assert!(sent == data);
    }
}
