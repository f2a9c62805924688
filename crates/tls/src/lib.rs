//! TLS for clients and between nodes, as wrappers of `env`'s listener and network. Nothing above them knows of it.
//!
//! ```text
//! options     which files hold the keys, and what is demanded of the other end
//! pem         reads those files
//! config      turns them into rustls's configurations
//! keeper      a thread that runs the handshakes of accepted connections, and reloads files that change
//! net         the wrappers
//! accepted    a connection that is handed out at once, and works once its handshake is over
//! authority   makes a cluster's certificates
//! ```

mod accepted;
mod authority;
mod config;
mod keeper;
mod net;
mod options;
mod pem;

pub use authority::{Authority, Holder};
pub use net::{ForClients, ForNodes};
pub use options::{ClientOptions, Identity, NodeOptions, ServerOptions, Suites};
pub use pem::authorities;
