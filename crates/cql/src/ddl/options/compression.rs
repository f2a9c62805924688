//! The `compression` option.

use model::CqlResult;
use model::schema::{Codec, Compression, OptionMap};

use super::{class_name, qualified_class};
use crate::ddl::config;
use crate::describe::double;
use crate::syntax::ast::Joined;

const PACKAGE: &str = "org.apache.cassandra.io.compress.";
const CHUNK_LENGTH: &str = "chunk_length_in_kb";
const MIN_RATIO: &str = "min_compress_ratio";
const ZSTD_LEVELS: std::ops::RangeInclusive<i32> = -131_072..=22;

pub fn parse(written: &OptionMap, warnings: &mut Vec<String>) -> CqlResult<Compression> {
    let mut rest = written.clone();
    translate_retired(&mut rest, warnings);
    let enabled = !rest.is_empty() && rest.remove("enabled").is_none_or(|text| text.eq_ignore_ascii_case("true"));
    if !enabled {
        if !rest.is_empty() {
            return Err(config!("If the 'enabled' option is set to false no other options must be specified"));
        }
        return Ok(Compression { options: [("enabled".into(), "false".into())].into(), codec: Codec::None });
    }
    let class =
        rest.remove("class").ok_or_else(|| config!("Missing sub-option 'class' for the 'compression' option."))?;
    if class.is_empty() {
        return Err(config!("The 'class' option must not be empty. To disable compression use 'enabled' : false"));
    }
    let chunk_kib = rest.remove(CHUNK_LENGTH).map_or(Ok(16), |text| chunk_length(&text))?;
    let ratio = rest.remove(MIN_RATIO).map_or(Ok(0.0), |text| min_ratio(&text))?;
    let codec = codec(class_name(&class, PACKAGE), &rest)?;

    rest.insert("class".into(), qualified_class(&class, PACKAGE));
    rest.insert(CHUNK_LENGTH.into(), chunk_kib.to_string());
    rest.extend((ratio != 0.0).then(|| (MIN_RATIO.into(), double(ratio))));
    Ok(Compression { options: rest, codec })
}

/// Gives the sub-options that Cassandra 3.11 still took their present names.
fn translate_retired(options: &mut OptionMap, warnings: &mut Vec<String>) {
    for (old, new) in [("sstable_compression", "class"), ("chunk_length_kb", CHUNK_LENGTH)] {
        if let Some(value) = options.remove(old) {
            warnings.push(format!("The compression option {old} was retired and is read as {new}"));
            match &*value {
                "" => options.insert("enabled".into(), "false".into()),
                _ => options.insert(new.into(), value),
            };
        }
    }
    if options.remove("crc_check_chance").is_some() {
        warnings.push("The compression option crc_check_chance was retired and is ignored".into());
    }
}

fn chunk_length(text: &str) -> CqlResult<i32> {
    match text.parse::<i32>().map_err(|_| config!("Invalid value for {CHUNK_LENGTH}"))? {
        ..=0 => Err(config!("Invalid negative or null {CHUNK_LENGTH}")),
        kib if kib > i32::MAX / 1024 => Err(config!("Value of {CHUNK_LENGTH} is too large ({kib})")),
        kib if kib.count_ones() > 1 => Err(config!("{CHUNK_LENGTH} must be a power of 2")),
        kib => Ok(kib),
    }
}

fn min_ratio(text: &str) -> CqlResult<f64> {
    match text.parse::<f64>().map_err(|_| config!("Invalid value for {MIN_RATIO}"))? {
        ratio if ratio < 0.0 => Err(config!("Invalid negative {MIN_RATIO}")),
        ratio if ratio == 0.0 || ratio >= 1.0 => Ok(ratio),
        _ => Err(config!("{MIN_RATIO} can either be 0 or greater than or equal to 1")),
    }
}

/// `options` are those that only the class can know.
fn codec(class: &str, options: &OptionMap) -> CqlResult<Codec> {
    let (codec, known): (_, &[&str]) = match class {
        "LZ4Compressor" => {
            check_lz4(options)?;
            (Codec::Lz4, &["lz4_compressor_type", "lz4_high_compressor_level"])
        }
        "ZstdCompressor" => {
            let text = options.get("compression_level").map_or("3", String::as_str);
            let level = text.parse().ok().filter(|level| ZSTD_LEVELS.contains(level));
            let level = level.ok_or_else(|| {
                config!("ZstdCompressor.create() threw an error: compression_level={text} is invalid")
            })?;
            (Codec::Zstd { level }, &["compression_level"])
        }
        "SnappyCompressor" => (Codec::Snappy, &[]),
        "DeflateCompressor" => (Codec::Deflate, &[]),
        "NoopCompressor" => (Codec::None, &[]),
        _ => return Err(config!("Could not create Compression for type {}", qualified_class(class, PACKAGE))),
    };
    match options.keys().find(|name| !known.contains(&name.as_str())) {
        Some(unknown) => Err(config!("Unknown compression options {unknown}")),
        None => Ok(codec),
    }
}

fn check_lz4(options: &OptionMap) -> CqlResult<()> {
    const TYPES: [&str; 2] = ["high", "fast"];
    if let Some(ty) = options.get("lz4_compressor_type").filter(|ty| !TYPES.contains(&ty.as_str())) {
        return Err(config!(
            "Invalid compressor type '{ty}' specified for LZ4 parameter 'lz4_compressor_type'. Valid options are [{}].",
            Joined(TYPES)
        ));
    }
    match options.get("lz4_high_compressor_level").filter(|level| !matches!(level.parse(), Ok(1..=17))) {
        Some(level) => Err(config!(
            "Invalid value [{level}] for parameter 'lz4_high_compressor_level'. Value must be between 1 and 17."
        )),
        None => Ok(()),
    }
}
