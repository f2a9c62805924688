//! How a node becomes a member: it founds a cluster, or a seed lets it in.

use std::sync::Arc;
use std::time::Duration;

use env::Env;
use futures_util::future::join_all;
use model::error::ErrorKind;
use model::{CqlResult, invalid};
use openraft::type_config::alias::{LogIdOf, MembershipOf, StoredMembershipOf, VoteOf};
use tokio::time::sleep;

use super::change::moves_data;
use super::leader::Types;
use super::log::{MetadataLog, Record, Stored, random_id};
use super::{Change, Control, Member, Members, Metadata};
use crate::net::{Failure, Hello, ask_once};
use crate::ring::allocate;
use crate::{Coordinator, LocalNode, NodeConfig, OpenError, Tokens};

const RETRY_AFTER: Duration = Duration::from_millis(200);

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
    let own = &metadata.members[&local.host_id].tokens;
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
    let mut may_found = config.seeds.first().is_none_or(|&first| first == local.storage_address);
    for attempt in 0_u64.. {
        let answers =
            join_all(seeds.iter().map(|&seed| ask_once::<u64>(&*env.network, seed, hello, &Control::Load))).await;
        for (&seed, _) in seeds.iter().zip(answers).filter(|(_, answer)| !matches!(answer, Err(Failure::Silent))) {
            may_found = false;
            match ask_once(&*env.network, seed, hello, &Control::Join(local.clone(), tokens.clone())).await {
                Ok(metadata) => return Ok(Some(metadata)),
                Err(Failure::Failed(why)) => return Err(OpenError::Refused(seed, why)),
                Err(Failure::Silent) => {}
            }
        }
        if may_found {
            break;
        } else if attempt.is_multiple_of(150) {
            tracing::info!("waiting for a seed to let this node join: {seeds:?}");
        }
        sleep(RETRY_AFTER).await;
    }
    Ok(None)
}

/// The state of a leader that has committed a log of one entry, so that a new node waits for no election.
pub fn found(env: &Env, config: &NodeConfig, local: &LocalNode, mut stored: Stored) -> Stored {
    let founder = member(env, &Members::new(), local, &config.tokens.clone().unwrap_or_default());
    let vote = VoteOf::<Types>::new_committed(1, founder.id);
    let first = Some(LogIdOf::<Types>::new(*vote.leader_id(), 0));
    let voters = MembershipOf::<Types>::new_with_defaults(vec![[founder.id].into()], []);
    (stored.applied.last_log_id, stored.applied.last_membership) =
        (first, StoredMembershipOf::<Types>::new(first, voters));
    Stored { metadata: Some(Metadata::new(random_id(env), founder).into()), vote: Some(vote), purged: first, ..stored }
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
    pub(super) async fn admit(self: &Arc<Self>, node: LocalNode, tokens: Tokens) -> Result<Arc<Metadata>, Failure> {
        let admit = async {
            // A node by itself does not record where it listens.
            self.change(|metadata| Ok(self.moved(metadata).map(Change::Member))).await?;
            self.change(|metadata| self.judge(metadata, &node, &tokens)).await
        };
        match admit.await {
            Ok(()) => {
                self.tell_others().await;
                Ok(self.metadata())
            }
            Err(error) if *error.kind() == ErrorKind::Invalid => {
                tracing::warn!("the node at {} may not join: {error}", node.storage_address);
                Err(Failure::Failed(error.to_string()))
            }
            Err(_) => Err(Failure::Silent),
        }
    }

    fn judge(&self, metadata: &Metadata, node: &LocalNode, tokens: &Tokens) -> CqlResult<Option<Change>> {
        let (local, members) = (self.local(), &*metadata.members);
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
        } else if let Some(old) =
            members.values().find(|it| it.address == node.address || it.storage_address == node.storage_address)
        {
            let (address, id) = (old.address.ip(), old.id);
            return Err(invalid!("{address} is node {id}, whose data it does not have; a node cannot be replaced"));
        }
        let new = member(self.env(), members, node, tokens);
        if let Some(owner) =
            members.values().find(|member| member.tokens.iter().any(|token| new.tokens.contains(token)))
        {
            return Err(invalid!("one of its tokens belongs to {}", owner.address.ip()));
        }
        let mut after = members.clone();
        after.insert(new.id, new.clone());
        let mut keyspaces = metadata.schema.keyspaces().filter(|keyspace| !keyspace.tables.is_empty());
        match keyspaces.find(|it| moves_data((members, &it.replication), (&after, &it.replication))) {
            Some(keyspace) => Err(invalid!(
                "it would own part of keyspace {}, and data cannot be moved between nodes; add nodes before tables",
                keyspace.name
            )),
            None => Ok(Some(Change::Member(new))),
        }
    }
}
