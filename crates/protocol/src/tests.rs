//! The expected bytes and texts are Cassandra 5.0.9's, except for errors that one node cannot be made to
//! give, which follow section 8 of the specification.

use std::net::Ipv4Addr;

use model::error::{ErrorKind, ReplicaFailure, Replies, WriteKind};
use model::request::{ColumnSpec, ResultSink, Signature};
use model::types::Bound;
use model::{Consistency, CqlError, CqlType};

use crate::envelope::{self, HEADER_BYTES};
use crate::notation::Put;
use crate::*;

const V4: Format = Format { version: Version::V4, compression: None };
const V5: Format = Format { version: Version::V5, compression: None };
const FORMATS: [Format; 5] = [
    V4,
    Format { compression: Some(Compression::Lz4), ..V4 },
    Format { compression: Some(Compression::Snappy), ..V4 },
    V5,
    Format { compression: Some(Compression::Lz4), ..V5 },
];

fn request(version: u8, opcode: u8, body: &[u8]) -> Vec<u8> {
    let mut bytes = vec![version, 0, 0, 7, opcode];
    bytes.put_bytes(Some(body));
    bytes
}

fn response(version: Version, write: impl FnOnce(Response<'_>)) -> Vec<u8> {
    let mut out = b"earlier".to_vec();
    write(Response::new(&mut out, version, 7));
    out.strip_prefix(b"earlier").expect("earlier output is left alone").to_vec()
}

/// Feeds a decoder at most `step` bytes at a time, and returns each body or written rejection.
fn decode(format: Option<Format>, mut bytes: &[u8], step: usize) -> Vec<Result<Vec<u8>, Vec<u8>>> {
    let mut decoder = Decoder::default();
    format.into_iter().for_each(|format| decoder.set_format(format));
    let mut found = Vec::new();
    while !bytes.is_empty() {
        let space = decoder.space();
        let length = space.len().min(step).min(bytes.len());
        space[..length].copy_from_slice(bytes.split_off(..length).unwrap());
        decoder.received(length);
        while let Some(next) = decoder.next(false) {
            match next {
                Ok(envelope) => found.push(Ok(envelope.body.to_vec())),
                Err(rejection) => {
                    let mut out = Vec::new();
                    rejection.write(&mut out);
                    found.push(Err(out));
                    if rejection.is_fatal {
                        return found;
                    }
                }
            }
        }
    }
    found
}

/// Requests and responses are packed alike, so the encoder can play the client.
fn pack(format: Format, envelopes: &[u8]) -> Vec<u8> {
    let mut encoder = Encoder::default();
    encoder.set_format(format);
    encoder.envelopes().extend_from_slice(envelopes);
    encoder.unsent().to_vec()
}

fn key_column() -> ColumnSpec {
    ColumnSpec { keyspace: "system".into(), table: "local".into(), name: "key".into(), ty: CqlType::Text }
}

#[test]
fn requests_of_every_size_survive_every_format_however_they_arrive() {
    let mut random = fastrand::Rng::with_seed(1);
    let sizes = [0, 1, 511, 512, 70_000, 70_000, 131_061, 131_062, 131_063, 3, 400_000, 5];
    let bodies = sizes.map(|size| {
        let variety = random.choice([1, 255]).unwrap();
        (0..size).map(|_| random.u8(..variety)).collect::<Vec<_>>()
    });
    for format in FORMATS {
        let envelopes = bodies.each_ref().map(|body| request(format.version as u8, 7, body)).concat();
        let bytes = pack(format, &envelopes);
        for step in [7, 5000, usize::MAX] {
            assert!(decode(Some(format), &bytes, step) == bodies.clone().map(Ok), "{format:?}, {step} at a time");
        }
    }
}

#[test]
fn a_segment_has_cassandras_checksums() {
    let ready = response(Version::V5, |response| response.ready());
    assert_eq!(pack(V5, &ready), b"\x09\x00\x02\xa4\xc8\xc1\x85\x00\x00\x07\x02\x00\x00\x00\x00\xf7jX\x84");
}

#[test]
fn any_flipped_bit_in_a_segment_is_an_error() {
    for format in [FORMATS[3], FORMATS[4]] {
        let intact = pack(format, &request(5, 7, &[0; 600]));
        for bit in 0..intact.len() * 8 {
            let mut bytes = intact.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            assert!(matches!(decode(Some(format), &bytes, usize::MAX)[..], [Err(_)]), "bit {bit}");
        }
    }
}

#[test]
fn a_self_contained_segment_must_hold_whole_envelopes() {
    let envelope = request(5, 7, b"body");
    for flags in [[true, true], [true, false], [false, true]] {
        let mut bytes = Vec::new();
        segment::encode_one(&envelope[..10], flags[0], false, &mut bytes);
        segment::encode_one(&envelope[10..], flags[1], false, &mut bytes);
        assert!(matches!(decode(Some(V5), &bytes, usize::MAX)[..], [Err(_)]), "{flags:?}");
    }
}

#[test]
fn unknown_versions_are_refused_as_drivers_expect() {
    let supported: &[u8] = b"supported versions are (3/v3, 4/v4, 5/v5, 6/v6-beta)";
    let bytes = [&request(66, 1, b"\0\0")[..], b"\x02\0\x07\x05\0\0\0\0", &request(6, 5, b""), &request(4, 5, b"")];
    let expected = [
        Err([b"\x85\0\0\x07\0\0\0\0h\0\0\0\n\0bInvalid or unsupported protocol version (66); ", supported].concat()),
        Err([b"\x82\0\x07\0\0\0\0g\0\0\0\n\0aInvalid or unsupported protocol version (2); ", supported].concat()),
        Err(b"\x86\x10\0\x07\0\0\0\0O\0\0\0\n\0IBeta version of the protocol used (6/v6-beta), but USE_BETA flag is unset"
            .to_vec()),
        Ok(Vec::new()),
    ];
    assert_eq!(decode(None, &bytes.concat(), 1), expected);
}

#[test]
fn a_declared_length_takes_no_memory() {
    let mut decoder = Decoder::default();
    decoder.space()[..HEADER_BYTES].copy_from_slice(b"\x04\0\0\0\x07\0\xf0\0\0");
    decoder.received(HEADER_BYTES);
    assert!(decoder.next(false).is_none());
    decoder.space();
    assert_eq!(decoder.capacity(), RESTING_BYTES);
}

#[test]
fn a_large_request_is_passed_over_when_memory_is_short_and_trimmed_away_when_not() {
    for short_of_memory in [true, false] {
        let mut decoder = Decoder::default();
        let mut outcomes = Vec::new();
        for piece in request(4, 7, &vec![0; 1 << 20]).chunks(1) {
            decoder.space()[0] = piece[0];
            decoder.received(1);
            outcomes.extend(decoder.next(short_of_memory).map(|next| next.is_err()));
        }
        assert_eq!(outcomes, [short_of_memory]);
        assert_eq!(decoder.capacity() == RESTING_BYTES, short_of_memory);
        decoder.trim();
        assert_eq!(decoder.capacity(), RESTING_BYTES);
    }
}

#[test]
fn a_body_may_not_decompress_beyond_the_limit() {
    for format in [FORMATS[1], FORMATS[2]] {
        let bytes = pack(format, &request(4, 7, &vec![0; MAX_REQUEST_BYTES]));
        let [Err(answer)] = &decode(Some(format), &bytes, usize::MAX)[..] else { panic!("{format:?} was taken") };
        assert!(answer.ends_with(b"length 16777225 exceeds maximum allowed length 16777216."));
    }
}

#[test]
fn every_parameter_is_decoded_and_the_lists_are_reused() {
    let body =
        b"\0\x02id\0\x01m\0\x04\0\0\x01\xff\0\x03\0\x01a\0\0\0\x01x\0\x01b\xff\xff\xff\xff\0\x01c\xff\xff\xff\xfe\
        \0\0\0\x0a\0\0\0\x01p\0\x09\0\0\0\0\0\0\0\x2a\0\x02ks\xff\xff\xff\xff";
    let header = Header { version: Version::V5, stream: 0, opcode: Opcode::Execute, flags: 0 };
    let mut scratch = Scratch::default();
    let Ok(Request::Run(statement)) = Request::decode(Envelope { header, body }, &mut scratch) else { panic!() };
    let Statement { action, parameters, metadata } = statement;
    assert!(matches!(action, Action::Execute(b"id")));
    assert_eq!(metadata, Metadata::Prepared { skip: true, known_id: Some(b"m") });
    assert_eq!(
        (parameters.consistency, parameters.serial_consistency),
        (Consistency::Quorum, Consistency::LocalSerial)
    );
    assert!(matches!(parameters.values, [Bound::Bytes(b"x"), Bound::Null, Bound::Unset]));
    assert_eq!(parameters.names, ["a", "b", "c"]);
    assert_eq!((parameters.page_size, parameters.paging_state), (Some(10), Some(&b"p"[..])));
    assert_eq!((parameters.timestamp_micros, parameters.now_in_seconds), (Some(42), Some(u32::MAX)));
    assert_eq!(parameters.keyspace, Some("ks"));

    let capacity = scratch.capacity();
    assert_eq!(scratch.recycle().capacity(), capacity);
    for length in 0..body.len() {
        let cut = Envelope { header, body: &body[..length] };
        assert_eq!(*Request::decode(cut, &mut Scratch::default()).unwrap_err().kind(), ErrorKind::Protocol);
    }
}

fn rows(metadata: Metadata<'static>, id: Option<&[u8; 16]>, paging_state: Option<&[u8]>) -> Vec<u8> {
    let mut out = Vec::new();
    let mut response = Response::new(&mut out, Version::V5, 7);
    response.set_metadata(metadata);
    response.begin(&[key_column()], id);
    response.cell(Some(b"local"));
    response.finish(1, paging_state);
    response.rows();
    assert_eq!(envelope::split(&out).collect::<Vec<_>>(), [&out]);
    out.split_off(HEADER_BYTES)
}

#[test]
fn rows_are_described_unless_the_client_knows_their_columns() {
    const ID: &[u8; 16] = b"0123456789abcdef";
    let (columns, row): (&[u8], &[u8]) = (b"\0\x06system\0\x05local\0\x03key\0\x0d", b"\0\0\0\x01\0\0\0\x05local");
    let described = [b"\0\0\0\x02\0\0\0\x01\0\0\0\x01", columns, row].concat();
    let skipped = [b"\0\0\0\x02\0\0\0\x05\0\0\0\x01", row].concat();
    let prepared = |known_id| Metadata::Prepared { skip: true, known_id };

    assert_eq!(rows(Metadata::Send, None, None), described);
    assert_eq!(rows(Metadata::Skip, None, None), skipped);
    assert_eq!(rows(prepared(None), Some(ID), None), skipped);
    assert_eq!(rows(prepared(Some(ID)), Some(ID), None), skipped);
    assert_eq!(rows(prepared(Some(ID)), None, None), described, "a conditional write");
    assert_eq!(
        rows(prepared(Some(b"stale")), Some(ID), Some(b"more")),
        [b"\0\0\0\x02\0\0\0\x0b\0\0\0\x01\0\0\0\x04more\0\x10", &ID[..], columns, row].concat()
    );
}

#[test]
fn a_prepared_result_is_cassandras() {
    let signature = Signature {
        id: *b"Y\xea\xce\xdf\xae\xc6\xdc>\xe9R\xb7\x90/\x84]N",
        markers: vec![key_column()],
        partition_key_markers: vec![0],
        columns: vec![key_column()],
        result_metadata_id: *b"#\xb8\x0c\xe4\x82F\xce\xdc\xc2vRU\xd9\xc4U<",
    };
    let expected = b"s\0\x02\x1b\xf7\xc4\x85\0\0\x07\x08\0\0\0j\0\0\0\x04\0\x10Y\xea\xce\xdf\xae\xc6\xdc>\xe9R\xb7\x90/\x84]N\
        \0\x10#\xb8\x0c\xe4\x82F\xce\xdc\xc2vRU\xd9\xc4U<\0\0\0\x01\0\0\0\x01\0\0\0\x01\0\0\0\x06system\0\x05local\0\x03key\
        \0\r\0\0\0\x01\0\0\0\x01\0\x06system\0\x05local\0\x03key\0\r\x9dQtf";
    assert_eq!(pack(V5, &response(Version::V5, |response| response.prepared(&signature))), expected);
}

#[test]
fn newer_types_are_custom_in_older_versions() {
    let described = |ty, version| {
        let mut out = Vec::new();
        data_type::put_type(&mut out, &ty, version);
        out
    };
    assert_eq!(described(CqlType::Date, Version::V3), b"\0\0\0.org.apache.cassandra.db.marshal.SimpleDateType");
    assert_eq!(described(CqlType::Date, Version::V4), b"\0\x11");
    assert_eq!(described(CqlType::Duration, Version::V4), b"\0\0\0,org.apache.cassandra.db.marshal.DurationType");
    assert_eq!(described(CqlType::Duration, Version::V5), b"\0\x15");
}

#[test]
fn an_error_replaces_rows_and_keeps_warnings_from_v4_on() {
    let fail = |mut response: Response<'_>| {
        response.begin(&[key_column()], None);
        response.warn("w".into());
        response.cell(None);
        response.error(&CqlError::invalid("e"));
    };
    assert_eq!(response(Version::V4, fail), b"\x84\x08\0\x07\0\0\0\0\x0c\0\x01\0\x01w\0\0\x22\0\0\x01e");
    assert_eq!(response(Version::V3, fail), b"\x83\0\0\x07\0\0\0\0\x07\0\0\x22\0\0\x01e");
}

#[test]
fn a_long_text_is_cut_between_characters() {
    let kind = ErrorKind::AlreadyExists { keyspace: "k".into(), table: String::new() };
    let answer = response(Version::V4, |response| response.error(&CqlError::new(kind, "é".repeat(40_000))));
    assert!(answer[HEADER_BYTES..] == [b"\0\0\x24\0\xff\xfe", "é".repeat(32_767).as_bytes(), b"\0\x01k\0\0"].concat());
}

#[test]
fn errors_have_the_body_of_each_version() {
    let replies = Replies { consistency: Consistency::Quorum, received: 1, required: 2 };
    let failures = vec![ReplicaFailure { address: Ipv4Addr::LOCALHOST.into(), reason: 3 }];
    let counts = |code: u16, rest: &[u8]| (code, [b"\0\x04\0\0\0\x01\0\0\0\x02", rest].concat());
    let function = || (0x1400, b"\0\x01k\0\x01f\0\x01\0\x03int".to_vec());
    let cas = || counts(0x1100, b"\0\x03CAS");
    let cases = [
        (
            ErrorKind::Unavailable { consistency: Consistency::Quorum, required: 1, alive: 2 },
            [(); 3].map(|()| counts(0x1000, b"")),
        ),
        (
            ErrorKind::WriteTimeout { replies, write: WriteKind::Cas, contentions: 9 },
            [cas(), cas(), counts(0x1100, b"\0\x03CAS\0\x09")],
        ),
        (ErrorKind::CasWriteUnknown { replies }, [cas(), cas(), counts(0x1700, b"")]),
        (
            ErrorKind::ReadFailure { replies, failures: failures.clone(), data_present: true },
            [
                counts(0x1200, b"\x01"),
                counts(0x1300, b"\0\0\0\x01\x01"),
                counts(0x1300, b"\0\0\0\x01\x04\x7f\0\0\x01\0\x03\x01"),
            ],
        ),
        (
            ErrorKind::WriteFailure { replies, failures, write: WriteKind::Batch },
            [
                counts(0x1100, b"\0\x05BATCH"),
                counts(0x1500, b"\0\0\0\x01\0\x05BATCH"),
                counts(0x1500, b"\0\0\0\x01\x04\x7f\0\0\x01\0\x03\0\x05BATCH"),
            ],
        ),
        (
            ErrorKind::FunctionFailure {
                keyspace: "k".into(),
                function: "f".into(),
                argument_types: vec!["int".into()],
            },
            [(0x2200, Vec::new()), function(), function()],
        ),
        (ErrorKind::Unprepared { id: b"abc".to_vec() }, [(); 3].map(|()| (0x2500, b"\0\x03abc".to_vec()))),
    ];
    for (kind, bodies) in cases {
        for (version, (code, fields)) in Version::ALL.into_iter().zip(bodies) {
            let answer = response(version, |response| response.error(&CqlError::new(kind.clone(), "m")));
            let expected = [b"\0\0", &code.to_be_bytes()[..], b"\0\x01m", &fields].concat();
            assert_eq!(answer[HEADER_BYTES..], expected, "{kind:?} in {version}");
        }
    }
}
