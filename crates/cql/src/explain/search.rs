//! Tries statements on the planner, within a budget, so that no statement keeps a node busy for long.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Deref;

use model::invalid;
use model::schema::Schema;

use super::Explainer;
use crate::plan::{Plan, PlanResult};
use crate::syntax::ast::Statement;
use crate::syntax::parse;
use crate::{Catalog, ddl};

/// Of a statement that is larger than these, no part or variant is tried.
pub(super) const MAX_BYTES: usize = 64 << 10;
pub(super) const MAX_RELATIONS: usize = 32;

/// How many statements one share of a search may plan, and how many bytes they may have in all.
const SHARE: (usize, usize) = (1000, 1 << 20);

pub(super) struct Search<'a> {
    explainer: Explainer<'a>,
    /// Of the present share. `None` once it has been overdrawn.
    left: Cell<Option<(usize, usize)>>,
    /// The DDL of the last setup, each statement with the schema that it left. The next setup often begins alike.
    applied: RefCell<Vec<(String, Schema)>>,
    /// Whether anything was given up.
    pub is_cut_short: Cell<bool>,
}

impl<'a> Deref for Search<'a> {
    type Target = Explainer<'a>;

    fn deref(&self) -> &Self::Target {
        &self.explainer
    }
}

impl<'a> Search<'a> {
    pub fn new(explainer: Explainer<'a>) -> Self {
        Self { explainer, left: Cell::new(Some(SHARE)), applied: RefCell::default(), is_cut_short: Cell::new(false) }
    }

    /// Gives `find` a share of its own, so that a costly kind of remedy starves no other. What it finds after that has
    /// run out rests on refusals that are not the planner's, and is dropped.
    pub fn share<T>(&self, find: impl FnOnce() -> Option<T>) -> Option<T> {
        self.left.set(Some(SHARE));
        find().filter(|_| self.left.get().is_some())
    }

    /// Whether there is enough left for one more statement, of this length.
    pub fn spend(&self, len: usize) -> bool {
        self.left.update(|left| left.and_then(|(calls, bytes)| calls.checked_sub(1).zip(bytes.checked_sub(len))));
        let is_enough = self.left.get().is_some();
        self.is_cut_short.update(|was| was || !is_enough);
        is_enough
    }

    /// The plan that `query` would have once the DDL in `setup` had run.
    pub fn attempt(&self, setup: &[String], query: impl ToString) -> PlanResult<Plan> {
        let (query, schema) = (query.to_string(), self.schema_after(setup)?);
        self.pay_for(&query)?;
        let plan = self.plan(&query, Catalog::new(&schema, self.catalog.system))?;
        plan.ok_or_else(|| invalid!("The statement neither reads nor writes rows").into())
    }

    fn pay_for(&self, text: &str) -> PlanResult<()> {
        if self.spend(text.len()) { Ok(()) } else { Err(invalid!("The search has run out").into()) }
    }

    fn schema_after(&self, setup: &[String]) -> PlanResult<Schema> {
        let (mut schema, mut applied) = (self.catalog.user.clone(), self.applied.borrow_mut());
        for (at, text) in setup.iter().enumerate() {
            if applied.get(at).is_none_or(|(known, _)| known != text) {
                applied.truncate(at);
                applied.push((text.clone(), self.apply(text, schema)?));
            }
            schema = applied[at].1.clone();
        }
        Ok(schema)
    }

    fn apply(&self, text: &str, schema: Schema) -> PlanResult<Schema> {
        self.pay_for(text)?;
        let Statement::Ddl(statement) = parse(text)?.statement else { unreachable!("a setup is made of DDL") };
        let context = ddl::Context {
            catalog: Catalog::new(&schema, self.catalog.system),
            current: self.keyspace,
            partitioner: self.partitioner,
            data_centers: &BTreeMap::new(),
            table_uuid: Default::default(),
            now_micros: 0,
        };
        Ok(match ddl::plan(&statement, &context, &mut Vec::new())? {
            Some(command) => schema.apply(&command),
            None => schema,
        })
    }
}
