//! Which replicas a statement would ask, and about how many rows it would read.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::ops::Bound;

use cluster::Reach;
use cql::explain::{Facts, Path, Row};
use cql::restriction::{Restriction, Tokens};
use cql::select::SelectPlan;
use cql::syntax::ast::Joined;
use cql::term::Bindings;
use cql::write::WritePlan;
use model::CqlResult;
use model::read::Partitions;
use model::request::Parameters;
use model::schema::Table;

use crate::bind::{Integer, KeyRange, Product};
use crate::database::Database;
use crate::write::{Statement, with_values};

/// The replicas of further partitions are not looked up.
const MAX_KEYS: usize = 10_000;
/// More nodes than this are only counted.
const MAX_NAMED: usize = 6;

pub(super) struct Forecast<'a> {
    pub database: &'a Database,
    pub parameters: &'a Parameters<'a>,
    /// `None` if the statement has markers, and came without values.
    pub bindings: Option<Bindings<'a>>,
}

impl Forecast<'_> {
    pub fn of_select(&self, plan: &SelectPlan, facts: &Facts) -> CqlResult<Vec<Row>> {
        let (table, access, level) = (&*plan.table, &plan.access, self.parameters.consistency);
        if table.is_system() {
            return Ok(vec![("replicas", "none: the coordinator computes this table".into())]);
        }
        let keys = access.partitions.keys().filter(|_| plan.ranking.is_none());
        let reach = self.reach(table, keys, access.tokens.as_ref(), self.bindings.as_ref())?;
        let replicas = format!("{} of each partition at {level}{}", reach.required, self.named(&reach, &reach.readers));
        Ok(vec![("replicas", replicas), ("estimate", self.estimate(plan, facts)?)])
    }

    pub fn of_write(&self, plan: &WritePlan) -> CqlResult<Vec<Row>> {
        let reach = |bindings: Option<&Bindings>| {
            self.reach(&plan.table, Some(plan.partition_key()), plan.tokens.as_ref(), bindings)
        };
        let reach = match self.bindings {
            Some(bindings) => with_values(Statement { plan, bindings }, |bindings| reach(Some(bindings)))?,
            None => reach(None)?,
        };
        let (level, nodes) = (self.parameters.consistency, self.named(&reach, &reach.replicas));
        Ok(vec![("replicas", format!("all of each partition, waiting for {} at {level}{nodes}", reach.required))])
    }

    /// Without `bindings` it is that of the whole ring.
    fn reach(
        &self,
        table: &Table,
        keys: Option<&[Restriction]>,
        tokens: Option<&Tokens>,
        bindings: Option<&Bindings>,
    ) -> CqlResult<Reach> {
        let (coordinator, mut reach) = (self.database.coordinator(), Reach::default());
        let partitioner = coordinator.local().partitioner;
        let mut add = |it: Partitions| coordinator.reach(&table.keyspace, it, self.parameters.consistency, &mut reach);
        let ring = bindings.map_or(Ok(Some(KeyRange::default())), |it| KeyRange::bind(tokens, partitioner, it));
        // A token that is not valid is refused only by a statement that comes to use it.
        let Ok(Some(ring)) = ring else { return Ok(reach) };
        let mut product = Product::default();
        match keys.zip(bindings) {
            None => add(Partitions::Range { start: ring.start(), end: ring.end() }),
            Some((keys, bindings)) if product.bind(keys, table, bindings)? => {
                for _ in 0..product.count().min(MAX_KEYS) {
                    let mut key = Vec::new();
                    if partitioner.encode(product.current(), &mut key).is_ok() && ring.contains(&key) {
                        add(Partitions::One(&key));
                    }
                    product.advance();
                }
            }
            Some(_) => {}
        }
        Ok(reach)
    }

    fn named(&self, reach: &Reach, nodes: &BTreeSet<SocketAddr>) -> String {
        let addresses = Joined(nodes.iter().map(SocketAddr::ip));
        match nodes.len() {
            _ if self.bindings.is_none() => String::new(),
            _ if reach.is_unavailable => ", but too few are up".into(),
            0 => ", but it names no partition".into(),
            1..=MAX_NAMED => format!(": {addresses}"),
            count => format!(": {count} nodes"),
        }
    }

    /// It goes by the table's averages, and so says nothing of any one value.
    fn estimate(&self, plan: &SelectPlan, facts: &Facts) -> CqlResult<String> {
        let (table, access, coordinator) = (&*plan.table, &plan.access, self.database.coordinator());
        let named = |keys: &[Restriction]| -> CqlResult<Option<f64>> {
            let (mut product, Some(bindings)) = (Product::default(), &self.bindings) else {
                return Ok(Path::of_keys(keys).partitions().map(|count| count as f64));
            };
            Ok(Some(if product.bind(keys, table, bindings)? { product.count() as f64 } else { 0.0 }))
        };
        let keys = access.partitions.keys().map(named).transpose()?;
        let prefix = &access.rows[..access.prefix_len];
        let listed = prefix.iter().filter(|it| it.lists_values()).map(|it| it.columns.len()).sum::<usize>();
        if let Some(Some(keys)) = keys
            && let Some(rows) = if listed == table.clustering_len && keys > 0.0 { named(prefix)? } else { None }
        {
            return Ok(format!("at most {} read", count(keys * rows)));
        }
        let Some(census) = self.database.monitor().estimates.of_cluster(coordinator, table)? else {
            return Ok("none, since this node has no replica of the table".into());
        };
        let per_partition = if plan.distinct { 1.0 } else { census.rows_per_partition };
        let rows = match keys {
            Some(None) => return Ok(format!("about {} read of each partition", count(per_partition))),
            Some(Some(keys)) => keys * per_partition,
            None => census.partitions * self.share(access.tokens.as_ref()) * per_partition,
        };
        if !facts.indexes.is_empty() {
            return Ok(format!("what the index finds among about {}", count(rows)));
        }
        let is_cut_by_limit = facts.filters.is_empty() && plan.grouping.is_none() && plan.sort_len.is_none();
        let limit = self.bindings.filter(|_| is_cut_by_limit).map(|it| Integer::bind(plan.limit.as_ref(), &it));
        Ok(match limit.transpose()? {
            Some(Integer::Is(limit)) if (limit as f64) < rows => format!("at most {} read", count(limit as f64)),
            _ if access.rows.is_empty() && plan.per_partition_limit.is_none() => format!("about {} read", count(rows)),
            _ => format!("a part of about {} read", count(rows)),
        })
    }

    /// How much of the ring lies between the tokens.
    fn share(&self, tokens: Option<&Tokens>) -> f64 {
        let partitioner = self.database.coordinator().local().partitioner;
        let place = |end: Bound<&[u8]>, open: f64| match end {
            Bound::Included(key) | Bound::Excluded(key) => partitioner.token_of(key).0 as f64 / u128::MAX as f64,
            Bound::Unbounded => open,
        };
        self.bindings.map_or(1.0, |bindings| match KeyRange::bind(tokens, partitioner, &bindings) {
            Ok(Some(range)) => place(range.end(), 1.0) - place(range.start(), 0.0),
            _ => 0.0,
        })
    }
}

fn count(rows: f64) -> String {
    if rows.round() == 1.0 { "1 row".into() } else { format!("{rows:.0} rows") }
}
