//! Table options: validated as Cassandra validates them, and stored as it spells them back.

mod compaction;
mod compression;
mod reader;
mod speculation;

use model::schema::{OptionMap, Table, TableOptions};
use model::{CqlError, CqlResult, invalid};
use uuid::Uuid;

pub use reader::Reader;

use super::config;
use crate::describe::double;
use crate::syntax::ast::{Joined, Properties, Property};

const MAX_TTL_SECONDS: u32 = 20 * 365 * 24 * 60 * 60;
/// The best that the largest of Cassandra's Bloom filters can do.
const MIN_FP_CHANCE: f64 = 6.71e-5;

/// Options that Cassandra 3.11 prints and 5.0 refuses.
const RETIRED: [&str; 2] = ["dclocal_read_repair_chance", "read_repair_chance"];

const KNOWN: [&str; 22] = [
    "additional_write_policy",
    "allow_auto_snapshot",
    "bloom_filter_fp_chance",
    "caching",
    "cdc",
    "comment",
    "compaction",
    "compression",
    "crc_check_chance",
    "default_time_to_live",
    "extensions",
    "gc_grace_seconds",
    "id",
    "incremental_backups",
    "max_index_interval",
    "memtable",
    "memtable_flush_period_in_ms",
    "min_index_interval",
    "read_repair",
    "speculative_retry",
    RETIRED[0],
    RETIRED[1],
];

pub fn for_new_table(properties: &Properties, warnings: &mut Vec<String>) -> CqlResult<TableOptions> {
    let mut options = TableOptions::default();
    apply(properties, &mut options, warnings)?;
    if compaction::is_leveled(&options.compaction) && !properties.contains_key("bloom_filter_fp_chance") {
        options.bloom_filter_fp_chance = 0.1;
    }
    Ok(options)
}

pub fn alter(properties: &Properties, options: &mut TableOptions, warnings: &mut Vec<String>) -> CqlResult<()> {
    apply(properties, options, warnings)?;
    table_id(properties)?.map_or(Ok(()), |_| Err(config!("Cannot alter table id.")))
}

/// Replaces the options that `properties` names.
fn apply(properties: &Properties, options: &mut TableOptions, warnings: &mut Vec<String>) -> CqlResult<()> {
    fn set<T>(option: &mut T, value: Option<T>) {
        if let Some(value) = value {
            *option = value;
        }
    }
    let reader = Reader(properties);
    if properties.contains_key("auto_repair") {
        return Err(config!("auto_repair option is not supported"));
    }
    reader.allow_only(&KNOWN)?;
    set(&mut options.allow_auto_snapshot, reader.boolean("allow_auto_snapshot")?);
    set(&mut options.bloom_filter_fp_chance, reader.double("bloom_filter_fp_chance")?);
    set(&mut options.caching, reader.map("caching")?.map(caching).transpose()?);
    set(&mut options.comment, reader.text("comment")?.map(String::from));
    set(&mut options.compaction, reader.map("compaction")?.map(|map| compaction::parse(map, warnings)).transpose()?);
    set(&mut options.compression, reader.map("compression")?.map(|map| compression::parse(map, warnings)).transpose()?);
    set(&mut options.crc_check_chance, reader.double("crc_check_chance")?);
    set(&mut options.default_time_to_live, reader.at_least(0, "default_time_to_live")?);
    set(&mut options.gc_grace_seconds, reader.at_least(0, "gc_grace_seconds")?);
    set(&mut options.incremental_backups, reader.boolean("incremental_backups")?);
    set(&mut options.memtable, reader.text("memtable")?.map(memtable).transpose()?);
    set(&mut options.memtable_flush_period_in_ms, reader.at_least(0, "memtable_flush_period_in_ms")?);
    set(&mut options.min_index_interval, reader.at_least(1, "min_index_interval")?);
    set(&mut options.read_repair, reader.text("read_repair")?.map(read_repair).transpose()?);
    set(&mut options.speculative_retry, reader.text("speculative_retry")?.map(speculation::parse).transpose()?);
    let write_policy = reader.text("additional_write_policy")?;
    set(&mut options.additional_write_policy, write_policy.map(speculation::parse).transpose()?);

    let min = options.min_index_interval;
    let max = reader.integer("max_index_interval")?.map_or(i64::from(options.max_index_interval), i64::from);
    options.max_index_interval = u32::try_from(max).ok().filter(|max| *max >= min).ok_or_else(|| {
        config!("max_index_interval must be greater than or equal to min_index_interval ({min}) (got {max})")
    })?;
    check_ranges(options)?;

    if reader.boolean("cdc")? == Some(true) {
        return Err(CqlError::unsupported("change data capture (cdc = true)"));
    }
    if matches!(properties.get("extensions"), Some(Property::Map(extensions)) if !extensions.is_empty()) {
        return Err(CqlError::unsupported("table extensions"));
    }
    for option in RETIRED {
        if reader.double(option)?.is_some() {
            warnings.push(format!("The table option {option} was retired in Cassandra 4.0 and is ignored"));
        }
    }
    Ok(())
}

fn check_ranges(options: &TableOptions) -> CqlResult<()> {
    let &TableOptions { bloom_filter_fp_chance: fp_chance, crc_check_chance, default_time_to_live: ttl, .. } = options;
    if !(fp_chance > MIN_FP_CHANCE && fp_chance <= 1.0) {
        let (min, got) = (double(MIN_FP_CHANCE), double(fp_chance));
        Err(config!("bloom_filter_fp_chance must be larger than {min} and less than or equal to 1.0 (got {got})"))
    } else if !(0.0..=1.0).contains(&crc_check_chance) {
        let got = double(crc_check_chance);
        Err(config!("crc_check_chance must be larger than or equal to 0 and smaller than or equal to 1.0 (got {got})"))
    } else if ttl > MAX_TTL_SECONDS {
        Err(config!("default_time_to_live must be less than or equal to {MAX_TTL_SECONDS} (got {ttl})"))
    } else {
        Ok(())
    }
}

pub fn check_counter_ttl(table: &Table, options: &TableOptions) -> CqlResult<()> {
    if table.counter && options.default_time_to_live > 0 {
        return Err(invalid!("Cannot set default_time_to_live on a table with counters"));
    }
    Ok(())
}

/// `WITH ID = …`
pub fn table_id(properties: &Properties) -> CqlResult<Option<Uuid>> {
    Reader(properties).text("id")?.map(|id| Uuid::try_parse(id).map_err(|_| config!("Invalid table id"))).transpose()
}

fn caching(written: &OptionMap) -> CqlResult<OptionMap> {
    let mut rest = written.clone();
    let mut take = |name: &str| rest.remove(name).unwrap_or_else(|| "NONE".into());
    let (keys, rows) = (take("keys"), take("rows_per_partition"));
    let all_or_none = |value: &str| ["ALL", "NONE"].into_iter().find(|word| word.eq_ignore_ascii_case(value));
    let keys = all_or_none(&keys).ok_or_else(|| {
        config!("Invalid value '{keys}' for caching sub-option 'keys': only 'ALL' and 'NONE' are allowed")
    })?;
    let rows = match (all_or_none(&rows), natural(&rows)) {
        (Some(word), _) => word.into(),
        (_, Some(0)) => "NONE".into(),
        (_, Some(i32::MAX)) => "ALL".into(),
        (_, Some(count)) => count.to_string(),
        _ => {
            return Err(config!(
                "Invalid value '{rows}' for caching sub-option 'rows_per_partition': \
                 only 'ALL', 'NONE', and integer values are allowed"
            ));
        }
    };
    if !rest.is_empty() {
        let names = Joined(rest.keys());
        return Err(config!("Invalid caching sub-options [{names}]: only 'keys' and 'rows_per_partition' are allowed"));
    }
    Ok([("keys".into(), keys.into()), ("rows_per_partition".into(), rows)].into())
}

/// The configurations that a stock cassandra.yaml defines.
fn memtable(name: &str) -> CqlResult<String> {
    match name {
        "default" | "skiplist" | "trie" => Ok(name.into()),
        _ => Err(config!("Memtable configuration \"{name}\" not found.")),
    }
}

fn read_repair(written: &str) -> CqlResult<String> {
    Some(written.to_uppercase()).filter(|strategy| strategy == "BLOCKING" || strategy == "NONE").ok_or_else(|| {
        config!("Invalid value {written} for option 'read_repair': only 'BLOCKING' and 'NONE' are allowed")
    })
}

/// A number of nothing but digits.
fn natural(text: &str) -> Option<i32> {
    text.parse().ok().filter(|_| text.bytes().all(|byte| byte.is_ascii_digit()))
}

/// A Java class's name without `package`, which the user may leave out.
pub fn class_name<'a>(class: &'a str, package: &str) -> &'a str {
    class.strip_prefix(package).unwrap_or(class)
}

pub fn unknown_class(purpose: &str, class: &str, package: &str) -> CqlError {
    config!("Unable to find {purpose} class '{}'", qualified_class(class, package))
}

fn qualified_class(class: &str, package: &str) -> String {
    if class.contains('.') { class.into() } else { format!("{package}{class}") }
}
