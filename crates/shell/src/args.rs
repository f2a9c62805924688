//! cqlsh's command line.

use std::path::PathBuf;

#[derive(clap::Args)]
#[command(version, disable_version_flag = true, args_override_self = true)]
pub struct Args {
    /// The node's address or host name [default: 127.0.0.1]
    #[arg(env = "CQLSH_HOST")]
    pub(crate) host: Option<String>,
    /// The node's CQL port [default: 9042]
    #[arg(env = "CQLSH_PORT")]
    pub(crate) port: Option<u16>,
    /// Run these statements, then exit
    #[arg(short, long, value_name = "CQL", allow_hyphen_values = true, conflicts_with = "file")]
    pub(crate) execute: Option<String>,
    /// Run the statements in this file, then exit
    #[arg(short, long)]
    pub(crate) file: Option<PathBuf>,
    /// Start in this keyspace
    #[arg(short, long)]
    pub(crate) keyspace: Option<String>,
    /// Always use colour
    #[arg(short = 'C', long, overrides_with = "no_color")]
    pub(crate) color: bool,
    /// Never use colour
    #[arg(long)]
    pub(crate) no_color: bool,
    /// Prompt and pause as in a terminal, even if the input is none
    #[arg(short, long)]
    pub(crate) tty: bool,
    /// Save no history
    #[arg(long)]
    pub(crate) disable_history: bool,
    /// Read settings from this file [default: ~/.cassandra/cqlshrc]
    #[arg(long, value_name = "FILE")]
    pub(crate) cqlshrc: Option<PathBuf>,
    /// The encoding of the output, which can only be UTF-8
    #[arg(long)]
    pub(crate) encoding: Option<String>,
    /// Print the settings of the connection
    #[arg(long)]
    pub(crate) debug: bool,
    /// Print the version
    #[arg(short, long, action = clap::ArgAction::Version)]
    version: Option<bool>,

    /// The role to log in as
    #[arg(short, long, value_name = "ROLE", env = "HELENUS_USERNAME", help_heading = "Connection")]
    pub(crate) username: Option<String>,
    /// Its password, which is otherwise asked for. Other users of the machine can see a flag
    #[arg(short, long, env = "HELENUS_PASSWORD", hide_env_values = true, allow_hyphen_values = true)]
    #[arg(help_heading = "Connection")]
    pub(crate) password: Option<String>,
    /// Read the role and its password from this file [default: ~/.cassandra/credentials]
    #[arg(long, value_name = "FILE", help_heading = "Connection")]
    pub(crate) credentials: Option<PathBuf>,
    #[arg(long, hide = true)]
    pub(crate) insecure_password_without_warning: bool,
    /// How long to wait for a connection [default: 5]
    #[arg(long, value_name = "SECONDS", help_heading = "Connection")]
    pub(crate) connect_timeout: Option<u32>,
    /// How long to wait for an answer [default: 10]
    #[arg(long, value_name = "SECONDS", help_heading = "Connection")]
    pub(crate) request_timeout: Option<u32>,
    /// The version of the native protocol, which can only be 4
    #[arg(long, value_name = "VERSION", help_heading = "Connection")]
    pub(crate) protocol_version: Option<u8>,
    /// Refuse a server whose CQL is older than this
    #[arg(long, value_name = "VERSION", help_heading = "Connection")]
    pub(crate) cqlversion: Option<String>,
    /// Use TLS, and trust the certificates in $SSL_CERTFILE or in cqlshrc's certfile
    #[arg(long, help_heading = "Connection")]
    pub(crate) ssl: bool,
    #[command(flatten, next_help_heading = "Connection")]
    pub(crate) encryption: bench::Encryption,
}
