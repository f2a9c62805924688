//! Makes certificates: an authority's own, and those that it gives to nodes or clients.

use std::fs;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
};

use crate::options::{AUTHORITY, CERTIFICATE, KEY};
use crate::pem;

const DAY: Duration = Duration::from_hours(24);
const AUTHORITY_DAYS: u16 = 7305;

/// Nodes and clients have separate authorities, so that no client can pass for a node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    Node,
    Client,
}

pub struct Authority {
    holder: Holder,
    issuer: Issuer<'static, KeyPair>,
    /// The file with its certificate, and any others that are trusted with it.
    pub certificate: PathBuf,
}

impl Authority {
    /// The one that is kept in `folder`, which is made if there is none.
    pub fn open(folder: &Path, holder: Holder) -> Result<Self> {
        let name = if holder == Holder::Node { "ca" } else { "client-ca" };
        let [certificate, key_file] = ["crt", "key"].map(|ending| folder.join(format!("{name}.{ending}")));
        let is_new = !certificate.exists() && !key_file.exists();
        let key = match is_new {
            true => KeyPair::generate()?,
            false => KeyPair::try_from(&pem::key(&key_file)?).with_context(|| format!("in {}", key_file.display()))?,
        };
        // The name follows from the key, so that it need not be parsed out of the certificate.
        let mut params = CertificateParams::default();
        let subject = format!("Helenus authority {}", hex::encode(&params.key_identifier(&key)[..8]));
        describe(&mut params, &subject, AUTHORITY_DAYS);
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        if is_new {
            write(&key_file, &key.serialize_pem(), 0o600)?;
            write(&certificate, &params.self_signed(&key)?.pem(), 0o644)?;
        }
        let is_ours = |found: &[u8]| found.windows(subject.len()).any(|bytes| bytes == subject.as_bytes());
        ensure!(
            pem::certificates(&certificate)?.iter().any(|found| is_ours(found)),
            "{} was not made by this command with {}",
            certificate.display(),
            key_file.display()
        );
        Ok(Self { holder, issuer: Issuer::new(params, key), certificate })
    }

    /// Puts a new key and its certificate in `folder`, in place of any there. `names` are addresses or host names.
    pub fn issue(&self, names: &[String], days: u16, folder: &Path) -> Result<()> {
        let (mut params, key) = (CertificateParams::new(names)?, KeyPair::generate()?);
        describe(&mut params, names.first().context("a certificate needs a name")?, days);
        params.is_ca = IsCa::ExplicitNoCa;
        params.use_authority_key_identifier_extension = true;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
        params.extended_key_usages.extend((self.holder == Holder::Node).then_some(ExtendedKeyUsagePurpose::ServerAuth));
        write(&folder.join(KEY), &key.serialize_pem(), 0o600)?;
        write(&folder.join(CERTIFICATE), &params.signed_by(&key, &self.issuer)?.pem(), 0o644)
    }

    /// Has the holder of `folder` trust this authority.
    pub fn introduce(&self, folder: &Path) -> Result<()> {
        write(&folder.join(AUTHORITY), &pem::read(&self.certificate)?, 0o644)
    }
}

/// It is valid since yesterday, for the sake of clocks that are behind.
fn describe(params: &mut CertificateParams, name: &str, days: u16) {
    let now = SystemTime::now();
    (params.not_before, params.not_after) = ((now - DAY).into(), (now + DAY * days.into()).into());
    params.distinguished_name.push(DnType::CommonName, name);
}

/// Replaces the file at one stroke.
fn write(path: &Path, text: &str, mode: u32) -> Result<()> {
    let (draft, mut options) = (path.with_added_extension("new"), fs::File::options());
    let mut write = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        // One that was left behind may be open to others.
        let _ = fs::remove_file(&draft);
        let mut file = options.write(true).create_new(true).mode(mode).open(&draft)?;
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        fs::rename(&draft, path)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
