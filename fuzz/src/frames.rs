//! Any bytes from a client, in pieces of any size, give requests or refusals.

#![no_main]

use protocol::{Compression, Decoder, Format, Request, Scratch, Version};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [choice, piece, ref rest @ ..] = *input else { return };
    let mut decoder = Decoder::default();
    if let Some(&version) = [Version::V3, Version::V4, Version::V5].get(usize::from(choice % 4)) {
        let snappy = (version < Version::V5).then_some(Compression::Snappy);
        let compression = [None, Some(Compression::Lz4), snappy][usize::from(choice / 4 % 3)];
        decoder.set_format(Format { version, compression });
    }
    let mut rest = rest;
    while !rest.is_empty() {
        let space = decoder.space();
        let length = space.len().min(rest.len()).min(usize::from(piece) + 1);
        space[..length].copy_from_slice(rest.split_off(..length).unwrap());
        decoder.received(length);
        while let Some(next) = decoder.next(choice >= 0x80) {
            match next {
                Ok(envelope) => drop(Request::decode(envelope, &mut Scratch::default())),
                Err(rejection) if rejection.is_fatal => return,
                Err(rejection) => rejection.write(&mut Vec::new()),
            }
        }
    }
});
