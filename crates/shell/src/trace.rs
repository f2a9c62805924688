//! Prints the trace of a request, which the nodes write only after they have answered it.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use nu_ansi_term::Color;
use scylla::value::{CqlTimestamp, CqlTimeuuid};
use uuid::Uuid;

use crate::connection::POLL_INTERVAL;
use crate::shell::Shell;
use crate::table::{Cell, Table};

const MAX_SHOW_WAIT: Duration = Duration::from_secs(2);

#[derive(scylla::DeserializeRow)]
struct Request {
    request: Option<String>,
    client: Option<IpAddr>,
    coordinator: Option<IpAddr>,
    started_at: Option<CqlTimestamp>,
    /// In microseconds. It is written last.
    duration: Option<i32>,
}

#[derive(scylla::DeserializeRow)]
struct Event {
    event_id: CqlTimeuuid,
    activity: Option<String>,
    thread: Option<String>,
    source: Option<IpAddr>,
    source_elapsed: Option<i32>,
}

impl Request {
    fn is_complete(&self) -> bool {
        self.started_at.is_some() && self.duration.is_some()
    }
}

impl Shell {
    pub async fn show_session(&mut self, id: Uuid) -> Result<()> {
        let request = self.await_trace(id, MAX_SHOW_WAIT).await?;
        self.print_trace(id, request).await
    }

    pub async fn print_trace_of_statement(&mut self, id: Uuid) -> Result<()> {
        let wait = self.settings.max_trace_wait;
        let request = self.await_trace(id, wait).await.context("Unable to fetch query trace")?;
        if !request.as_ref().is_some_and(Request::is_complete) {
            let seconds = wait.as_secs();
            self.console.line(&format!(
                "Statement trace did not complete within {seconds} seconds; trace data may be incomplete."
            ))?;
        }
        self.print_trace(id, request).await
    }

    async fn await_trace(&mut self, id: Uuid, wait: Duration) -> Result<Option<Request>> {
        let select = "SELECT request, client, coordinator, started_at, duration FROM system_traces.sessions \
                      WHERE session_id = ?";
        self.console.flush()?;
        let start = Instant::now();
        loop {
            let request = self.connection.select(select, (id,)).await?.pop();
            if request.as_ref().is_some_and(Request::is_complete) || start.elapsed() >= wait {
                return Ok(request);
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    async fn print_trace(&mut self, id: Uuid, request: Option<Request>) -> Result<()> {
        let request = request.with_context(|| format!("Session {id} wasn't found."))?;
        let select = "SELECT event_id, activity, thread, source, source_elapsed FROM system_traces.events \
                      WHERE session_id = ?";
        let events: Vec<Event> = self.connection.select(select, (id,)).await?;
        ensure!(!events.is_empty(), "No rows for session {id} found.");

        let zone = self.settings.style.time_zone.clone().unwrap_or(TimeZone::UTC);
        let row = |activity: &str, micros: Option<i64>, source: Option<IpAddr>, elapsed: Option<i32>| {
            let time = micros.and_then(|micros| Timestamp::from_microsecond(micros).ok());
            let time = time.map(|time| zone.to_datetime(time).strftime("%F %T.%6f").to_string());
            let [source, client] = [source, request.client].map(|address| address.map(|it| it.to_string()));
            let elapsed = elapsed.map_or("--".into(), |micros| micros.to_string());
            let texts = [Some(activity.into()), time, source, Some(elapsed), client];
            Vec::from(texts.map(|text| Cell::of_text(text.as_deref().unwrap_or("null"), Color::Yellow)))
        };
        let start = request.started_at.map(|millis| millis.0.saturating_mul(1000));
        let mut rows = vec![row(request.request.as_deref().unwrap_or("null"), start, request.coordinator, Some(0))];
        for Event { event_id, activity, thread, source, source_elapsed } in events {
            let activity = format!("{} [{}]", activity.unwrap_or_default(), thread.unwrap_or_default());
            let time = Uuid::from(event_id).get_timestamp().map(|time| time.to_unix());
            let micros = time.map(|(seconds, nanos)| {
                (seconds as i64).saturating_mul(1_000_000).saturating_add((nanos / 1000).into())
            });
            rows.push(row(&activity, micros, source, source_elapsed));
        }
        if let Some(duration) = request.duration {
            let end = start.map(|start| start.saturating_add(duration.into()));
            rows.push(row("Request complete", end, request.coordinator, Some(duration)));
        }

        let names = ["activity", "timestamp", "source", "source_elapsed", "client"];
        self.console.line("")?;
        self.console.piece("Tracing session: ", Color::Magenta.bold())?;
        self.console.line(&format!("{id}\n"))?;
        Table { names: &names.map(|name| Cell::of_text(name, Color::Magenta)), rows: &rows }
            .print(&mut self.console, true)?;
        self.console.line(if self.is_interactive() { "\n" } else { "" })
    }
}
