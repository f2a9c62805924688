//! The flags with which a command reaches a node over TLS.

use std::path::PathBuf;

use anyhow::Result;
use scylla::client::session_builder::SessionBuilder;
use tls::{ClientOptions, Identity};

#[derive(Clone, Default, clap::Args)]
pub struct Encryption {
    /// Use TLS, and trust the authorities in this PEM file
    #[arg(long, value_name = "FILE", env = "HELENUS_TLS_CA")]
    tls_ca: Option<PathBuf>,
    /// Show the tls.crt and tls.key in this folder, to a node that demands a certificate
    #[arg(long, value_name = "DIR", env = "HELENUS_TLS_IDENTITY", requires = "tls_ca")]
    tls_identity: Option<PathBuf>,
    /// Accept a certificate from those authorities even if it does not name the node's IP address
    #[arg(long, env = "HELENUS_TLS_ANY_NAME", value_parser = clap::builder::BoolishValueParser::new())]
    tls_any_name: bool,
}

impl Encryption {
    pub fn apply(&self, session: SessionBuilder) -> Result<SessionBuilder> {
        let Some(authorities) = self.tls_ca.clone() else { return Ok(session) };
        let identity = self.tls_identity.as_deref().map(Identity::in_folder);
        let config = ClientOptions { authorities, identity, checks_address: !self.tls_any_name }.load()?;
        Ok(session.tls_context(Some(config)))
    }
}
