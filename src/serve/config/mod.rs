//! Takes what the flags leave open from cassandra.yaml, and from the variables of Cassandra's container image.
//!
//! The file is read into a `document` whose keys must all be among those of Cassandra 3.11 to 5.0, in `keys.txt`. Each
//! part here takes out the settings that it honours, and what is left over is reported as having no effect.

mod addresses;
mod document;
mod guardrails;
mod security;
mod snitch;
mod units;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use bytesize::ByteSize;

use self::document::{Section, Setting, Value};
pub use self::units::duration;
use self::units::{boolean, number, text};
use super::{Args, MAX_TOKENS};

/// The image's variables that replace a key of the file, in which they are spelt `CASSANDRA_KEY`.
const IMAGE_KEYS: [&str; 7] = [
    "listen_address",
    "broadcast_address",
    "rpc_address",
    "broadcast_rpc_address",
    "cluster_name",
    "num_tokens",
    "endpoint_snitch",
];

struct Reader<'a> {
    file: Section,
    /// The image's other variables.
    image: Section,
    /// Where the file is, if there is one.
    folder: Option<&'a Path>,
    given: &'a BTreeSet<String>,
    unused: Vec<String>,
}

/// Fills in the `args` that were not `given`, and names the settings that have no effect.
pub fn apply(args: &mut Args, given: &BTreeSet<String>) -> Result<Vec<String>> {
    let path = args.config.clone();
    let mut file = path.as_deref().map(Section::from_yaml).transpose()?.unwrap_or_default();
    if path.is_some() {
        file.check_keys(include_str!("keys.txt"))?;
    }
    for setting in IMAGE_KEYS.into_iter().filter_map(variable) {
        file.take(&setting.key.replace("_address", "_interface"));
        file.put(setting);
    }
    let mut image = Section::default();
    ["seeds", "dc", "rack"].into_iter().filter_map(variable).for_each(|setting| image.put(setting));

    let folder = path.as_deref().and_then(Path::parent);
    let mut reader = Reader { file, image, folder, given, unused: Vec::new() };
    reader.addresses(args)?;
    reader.security(args)?;
    reader.snitch(args)?;
    reader.ring(args)?;
    reader.movement(args)?;
    reader.folders(args)?;
    reader.timing(args)?;
    args.policy = reader.policy(args.auth)?;
    let Reader { file, image, unused, .. } = reader;
    let variables = image.rest().filter(|key| !given.contains(key)).map(|key| variable_name(&key));
    Ok(variables.chain(unused).chain(file.rest()).collect())
}

fn variable_name(key: &str) -> String {
    format!("CASSANDRA_{}", key.to_uppercase())
}

fn variable(key: &str) -> Option<Setting> {
    let place = variable_name(key);
    let text = std::env::var_os(&place)?.to_string_lossy().trim().to_owned();
    (!text.is_empty()).then(|| Setting { key: key.into(), place, value: Value::Text(text) })
}

impl Reader<'_> {
    /// Whether any of these fields of `Args` has come from a flag or its variable.
    fn is_given(&self, flags: &[&str]) -> bool {
        flags.iter().any(|&flag| self.given.contains(flag))
    }

    fn unless<T>(&mut self, flags: &[&str], key: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        self.file.take(key).filter(|_| !self.is_given(flags)).map(|setting| setting.parse(parse)).transpose()
    }

    fn set<T>(&mut self, field: &mut T, flag: &str, key: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<()> {
        if let Some(value) = self.unless(&[flag], key, parse)? {
            *field = value;
        }
        Ok(())
    }

    fn ring(&mut self, args: &mut Args) -> Result<()> {
        self.set(&mut args.cluster_name, "cluster_name", "cluster_name", text)?;
        self.set(&mut args.partitioner, "partitioner", "partitioner", |name| Ok(name.parse()?))?;
        let flags = ["num_tokens", "initial_token"];
        let count = self.unless(&flags, "num_tokens", |text| match number(text)? {
            count @ 1..=MAX_TOKENS => Ok(count),
            _ => bail!("expected 1 to {MAX_TOKENS}"),
        })?;
        args.num_tokens = args.num_tokens.or(count);
        if let Some(tokens) = self.file.take("initial_token").filter(|_| !self.is_given(&flags)) {
            args.initial_token = tokens.parse_each(text)?;
            super::tokens(args).map_err(|why| tokens.error(why))?;
            if let Some(count) = count.filter(|&count| usize::from(count) != args.initial_token.len()) {
                return Err(tokens.error(format!("num_tokens asks for {count} tokens")));
            }
        }
        Ok(())
    }

    fn movement(&mut self, args: &mut Args) -> Result<()> {
        let are_hints_off = self.file.get("hinted_handoff_enabled", boolean)? == Some(false);
        let window = are_hints_off.then_some(Duration::ZERO).or(self.file.duration("max_hint_window")?);
        args.hint_window = window.filter(|_| !self.is_given(&["hint_window"])).unwrap_or(args.hint_window);
        if let Some(rate) = self.file.bytes_per_second("stream_throughput_outbound")?
            && !self.is_given(&["stream_throughput"])
        {
            args.stream_throughput = ByteSize(rate);
        }
        Ok(())
    }

    fn folders(&mut self, args: &mut Args) -> Result<()> {
        let data = self.file.take("data_file_directories").filter(|_| !self.is_given(&["data", "ephemeral"]));
        if let [first, others @ ..] = &data.map(|list| list.items()).unwrap_or_default()[..] {
            args.data = first.parse(|text| {
                let folder = PathBuf::from(text);
                let is_cassandras = folder.join("system_schema").exists();
                ensure!(!is_cassandras, "{text} holds Cassandra's files, which cannot be used in place; pass --data");
                Ok(folder)
            })?;
            self.unused.extend((!others.is_empty()).then(|| "data_file_directories after the first".into()));
        }
        let commit_log = self.unless(&["commitlog_directory", "ephemeral"], "commitlog_directory", text)?;
        args.commitlog_directory = commit_log.or(args.commitlog_directory.take());
        let hints = self.unless(&["hints_directory", "ephemeral"], "hints_directory", text)?;
        args.hints_directory = hints.or(args.hints_directory.take());
        self.set(&mut args.no_auto_snapshot, "no_auto_snapshot", "auto_snapshot", |text| boolean(text).map(|it| !it))
    }

    fn timing(&mut self, args: &mut Args) -> Result<()> {
        let query::Timeouts { read, range, write, counter_write } = &mut args.timeouts;
        for (timeout, name) in [(read, "read"), (range, "range"), (write, "write"), (counter_write, "counter_write")] {
            // Cassandra too raises a timeout to this.
            let least = Duration::from_millis(10);
            *timeout = self.file.duration(&format!("{name}_request_timeout"))?.map_or(*timeout, |it| it.max(least));
        }
        if let Some(slow) = self.file.duration("slow_query_log_timeout")?.filter(|_| !self.is_given(&["slow_query_ms"]))
        {
            args.monitoring.slow_query_ms = slow.as_millis().try_into()?;
        }
        let is_periodic = self.file.get("commitlog_sync", |text| match text {
            "periodic" => Ok(true),
            "batch" | "group" => Ok(false),
            _ => bail!("expected periodic, batch or group"),
        })?;
        if is_periodic == Some(true) {
            let period = self.file.duration("commitlog_sync_period")?.unwrap_or(Duration::from_secs(10));
            if !self.is_given(&["commitlog_sync_period"]) {
                args.commitlog_sync_period = period;
            }
        }
        Ok(())
    }
}
