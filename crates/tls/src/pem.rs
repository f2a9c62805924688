//! Certificates and keys in PEM files. Every error names its file.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rustls::RootCertStore;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;

use crate::{Identity, Suites};

/// The file's text, without the indentation that pasting from YAML leaves.
pub fn read(path: &Path) -> Result<String> {
    let text = env::read_text(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(!text.is_empty(), "{} is empty", path.display());
    ensure!(
        text.contains("-----BEGIN "),
        "{} is not a PEM file; `openssl pkcs12 -nodes` makes one of a PKCS#12 keystore",
        path.display()
    );
    Ok(text.lines().flat_map(|line| [line.trim(), "\n"]).collect())
}

fn sections<T: PemObject>(text: &str, path: &Path) -> Result<Vec<T>> {
    match T::pem_slice_iter(text.as_bytes()).collect() {
        Ok(found) => Ok(found),
        Err(pem::Error::MissingSectionEnd { .. }) => bail!("{} is cut short: an END line is missing", path.display()),
        Err(_) => bail!("{} is damaged: it needs base64 between BEGIN and END lines of their own", path.display()),
    }
}

pub fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let found = sections(&read(path)?, path)?;
    ensure!(!found.is_empty(), "{} holds no certificate", path.display());
    Ok(found)
}

pub fn key(path: &Path) -> Result<PrivateKeyDer<'static>> {
    let text = read(path)?;
    ensure!(
        !text.contains("BEGIN ENCRYPTED PRIVATE KEY") && !text.contains("Proc-Type: 4,ENCRYPTED"),
        "the key in {} has a password; `openssl pkey` removes it",
        path.display()
    );
    sections(&text, path)?.into_iter().next().with_context(|| format!("{} holds no private key", path.display()))
}

pub fn authorities(path: &Path) -> Result<Arc<RootCertStore>> {
    let mut roots = RootCertStore::empty();
    for certificate in certificates(path)? {
        roots.add(certificate).with_context(|| format!("{} holds a bad certificate", path.display()))?;
    }
    Ok(roots.into())
}

impl Identity {
    pub fn read(&self) -> Result<Arc<CertifiedKey>> {
        let (chain, key) = (certificates(&self.certificate)?, key(&self.key)?);
        let (chain_path, key_path) = (self.certificate.display(), self.key.display());
        match CertifiedKey::from_der(chain, key, &Suites::default().provider()) {
            Ok(pair) => Ok(pair.into()),
            Err(rustls::Error::InconsistentKeys(_)) => {
                bail!("the key in {key_path} is not that of the first certificate in {chain_path}")
            }
            Err(error @ rustls::Error::InvalidCertificate(_)) => {
                bail!("{chain_path} must start with an X.509 certificate of version 3: {error}")
            }
            Err(_) => bail!("the key in {key_path} must be RSA of 2,048 to 4,096 bits, P-256, P-384 or Ed25519"),
        }
    }
}
