//! A file in any encoding, as UTF-8.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

const BUFFER_BYTES: usize = 64 << 10;
/// Stands for bytes that mean nothing in their encoding. It is not UTF-8, so its row is rejected, which one with the
/// usual U+FFFD could not be.
const MALFORMED: u8 = 0xff;

/// A byte-order mark overrules `encoding`. Bytes that should be UTF-8 are left for each row to check.
pub fn decode(mut file: impl Read + 'static, encoding: &'static Encoding) -> io::Result<Box<dyn BufRead>> {
    let mut start = Vec::new();
    file.by_ref().take(3).read_to_end(&mut start)?;
    let encoding = Encoding::for_bom(&start).map_or(encoding, |(marked, _)| marked);
    let input = BufReader::with_capacity(BUFFER_BYTES, Cursor::new(start).chain(file));
    if encoding == UTF_8 {
        return Ok(Box::new(input));
    }
    let decoder = encoding.new_decoder_with_bom_removal();
    Ok(Box::new(BufReader::new(Decoded { input, decoder, text: VecDeque::new(), has_ended: false })))
}

struct Decoded<R> {
    input: R,
    decoder: Decoder,
    text: VecDeque<u8>,
    has_ended: bool,
}

impl<R: BufRead> Read for Decoded<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.text.is_empty() && !self.has_ended {
            let (bytes, mut text) = (self.input.fill_buf()?, [0; 4096]);
            let (result, read, written) =
                self.decoder.decode_to_utf8_without_replacement(bytes, &mut text, bytes.is_empty());
            self.has_ended = bytes.is_empty() && result == DecoderResult::InputEmpty;
            self.input.consume(read);
            self.text.extend(&text[..written]);
            self.text.extend(matches!(result, DecoderResult::Malformed(..)).then_some(MALFORMED));
        }
        self.text.read(out)
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::SHIFT_JIS;

    use super::*;

    #[test]
    fn only_malformed_bytes_are_marked() {
        let read = |bytes: &'static [u8]| decode(bytes, SHIFT_JIS).unwrap().bytes().map(Result::unwrap);
        assert!(read(b"\x82\xa0\x82\nb\x82").eq(*b"\xe3\x81\x82\xff\nb\xff"));
        assert!(read(b"\xff\xfe\xfd\xff\x00\xd8a\x00").eq(*b"\xef\xbf\xbd\xffa"));
    }
}
