//! Prepared statements: one bounded cache for the node, and in front of it each session's own, which takes no lock.
//!
//! Nothing is evicted when the schema changes. A session then forgets what it holds, and checks each statement against
//! the new schema as it fetches it again. One whose tables have changed in a way that a client could notice is dropped
//! at that moment, and the client is told to prepare it again.
//!
//! A session fetches only what its role may run. A change of roles is a new epoch too, so having a statement at hand is
//! the verdict, and permissions cost an execution nothing.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use cql::Catalog;
use cql::auth::User;
use cql::masking::Sight;
use cql::plan::{Plan, Work, check_marker_count};
use cql::syntax::ast::Statement;
use env::Memory;
use foldhash::HashMap;
use md5::{Digest, Md5};
use model::error::ErrorKind;
use model::request::{ColumnSpec, Signature};
use model::schema::{Keyspace, Schema, Table};
use model::{CqlError, CqlResult, invalid};
use quick_cache::Weighter;

use crate::auth::Caller;
use crate::database::Database;
use crate::{explain, write};

/// The node's cache may hold a quarter as much as its memory for requests, and no less than Cassandra's smallest.
const MIN_CACHE_BYTES: u64 = 10 << 20;
/// A session that holds more than this forgets it all before its next request. It could otherwise keep alive any
/// amount that the node's cache has let go.
const SESSION_BYTES: u64 = 4 << 20;

pub(crate) struct Prepared {
    pub signature: Arc<Signature>,
    pub text: String,
    pub keyspace: Option<String>,
    /// A statement that has none is parsed again whenever it is run.
    pub plan: Option<Plan>,
    /// An estimate of its size.
    bytes: u64,
}

impl Prepared {
    pub(crate) fn new(text: &str, keyspace: Option<&str>, statement: &Statement, plan: Option<Plan>) -> Self {
        let is_qualified = match statement {
            Statement::Select(select) => select.table.keyspace.is_some(),
            Statement::Write(write) => write.table.keyspace.is_some(),
            Statement::Batch(batch) => batch.writes.iter().all(|write| write.table.keyspace.is_some()),
            Statement::Truncate(table) => table.keyspace.is_some(),
            _ => false,
        };
        let id = Md5::new().chain_update(keyspace.filter(|_| !is_qualified).unwrap_or_default()).chain_update(text);
        let columns = match &plan {
            Some(Plan { work: Work::Select(select), .. }) => select.columns.clone(),
            _ => Vec::new(),
        };
        let markers = match (&plan, statement) {
            (Some(plan), _) => plan.markers.clone(),
            (None, Statement::Import(import)) => vec![write::import::marker(&import.table, keyspace)],
            (None, _) => Vec::new(),
        };
        let signature = Signature {
            id: id.finalize().into(),
            markers,
            partition_key_markers: plan.as_ref().map(Plan::partition_key_markers).unwrap_or_default(),
            result_metadata_id: digest(&columns),
            columns,
        };
        // A plan has a node of some dozens of bytes for each item of a list, and holds the bytes of its constants.
        let commas = text.bytes().filter(|&byte| byte == b',').count();
        let items = commas.max(signature.columns.len() + signature.markers.len());
        let bytes = (2 * size_of::<Self>() + text.len() + 200 * items) as u64;
        Self { signature: Arc::new(signature), text: text.into(), keyspace: keyspace.map(Into::into), plan, bytes }
    }

    /// It keeps no plan, and so explains its statement by the schema of the moment.
    pub(crate) fn of_explain(
        text: &str,
        keyspace: Option<&str>,
        statement: &Statement,
        markers: Vec<ColumnSpec>,
    ) -> CqlResult<Self> {
        check_marker_count(markers.len())?;
        let (plain, columns) = (Self::new(text, keyspace, statement, None), explain::columns());
        let (id, result_metadata_id, bytes) = (plain.signature.id, digest(&columns), 200 * markers.len() as u64);
        let signature = Signature { id, markers, partition_key_markers: Vec::new(), result_metadata_id, columns };
        Ok(Self { signature: Arc::new(signature), bytes: plain.bytes + bytes, ..plain })
    }

    fn tables(&self) -> impl Iterator<Item = &Arc<Table>> {
        self.plan.iter().flat_map(Plan::tables)
    }

    /// Whether each of its tables is still there, and `fits`.
    fn has_tables(&self, catalog: Catalog, fits: impl Fn(&Table, &Table) -> bool) -> bool {
        self.tables().all(|old| {
            let new = catalog.keyspace(&old.keyspace).and_then(|keyspace| keyspace.table(&old.name));
            new.is_some_and(|new| Arc::ptr_eq(old, new) || fits(old, new))
        })
    }
}

/// Whether clients can go on using what they have prepared.
fn is_alike(old: &Table, new: &Table) -> bool {
    (old.uuid, &old.columns, &old.indexes, old.compact) == (new.uuid, &new.columns, &new.indexes, new.compact)
        && old.masks == new.masks
        && old.options.default_time_to_live == new.options.default_time_to_live
        && old.options.gc_grace_seconds == new.options.gc_grace_seconds
}

fn digest(columns: &[ColumnSpec]) -> [u8; 16] {
    // The debug form of a type, unlike its name, has the fields of user types.
    let described = columns.iter().map(|column| format!("{:?}{:?}", column.name, column.ty));
    described.fold(Md5::new(), Md5::chain_update).finalize().into()
}

#[derive(Clone)]
struct ByBytes;

impl Weighter<u128, Arc<Prepared>> for ByBytes {
    fn weight(&self, _id: &u128, prepared: &Arc<Prepared>) -> u64 {
        prepared.bytes
    }
}

/// The node's statements, by id.
pub(crate) struct Cache(quick_cache::sync::Cache<u128, Arc<Prepared>, ByBytes>);

impl Cache {
    pub(crate) fn new(memory: &Memory) -> Self {
        let bytes = (memory.requests.limit() as u64 / 4).max(MIN_CACHE_BYTES);
        let mut options = quick_cache::OptionsBuilder::new();
        // One shard, so that a statement may be nearly as large as the cache.
        let options = options.shards(1).estimated_items_capacity(1_024).weight_capacity(bytes).build();
        let options = options.expect("both capacities are set");
        Self(quick_cache::sync::Cache::with_options(options, ByBytes, Default::default(), Default::default()))
    }

    pub(crate) fn get(&self, id: &[u8]) -> Option<Arc<Prepared>> {
        self.0.peek(&key(id)?)
    }

    /// The bytes that it may hold and holds, and its statements.
    pub(crate) fn size(&self) -> (u64, u64, usize) {
        (self.0.capacity(), self.0.weight(), self.0.len())
    }

    pub(crate) fn insert(&self, prepared: Prepared) -> CqlResult<Arc<Signature>> {
        let most = self.0.capacity() / 2;
        if prepared.bytes > most {
            let (bytes, limit, start) =
                (prepared.bytes, most >> 20, prepared.text.chars().take(200).collect::<String>());
            return Err(invalid!(
                "Prepared statement of size {bytes} bytes is larger than allowed maximum of {limit} MB: {start}..."
            ));
        }
        let signature = prepared.signature.clone();
        self.0.insert(u128::from_be_bytes(signature.id), Arc::new(prepared));
        Ok(signature)
    }
}

/// A statement that is known to fit the present schema, and the session's present rights.
pub(crate) struct Checked {
    pub prepared: Arc<Prepared>,
    /// That of its first table.
    pub keyspace: Option<Arc<Keyspace>>,
}

/// The statements that one session has run lately.
#[derive(Default)]
pub(crate) struct Recent {
    schema_epoch: u64,
    statements: HashMap<u128, Checked>,
    bytes: u64,
}

impl Recent {
    /// Starts a request. Statements that are then [fetched](Self::fetch) stay until the next.
    #[inline]
    pub(crate) fn refresh(&mut self, database: &Database) {
        let schema_epoch = database.coordinator().epoch();
        if schema_epoch != self.schema_epoch || self.bytes > SESSION_BYTES {
            *self = Self { schema_epoch, ..Self::default() };
        }
    }

    #[inline]
    pub(crate) fn fetch(&mut self, id: &[u8], database: &Database, user: Option<&User>) -> CqlResult<&Checked> {
        let key = key(id).ok_or_else(|| unprepared(id))?;
        match self.statements.entry(key) {
            Entry::Occupied(known) => Ok(known.into_mut()),
            Entry::Vacant(slot) => {
                let checked = check(key, database, user)?.ok_or_else(|| unprepared(id))?;
                self.bytes += checked.prepared.bytes;
                Ok(slot.insert(checked))
            }
        }
    }

    /// A statement that has been fetched.
    #[inline]
    pub(crate) fn get(&self, id: &[u8]) -> CqlResult<&Checked> {
        key(id).and_then(|key| self.statements.get(&key)).ok_or_else(|| unprepared(id))
    }
}

#[inline]
fn key(id: &[u8]) -> Option<u128> {
    id.try_into().ok().map(u128::from_be_bytes)
}

#[cold]
fn check(key: u128, database: &Database, user: Option<&User>) -> CqlResult<Option<Checked>> {
    let schema = database.coordinator().schema();
    let (catalog, Some(mut prepared)) = (database.catalog(&schema), up_to_date(key, database, &schema)) else {
        return Ok(None);
    };
    if let Some(plan) = &prepared.plan
        && database.authorize(user, |rights| rights.check_plan(plan, catalog))? == Sight::Masked
    {
        let (parsed, keyspace) = (cql::syntax::parse(&prepared.text)?, prepared.keyspace.as_deref());
        let plan = database.plan_for(Caller { user, keyspace }, &parsed, &schema)?;
        let masked = Arc::new(Prepared::new(&prepared.text, keyspace, &parsed.statement, plan));
        drop(parsed);
        prepared = masked;
    }
    let keyspace = prepared.tables().next().and_then(|table| catalog.keyspace(&table.keyspace)).cloned();
    Ok(Some(Checked { prepared, keyspace }))
}

fn up_to_date(key: u128, database: &Database, schema: &Schema) -> Option<Arc<Prepared>> {
    let (Cache(cache), catalog) = (database.prepared(), database.catalog(schema));
    let mut prepared = cache.get(&key)?;
    if !prepared.has_tables(catalog, is_alike) {
        cache.remove_if(&key, |cached| Arc::ptr_eq(cached, &prepared));
        return None;
    } else if !prepared.has_tables(catalog, |old, new| old == new) {
        // A truncation gives a table a new id, and options decide how it is read.
        let (parsed, keyspace) = (cql::syntax::parse(&prepared.text).ok()?, prepared.keyspace.as_deref());
        let plan = database.plan(&parsed, schema, keyspace).ok()?;
        let again = Arc::new(Prepared::new(&prepared.text, keyspace, &parsed.statement, plan));
        cache.insert(key, again.clone());
        drop(parsed);
        prepared = again;
    }
    Some(prepared)
}

#[cold]
fn unprepared(id: &[u8]) -> CqlError {
    let hex: String = id.iter().map(|byte| format!("{byte:02x}")).collect();
    let message = format!(
        "Prepared query with ID {hex} not found (either the query was not prepared on this host (maybe the host has \
         been restarted?) or you have prepared too many queries and it has been evicted from the internal cache)"
    );
    CqlError::new(ErrorKind::Unprepared { id: id.to_vec() }, message)
}
