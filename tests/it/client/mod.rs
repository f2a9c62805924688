//! A blocking client that sends whatever it is told to. It shares no code with the server's protocol.

mod message;

use std::collections::VecDeque;
use std::io::{self, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};

pub use self::message::*;
use crate::node::PATIENCE;

const MAX_SEGMENT: usize = (1 << 17) - 1;

pub struct Client {
    pub socket: BufReader<TcpStream>,
    pub version: u8,
    /// The code of the consistency level that its requests ask for.
    pub level: u8,
    compression: Option<&'static str>,
    has_segments: bool,
    unpacked: VecDeque<u8>,
}

impl Client {
    /// A connection on which nothing has been sent.
    pub fn open(address: SocketAddr, version: u8) -> Self {
        let socket = TcpStream::connect(address).unwrap();
        socket.set_nodelay(true).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket.set_write_timeout(Some(PATIENCE)).unwrap();
        Self {
            socket: BufReader::new(socket),
            version,
            level: 1,
            compression: None,
            has_segments: false,
            unpacked: [].into(),
        }
    }

    pub fn connect(address: SocketAddr) -> Self {
        Self::connect_with(address, 4, None)
    }

    /// Logs in as the superuser, if it is asked to.
    pub fn connect_with(address: SocketAddr, version: u8, compression: Option<&'static str>) -> Self {
        let (mut client, answer) = Self::start(address, version, compression);
        match answer.opcode {
            AUTHENTICATE => assert_eq!(client.log_in(SUPERUSER, SUPERUSER).opcode, AUTH_SUCCESS),
            other => assert_eq!(other, READY),
        }
        client
    }

    #[track_caller]
    pub fn connect_as(address: SocketAddr, role: &str) -> Self {
        let (mut client, _) = Self::start(address, 4, None);
        assert_eq!(client.log_in(role, role).error(), None);
        client
    }

    pub fn log_in(&mut self, role: &str, password: &str) -> Reply {
        self.request(AUTH_RESPONSE, &bytes(format!("\0{role}\0{password}")))
    }

    /// A connection that has sent STARTUP, and the answer to that.
    pub fn start(address: SocketAddr, version: u8, compression: Option<&'static str>) -> (Self, Reply) {
        let mut client = Self::open(address, version);
        let mut options = [&[0, 1][..], &string("CQL_VERSION"), &string("3.0.0")].concat();
        if let Some(name) = compression {
            options[1] = 2;
            options.extend([string("COMPRESSION"), string(name)].concat());
        }
        client.send(0, STARTUP, &options).unwrap();
        client.compression = compression;
        let answer = client.receive().unwrap();
        client.has_segments = version >= 5;
        (client, answer)
    }

    /// Creates the keyspace `test` afresh and uses it.
    pub fn in_new_keyspace(mut self) -> Self {
        self.run("DROP KEYSPACE IF EXISTS test");
        self.run("CREATE KEYSPACE test WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
        self.run("USE test");
        self
    }

    /// The consistency level, then the flags and the fields that they announce.
    pub fn parameters(&self, flags: u8, fields: &[u8]) -> Vec<u8> {
        let wide_flags: &[u8] = if self.version >= 5 { &[0, 0, 0] } else { &[] };
        [&[0, self.level], wide_flags, &[flags], fields].concat()
    }

    pub fn query_body(&self, text: &str) -> Vec<u8> {
        [bytes(text), self.parameters(0, &[])].concat()
    }

    /// `prepared` is what [`Self::prepare`] returned.
    pub fn execute_body(&self, prepared: &[u8], bound: &[&[u8]]) -> Vec<u8> {
        [prepared, &self.parameters(0x01, &values(bound))].concat()
    }

    pub fn query(&mut self, text: &str) -> Reply {
        self.request(QUERY, &self.query_body(text))
    }

    pub fn query_page(&mut self, text: &str, size: i32, state: Option<&[u8]>) -> Reply {
        self.request_page(QUERY, &bytes(text), &[], size, state)
    }

    /// Sends QUERY or EXECUTE. `values` is an encoded list or empty, and a `size` of 0 asks for no paging.
    pub fn request_page(
        &mut self,
        opcode: u8,
        statement: &[u8],
        values: &[u8],
        size: i32,
        state: Option<&[u8]>,
    ) -> Reply {
        let size = if size == 0 { Vec::new() } else { size.to_be_bytes().to_vec() };
        let fields = [(0x01, values), (0x04, &size), (0x08, &state.map(bytes).unwrap_or_default())];
        let flags = fields.iter().filter(|(_, field)| !field.is_empty()).map(|(flag, _)| flag).sum();
        let parameters = self.parameters(flags, &fields.map(|(_, field)| field).concat());
        self.request(opcode, &[statement, &parameters].concat())
    }

    /// Runs a statement that must succeed.
    #[track_caller]
    pub fn run(&mut self, text: &str) {
        assert_eq!(self.query(text).error(), None, "{text}");
    }

    #[track_caller]
    pub fn rows(&mut self, text: &str) -> Vec<String> {
        self.query(text).page().rows
    }

    /// The statement's ids, as an EXECUTE message begins with them.
    #[track_caller]
    pub fn prepare(&mut self, text: &str) -> Vec<u8> {
        let flags: &[u8] = if self.version >= 5 { &[0; 4] } else { &[] };
        let reply = self.request(PREPARE, &[&bytes(text), flags].concat());
        let (_, mut body) = reply.result();
        (0..if self.version >= 5 { 2 } else { 1 }).flat_map(|_| short_bytes(body.short_bytes())).collect()
    }

    pub fn execute(&mut self, prepared: &[u8], bound: &[&[u8]]) -> Reply {
        self.request(EXECUTE, &self.execute_body(prepared, bound))
    }

    pub fn request(&mut self, opcode: u8, body: &[u8]) -> Reply {
        self.send(0, opcode, body).unwrap();
        self.receive().unwrap()
    }

    pub fn send(&mut self, stream: i16, opcode: u8, body: &[u8]) -> io::Result<()> {
        let (flags, body) = match self.compression {
            Some("lz4") if self.version < 5 => {
                (1, [&(body.len() as u32).to_be_bytes()[..], &lz4_flex::block::compress(body)].concat())
            }
            Some("snappy") => (1, snap::raw::Encoder::new().compress_vec(body)?),
            _ => (0, body.to_vec()),
        };
        self.send_envelopes(&envelope(self.version, flags, stream, opcode, &body))
    }

    pub fn send_envelopes(&mut self, envelopes: &[u8]) -> io::Result<()> {
        let packed = self.pack(envelopes);
        self.socket.get_mut().write_all(&packed)
    }

    /// Adds segments, if the connection has them. Several envelopes must fit into one.
    pub fn pack(&self, envelopes: &[u8]) -> Vec<u8> {
        if !self.has_segments {
            return envelopes.to_vec();
        }
        let mut packed = Vec::new();
        for piece in envelopes.chunks(MAX_SEGMENT) {
            let whole = u64::from(piece.len() == envelopes.len());
            let compressed = self.compression.map(|_| lz4_flex::block::compress(piece));
            let (fields, payload) = match &compressed {
                None => (whole << 17, piece),
                Some(block) if block.len() < piece.len() => (whole << 34 | (piece.len() as u64) << 17, &block[..]),
                Some(_) => (whole << 34, piece),
            };
            let fields = &(fields | payload.len() as u64).to_le_bytes()[..self.segment_field_bytes()];
            packed.extend([fields, &crc24(fields), payload, &crc32(payload)].concat());
        }
        packed
    }

    pub fn receive(&mut self) -> io::Result<Reply> {
        let header = self.read_envelope_bytes(9)?;
        let mut body = self.read_envelope_bytes(Body(&header[5..]).int() as usize)?;
        if header[1] & 0x01 != 0 {
            body = match self.compression.expect("no compression was agreed on") {
                "lz4" => lz4_flex::block::decompress(&body[4..], Body(&body).int() as usize).unwrap(),
                _ => snap::raw::Decoder::new().decompress_vec(&body)?,
            };
        }
        let mut rest = Body(&body);
        let trace = (header[1] & 0x02 != 0).then(|| uuid::Uuid::from_slice(rest.take(16)).unwrap());
        let warnings = if header[1] & 0x08 != 0 { rest.short() } else { 0 };
        let warnings = (0..warnings).map(|_| rest.string().to_owned()).collect();
        Ok(Reply {
            stream: Body(&header[2..]).short() as i16,
            opcode: header[4],
            trace,
            warnings,
            body: rest.0.to_vec(),
        })
    }

    fn read_envelope_bytes(&mut self, length: usize) -> io::Result<Vec<u8>> {
        if !self.has_segments {
            return self.read(length);
        }
        while self.unpacked.len() < length {
            let fields = self.read(self.segment_field_bytes())?;
            assert_eq!(self.read(3)?, crc24(&fields));
            let fields = fields.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte));
            let payload = self.read(fields & MAX_SEGMENT)?;
            assert_eq!(self.read(4)?, crc32(&payload));
            self.unpacked.extend(match (self.compression, fields >> 17 & MAX_SEGMENT) {
                (Some(_), inflated @ 1..) => lz4_flex::block::decompress(&payload, inflated).unwrap(),
                _ => payload,
            });
        }
        Ok(self.unpacked.drain(..length).collect())
    }

    fn read(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.socket.read_exact(&mut bytes).map(|()| bytes)
    }

    fn segment_field_bytes(&self) -> usize {
        if self.compression.is_some() { 5 } else { 3 }
    }

    /// Whether the server hangs up rather than sending anything more.
    pub fn is_closed(&mut self) -> bool {
        use io::ErrorKind::{ConnectionReset, UnexpectedEof};
        self.receive().is_err_and(|error| matches!(error.kind(), UnexpectedEof | ConnectionReset))
    }
}

fn crc24(bytes: &[u8]) -> Vec<u8> {
    let mut crc = 0x87_5060_u32;
    for &byte in bytes {
        crc ^= u32::from(byte) << 16;
        for _ in 0..8 {
            crc = if crc & 0x80_0000 == 0 { crc << 1 } else { crc << 1 ^ 0x197_4F0B };
        }
    }
    crc.to_le_bytes()[..3].to_vec()
}

fn crc32(bytes: &[u8]) -> [u8; 4] {
    crc32fast::hash(&[b"\xFA\x2D\x55\xCA", bytes].concat()).to_le_bytes()
}
