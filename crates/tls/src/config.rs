//! rustls's configurations, made from the files as they are now.

use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, ServerConfig, SignatureScheme};

use crate::{ClientOptions, Identity, NodeOptions, ServerOptions, Suites, pem};

/// Both ends of a node.
pub struct NodeConfigs {
    pub inbound: Arc<ServerConfig>,
    pub outbound: Arc<ClientConfig>,
}

impl ServerOptions {
    pub(crate) fn load(&self) -> Result<Arc<ServerConfig>> {
        let clients = self.client_authorities.as_deref().map(client_verifier).transpose()?;
        server(self.identity.read()?, clients.unwrap_or_else(WebPkiClientVerifier::no_client_auth), &self.suites)
    }
}

impl NodeOptions {
    /// Fails if nodes that trust the same authorities would refuse this one.
    pub(crate) fn load(&self) -> Result<NodeConfigs> {
        let (inbound, outbound, now) = (self.inbound.read()?, self.outbound.read()?, UnixTime::now());
        let refusal = |Identity { certificate, .. }: &Identity| {
            format!("nodes that trust {} would refuse {}", self.authorities.display(), certificate.display())
        };
        let callers = client_verifier(&self.authorities)?;
        (server_verifier(&self.authorities, false)?)
            .verify_server_cert(&inbound.cert[0], &inbound.cert[1..], &Ipv4Addr::LOCALHOST.into(), &[], now)
            .with_context(|| refusal(&self.inbound))?;
        (callers.verify_client_cert(&outbound.cert[0], &outbound.cert[1..], now))
            .with_context(|| refusal(&self.outbound))?;
        Ok(NodeConfigs {
            inbound: server(inbound, callers, &self.suites)?,
            outbound: client(Some(outbound), server_verifier(&self.authorities, self.checks_address)?, &self.suites)?,
        })
    }
}

impl ClientOptions {
    pub fn load(&self) -> Result<Arc<ClientConfig>> {
        let identity = self.identity.as_ref().map(Identity::read).transpose()?;
        client(identity, server_verifier(&self.authorities, self.checks_address)?, &Suites::default())
    }
}

fn server(own: Arc<CertifiedKey>, clients: Arc<dyn ClientCertVerifier>, suites: &Suites) -> Result<Arc<ServerConfig>> {
    let builder = ServerConfig::builder_with_provider(suites.provider()).with_safe_default_protocol_versions()?;
    let mut config =
        builder.with_client_cert_verifier(clients).with_cert_resolver(Arc::new(SingleCertAndKey::from(own)));
    // A resumed session is not asked for its certificate again, and would outlive it.
    (config.session_storage, config.send_tls13_tickets) = (Arc::new(rustls::server::NoServerSessionStorage {}), 0);
    Ok(config.into())
}

fn client(
    own: Option<Arc<CertifiedKey>>,
    servers: Arc<dyn ServerCertVerifier>,
    suites: &Suites,
) -> Result<Arc<ClientConfig>> {
    let builder = ClientConfig::builder_with_provider(suites.provider()).with_safe_default_protocol_versions()?;
    let builder = builder.dangerous().with_custom_certificate_verifier(servers);
    Ok(Arc::new(match own {
        Some(own) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(own))),
        None => builder.with_no_client_auth(),
    }))
}

fn client_verifier(authorities: &Path) -> Result<Arc<dyn ClientCertVerifier>> {
    let provider = Suites::default().provider();
    Ok(WebPkiClientVerifier::builder_with_provider(pem::authorities(authorities)?, provider).build()?)
}

fn server_verifier(authorities: &Path, checks_address: bool) -> Result<Arc<dyn ServerCertVerifier>> {
    let provider = Suites::default().provider();
    let verifier = WebPkiServerVerifier::builder_with_provider(pem::authorities(authorities)?, provider).build()?;
    Ok(if checks_address { verifier } else { Arc::new(AnyName(verifier)) })
}

/// Takes a good certificate whomever it names. rustls looks at the name only once all else has passed.
#[derive(Debug)]
struct AnyName(Arc<WebPkiServerVerifier>);

impl ServerCertVerifier for AnyName {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.0.verify_server_cert(own, intermediates, name, ocsp, now) {
            Err(Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) => Ok(ServerCertVerified::assertion()),
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.0.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.0.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_verify_schemes()
    }
}
