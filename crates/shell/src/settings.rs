//! Settles each setting from the command line, the environment and cqlsh's own files, in that order.

use std::env::var;
use std::fmt::Display;
use std::io::{ErrorKind, IsTerminal, stdin, stdout};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use copy::Ini;
pub use copy::expand_home;
use copy::format::{Style, TimeFormat};
use jiff::tz::TimeZone;
use scylla::client::session_builder::SessionBuilder;
use tls::{ClientOptions, Identity};

use crate::args::Args;
use crate::connection::{Login, Target};
use crate::console::note;

pub struct Settings {
    pub has_prompt: bool,
    pub has_color: bool,
    pub history: Option<PathBuf>,
    pub max_trace_wait: Duration,
    pub style: Style,
    pub cqlshrc: PathBuf,
}

impl Settings {
    pub fn gather(args: &Args) -> Result<(Self, Target)> {
        let folder = expand_home("~/.cassandra");
        let rc = IniFile::read(args.cqlshrc.as_deref(), folder.join("cqlshrc"))?;
        if let Some(encoding) = args.encoding.as_deref().or(rc.text("ui", "encoding")) {
            let is_utf_8 = ["utf-8", "utf8"].contains(&&*encoding.to_lowercase());
            ensure!(is_utf_8, "The shell writes UTF-8, not {encoding}. Pipe its output through iconv.");
        }
        let is_plain = |name: &str| var(name).is_ok_and(|value| !value.is_empty());
        let suits_color = stdout().is_terminal() && args.file.is_none() && !is_dumb_terminal() && !is_plain("NO_COLOR");
        let keeps_history = !args.disable_history && rc.switch("history", "disabled")? != Some(true);
        let history = var("HELENUS_HISTORY").map_or_else(|_| folder.join("helenus_history"), PathBuf::from);
        let max_trace_wait = Duration::try_from_secs_f64(rc.value("tracing", "max_trace_wait")?.unwrap_or(10.0));
        let settings = Self {
            has_prompt: args.tty || rc.switch("ui", "tty")?.unwrap_or_else(|| stdin().is_terminal()),
            has_color: args.color || !args.no_color && rc.switch("ui", "color")?.unwrap_or(suits_color),
            history: keeps_history.then_some(history),
            max_trace_wait: max_trace_wait.with_context(|| rc.place("tracing", "max_trace_wait"))?,
            style: style(&rc)?,
            cqlshrc: rc.path.clone(),
        };
        Ok((settings, target(args, &rc)?))
    }
}

pub fn is_dumb_terminal() -> bool {
    matches!(&*var("TERM").unwrap_or_default(), "" | "dumb")
}

fn style(rc: &IniFile) -> Result<Style> {
    let mut style = Style::table();
    style.float_precision = rc.value("ui", "float_precision")?.or(style.float_precision);
    style.double_precision = rc.value("ui", "double_precision")?.or(style.double_precision);
    let default_format = var("CQLSH_DEFAULT_TIMESTAMP_FORMAT").ok().filter(|format| !format.is_empty());
    let time_format = rc.text("ui", "time_format").or(default_format.as_deref());
    style.time_format = time_format.map(TimeFormat::new).transpose().context(rc.place("ui", "time_format"))?;
    if let Some(name) = var("TZ").ok().as_deref().or(rc.text("ui", "timezone")) {
        let warn = |_: &_| note(&format!("Warning: times are shown in UTC, since '{name}' names no time zone."));
        style.time_zone = TimeZone::get(name).inspect_err(warn).ok();
    }
    Ok(style)
}

fn target(args: &Args, rc: &IniFile) -> Result<Target> {
    if let Some(version) = args.protocol_version.or(rc.value("protocol", "version")?) {
        ensure!(version == 4, "The shell speaks version 4 of the native protocol, not {version}.");
    }
    let seconds = |given: Option<u32>, key, default| {
        anyhow::Ok(Duration::from_secs(given.or(rc.value("connection", key)?).unwrap_or(default).into()))
    };
    let host = args.host.as_deref().or(rc.text("connection", "hostname")).unwrap_or("127.0.0.1");
    let mut driver = args.encryption.apply(SessionBuilder::new())?;
    if driver.config.tls_context.is_none() && (args.ssl || rc.switch("connection", "ssl")? == Some(true)) {
        driver = driver.tls_context(Some(tls_options(host, rc)?.load()?));
    }
    let target = Target {
        host: host.into(),
        port: args.port.or(rc.value("connection", "port")?).unwrap_or(9042),
        login: login(args, rc)?,
        keyspace: args.keyspace.as_deref().or(rc.text("authentication", "keyspace")).map(String::from),
        least_cql_version: args.cqlversion.as_deref().or(rc.text("cql", "version")).map(String::from),
        connect_timeout: seconds(args.connect_timeout, "timeout", 5)?,
        request_timeout: seconds(args.request_timeout, "request_timeout", 10)?,
        driver,
    };
    if args.debug {
        let Target { host, port, connect_timeout, request_timeout, driver, .. } = &target;
        note(&format!("Using settings from: {}\nUsing node: {host}:{port}", rc.path.display()));
        note(&format!("Using connect timeout: {connect_timeout:?}\nUsing request timeout: {request_timeout:?}"));
        note(&format!("Using ssl: {}", driver.config.tls_context.is_some()));
    }
    Ok(target)
}

/// As in cqlsh, the certificate need not name the node. Unlike there, it is always checked.
fn tls_options(host: &str, rc: &IniFile) -> Result<ClientOptions> {
    let given = var("SSL_CERTFILE").ok();
    let authorities = given.as_deref().or(rc.text("certfiles", host)).or(rc.text("ssl", "certfile")).context(
        "The shell always checks the node's certificate. Name its authority with SSL_CERTFILE, with --tls-ca, or \
         with certfile in the [ssl] section of cqlshrc.",
    )?;
    let identity = rc.text("ssl", "usercert").map(|certificate| Identity {
        certificate: expand_home(certificate),
        key: expand_home(rc.text("ssl", "userkey").unwrap_or(certificate)),
    });
    Ok(ClientOptions { authorities: expand_home(authorities), identity, checks_address: false })
}

fn login(args: &Args, rc: &IniFile) -> Result<Option<Login>> {
    if let Some(class) = rc.text("auth_provider", "classname") {
        ensure!(class == "PlainTextAuthProvider", "The shell logs in by password only, not by {class}.");
    }
    let named = args.credentials.as_deref().or(rc.text("authentication", "credentials").map(Path::new));
    let mut credentials = IniFile::read(named, rc.path.with_file_name("credentials"))?;
    if credentials.path.metadata().is_ok_and(|file| file.mode() & 0o077 != 0) {
        note(&format!("Warning: {} is not used, as others can reach it. Run chmod 600.", credentials.path.display()));
        credentials.ini = Ini::default();
    }
    if args.password.is_some()
        && args.password != var("HELENUS_PASSWORD").ok()
        && !args.insecure_password_without_warning
    {
        note("Warning: other users can see a password on the command line. Use --credentials or HELENUS_PASSWORD.");
    }
    let places = [
        (&credentials, "PlainTextAuthProvider"),
        (&credentials, "plain_text_auth"),
        (rc, "auth_provider"),
        (rc, "authentication"),
    ];
    let stored = |key| places.iter().find_map(|(file, section)| file.text(section, key));
    match (args.username.as_deref().or(stored("username")), args.password.as_deref().or(stored("password"))) {
        (Some(role), password) => Login::new(role, password).map(Some),
        (None, Some(_)) => bail!("A password needs a role: pass -u."),
        (None, None) => Ok(None),
    }
}

struct IniFile {
    path: PathBuf,
    ini: Ini,
}

impl IniFile {
    /// Only the file at the usual place may be missing.
    fn read(named: Option<&Path>, usual: PathBuf) -> Result<Self> {
        let path = named.map_or(usual, expand_home);
        let is_missing =
            path.metadata().is_err_and(|it| matches!(it.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory));
        let ini = if named.is_none() && is_missing { Ok(Ini::default()) } else { Ini::read(&path) };
        Ok(Self { ini: ini.with_context(|| format!("Can't read '{}'", path.display()))?, path })
    }

    fn text(&self, section: &str, key: &str) -> Option<&str> {
        let mut entries = self.ini.section(section);
        entries.find(|(name, value)| name.eq_ignore_ascii_case(key) && !value.is_empty()).map(|(_, value)| value)
    }

    fn value<T: FromStr<Err: Display>>(&self, section: &str, key: &str) -> Result<Option<T>> {
        let parse = |text: &str| text.parse().map_err(|error| anyhow!("{}: {error}", self.place(section, key)));
        self.text(section, key).map(parse).transpose()
    }

    fn switch(&self, section: &str, key: &str) -> Result<Option<bool>> {
        match self.text(section, key).map(str::to_lowercase).as_deref() {
            None => Ok(None),
            Some("1" | "yes" | "true" | "on") => Ok(Some(true)),
            Some("0" | "no" | "false" | "off") => Ok(Some(false)),
            Some(other) => bail!("{}: {other} is neither true nor false", self.place(section, key)),
        }
    }

    fn place(&self, section: &str, key: &str) -> String {
        format!("{key} in the [{section}] section of {}", self.path.display())
    }
}
