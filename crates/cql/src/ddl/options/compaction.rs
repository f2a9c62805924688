//! The `compaction` option. Every class is checked as Cassandra checks it, and runs as size-tiered.

use std::str::FromStr;

use model::CqlResult;
use model::schema::{Compaction, OptionMap};

use super::{class_name, natural, qualified_class, unknown_class};
use crate::ddl::config;
use crate::describe::double;
use crate::syntax::ast::Joined;

const PACKAGE: &str = "org.apache.cassandra.db.compaction.";
const SIZE_TIERED: &str = "SizeTieredCompactionStrategy";
const LEVELED: &str = "LeveledCompactionStrategy";
const TIME_WINDOW: &str = "TimeWindowCompactionStrategy";
const UNIFIED: &str = "UnifiedCompactionStrategy";
/// Cassandra 3.11 and 4.x print this class, which 5.0 has dropped.
const DATE_TIERED: &str = "DateTieredCompactionStrategy";

pub fn is_leveled(compaction: &Compaction) -> bool {
    compaction.options.get("class").is_some_and(|class| class_name(class, PACKAGE) == LEVELED)
}

pub fn parse(written: &OptionMap, warnings: &mut Vec<String>) -> CqlResult<Compaction> {
    let mut options = written.clone();
    let class =
        options.remove("class").ok_or_else(|| config!("Missing sub-option 'class' for the 'compaction' option"))?;
    let mut class = class_name(&class, PACKAGE);
    if class == DATE_TIERED {
        warnings.push(format!("{DATE_TIERED} was retired in Cassandra 5.0; the table uses {SIZE_TIERED}"));
        let own = ["base_time_seconds", "expired_sstable_check_frequency_seconds", "timestamp_resolution"];
        let own = [&own[..], &["max_sstable_age_days", "max_window_size_seconds"]].concat();
        options.retain(|name, _| !own.contains(&name.as_str()));
        class = SIZE_TIERED;
    }
    let check_own: fn(&mut Unchecked) -> CqlResult<()> = match class {
        SIZE_TIERED => Unchecked::size_tiered,
        LEVELED => Unchecked::leveled,
        TIME_WINDOW => Unchecked::time_window,
        UNIFIED => Unchecked::unified,
        _ => return Err(unknown_class("compaction strategy", class, PACKAGE)),
    };
    let mut unchecked = Unchecked(options.clone());
    unchecked.common()?;
    check_own(&mut unchecked)?;
    if !unchecked.0.is_empty() {
        return Err(config!("Properties specified [{}] are not understood by {class}", Joined(unchecked.0.keys())));
    }
    let (min_threshold, max_threshold) = thresholds(&options)?;
    if class != UNIFIED {
        options.entry("min_threshold".into()).or_insert_with(|| min_threshold.to_string());
        options.entry("max_threshold".into()).or_insert_with(|| max_threshold.to_string());
    }
    if class != SIZE_TIERED {
        warnings.push(format!("Helenus records {class} but compacts the table as {SIZE_TIERED} does"));
    }
    let enabled = options.get("enabled").is_none_or(|text| text.eq_ignore_ascii_case("true"));
    options.insert("class".into(), qualified_class(class, PACKAGE));
    Ok(Compaction { options, enabled, min_threshold, max_threshold })
}

fn thresholds(options: &OptionMap) -> CqlResult<(usize, usize)> {
    let threshold = |name: &str, default| match options.get(name) {
        None => Ok(default),
        Some(text) => natural(text)
            .map(|count| count.unsigned_abs() as usize)
            .ok_or_else(|| config!("Invalid value {text} for '{name}' compaction sub-option - must be an integer")),
    };
    match (threshold("min_threshold", 4)?, threshold("max_threshold", 32)?) {
        (0, _) | (_, 0) => Err(config!(
            "Disabling compaction by setting compaction thresholds to 0 has been removed, \
             set the compaction option 'enabled' to false instead."
        )),
        (1, _) => Err(config!("Min compaction threshold cannot be less than 2 (got 1)")),
        (min, max) if min > max => Err(config!(
            "Min compaction threshold (got {min}) cannot be greater than max compaction threshold (got {max})"
        )),
        thresholds => Ok(thresholds),
    }
}

/// The sub-options that no check has taken yet.
struct Unchecked(OptionMap);

impl Unchecked {
    /// Takes a sub-option, if it is there and not `valid`.
    fn bad(&mut self, name: &str, valid: impl Fn(&str) -> bool) -> Option<String> {
        self.0.remove(name).filter(|text| !valid(text))
    }

    /// Takes a number, if it is there. `kind` is for the error.
    fn number<T: FromStr>(&mut self, name: &str, kind: &str) -> CqlResult<Option<T>> {
        let parse = |text: String| text.parse().map_err(|_| config!("{text} is not a parsable {kind} for {name}"));
        self.0.remove(name).map(parse).transpose()
    }

    /// Takes an integer, if it is there and less than `least`.
    fn below<T: FromStr + Ord>(&mut self, least: T, name: &str) -> CqlResult<Option<T>> {
        Ok(self.number(name, "int (base10)")?.filter(|value| *value < least))
    }

    fn common(&mut self) -> CqlResult<()> {
        let overlap = self.bad("provide_overlapping_tombstones", |text| is_any(text, &["none", "row", "cell"]));
        if let Some(text) = overlap {
            return Err(config!(
                "Invalid value {} for 'provide_overlapping_tombstones' compaction sub-option - \
                 must be one of the following [NONE, ROW, CELL].",
                text.to_uppercase()
            ));
        }
        if let Some(ratio) = self.number::<f32>("tombstone_threshold", "int (base10)")?.filter(|ratio| *ratio < 0.0) {
            return Err(config!("tombstone_threshold must be greater than 0, but was {ratio:.6}"));
        }
        if let Some(seconds) = self.below(0_i64, "tombstone_compaction_interval")? {
            return Err(config!("tombstone_compaction_interval must be greater than 0, but was {seconds}"));
        }
        if let Some(text) = self.bad("unchecked_tombstone_compaction", is_boolean) {
            return Err(config!("'unchecked_tombstone_compaction' should be either 'true' or 'false', not '{text}'"));
        }
        self.boolean("log_all", "'log_all'")?;
        self.0.remove("only_purge_repaired_tombstones");
        self.boolean("enabled", "enabled")
    }

    fn boolean(&mut self, name: &str, printed: &str) -> CqlResult<()> {
        let bad = self.bad(name, is_boolean);
        bad.map_or(Ok(()), |text| Err(config!("{printed} should either be 'true' or 'false', not {text}")))
    }

    fn size_tiered(&mut self) -> CqlResult<()> {
        self.0.remove("min_threshold");
        self.0.remove("max_threshold");
        if let Some(bytes) = self.below(0_i64, "min_sstable_size")? {
            return Err(config!("min_sstable_size must be non negative: {bytes}"));
        }
        let low = self.number("bucket_low", "float")?.unwrap_or(0.5);
        let high = self.number("bucket_high", "float")?.unwrap_or(1.5);
        if high <= low {
            let (low, high) = (double(low), double(high));
            return Err(config!("bucket_high value ({high}) is less than or equal to the bucket_low value ({low})"));
        }
        Ok(())
    }

    fn leveled(&mut self) -> CqlResult<()> {
        for name in ["sstable_size_in_mb", "fanout_size"] {
            if let Some(value) = self.below(1_i32, name)? {
                return Err(config!("{name} must be larger than 0, but was {value}"));
            }
        }
        self.0.remove("single_sstable_uplevel");
        self.size_tiered()
    }

    fn time_window(&mut self) -> CqlResult<()> {
        let resolutions = &["SECONDS", "MILLISECONDS", "MICROSECONDS", "NANOSECONDS"][..];
        for (name, units) in
            [("timestamp_resolution", resolutions), ("compaction_window_unit", &["MINUTES", "HOURS", "DAYS"])]
        {
            if let Some(unit) = self.bad(name, |unit| units.contains(&unit)) {
                return Err(config!("{unit} is not valid for {name}"));
            }
        }
        if let Some(size) = self.below(1_i32, "compaction_window_size")? {
            return Err(config!("{size} must be greater than 1 for compaction_window_size"));
        }
        if let Some(seconds) = self.below(0_i64, "expired_sstable_check_frequency_seconds")? {
            return Err(config!("expired_sstable_check_frequency_seconds must not be negative, but was {seconds}"));
        }
        match self.bad("unsafe_aggressive_sstable_expiration", |text| is_any(text, &["false"])) {
            Some(text) if is_boolean(&text) => {
                Err(config!("unsafe_aggressive_sstable_expiration is requested but not allowed"))
            }
            Some(text) => Err(config!("unsafe_aggressive_sstable_expiration is not 'true' or 'false' ({text})")),
            None => self.size_tiered(),
        }
    }

    fn unified(&mut self) -> CqlResult<()> {
        let scaling = self.0.remove("scaling_parameters");
        if let Some(bad) = scaling.iter().flat_map(|list| list.split(',')).map(str::trim).find(|text| !is_scaling(text))
        {
            return Err(config!("Scaling parameter {bad} must match N|L[0-9]+|T[0-9]+|[+-]?[0-9]+"));
        }
        for name in ["base_shard_count", "expired_sstable_check_frequency_seconds"] {
            if let Some(value) = self.below(1_i64, name)? {
                return Err(config!("Invalid configuration, {name} should be positive: {value}"));
            }
        }
        for name in ["target_sstable_size", "flush_size_override", "min_sstable_size"] {
            if let Some(text) = self.bad(name, is_size) {
                return Err(config!("{name} {text} is not a valid size in bytes"));
            }
        }
        self.number::<i32>("max_sstables_to_compact", "int (base10)")?;
        self.boolean("unsafe_aggressive_sstable_expiration", "unsafe_aggressive_sstable_expiration")?;
        if let Some(text) = self.bad("overlap_inclusion_method", |text| is_any(text, &["none", "single", "transitive"]))
        {
            return Err(config!(
                "Invalid overlap inclusion method {text}. The valid options are [NONE, SINGLE, TRANSITIVE]."
            ));
        }
        let growth = self.bad("sstable_growth", |text| {
            let (number, most) = text.strip_suffix('%').map_or((text, 1.0), |percent| (percent.trim(), 100.0));
            number.parse().is_ok_and(|growth: f64| (0.0..=most).contains(&growth))
        });
        growth.map_or(Ok(()), |text| Err(config!("sstable_growth {text} must be between 0 and 1")))
    }
}

fn is_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn is_boolean(text: &str) -> bool {
    is_any(text, &["true", "false"])
}

/// `N`, `L4`, `T4` or an integer.
fn is_scaling(text: &str) -> bool {
    match text.strip_prefix(['L', 'T']) {
        Some(fanout) => natural(fanout).is_some_and(|fanout| fanout >= 2),
        None => text == "N" || text.parse::<i32>().is_ok(),
    }
}

/// Such as `100MiB` or `1.5 GB`.
fn is_size(text: &str) -> bool {
    let number = text.strip_suffix('B').map(|text| text.trim_end_matches(['i', 'k', 'K', 'M', 'G', 'T', 'P', ' ']));
    number.is_some_and(|number| number.parse().is_ok_and(|size: f64| size >= 0.0))
}
