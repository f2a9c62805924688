//! How a connection between nodes begins: the format's name and version, a [`Hello`], and a welcome or a refusal.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use env::net::Network;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;
use uuid::Uuid;

use super::message::{Call, Failure, Outcome, from_json, json};
use super::wire::{self, Wire};
use crate::metadata::Control;

const FORMAT: ([u8; 8], u32) = (*b"HLNS-NET", 1);
const PATIENCE: Duration = Duration::from_secs(2);
/// Nothing else would show that the other end of a single call has gone.
const ANSWER_PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hello {
    /// `None` while the caller belongs to no cluster.
    pub cluster: Option<Uuid>,
    pub from: Uuid,
    /// Where the caller listens.
    pub address: SocketAddr,
    /// The node that it expects here, if it knows.
    pub to: Option<Uuid>,
}

/// The latest of the caller's generations that the node has heard of, or why it refuses.
type Welcome = Result<u64, String>;

pub fn refused(why: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why)
}

pub async fn dial(network: &dyn Network, address: SocketAddr, hello: &Hello) -> io::Result<(Wire, u64)> {
    let greet = async {
        let mut wire = Wire::new(network.connect(hello.address.ip(), address).await?);
        wire::put(&FORMAT, &mut wire.output);
        wire.send(hello).await?;
        let generation = wire.receive::<Welcome>().await?.map_err(refused)?;
        Ok((wire, generation))
    };
    timeout(PATIENCE, greet).await?
}

pub async fn answer(wire: &mut Wire, judge: impl FnOnce(&Hello) -> Welcome) -> io::Result<Hello> {
    let greet = async {
        let (name, version) = wire.receive::<([u8; 8], u32)>().await?;
        let why = if (name, version) == FORMAT {
            let hello = wire.receive().await?;
            match judge(&hello) {
                Ok(generation) => return wire.send(&Welcome::Ok(generation)).await.map(|()| hello),
                Err(why) => why,
            }
        } else {
            format!("the caller speaks version {version} of the protocol between nodes, and this node {}", FORMAT.1)
        };
        wire.send(&Welcome::Err(why.clone())).await?;
        Err(refused(why))
    };
    timeout(PATIENCE, greet).await?
}

/// Makes one call on a connection of its own, to a node that may not be a known member.
pub async fn ask_once<T: DeserializeOwned>(
    network: &dyn Network,
    address: SocketAddr,
    hello: &Hello,
    control: &Control,
) -> Result<T, Failure> {
    let ask = async {
        let (mut wire, _) = dial(network, address, hello).await?;
        wire.send(&(0_u32, 0_u64, Call::Control(json(control)))).await?;
        timeout(ANSWER_PATIENCE, wire.receive::<(u32, u64, Outcome)>()).await?
    };
    match ask.await {
        Ok((_, _, outcome)) => from_json(outcome),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(Failure::Failed(error.to_string())),
        Err(_) => Err(Failure::Silent),
    }
}
