//! The guardrails in cassandra.yaml, and the thresholds and switches that came before them.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use model::Consistency;
use query::guardrails::{Feature, Guardrails, Limit, Policy, Severity, Values};

use super::Reader;
use super::units::{boolean, bytes, duration, number};

const TABLE_PROPERTIES: &str = "additional_write_policy allow_auto_snapshot bloom_filter_fp_chance caching cdc comment \
    compaction compression crc_check_chance default_time_to_live extensions gc_grace_seconds id incremental_backups \
    max_index_interval memtable memtable_flush_period_in_ms min_index_interval read_repair speculative_retry";

fn threshold(limit: Limit, text: &str) -> Result<Option<i64>> {
    let amount = match limit {
        Limit::ValueBytes | Limit::CollectionBytes => bytes(text)?.try_into()?,
        Limit::LatestTimestamp => return Ok(Some(duration(text)?.as_micros().try_into()?)),
        Limit::EarliestTimestamp => return Ok(Some(-i64::try_from(duration(text)?.as_micros())?)),
        _ => number(text)?,
    };
    Ok(Some(amount).filter(|&amount| amount > 0))
}

fn property(text: &str) -> Result<String> {
    let name = TABLE_PROPERTIES.split(' ').find(|name| name.eq_ignore_ascii_case(text));
    name.map(String::from).with_context(|| format!("{text} is not a table property"))
}

fn level(text: &str) -> Result<String> {
    let mut names = (0..).map_while(Consistency::from_code).map(Consistency::name);
    let name = names.find(|name| name.eq_ignore_ascii_case(text));
    name.map(String::from).with_context(|| format!("{text} is not a consistency level"))
}

impl Reader<'_> {
    /// Without login, guardrails hold for nobody, and so are left among the settings that have no effect.
    pub fn policy(&mut self, has_login: bool) -> Result<Policy> {
        let (file, usual) = (&mut self.file, Policy::default());
        let mut allows = |feature: &str| {
            let setting = file.take_either(&format!("{feature}_enabled"), &format!("enable_{feature}"))?;
            setting.map_or(Ok(true), |setting| setting.parse(boolean))
        };
        let (allows_views, allows_sasi) = (allows("materialized_views")?, allows("sasi_indexes")?);
        let mut size = |key: &str, usual: usize| anyhow::Ok(file.bytes(key)?.map_or(Ok(usual), usize::try_from)?);
        Ok(Policy {
            allows_views,
            allows_sasi,
            batch_warning_bytes: size("batch_size_warn_threshold", usual.batch_warning_bytes)?,
            batch_max_bytes: size("batch_size_fail_threshold", usual.batch_max_bytes)?,
            unlogged_batch_warning_partitions: (file.get("unlogged_batch_across_partitions_warn_threshold", number)?)
                .unwrap_or(usual.unlogged_batch_warning_partitions),
            tombstone_warning: file.get("tombstone_warn_threshold", number)?.unwrap_or(usual.tombstone_warning),
            guardrails: has_login
                .then(|| self.guardrails())
                .transpose()?
                .filter(|found| *found != Guardrails::default()),
        })
    }

    fn guardrails(&mut self) -> Result<Guardrails> {
        let mut found = Guardrails {
            table_properties: self.values("table_properties", property)?,
            read_levels: self.values("read_consistency_levels", level)?,
            write_levels: self.values("write_consistency_levels", level)?,
            ..Guardrails::default()
        };
        for (limit, name) in Limit::ALL {
            for (severity, word) in [(Severity::Warn, "warn"), (Severity::Fail, "fail")] {
                let amount = self.file.get(&format!("{name}_{word}_threshold"), |text| threshold(limit, text))?;
                found.thresholds.extend(amount.flatten().map(|amount| ((limit, severity), amount)));
            }
        }
        if self.file.get("zero_ttl_on_twcs_warned", boolean)? == Some(true) {
            found.features.insert(Feature::ZeroTtlInWindows, Severity::Warn);
        }
        for (feature, name) in Feature::ALL {
            if self.file.get(&format!("{}_enabled", name.trim_end_matches("_enabled")), boolean)? == Some(false) {
                found.features.insert(feature, Severity::Fail);
            }
        }
        Ok(found)
    }

    fn values(&mut self, name: &str, parse: fn(&str) -> Result<String>) -> Result<Values> {
        let mut set = |ending: &str| {
            let list = self.file.take(&format!("{name}_{ending}")).map(|list| list.parse_each(parse));
            anyhow::Ok(BTreeSet::from_iter(list.transpose()?.into_iter().flatten()))
        };
        Ok(Values { warned: set("warned")?, ignored: set("ignored")?, disallowed: set("disallowed")? })
    }
}
