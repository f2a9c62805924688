//! Which files hold the keys, and what is demanded of the other end.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::{ProtocolVersion, SupportedCipherSuite};

/// The names in a folder of keys, which are those of a Kubernetes secret.
pub const CERTIFICATE: &str = "tls.crt";
pub const KEY: &str = "tls.key";
pub const AUTHORITY: &str = "ca.crt";

/// A chain of certificates, its holder's first, and the private key. They may be in one file.
#[derive(Clone, Debug)]
pub struct Identity {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

impl Identity {
    pub fn in_folder(folder: &Path) -> Self {
        Self { certificate: folder.join(CERTIFICATE), key: folder.join(KEY) }
    }
}

/// For the CQL port.
#[derive(Clone, Debug)]
pub struct ServerOptions {
    pub identity: Identity,
    /// If given, a client must have a certificate from one of these authorities.
    pub client_authorities: Option<PathBuf>,
    /// Whether clients without TLS are served too.
    pub is_optional: bool,
    pub suites: Suites,
}

impl ServerOptions {
    pub fn new(identity: Identity) -> Self {
        Self { identity, client_authorities: None, is_optional: false, suites: Suites::default() }
    }

    pub fn in_folder(folder: &Path) -> Self {
        Self::new(Identity::in_folder(folder))
    }

    pub(crate) fn files(&self) -> Vec<PathBuf> {
        [&self.identity.certificate, &self.identity.key].into_iter().chain(&self.client_authorities).cloned().collect()
    }
}

/// Between nodes. Whoever has a certificate from one of the `authorities` counts as a node.
#[derive(Clone, Debug)]
pub struct NodeOptions {
    pub inbound: Identity,
    pub outbound: Identity,
    pub authorities: PathBuf,
    /// Whether the other end's certificate must name its address, whichever of the two calls.
    pub checks_address: bool,
    pub suites: Suites,
}

impl NodeOptions {
    pub fn in_folder(folder: &Path) -> Self {
        Self::new(Identity::in_folder(folder), folder.join(AUTHORITY))
    }

    pub fn new(inbound: Identity, authorities: PathBuf) -> Self {
        Self { outbound: inbound.clone(), inbound, authorities, checks_address: false, suites: Suites::default() }
    }

    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let Self { inbound, outbound, authorities, .. } = self;
        [&inbound.certificate, &inbound.key, &outbound.certificate, &outbound.key, authorities].map(Clone::clone).into()
    }
}

/// For calling a server.
#[derive(Clone, Debug)]
pub struct ClientOptions {
    pub authorities: PathBuf,
    pub identity: Option<Identity>,
    /// Whether the server's certificate must name its address.
    pub checks_address: bool,
}

/// The cipher suites on offer, and with them the versions of TLS. By default all that rustls has.
#[derive(Clone, Debug)]
pub struct Suites(Vec<SupportedCipherSuite>);

impl Default for Suites {
    fn default() -> Self {
        Self(aws_lc_rs::DEFAULT_CIPHER_SUITES.to_vec())
    }
}

impl Suites {
    /// Keeps those with one of these IANA names.
    pub fn keep_named(&mut self, names: &[String]) -> Result<()> {
        self.0.retain(|it| it.suite().as_str().is_some_and(|name| names.contains(&name.replace("TLS13_", "TLS_"))));
        ensure!(!self.0.is_empty(), "none of these is supported: a suite needs GCM or ChaCha20, and forward secrecy");
        Ok(())
    }

    /// Keeps those of these versions, named as in Java.
    pub fn keep_versions(&mut self, names: &[String]) -> Result<()> {
        self.0.retain(|suite| {
            let version = if suite.version().version == ProtocolVersion::TLSv1_3 { "TLSv1.3" } else { "TLSv1.2" };
            names.iter().any(|name| name == version || name == "TLS")
        });
        ensure!(!self.0.is_empty(), "no cipher suite is left; there are TLSv1.2 and TLSv1.3");
        Ok(())
    }

    pub(crate) fn provider(&self) -> Arc<CryptoProvider> {
        CryptoProvider { cipher_suites: self.0.clone(), ..aws_lc_rs::default_provider() }.into()
    }
}
