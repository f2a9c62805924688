//! The policies of `speculative_retry` and `additional_write_policy`.

use model::{CqlError, CqlResult};

use crate::ddl::config;

enum Threshold {
    Percentile(String),
    Fixed(String),
}

/// The policy's usual spelling.
pub fn parse(written: &str) -> CqlResult<String> {
    let text = written.to_ascii_lowercase();
    match &*text {
        "always" => return Ok("ALWAYS".into()),
        "never" | "none" => return Ok("NEVER".into()),
        _ => {}
    }
    let Some((function @ ("min" | "max"), arguments)) = text.split_once('(') else {
        return threshold(&text, written).map(|(Threshold::Percentile(text) | Threshold::Fixed(text))| text);
    };
    let arguments = arguments.strip_suffix(')').and_then(|arguments| arguments.split_once(','));
    let (first, second) = arguments.ok_or_else(|| refusal(written))?;
    let argument = |text| threshold(text, written).map_err(|_| refusal(written));
    let kind = match (argument(first.trim_end())?, argument(second.trim_start())?) {
        (Threshold::Percentile(percentile), Threshold::Fixed(fixed))
        | (Threshold::Fixed(fixed), Threshold::Percentile(percentile)) => {
            return Ok(format!("{}({percentile},{fixed})", function.to_uppercase()));
        }
        (Threshold::Percentile(_), _) => "PERCENTILE",
        (Threshold::Fixed(_), _) => "FIXED",
    };
    Err(config!(
        "{}: MIN()/MAX() arguments should be of different types, but both are of type {kind}",
        refusal(written)
    ))
}

fn threshold(text: &str, written: &str) -> CqlResult<Threshold> {
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let amount: f64 = text[..text.len() - unit.len()].parse().map_err(|_| refusal(written))?;
    match unit {
        "ms" => Ok(Threshold::Fixed(format!("{}ms", amount as i32))),
        "p" | "percentile" if amount > 0.0 && amount < 100.0 => Ok(Threshold::Percentile(format!(
            "{}p",
            format!("{amount:.4}").trim_end_matches('0').trim_end_matches('.')
        ))),
        "p" | "percentile" => Err(config!(
            "Invalid value {written} for PERCENTILE option 'speculative_retry': must be between (0.0 and 100.0)"
        )),
        _ => Err(refusal(written)),
    }
}

/// Cassandra names this option whichever of the two is at fault.
fn refusal(written: &str) -> CqlError {
    config!("Invalid value {written} for option 'speculative_retry'")
}
