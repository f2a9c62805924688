//! Login and encryption in cassandra.yaml. What cannot be honoured stops the start, unless ours is the stricter way.

use std::path::PathBuf;

use anyhow::{Result, bail};
use tls::{Identity, NodeOptions, ServerOptions, Suites};

use super::document::{Section, Setting};
use super::units::{boolean, number, text};
use super::{Args, Reader};

/// The classes that do no more than Helenus does.
const HARMLESS: [(&str, &[&str]); 5] = [
    ("role_manager", &["CassandraRoleManager"]),
    ("network_authorizer", &["AllowAllNetworkAuthorizer", "CassandraNetworkAuthorizer"]),
    ("cidr_authorizer", &["AllowAllCIDRAuthorizer"]),
    ("internode_authenticator", &["AllowAllInternodeAuthenticator"]),
    ("crypto_provider", &["DefaultCryptoProvider", "JREProvider"]),
];

/// Sections that must not be enabled, with their keys.
const MISSING: [(&str, &str, &str); 2] = [
    (
        "transparent_data_encryption_options",
        "enabled chunk_length_kb cipher key_alias iv_length key_provider",
        "Helenus does not encrypt its files; use an encrypted volume, and turn this off",
    ),
    (
        "audit_logging_options",
        "enabled logger audit_logs_dir included_keyspaces excluded_keyspaces included_categories excluded_categories \
         included_users excluded_users roll_cycle block max_queue_weight max_log_size archive_command \
         max_archive_retries allow_nodetool_archive_command",
        "Helenus keeps no audit log",
    ),
];

const TLS_KEYS: &str = "enabled optional internode_encryption keystore keystore_password outbound_keystore \
    outbound_keystore_password truststore truststore_password require_client_auth require_endpoint_verification \
    ssl_context_factory protocol accepted_protocols cipher_suites algorithm store_type \
    enable_legacy_ssl_storage_port legacy_ssl_storage_port_enabled";

fn class_among(setting: &Setting, classes: &[&str]) -> Result<usize> {
    let (class, _) = setting.class()?;
    let refusal = || setting.error(format!("{class} cannot be honoured; Helenus has {}", classes.join(" and ")));
    classes.iter().position(|&it| it == class).ok_or_else(refusal)
}

fn refuse(section: &mut Section, key: &str, value: bool, why: &str) -> Result<()> {
    section.get(key, |text| if boolean(text)? == value { bail!("{why}") } else { Ok(()) }).map(drop)
}

impl Reader<'_> {
    pub fn security(&mut self, args: &mut Args) -> Result<()> {
        for (key, classes) in HARMLESS {
            self.file.take(key).map(|setting| class_among(&setting, classes)).transpose()?;
        }
        for (key, known, why) in MISSING {
            self.file.take(key).map(|it| refuse(&mut it.section(known)?, "enabled", true, why)).transpose()?;
        }
        refuse(&mut self.file, "start_native_transport", false, "the CQL port is the only way to run a node")?;
        refuse(&mut self.file, "partition_denylist_enabled", true, "Helenus has no denylist")?;
        self.login(args)?;
        if let Some(options) = self.file.take("client_encryption_options") {
            self.client_tls(&options, args)?;
        }
        if let Some(options) = self.file.take_either("server_encryption_options", "encryption_options")? {
            self.internode_tls(&options, args)?;
        }
        Ok(())
    }

    fn login(&mut self, args: &mut Args) -> Result<()> {
        let (authenticator, authorizer) = (self.file.take("authenticator"), self.file.take("authorizer"));
        if self.is_given(&["auth"]) {
            return Ok(());
        }
        let is_on = |it: &Option<Setting>, classes| it.as_ref().map_or(Ok(0), |it| class_among(it, classes));
        args.auth = is_on(&authenticator, &["AllowAllAuthenticator", "PasswordAuthenticator"])? == 1;
        args.permits_all = is_on(&authorizer, &["AllowAllAuthorizer", "CassandraAuthorizer"])? == 0;
        match authorizer.filter(|_| !args.auth && !args.permits_all) {
            Some(authorizer) => Err(authorizer.error("it needs `authenticator: PasswordAuthenticator`")),
            None => Ok(()),
        }
    }

    fn client_tls(&mut self, setting: &Setting, args: &mut Args) -> Result<()> {
        let mut section = TlsSection::new(setting)?;
        let (is_enabled, is_optional) = (section.is_set("enabled")?, section.is_set("optional")?);
        let mut options = match args.tls.client_folder() {
            Some(folder) => ServerOptions::in_folder(folder),
            None if is_enabled || is_optional => match section.identity("keystore") {
                Ok(identity) => ServerOptions::new(identity),
                Err(error) if is_enabled => return Err(error),
                // Cassandra too offers TLS here only if it has keys.
                Err(_) => {
                    self.unused.push(setting.key.clone());
                    return Ok(());
                }
            },
            None => return Ok(()),
        };
        if !self.is_given(&["client_tls_optional"]) {
            args.tls.client_tls_optional = is_optional && (is_enabled || args.tls.client_folder().is_none());
        }
        if section.is_set("require_client_auth")? && args.tls.client_ca.is_none() {
            options.client_authorities = Some(section.authorities()?);
        }
        refuse(&mut section.keys, "require_endpoint_verification", true, "a client's address is not verified")?;
        let is_same = |text: &str| match number::<u16>(text)? == args.port {
            true => Ok(()),
            false => bail!("there is one CQL port; `optional: true` lets it serve clients with and without TLS"),
        };
        self.file.get("native_transport_port_ssl", is_same)?;
        options.suites = section.suites()?;
        args.tls.for_clients = Some(options);
        Ok(())
    }

    fn internode_tls(&mut self, setting: &Setting, args: &mut Args) -> Result<()> {
        let mut section = TlsSection::new(setting)?;
        let is_on = |text: &str| match &*text.to_lowercase() {
            "none" => Ok(false),
            "all" | "dc" | "rack" => Ok(true),
            _ => bail!("expected none, all, dc or rack"),
        };
        let is_enabled = section.keys.get("internode_encryption", is_on)?.unwrap_or(false);
        let mut options = match args.tls.node_folder() {
            Some(folder) => NodeOptions::in_folder(folder),
            None if is_enabled => {
                let mut options = NodeOptions::new(section.identity("keystore")?, section.authorities()?);
                if section.keys.clone().take("outbound_keystore").is_some() {
                    options.outbound = section.identity("outbound_keystore")?;
                }
                options
            }
            None => return Ok(()),
        };
        if section.is_set("optional")? {
            self.unused.push(format!("{}.optional", setting.key));
        }
        options.checks_address = section.is_set("require_endpoint_verification")?;
        options.suites = section.suites()?;
        args.tls.for_nodes = Some(options);
        Ok(())
    }
}

/// `client_encryption_options` or `server_encryption_options`.
struct TlsSection<'a> {
    whole: &'a Setting,
    keys: Section,
}

impl<'a> TlsSection<'a> {
    fn new(whole: &'a Setting) -> Result<Self> {
        Ok(Self { whole, keys: whole.section(TLS_KEYS)? })
    }

    fn is_set(&mut self, key: &str) -> Result<bool> {
        Ok(self.keys.get(key, boolean)?.unwrap_or(false))
    }

    fn file<T>(&mut self, key: &str, read: impl FnOnce(PathBuf) -> Result<T>) -> Result<T> {
        if let Some(factory) = self.keys.take("ssl_context_factory") {
            class_among(&factory, &["PEMBasedSslContextFactory", "DefaultSslContextFactory"])?;
            if let (_, Some(parameters)) = factory.class()? {
                return Err(parameters.error("put keys in PEM files, and name those as keystore and truststore"));
            }
        }
        self.keys.get(key, |path| read(path.into()))?.ok_or_else(|| self.whole.error(format!("{key} is missing")))
    }

    /// A keystore holds both the key and the certificates.
    fn identity(&mut self, key: &str) -> Result<Identity> {
        self.file(key, |path| {
            let identity = Identity { certificate: path.clone(), key: path };
            identity.read().map(|_| identity)
        })
    }

    fn authorities(&mut self) -> Result<PathBuf> {
        self.file("truststore", |path| tls::authorities(&path).map(|_| path))
    }

    fn suites(&mut self) -> Result<Suites> {
        let mut suites = Suites::default();
        if let Some(names) = self.keys.take("cipher_suites") {
            suites.keep_named(&names.parse_each(text)?).map_err(|why| names.error(why))?;
        }
        let lists = ["protocol", "accepted_protocols"].map(|key| self.keys.take(key));
        let versions = lists.iter().flatten().map(|list| list.parse_each(text)).collect::<Result<Vec<_>>>()?;
        if let Some(last) = lists.iter().flatten().last() {
            // `protocol: TLS` stands for all versions only where none are listed.
            let named = versions.concat().into_iter().filter(|it: &String| it != "TLS" || lists[1].is_none());
            suites.keep_versions(&Vec::from_iter(named)).map_err(|why| last.error(why))?;
        }
        Ok(suites)
    }
}
