//! The HTTP port: `/metrics`, `/health` and the status page. It changes nothing, and shows no row or key.

use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use env::net::Listener;
use hyper::header::{ALLOW, CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, HOST, X_CONTENT_TYPE_OPTIONS};
use hyper::http::uri::Authority;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use query::{Database, monitor};
use tokio::runtime::Handle;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::timeout;

use crate::accept;

/// Further ones wait to be accepted. Each serves one request, so that idle browsers hold none.
const MAX_CONNECTIONS: usize = 32;
const CONNECTION_TIME: Duration = Duration::from_secs(10);
const MAX_REQUEST_BYTES: usize = 16 << 10;

const TEXT: &str = "text/plain; charset=utf-8";
/// Only the page's own script runs, whatever a name or a comment holds.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; frame-ancestors 'none'";

/// Serves until it is dropped.
pub async fn serve_status(mut listener: Box<dyn Listener>, database: Arc<Database>) {
    let is_loopback = listener.address().is_ok_and(|address| address.ip().is_loopback());
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            (stream, _) = accept(&mut *listener), if connections.len() < MAX_CONNECTIONS => {
                let database = database.clone();
                let service = service_fn(move |request| respond(request, database.clone(), is_loopback));
                let mut http = http1::Builder::new();
                let http = http.keep_alive(false).max_buf_size(MAX_REQUEST_BYTES);
                connections.spawn(timeout(CONNECTION_TIME, http.serve_connection(TokioIo::new(stream), service)));
            }
        }
    }
}

async fn respond<B>(
    request: Request<B>,
    database: Arc<Database>,
    is_loopback: bool,
) -> Result<Response<String>, Infallible> {
    let (status, kind, body) = if ![Method::GET, Method::HEAD].contains(request.method()) {
        (StatusCode::METHOD_NOT_ALLOWED, TEXT, "This port only answers GET\n".into())
    } else if is_loopback && !names_this_machine(&request) {
        (StatusCode::FORBIDDEN, TEXT, "Ask for localhost or an IP address\n".into())
    } else {
        let path = request.uri().path().to_owned();
        let failed = |_| (StatusCode::SERVICE_UNAVAILABLE, TEXT, "The node is stopping\n".into());
        spawn_blocking(move || content(&path, &database)).await.unwrap_or_else(failed)
    };
    let headers = [
        (CONTENT_TYPE, kind),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CACHE_CONTROL, "no-store"),
        (ALLOW, "GET, HEAD"),
    ];
    let response =
        headers.into_iter().fold(Response::builder().status(status), |it, (name, value)| it.header(name, value));
    Ok(response.body(body).expect("the headers are valid"))
}

/// A web site can point a name of its own at loopback, and so have its visitors' browsers read this port.
fn names_this_machine<B>(request: &Request<B>) -> bool {
    request.headers().get(HOST).is_none_or(|host| {
        Authority::try_from(host.as_bytes())
            .is_ok_and(|it| it.host() == "localhost" || it.host().trim_matches(['[', ']']).parse::<IpAddr>().is_ok())
    })
}

/// Blocks.
fn content(path: &str, database: &Database) -> (StatusCode, &'static str, String) {
    let (kind, body) = match path {
        "/" => ("text/html; charset=utf-8", include_str!("page.html").into()),
        "/page.css" => ("text/css", include_str!("page.css").into()),
        "/page.js" => ("text/javascript; charset=utf-8", include_str!("page.js").into()),
        "/status.json" => ("application/json", Handle::current().block_on(monitor::overview(database)).to_string()),
        "/metrics" => {
            ("text/plain; version=0.0.4; charset=utf-8", Handle::current().block_on(monitor::prometheus(database)))
        }
        "/health" => match database.coordinator().trouble() {
            Some(trouble) => return (StatusCode::SERVICE_UNAVAILABLE, TEXT, trouble + "\n"),
            None => (TEXT, "ok\n".into()),
        },
        _ => return (StatusCode::NOT_FOUND, TEXT, "There are /, /metrics and /health\n".into()),
    };
    (StatusCode::OK, kind, body)
}
