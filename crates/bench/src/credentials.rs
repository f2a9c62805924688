//! The role that a command logs in as, given as it is to nodetool.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use scylla::client::session_builder::SessionBuilder;

use crate::encryption::Encryption;

#[derive(Clone, Default, clap::Args)]
pub struct Credentials {
    /// The role to log in as
    #[arg(short, long, value_name = "ROLE", env = "HELENUS_USERNAME")]
    username: Option<String>,
    /// Its password; also -pw. Other users of the machine can see a flag, but not a file or the environment
    #[arg(long, env = "HELENUS_PASSWORD", hide_env_values = true, allow_hyphen_values = true)]
    password: Option<String>,
    /// A file with a role and its password on each line, which wins over --password; also -pwf
    #[arg(long, value_name = "FILE", env = "HELENUS_PASSWORD_FILE")]
    password_file: Option<PathBuf>,
    #[command(flatten)]
    encryption: Encryption,
}

impl Credentials {
    /// Turns nodetool's `-pw` and `-pwf`, which would read as `-p w`, into long flags.
    pub fn respell(arguments: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
        let mut takes_flags = true;
        arguments.map(move |argument| {
            takes_flags &= argument != "--";
            match argument.to_str() {
                Some("-pw") if takes_flags => "--password".into(),
                Some("-pwf") if takes_flags => "--password-file".into(),
                _ => argument,
            }
        })
    }

    /// Has a session use TLS if asked to, and log in if there is a role and the server asks for one.
    pub fn apply(&self, session: SessionBuilder) -> Result<SessionBuilder> {
        let session = self.encryption.apply(session)?;
        Ok(match (&self.username, &self.password_file, &self.password) {
            (Some(role), Some(path), _) => {
                let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
                let password = password_in(&text, role);
                session.user(role, password.with_context(|| format!("{} has no password for {role}", path.display()))?)
            }
            (Some(role), None, Some(password)) => session.user(role, password),
            (Some(role), None, None) => bail!("{role} needs a password: pass -pw or -pwf, or set HELENUS_PASSWORD"),
            (None, None, None) => session,
            (None, ..) => bail!("a password needs a role: pass -u, or set HELENUS_USERNAME"),
        })
    }
}

fn password_in<'a>(file: &'a str, role: &str) -> Option<&'a str> {
    let mut entries = file.lines().filter_map(|line| line.trim().split_once(char::is_whitespace));
    entries.find(|&(name, _)| name == role).map(|(_, password)| password.trim_start())
}
