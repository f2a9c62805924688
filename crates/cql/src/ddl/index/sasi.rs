//! The mode and analyzer of a SASI index. As in Cassandra, options that neither knows are kept and mean nothing.

use model::index::{Analyzer, Case, Split};
use model::key::Partitioner;
use model::schema::{Column, ColumnKind, IndexKind, SasiMode};
use model::{CqlError, CqlResult, CqlType};

use super::Custom;
use crate::ddl::config;

pub const CLASS: &str = "org.apache.cassandra.index.sasi.SASIIndex";
const ANALYZERS: &str = "org.apache.cassandra.index.sasi.analyzer.";

type ReadOptions = fn(&Custom) -> CqlResult<Analyzer>;

pub fn define(index: &Custom, warnings: &mut Vec<String>) -> CqlResult<(IndexKind, Analyzer)> {
    if index.context.partitioner != Partitioner::Murmur3 {
        return Err(config!("SASI only supports Murmur3Partitioner."));
    }
    let column = index.target().map_err(|all| config!("failed to retrieve target column for: {all}"))?.column;
    if column.ty.is_multi_cell() {
        return Err(config!("complex columns are not yet supported by SASI"));
    }
    if let ColumnKind::PartitionKey { .. } = column.kind {
        return Err(config!("partition key columns are not yet supported by SASI"));
    }
    let class = index.option("analyzer_class").map(|class| analyzer_class(class, index, column)).transpose()?;
    let is_analyzed = flag(index, "analyzed").unwrap_or(class.is_some());
    let is_literal = flag(index, "is_literal").unwrap_or(is_text(column));
    let mode = mode(index, is_literal, is_analyzed)?;
    if is_literal != is_text(column) {
        return Err(CqlError::unsupported(format!("is_literal = {is_literal} on a column of type {}", column.ty)));
    }
    if let Some(size) = index.option("max_compaction_flush_memory_in_mb").filter(|size| size.parse::<i64>().is_err()) {
        return Err(config!("max_compaction_flush_memory_in_mb must be an integer (got {size})"));
    }
    let analyzer = if is_analyzed && is_literal { class.unwrap_or(standard)(index)? } else { Analyzer::default() };
    warnings.push("SASI indexes are experimental and are not recommended for production use.".into());
    Ok((IndexKind::Sasi(mode), analyzer))
}

fn is_text(column: &Column) -> bool {
    matches!(column.ty, CqlType::Text | CqlType::Ascii)
}

/// Anything but `true` is false.
fn flag(index: &Custom, name: &str) -> Option<bool> {
    index.option(name).map(|value| value.eq_ignore_ascii_case("true"))
}

fn mode(index: &Custom, is_literal: bool, is_analyzed: bool) -> CqlResult<SasiMode> {
    let written = index.option("mode").unwrap_or("PREFIX");
    match &*written.to_uppercase() {
        "PREFIX" => Ok(SasiMode::Prefix),
        "CONTAINS" => Ok(SasiMode::Contains),
        "SPARSE" if is_literal => Err(config!("SPARSE mode is only supported on non-literal columns.")),
        "SPARSE" if is_analyzed => Err(config!("SPARSE mode doesn't support analyzers.")),
        "SPARSE" => Ok(SasiMode::Sparse),
        _ => Err(config!("Incorrect index mode: {written}")),
    }
}

fn analyzer_class(class: &str, index: &Custom, column: &Column) -> CqlResult<ReadOptions> {
    let name = class.strip_prefix(ANALYZERS).unwrap_or_default();
    let read: ReadOptions = match name {
        "NoOpAnalyzer" => return Ok(|_| Ok(Analyzer::default())),
        "StandardAnalyzer" => standard,
        "NonTokenizingAnalyzer" => non_tokenizing,
        "DelimiterAnalyzer" => delimited,
        _ => return Err(config!("Unable to find analyzer class '{class}'")),
    };
    if !is_text(column) {
        return Err(config!("{name} does not support type {}", column.ty));
    }
    let has = |option| index.option(option).is_some();
    if name == "NonTokenizingAnalyzer"
        && has("case_sensitive")
        && (has("normalize_lowercase") || has("normalize_uppercase"))
    {
        return Err(config!(
            "case_sensitive option cannot be specified together with either normalize_lowercase or normalize_uppercase"
        ));
    }
    Ok(read)
}

/// By the options `normalize_lowercase` and `normalize_uppercase`, with `prefix` before their names.
fn case(index: &Custom, prefix: &str) -> CqlResult<Case> {
    match ["lower", "upper"].map(|case| flag(index, &format!("{prefix}normalize_{case}case")) == Some(true)) {
        [true, true] => {
            Err(config!("Options to normalize terms cannot be both uppercase and lowercase at the same time"))
        }
        [true, false] => Ok(Case::Lower),
        [false, true] => Ok(Case::Upper),
        [false, false] => Ok(Case::Kept),
    }
}

fn non_tokenizing(index: &Custom) -> CqlResult<Analyzer> {
    let case = if flag(index, "case_sensitive") == Some(false) { Case::Lower } else { case(index, "")? };
    Ok(Analyzer { case, normalizes: true, ..Analyzer::default() })
}

fn delimited(index: &Custom) -> CqlResult<Analyzer> {
    let written = index.option("delimiter").unwrap_or(",");
    let delimiter =
        written.parse().map_err(|_| config!("Only single character delimiters supported, was {written}"))?;
    Ok(Analyzer { split: Split::At(delimiter), ..Analyzer::default() })
}

fn standard(index: &Custom) -> CqlResult<Analyzer> {
    // The first two letters of the locale count. With no locale, Cassandra neither stems nor skips.
    let locale =
        index.option("tokenization_locale").map(|locale| locale.to_lowercase().chars().take(2).collect::<String>());
    let language = |option: &str, is_known: fn(&str) -> bool| match &locale {
        Some(language) if flag(index, option) == Some(true) => match is_known(language) {
            true => Ok(Some(language.clone())),
            false => Err(CqlError::unsupported(format!("{option} in the locale '{language}'"))),
        },
        _ => Ok(None),
    };
    Ok(Analyzer {
        split: Split::Words,
        case: case(index, "tokenization_")?,
        normalizes: true,
        folds_to_ascii: false,
        stop_words: language("tokenization_skip_stop_words", Analyzer::has_stop_words)?,
        stemming: language("tokenization_enable_stemming", Analyzer::can_stem)?,
    })
}
