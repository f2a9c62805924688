//! How a node becomes a member: it founds a cluster, or a seed lets it in.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use env::Env;
use futures_util::future::join_all;
use model::error::ErrorKind;
use model::{CqlResult, invalid};
use serde::{Deserialize, Serialize};
use tokio::time::sleep;

use super::log::{MetadataLog, Record, Stored, random_id};
use super::{Change, Control, Goal, Member, Members, Metadata, Turn};
use crate::net::{Failure, Hello, ask_once};
use crate::ring::allocate;
use crate::{Coordinator, LocalNode, NodeConfig, OpenError, Tokens};

const RETRY_AFTER: Duration = Duration::from_millis(200);

#[derive(Clone, Serialize, Deserialize)]
pub struct Applicant {
    node: LocalNode,
    tokens: Tokens,
    replaces: Option<IpAddr>,
}

/// The metadata, or else what the node has to wait for.
type Admission = Result<Arc<Metadata>, String>;

/// Gives the metadata of the cluster that the node is in, once it is in one.
pub async fn enter(
    env: &Env,
    config: &NodeConfig,
    local: &LocalNode,
    log: &mut MetadataLog,
) -> Result<Arc<Metadata>, OpenError> {
    if log.stored.metadata.is_none() {
        let tokens = config.tokens.clone().unwrap_or_default();
        let stored = match join(env, config, local, &tokens).await? {
            Some(metadata) => Stored { metadata: Some(metadata), ..log.stored.clone() },
            None => found(env, config, local, log.stored.clone()),
        };
        log.append(Record::Start(stored.into()))?;
    }
    let metadata = log.stored.metadata.clone().expect("it is a member now");
    let own = &metadata.members.get(&local.host_id).ok_or(OpenError::Departed)?.tokens;
    let texts = |tokens: &[_]| Vec::from_iter(tokens.iter().map(|&it| local.partitioner.token_text(it))).join(",");
    let (setting, stored, given) = match &config.tokens {
        Some(Tokens::Count(count)) => ("number of tokens", own.len().to_string(), count.to_string()),
        Some(Tokens::Given(given)) => ("tokens", texts(own), texts(given)),
        None => return Ok(metadata),
    };
    if stored == given { Ok(metadata) } else { Err(OpenError::Changed { setting, stored, given }) }
}

/// `None` if this node is to found the cluster.
async fn join(
    env: &Env,
    config: &NodeConfig,
    local: &LocalNode,
    tokens: &Tokens,
) -> Result<Option<Arc<Metadata>>, OpenError> {
    let hello = &Hello { cluster: None, from: local.host_id, address: local.storage_address, to: None };
    let seeds = Vec::from_iter(config.seeds.iter().copied().filter(|&seed| seed != local.storage_address));
    let mut may_found = config.replace.is_none() && config.seeds.first().is_none_or(|&it| it == local.storage_address);
    let application =
        &Control::Join(Applicant { node: local.clone(), tokens: tokens.clone(), replaces: config.replace });
    let mut obstacle = String::new();
    for attempt in 0_u64.. {
        let answers =
            join_all(seeds.iter().map(|&seed| ask_once::<u64>(&*env.network, seed, hello, &Control::Load))).await;
        for (&seed, _) in seeds.iter().zip(answers).filter(|(_, answer)| !matches!(answer, Err(Failure::Silent))) {
            may_found = false;
            match ask_once::<Admission>(&*env.network, seed, hello, application).await {
                Ok(Ok(metadata)) => return Ok(Some(metadata)),
                Ok(Err(why)) if why != obstacle => {
                    tracing::info!("waiting to join: {why}");
                    obstacle = why;
                }
                Ok(Err(_)) => {}
                Err(Failure::Failed(why)) => return Err(OpenError::Refused(seed, why)),
                Err(Failure::Silent) => {}
            }
        }
        if may_found {
            break;
        } else if attempt.is_multiple_of(150) && obstacle.is_empty() {
            tracing::info!("waiting for a seed to let this node join: {seeds:?}");
        }
        sleep(RETRY_AFTER).await;
    }
    Ok(None)
}

pub fn found(env: &Env, config: &NodeConfig, local: &LocalNode, stored: Stored) -> Stored {
    let founder = member(env, &Members::new(), local, &config.tokens.clone().unwrap_or_default());
    Stored { metadata: Some(Metadata::new(random_id(env), founder).into()), ..stored.led_by(local.host_id, 1, 0) }
}

fn member(env: &Env, members: &Members, node: &LocalNode, tokens: &Tokens) -> Member {
    let LocalNode { host_id: id, address, storage_address, data_center, rack, .. } = node.clone();
    let new = Member { id, address, storage_address, data_center, rack, tokens: Vec::new() };
    let tokens = match tokens {
        Tokens::Count(count) => allocate(members, &new, usize::from(*count), node.partitioner, &*env.random),
        Tokens::Given(tokens) => tokens.clone(),
    };
    Member { tokens, ..new }
}

impl Coordinator {
    pub(super) async fn admit(self: &Arc<Self>, applicant: Applicant) -> Result<Admission, Failure> {
        let (node, mut obstacle) = (&applicant.node, None);
        let admit = async {
            // A node by itself does not record where it listens.
            self.change(|metadata| Ok(self.moved(metadata).map(Change::Member))).await?;
            self.change(|metadata| {
                let Some(goal) = self.judge(metadata, &applicant)? else { return Ok(None) };
                let change = Change::Turn(Turn::Begin(goal));
                obstacle = self.obstacle(metadata, &change, false)?;
                Ok(obstacle.is_none().then_some(change))
            })
            .await
        };
        match admit.await {
            Ok(()) if let Some(why) = obstacle => Ok(Err(why)),
            Ok(()) => {
                self.tell_others().await;
                Ok(Ok(self.metadata()))
            }
            Err(error) if *error.kind() == ErrorKind::Invalid => {
                tracing::warn!("the node at {} may not join: {error}", node.storage_address);
                Err(Failure::Failed(error.to_string()))
            }
            Err(_) => Err(Failure::Silent),
        }
    }

    /// `None` if it is a member already.
    fn judge(&self, metadata: &Metadata, applicant: &Applicant) -> CqlResult<Option<Goal>> {
        let (Applicant { node, tokens, replaces }, local, members) = (applicant, self.local(), &*metadata.members);
        if node.cluster_name != local.cluster_name {
            return Err(invalid!(
                "its cluster's name is '{}', and this one's '{}'",
                node.cluster_name,
                local.cluster_name
            ));
        } else if node.partitioner != local.partitioner {
            return Err(invalid!("the cluster uses {}", local.partitioner.class_name()));
        } else if [node, local].iter().any(|node| node.storage_address.ip().is_unspecified()) {
            return Err(invalid!("each node of a cluster must listen on an address of its own, not on all"));
        } else if let Some(known) = members.get(&node.host_id) {
            // It did not hear that it was let in.
            let is_same = (&known.data_center, &known.rack) == (&node.data_center, &node.rack);
            return if is_same {
                Ok(None)
            } else {
                Err(invalid!("it has joined in {} {}", known.data_center, known.rack))
            };
        } else if metadata.departed.contains(&node.host_id) {
            return Err(invalid!("its join was aborted; start it with an empty data folder"));
        }
        let replaced = replaces.map(|address| self.to_replace(metadata, address, node)).transpose()?;
        let mut staying = members.values().filter(|member| Some(*member) != replaced);
        if let Some(old) = staying.find(|it| it.address == node.address || it.storage_address == node.storage_address) {
            let (address, id) = (old.address.ip(), old.id);
            return Err(invalid!(
                "{address} is node {id}, whose data it does not have; pass --replace-address {address} to take its place"
            ));
        } else if let Some(old) = replaced {
            return Ok(Some(Goal::Replace(
                old.id,
                member(self.env(), members, node, &Tokens::Given(old.tokens.clone())),
            )));
        }
        // It will have to wait, so the work of choosing tokens would be wasted.
        let tokens = if metadata.movement.is_some() { &Tokens::Given(Vec::new()) } else { tokens };
        let new = member(self.env(), members, node, tokens);
        match members.values().find(|member| member.tokens.iter().any(|token| new.tokens.contains(token))) {
            Some(owner) => Err(invalid!("one of its tokens belongs to {}", owner.address.ip())),
            None => Ok(Some(Goal::Join(new))),
        }
    }

    fn to_replace<'a>(&self, metadata: &'a Metadata, address: IpAddr, by: &LocalNode) -> CqlResult<&'a Member> {
        let there = metadata.owners_before().filter(|member| member.address.ip() == address);
        let is_dead = |member: &&Member| self.peer(member.id).is_some_and(|peer| !peer.is_up());
        match there.max_by_key(is_dead) {
            None => Err(invalid!("no member has the address {address}")),
            Some(old) if old.data_center != by.data_center => {
                Err(invalid!("{address} is in data center {}, and its replacement must be too", old.data_center))
            }
            Some(old) => Ok(old),
        }
    }
}
