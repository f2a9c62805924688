//! A client for `write` and `read` that costs a fraction of the driver, so that it can keep more than one core busy.
//!
//! It speaks protocol v4, with no login, TLS or compression. A request is a frame encoded beforehand, with the row's cells
//! appended. An answer is checked as bytes, and is not decoded.

use std::net::SocketAddr;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use futures_util::future::try_join_all;
use protocol::Opcode;
use scylla::statement::Consistency;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::pass::{Measurement, Pass, Tally};

const HEADER_BYTES: usize = 9;
const READ_BYTES: usize = 256 << 10;

const ERROR: u8 = 0x00;
const AUTHENTICATE: u8 = 0x03;
const RESULT: u8 = 0x08;
/// The flags of EXECUTE: values follow, and the answer need not describe its columns.
const VALUES_AND_NO_METADATA: u8 = 0x03;

/// The body of the answer to a write.
pub const VOID: &[u8] = &1i32.to_be_bytes();

/// Where and how to connect.
pub struct Raw<'a> {
    pub address: SocketAddr,
    pub keyspace: &'a str,
    pub consistency: Consistency,
    pub connections: usize,
}

/// The operations of a workload, by their numbers.
pub trait Operations {
    const STATEMENT: &str;
    const MARKERS: u16;

    /// Appends the bound values, each with [`put_cell`].
    fn bind(&self, operation: u64, out: &mut Vec<u8>);

    /// Appends what the body of the answer must end with.
    fn expect(&self, operation: u64, out: &mut Vec<u8>);
}

#[inline]
pub fn put_cell(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend_from_slice(&(bytes.len() as u32).to_be_bytes());
    out.extend_from_slice(bytes);
}

impl Raw<'_> {
    /// Deals the pass's requests in flight out among the connections.
    pub async fn drive<O: Operations>(&self, pass: &Pass<'_>, operations: O) -> Result<Measurement> {
        let connect = async |place| {
            let streams = (pass.in_flight + place) / self.connections;
            anyhow::Ok((self.connect::<O>().await?, streams))
        };
        let connections = try_join_all((0..self.connections).map(connect)).await?;
        pass.time(async |tally| {
            try_join_all(connections.into_iter().map(|(it, streams)| it.pipeline(streams, &operations, tally))).await?;
            Ok(())
        })
        .await
    }

    async fn connect<O: Operations>(&self) -> Result<Connection> {
        let mut socket = TcpStream::connect(self.address).await?;
        socket.set_nodelay(true)?;
        let consistency = (self.consistency as u16).to_be_bytes();
        let long_string = |text: &str| [&(text.len() as u32).to_be_bytes(), text.as_bytes()].concat();
        ask(&mut socket, Opcode::Startup, b"\0\x01\0\x0bCQL_VERSION\0\x053.0.0").await?;
        let use_keyspace = [long_string(&format!("USE {}", self.keyspace)).as_slice(), &consistency, &[0]].concat();
        ask(&mut socket, Opcode::Query, &use_keyspace).await?;
        let prepared = ask(&mut socket, Opcode::Prepare, &long_string(O::STATEMENT)).await?;
        let id = match prepared.as_slice() {
            [_, _, _, _, 0, length, ..] => prepared.get(4..6 + usize::from(*length)),
            _ => None,
        };
        let id = id.context("the answer to PREPARE has no id")?;
        let body = [id, &consistency, &[VALUES_AND_NO_METADATA], &O::MARKERS.to_be_bytes()].concat();
        Ok(Connection { socket, template: frame(Opcode::Execute, &body) })
    }
}

struct Connection {
    socket: TcpStream,
    /// An EXECUTE frame up to its first value.
    template: Vec<u8>,
}

impl Connection {
    /// Follows each answer with a request on the same stream, until the pass has no more.
    async fn pipeline(mut self, streams: usize, operations: &impl Operations, tally: &Tally) -> Result<()> {
        let send_next = |stream: usize, now: Instant, out: &mut Vec<u8>| {
            let (operation, start) = (tally.next_number()?, out.len());
            out.extend_from_slice(&self.template);
            operations.bind(operation, out);
            let frame = &mut out[start..];
            let body_length = (frame.len() - HEADER_BYTES) as u32;
            frame[2..4].copy_from_slice(&(stream as u16).to_be_bytes());
            frame[5..HEADER_BYTES].copy_from_slice(&body_length.to_be_bytes());
            Some((operation, now))
        };
        let (mut input, mut output, mut expected) = (Vec::with_capacity(READ_BYTES), Vec::new(), Vec::new());
        let mut in_flight = Vec::from_iter((0..streams).map(|stream| send_next(stream, Instant::now(), &mut output)));
        let (mut reader, mut writer) = self.socket.split();
        while in_flight.iter().any(Option::is_some) {
            // Reading goes on while a write waits, since a server stops reading from a client that does not.
            tokio::select! {
                biased;
                sent = writer.write(&output), if !output.is_empty() => drop(output.drain(..sent?)),
                received = reader.read_buf(&mut input) => ensure!(received? > 0, "the server closed the connection"),
            }
            let (now, mut unread) = (Instant::now(), input.as_slice());
            while let Some((stream, opcode, body)) = split_frame(&mut unread) {
                let (operation, sent) = in_flight.get(stream).copied().flatten().context("an answer to no request")?;
                refuse_error(opcode, body)?;
                expected.clear();
                operations.expect(operation, &mut expected);
                ensure!(opcode == RESULT && body.ends_with(&expected), "wrong answer: {}", body.escape_ascii());
                tally.record(now - sent, 1)?;
                in_flight[stream] = send_next(stream, now, &mut output);
            }
            input.drain(..input.len() - unread.len());
        }
        Ok(())
    }
}

fn frame(opcode: Opcode, body: &[u8]) -> Vec<u8> {
    let mut frame = vec![4, 0, 0, 0, opcode as u8];
    put_cell(&mut frame, body);
    frame
}

/// Takes the stream, the opcode and the body of the first frame, if all of it has come.
#[inline]
fn split_frame<'a>(bytes: &mut &'a [u8]) -> Option<(usize, u8, &'a [u8])> {
    let (&[_, _, high, low, opcode, length @ ..], rest) = bytes.split_first_chunk::<HEADER_BYTES>()?;
    let (body, rest) = rest.split_at_checked(u32::from_be_bytes(length) as usize)?;
    *bytes = rest;
    Some((u16::from_be_bytes([high, low]).into(), opcode, body))
}

/// The body of the answer to one request.
async fn ask(socket: &mut TcpStream, opcode: Opcode, body: &[u8]) -> Result<Vec<u8>> {
    socket.write_all(&frame(opcode, body)).await?;
    let mut input = Vec::new();
    while socket.read_buf(&mut input).await? > 0 {
        if let Some((_, opcode, body)) = split_frame(&mut input.as_slice()) {
            ensure!(opcode != AUTHENTICATE, "the server asks for a login, which --raw cannot give");
            return refuse_error(opcode, body).map(|()| body.to_vec());
        }
    }
    bail!("the server closed the connection")
}

/// An error's text comes after its code and the text's length.
#[inline]
fn refuse_error(opcode: u8, body: &[u8]) -> Result<()> {
    ensure!(opcode != ERROR, "the server answers: {}", body.get(6..).unwrap_or(body).escape_ascii());
    Ok(())
}
