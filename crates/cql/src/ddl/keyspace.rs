//! CREATE and ALTER KEYSPACE.

use std::collections::BTreeMap;

use model::schema::{Keyspace, OptionMap, Replication, SchemaCommand};
use model::{CqlError, CqlResult, invalid};

use super::options::{Reader, class_name, unknown_class};
use super::{Context, Planned, already_exists, config, unless};
use crate::syntax::ast::Properties;

const FACTOR: &str = "replication_factor";
const PACKAGE: &str = "org.apache.cassandra.locator.";

pub fn check_properties(properties: &Properties) -> CqlResult<()> {
    let reader = Reader(properties);
    reader.allow_only(&["durable_writes", "replication"])?;
    match reader.map("replication")? {
        Some(options) if !options.is_empty() && !options.contains_key("class") => {
            Err(config!("Missing replication strategy class"))
        }
        _ => Ok(()),
    }
}

pub fn create(
    name: &str,
    if_not_exists: bool,
    properties: &Properties,
    context: &Context,
    warnings: &mut Vec<String>,
) -> Planned {
    check_properties(properties)?;
    let reader = Reader(properties);
    let options = reader.map("replication")?.ok_or_else(|| invalid!("Missing mandatory option 'replication'"))?;
    if context.catalog.keyspace(name).is_some() {
        return unless(if_not_exists, already_exists(name, ""));
    }
    let durable_writes = reader.boolean("durable_writes")?.unwrap_or(true);
    let replication = replication(name, options.clone(), None, context)?;
    warn_of_too_few_nodes(name, &replication, context, warnings);
    Ok(Some(SchemaCommand::PutKeyspace { name: name.into(), replication, durable_writes }))
}

pub fn alter(old: &Keyspace, properties: &Properties, context: &Context, warnings: &mut Vec<String>) -> Planned {
    let reader = Reader(properties);
    let durable_writes = reader.boolean("durable_writes")?.unwrap_or(old.durable_writes);
    let replication = match reader.map("replication")?.filter(|options| !options.is_empty()) {
        Some(options) => replication(&old.name, options.clone(), Some(&old.replication), context)?,
        None => old.replication.clone(),
    };
    warn_of_too_few_nodes(&old.name, &replication, context, warnings);
    if replica_count(&replication) > replica_count(&old.replication) {
        warnings.push(
            "When increasing replication factor you need to run a full (-full) repair to distribute the data.".into(),
        );
    }
    let changed = replication != old.replication || durable_writes != old.durable_writes;
    Ok(changed.then(|| SchemaCommand::PutKeyspace { name: old.name.clone(), replication, durable_writes }))
}

fn replication(
    keyspace: &str,
    mut options: OptionMap,
    old: Option<&Replication>,
    context: &Context,
) -> CqlResult<Replication> {
    let class = options.remove("class").ok_or_else(|| config!("Missing replication strategy class"))?;
    let class = class_name(&class, PACKAGE);
    let unrecognized =
        |option: &str| config!("Unrecognized strategy option {{{option}}} passed to {class} for keyspace {keyspace}");
    let default_factor = if let Some(Replication::Simple { factor }) = old { *factor } else { 1 };
    let factor = options.remove(FACTOR).map(|text| parse_factor(&text)).transpose();
    match class {
        "SimpleStrategy" => {
            let factor = factor?.unwrap_or(default_factor);
            options.keys().next().map_or(Ok(Replication::Simple { factor }), |option| Err(unrecognized(option)))
        }
        "NetworkTopologyStrategy" => {
            let everywhere = factor?.or(options.is_empty().then_some(default_factor));
            let factors = data_center_factors(options, everywhere, old, context)?;
            match factors.keys().find(|name| !context.data_centers.contains_key(*name)) {
                Some(unknown) => Err(unrecognized(unknown)),
                None => Ok(Replication::NetworkTopology { factors }),
            }
        }
        "LocalStrategy" => {
            Err(invalid!("Unable to use given strategy class: LocalStrategy is reserved for internal use."))
        }
        "OldNetworkTopologyStrategy" => Err(config!(
            "The support for the OldNetworkTopologyStrategy has been removed in C* version 4.0. \
             The keyspace strategy should be switch to NetworkTopologyStrategy"
        )),
        _ => Err(unknown_class("replication strategy", class, PACKAGE)),
    }
}

/// `everywhere` is for the data centers that neither `named` nor the `old` replication gives a factor.
fn data_center_factors(
    named: OptionMap,
    everywhere: Option<u32>,
    old: Option<&Replication>,
    context: &Context,
) -> CqlResult<BTreeMap<String, u32>> {
    let mut factors = BTreeMap::new();
    if let Some(factor) = everywhere {
        factors.extend(context.data_centers.keys().map(|name| (name.clone(), factor)));
        if let Some(Replication::NetworkTopology { factors: old }) = old {
            factors.extend(old.clone());
        }
    }
    for (name, text) in named {
        factors.insert(name, parse_factor(&text)?);
    }
    factors.retain(|_, factor| *factor > 0);
    if factors.is_empty() {
        Err(config!("Configuration for at least one datacenter must be present"))
    } else {
        Ok(factors)
    }
}

/// `replicas`, or `replicas/transient`.
fn parse_factor(text: &str) -> CqlResult<u32> {
    let number = |text: &str| text.parse::<i32>().map_err(|_| config!("For input string: \"{text}\""));
    let (replicas, transient) = text.split_once('/').unwrap_or((text, "0"));
    let replicas = number(replicas)?;
    if number(transient)? != 0 {
        return Err(CqlError::config("Transient replication is not enabled on this node"));
    }
    u32::try_from(replicas).map_err(|_| config!("Replication factor must be non-negative, found {replicas}"))
}

fn replica_count(replication: &Replication) -> u64 {
    match replication {
        Replication::Local => 1,
        Replication::Simple { factor } => u64::from(*factor),
        Replication::NetworkTopology { factors } => factors.values().copied().map(u64::from).sum(),
    }
}

fn warn_of_too_few_nodes(keyspace: &str, replication: &Replication, context: &Context, warnings: &mut Vec<String>) {
    let mut check = |factor: u32, nodes: u32, place: &str| {
        if factor > nodes {
            warnings.push(format!(
                "Your replication factor {factor} for keyspace {keyspace} is higher than the number of nodes {nodes}{place}"
            ));
        }
    };
    match replication {
        Replication::Local => {}
        Replication::Simple { factor } => check(*factor, context.data_centers.values().sum(), ""),
        Replication::NetworkTopology { factors } => {
            for (name, nodes) in context.data_centers {
                check(factors.get(name).copied().unwrap_or(0), *nodes, &format!(" for datacenter {name}"));
            }
        }
    }
}
