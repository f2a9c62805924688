//! The `compaction` option. Every class is checked as Cassandra checks it, and becomes a policy for storage.

use std::str::FromStr;

use model::schema::{Compaction, CompactionPolicy, Level, OptionMap, Strategy, Tiers};
use model::{CqlError, CqlResult};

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
    let take_own: fn(&mut Unchecked, &mut CompactionPolicy) -> CqlResult<()> = match class {
        SIZE_TIERED => Unchecked::size_tiered,
        LEVELED => Unchecked::leveled,
        TIME_WINDOW => Unchecked::time_window,
        UNIFIED => Unchecked::unified,
        _ => return Err(unknown_class("compaction strategy", class, PACKAGE)),
    };
    let (mut unchecked, mut policy) = (Unchecked(options.clone()), CompactionPolicy::default());
    unchecked.common(&mut policy)?;
    take_own(&mut unchecked, &mut policy)?;
    if !unchecked.0.is_empty() {
        return Err(config!("Properties specified [{}] are not understood by {class}", Joined(unchecked.0.keys())));
    }
    let (min_threshold, max_threshold) = thresholds(&options)?;
    if class != UNIFIED {
        options.entry("min_threshold".into()).or_insert_with(|| min_threshold.to_string());
        options.entry("max_threshold".into()).or_insert_with(|| max_threshold.to_string());
        policy.max_runs = max_threshold;
    }
    if let Strategy::SizeTiered(tiers) | Strategy::TimeWindow { newest: tiers, .. } = &mut policy.strategy {
        tiers.min_runs = min_threshold;
    }
    policy.enabled = options.get("enabled").is_none_or(|text| text.eq_ignore_ascii_case("true"));
    options.insert("class".into(), qualified_class(class, PACKAGE));
    Ok(Compaction { options, policy })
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

    /// Takes an integer, if it is there. `refusal` is for one that is less than `least`.
    fn at_least<T: FromStr + Ord + Copy>(
        &mut self,
        least: T,
        name: &str,
        refusal: impl Fn(T) -> CqlError,
    ) -> CqlResult<Option<T>> {
        match self.number(name, "int (base10)")? {
            Some(value) if value < least => Err(refusal(value)),
            value => Ok(value),
        }
    }

    fn common(&mut self, policy: &mut CompactionPolicy) -> CqlResult<()> {
        let overlap = self.bad("provide_overlapping_tombstones", |text| is_any(text, &["none", "row", "cell"]));
        if let Some(text) = overlap {
            return Err(config!(
                "Invalid value {} for 'provide_overlapping_tombstones' compaction sub-option - \
                 must be one of the following [NONE, ROW, CELL].",
                text.to_uppercase()
            ));
        }
        match self.number::<f32>("tombstone_threshold", "int (base10)")? {
            Some(ratio @ ..0.0) => {
                return Err(config!("tombstone_threshold must be greater than 0, but was {ratio:.6}"));
            }
            // Neither infinity nor NaN could be stored, and any share from 1 up means never.
            ratio => policy.tombstone_threshold = ratio.map_or(policy.tombstone_threshold, |it| it.min(1.0).into()),
        }
        let refusal = |seconds| config!("tombstone_compaction_interval must be greater than 0, but was {seconds}");
        if let Some(seconds) = self.at_least(0_i64, "tombstone_compaction_interval", refusal)? {
            policy.tombstone_interval = seconds.try_into().unwrap_or(u32::MAX);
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

    fn tiers(&mut self) -> CqlResult<Tiers> {
        self.0.remove("min_threshold");
        self.0.remove("max_threshold");
        let usual = Tiers::default();
        let small =
            self.at_least(0, "min_sstable_size", |bytes| config!("min_sstable_size must be non negative: {bytes}"))?;
        let low: f64 = self.number("bucket_low", "float")?.unwrap_or(usual.low);
        let high: f64 = self.number("bucket_high", "float")?.unwrap_or(usual.high);
        if high <= low {
            let (low, high) = (double(low), double(high));
            return Err(config!("bucket_high value ({high}) is less than or equal to the bucket_low value ({low})"));
        }
        // Neither infinity nor NaN could be stored.
        let [low, high] = [low, high].map(|it| if it.is_nan() { 1.0 } else { it.clamp(0.0, f32::MAX.into()) });
        Ok(Tiers { small_bytes: small.map_or(usual.small_bytes, i64::unsigned_abs), low, high, ..usual })
    }

    fn size_tiered(&mut self, policy: &mut CompactionPolicy) -> CqlResult<()> {
        policy.strategy = Strategy::SizeTiered(self.tiers()?);
        Ok(())
    }

    fn leveled(&mut self, policy: &mut CompactionPolicy) -> CqlResult<()> {
        let mut positive = |name, usual| {
            let value = self.at_least(1, name, |value| config!("{name} must be larger than 0, but was {value}"));
            value.map(|value| value.map_or(usual, i32::unsigned_abs))
        };
        policy.file_bytes = u64::from(positive("sstable_size_in_mb", 160)?) << 20;
        // Runs smaller than one file are merged by fours first, or each flush would rewrite all of level 0.
        let mut levels = vec![Level { fanout: 4, min_runs: 4 }; 4];
        levels.push(Level { fanout: positive("fanout_size", 10)?.max(2), min_runs: 2 });
        policy.strategy = Strategy::Levels { levels, base_bytes: Some(policy.file_bytes / 4_u64.pow(4)) };
        self.0.remove("single_sstable_uplevel");
        self.tiers().map(drop)
    }

    /// Takes the name of one of `units`, or else the first, and gives its worth.
    fn unit(&mut self, name: &str, units: &[(&str, i64)]) -> CqlResult<i64> {
        let Some(text) = self.0.remove(name) else { return Ok(units[0].1) };
        let unit = units.iter().find(|(unit, _)| *unit == text);
        unit.map(|&(_, worth)| worth).ok_or_else(|| config!("{text} is not valid for {name}"))
    }

    fn time_window(&mut self, policy: &mut CompactionPolicy) -> CqlResult<()> {
        let resolutions =
            [("MICROSECONDS", 1_000_000), ("SECONDS", 1), ("MILLISECONDS", 1000), ("NANOSECONDS", 1_000_000_000)];
        let per_second = self.unit("timestamp_resolution", &resolutions)?;
        let seconds = self.unit("compaction_window_unit", &[("DAYS", 86_400), ("HOURS", 3600), ("MINUTES", 60)])?;
        let refusal = |size| config!("{size} must be greater than 1 for compaction_window_size");
        let size = self.at_least(1_i32, "compaction_window_size", refusal)?.unwrap_or(1);
        let name = "expired_sstable_check_frequency_seconds";
        self.at_least(0_i64, name, |seconds| config!("{name} must not be negative, but was {seconds}"))?;
        match self.bad("unsafe_aggressive_sstable_expiration", |text| is_any(text, &["false"])) {
            Some(text) if is_boolean(&text) => {
                return Err(config!("unsafe_aggressive_sstable_expiration is requested but not allowed"));
            }
            Some(text) => {
                return Err(config!("unsafe_aggressive_sstable_expiration is not 'true' or 'false' ({text})"));
            }
            None => {}
        }
        let window = (seconds * per_second).saturating_mul(size.into());
        policy.strategy = Strategy::TimeWindow { window, newest: self.tiers()? };
        Ok(())
    }

    fn size(&mut self, name: &str) -> CqlResult<Option<u64>> {
        let parse = |text: String| size(&text).ok_or_else(|| config!("{name} {text} is not a valid size in bytes"));
        self.0.remove(name).map(parse).transpose()
    }

    fn unified(&mut self, policy: &mut CompactionPolicy) -> CqlResult<()> {
        let scaling = self.0.remove("scaling_parameters").unwrap_or_else(|| "T4".into());
        let level = |text| {
            level(text).ok_or_else(|| config!("Scaling parameter {text} must match N|L[0-9]+|T[0-9]+|[+-]?[0-9]+"))
        };
        let levels = scaling.split(',').map(str::trim).map(level).collect::<CqlResult<_>>()?;
        for name in ["base_shard_count", "expired_sstable_check_frequency_seconds"] {
            self.at_least(1_i64, name, |value| config!("Invalid configuration, {name} should be positive: {value}"))?;
        }
        policy.file_bytes = self.size("target_sstable_size")?.unwrap_or(1 << 30).max(1 << 20);
        let base_bytes = self.size("flush_size_override")?.filter(|&bytes| bytes > 0);
        policy.strategy = Strategy::Levels { levels, base_bytes };
        self.size("min_sstable_size")?;
        if let Some(most @ 1..) = self.number::<i32>("max_sstables_to_compact", "int (base10)")? {
            policy.max_runs = most as usize;
        }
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

/// `L4` is leveled and `T4` tiered, each with that fanout. An integer is how far it is tiered, and `N` is zero.
fn level(text: &str) -> Option<Level> {
    let fanout = |digits| natural(digits).filter(|&fanout| fanout >= 2).map(|fanout| fanout - 2);
    let tiering: i32 = match text.split_at_checked(1)? {
        ("L", digits) => -fanout(digits)?,
        ("T", digits) => fanout(digits)?,
        ("N", "") => 0,
        _ => text.parse().ok()?,
    };
    Some(Level { fanout: 2 + tiering.unsigned_abs(), min_runs: 2 + tiering.max(0) as usize })
}

/// Such as `100MiB` or `1.5 GB`.
fn size(text: &str) -> Option<u64> {
    text.ends_with('B').then(|| text.parse().ok().map(|size: bytesize::ByteSize| size.as_u64()))?
}
