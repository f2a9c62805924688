//! A server that does nothing but answer, which shows what a request costs in the client, the kernel and the runtime.
//!
//! It knows the statements of `write` and `read`, and the ledger's. It stores nothing: a write is acknowledged at once,
//! and a row is made from its key, so the client's checks stay on. The driver gets no system tables, and then uses the
//! one address that it was given.

use std::io;
use std::net::SocketAddr;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use model::invalid;
use model::request::{ColumnSpec, ResultSink, Signature};
use model::types::{Bound, CqlType};
use protocol::{Action, Decoder, Encoder, Request, Response, Scratch, Statement};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::ledger;
use crate::workloads::points;

/// Each statement's id is its place here, repeated.
static KNOWN: LazyLock<[(&str, Signature); 5]> = LazyLock::new(|| {
    const POINT: &[&str] = &["key", "c0", "c1", "c2", "c3", "c4"];
    [
        (points::SELECT_BY_KEY, signature(0, &["key"], POINT)),
        (points::INSERT, signature(1, POINT, &[])),
        (ledger::SELECT, signature(2, &["name"], &["size", "written"])),
        (ledger::INSERT, signature(3, &["name", "size", "written"], &[])),
        (ledger::DELETE, signature(4, &["name"], &[])),
    ]
});

fn signature(place: u8, markers: &[&str], columns: &[&str]) -> Signature {
    let spec = |&name: &&str| {
        let ty = match name {
            "key" | "name" => CqlType::Text,
            "size" | "written" => CqlType::BigInt,
            _ => CqlType::Blob,
        };
        ColumnSpec { keyspace: "echo".into(), table: "echo".into(), name: name.into(), ty }
    };
    Signature {
        id: [place; 16],
        markers: markers.iter().map(spec).collect(),
        partition_key_markers: vec![0],
        columns: columns.iter().map(spec).collect(),
        result_metadata_id: [place; 16],
    }
}

/// Serves until the process is ended. Like a node, it has one task for each connection.
pub async fn serve(address: SocketAddr) -> Result<()> {
    ensure!(address.ip().is_loopback(), "the echo server listens only on loopback, and {} is not", address.ip());
    let listener = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    eprintln!("listening for CQL clients on {}", listener.local_addr()?);
    loop {
        tokio::spawn(converse(listener.accept().await?.0));
    }
}

async fn converse(mut stream: TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (mut decoder, mut encoder, mut spare) = (Decoder::default(), Encoder::default(), Scratch::default());
    while let length @ 1.. = stream.read(decoder.space()).await? {
        decoder.received(length);
        while let Some(envelope) = decoder.next(false) {
            let Ok(envelope) = envelope else { return Ok(()) };
            let mut scratch = spare.recycle();
            let response = Response::new(encoder.envelopes(), envelope.header.version, envelope.header.stream);
            let mut agreed = None;
            match Request::decode(envelope, &mut scratch) {
                Ok(Request::Run(statement)) => run(&statement, response),
                Ok(Request::Prepare { text, .. }) => match KNOWN.iter().find(|(known, _)| *known == text) {
                    Some((_, signature)) => response.prepared(signature),
                    None => refuse(response),
                },
                Ok(Request::Options) => response.supported(),
                Ok(Request::Startup(format)) => {
                    agreed = Some(format);
                    response.ready();
                }
                Ok(Request::Register(_) | Request::AuthResponse(_)) => response.ready(),
                Err(error) => response.error(&error),
            }
            spare = scratch.recycle();
            if let Some(format) = agreed {
                decoder.set_format(format);
                encoder.set_format(format);
            }
        }
        while let unsent @ [_, ..] = encoder.unsent() {
            let length = stream.write(unsent).await?;
            encoder.sent(length);
        }
    }
    Ok(())
}

fn run<'a>(statement: &Statement<'a>, mut response: Response<'a>) {
    let known = match statement.action {
        Action::Execute(id) => KNOWN.iter().find(|(_, signature)| signature.id == id),
        Action::Query(text) => match text.strip_prefix("USE ") {
            Some(keyspace) => return response.set_keyspace(keyspace),
            None => return response.void(),
        },
        Action::Batch(..) => None,
    };
    let Some((_, signature)) = known else { return refuse(response) };
    if signature.columns.is_empty() {
        return response.void();
    }
    response.set_metadata(statement.metadata);
    response.begin(&signature.columns, Some(&signature.result_metadata_id));
    // The ledger's keys are not numbers, so it is always empty.
    if let [Bound::Bytes(key)] = statement.parameters.values
        && let Some(row) = str::from_utf8(key).ok().and_then(|digits| digits.parse().ok())
        && signature.id == KNOWN[0].1.id
    {
        response.cell(Some(key));
        points::values(row).iter().for_each(|value| response.cell(Some(value)));
        response.finish(1, None);
    }
    response.rows();
}

fn refuse(response: Response<'_>) {
    response.error(&invalid!("The echo server answers only the workloads `write` and `read`"));
}
