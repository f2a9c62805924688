//! A connection whose handshake runs elsewhere.
//!
//! It is handed out at once, so accepting never waits, and it counts towards its owner's limits from the start.
//! A failed handshake is the error of its first read or write.

use std::io;
use std::net::IpAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use env::net::Stream;
use rustls::client::verify_server_name;
use rustls::server::ParsedCertificate;
use rustls::{ServerConfig, ServerConnection};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader, ReadBuf};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;

const PATIENCE: Duration = Duration::from_secs(10);

/// The first byte of a TLS connection. No version of the native protocol starts with it.
const HANDSHAKE_RECORD: u8 = 0x16;

pub enum Accepted {
    Shaking(JoinHandle<io::Result<Box<dyn Stream>>>),
    Open(Box<dyn Stream>),
    Failed,
}

/// What is asked of a caller, beyond what rustls's configuration asks.
#[derive(Clone, Copy)]
pub enum Demand {
    /// Not even TLS.
    Nothing,
    Tls,
    /// A certificate that names this address.
    CertificateOf(IpAddr),
}

pub async fn shake(stream: Box<dyn Stream>, config: Arc<ServerConfig>, demand: Demand) -> io::Result<Box<dyn Stream>> {
    let shake = async {
        // Later reads are larger than this buffer, and so go past it.
        let mut stream = BufReader::with_capacity(1, stream);
        match stream.fill_buf().await? {
            [] => Err(io::ErrorKind::UnexpectedEof.into()),
            [HANDSHAKE_RECORD] => {
                let stream = TlsAcceptor::from(config).accept(stream).await?;
                if let Demand::CertificateOf(ip) = demand {
                    check_name(stream.get_ref().1, ip)
                        .map_err(|why| io::Error::new(io::ErrorKind::InvalidData, why))?;
                }
                Ok(Box::new(stream) as _)
            }
            _ if matches!(demand, Demand::Nothing) => Ok(Box::new(stream) as _),
            _ => Err(io::Error::new(io::ErrorKind::InvalidData, "it does not use TLS")),
        }
    };
    timeout(PATIENCE, shake).await?
}

fn check_name(caller: &ServerConnection, ip: IpAddr) -> Result<(), rustls::Error> {
    let own = caller.peer_certificates().and_then(<[_]>::first).ok_or(rustls::Error::NoCertificatesPresented)?;
    verify_server_name(&ParsedCertificate::try_from(own)?, &ip.to_canonical().into())
}

impl Accepted {
    fn poll_open(&mut self, cx: &mut Context) -> Poll<io::Result<Pin<&mut dyn Stream>>> {
        if let Self::Shaking(task) = self {
            let outcome = ready!(Pin::new(task).poll(cx));
            *self = Self::Failed;
            *self = Self::Open(outcome??);
        }
        Poll::Ready(match self {
            Self::Open(stream) => Ok(Pin::new(&mut **stream)),
            _ => Err(io::ErrorKind::NotConnected.into()),
        })
    }
}

impl Drop for Accepted {
    fn drop(&mut self) {
        if let Self::Shaking(task) = self {
            task.abort();
        }
    }
}

impl AsyncRead for Accepted {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        ready!(self.get_mut().poll_open(cx))?.poll_read(cx, buffer)
    }
}

/// Until it is open, nothing has been written that flushing or closing could wait for.
impl AsyncWrite for Accepted {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        ready!(self.get_mut().poll_open(cx))?.poll_write(cx, bytes)
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        if let Self::Open(stream) = self.get_mut() { Pin::new(stream).poll_flush(cx) } else { Poll::Ready(Ok(())) }
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        if let Self::Open(stream) = self.get_mut() { Pin::new(stream).poll_shutdown(cx) } else { Poll::Ready(Ok(())) }
    }
}
