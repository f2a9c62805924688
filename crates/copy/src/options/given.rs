//! The options as text, gathered from the configuration file and the command.

use std::collections::BTreeMap;
use std::env::home_dir;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::OPTIONS;
use crate::command::{Command, Direction};
use crate::ini::Ini;

/// cqlsh's options for machinery that is not here, and what there is instead.
const REFUSED: [(&str, &str); 7] = [
    ("NUMPROCESSES", "one process does the copy"),
    ("CHILDTIMEOUT", "one process does the copy"),
    ("MAXPENDINGCHUNKS", "CHUNKSIZE bounds the rows in flight"),
    ("MAXINFLIGHTMESSAGES", "CHUNKSIZE bounds the rows in flight"),
    ("MAXBACKOFFATTEMPTS", "MAXATTEMPTS bounds the attempts"),
    ("MINBATCHSIZE", "batches are filled up to MAXBATCHSIZE"),
    ("PREPAREDSTATEMENTS", "it can only be true, since every type loads that way"),
];

/// Each option is taken out as it is used, so that none can be accepted and then ignored.
pub struct Given {
    /// By name: the value, and where it stands if that is not the command.
    values: BTreeMap<String, (String, Option<String>)>,
}

impl Given {
    pub fn of(command: &Command) -> Self {
        Self { values: command.options.iter().map(|(name, value)| (name.clone(), (value.clone(), None))).collect() }
    }

    pub fn gather(command: &Command, keyspace: &str, usual_file: Option<&Path>) -> Result<Self> {
        let mut given = Self { values: BTreeMap::new() };
        let named = command.options.iter().find(|(name, value)| name == "CONFIGFILE" && !value.is_empty());
        let file = named.map(|(_, path)| expand_home(path));
        if let Some(file) = file.as_deref().or(usual_file.filter(|file| file.is_file())) {
            given.read(file, command, keyspace).with_context(|| format!("Can't read {}", file.display()))?;
        }
        given.values.extend(Self::of(command).values);
        given.values.remove("CONFIGFILE");
        Ok(given)
    }

    fn read(&mut self, file: &Path, command: &Command, keyspace: &str) -> Result<()> {
        let ini = Ini::read(file)?;
        let way = if command.direction == Direction::To { "copy-to" } else { "copy-from" };
        let name = format!("{keyspace}.{}", command.table);
        for section in ["copy".into(), way.into(), format!("copy:{name}"), format!("{way}:{name}")] {
            let place = format!("in the [{section}] section of {}", file.display());
            for (name, value) in ini.section(&section) {
                self.values.insert(name.to_ascii_uppercase(), (value.into(), Some(place.clone())));
            }
        }
        Ok(())
    }

    /// The option's value, if it was given. `parse` gives `None` for text that is not `wanted`.
    pub fn take<T>(&mut self, name: &str, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        debug_assert!(OPTIONS.contains(&name));
        let Some((text, place)) = self.values.remove(name) else { return Ok(None) };
        parse(&text).map(Some).with_context(|| format!("{} must be {wanted}, not '{text}'", label(name, place)))
    }

    /// Refuses any option that was not taken. A file may tune cqlsh too, so that only earns a warning.
    pub fn finish(self, direction: Direction) -> Result<()> {
        for (name, (value, place)) in self.values {
            let other = if direction == Direction::To { "FROM" } else { "TO" };
            let is_met = name == "PREPAREDSTATEMENTS" && value.eq_ignore_ascii_case("true");
            match REFUSED.iter().find(|refused| refused.0 == name && !is_met) {
                Some((_, why)) if place.is_some() => eprintln!("Warning: {} is not used: {why}.", label(&name, place)),
                Some((_, why)) => bail!("{} is not supported: {why}. Leave it out", label(&name, place)),
                None if is_met && direction == Direction::From => {}
                None if !OPTIONS.contains(&&*name) => bail!("{} is not an option of COPY", label(&name, place)),
                None if place.is_none() => bail!("{name} is only an option of COPY {other}"),
                // A file's section may serve both directions.
                None => {}
            }
        }
        Ok(())
    }
}

fn label(name: &str, place: Option<String>) -> String {
    place.map_or_else(|| name.into(), |place| format!("{name} {place}"))
}

/// Reads a leading `~` as a shell does.
pub fn expand_home(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    path.strip_prefix("~").ok().zip(home_dir()).map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}
