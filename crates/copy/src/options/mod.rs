//! The options of COPY, with cqlsh's names.

mod given;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use encoding_rs::{Encoding, UTF_8};

use crate::command::{Command, Direction};
use crate::csv::Dialect;
use crate::format::{Style, TimeFormat};
use crate::table::Table;
use given::Given;
pub use given::expand_home;

/// The names of the options that are honoured.
#[rustfmt::skip]
pub const OPTIONS: &[&str] = &[
    "BEGINTOKEN", "BOOLSTYLE", "CHUNKSIZE", "CONFIGFILE", "DATETIMEFORMAT", "DECIMALSEP", "DELIMITER",
    "DOUBLEPRECISION", "ENCODING", "ENDTOKEN", "ERRFILE", "ESCAPE", "FLOATPRECISION", "HEADER", "INGESTRATE",
    "MAXATTEMPTS", "MAXBATCHSIZE", "MAXINSERTERRORS", "MAXOUTPUTSIZE", "MAXPARSEERRORS", "MAXREQUESTS", "MAXROWS",
    "NULL", "PAGESIZE", "PAGETIMEOUT", "PREPAREDSTATEMENTS", "QUOTE", "RATEFILE", "REPORTFREQUENCY", "REQUESTTIMEOUT",
    "SKIPCOLS", "SKIPROWS", "THOUSANDSSEP", "TTL",
];

/// The options of the other direction have their defaults.
pub struct Options {
    pub dialect: Dialect,
    pub style: Style,
    pub header: Option<bool>,
    pub encoding: &'static Encoding,
    /// Whether each exported file starts with a byte-order mark.
    pub has_signature: bool,
    pub max_attempts: u32,
    pub report_period: Duration,
    pub rate_file: Option<PathBuf>,
    pub import: ImportOptions,
    pub export: ExportOptions,
}

#[derive(Default)]
pub struct ImportOptions {
    pub rows_in_flight: usize,
    pub batch_rows: usize,
    pub rows_per_second: Option<u32>,
    pub timeout: Duration,
    pub max_rows: Option<u64>,
    pub skipped_rows: u64,
    pub skipped_columns: Vec<String>,
    pub max_parse_errors: Option<u64>,
    pub max_insert_errors: Option<u64>,
    pub error_file: PathBuf,
    pub ttl: Option<u64>,
}

#[derive(Default)]
pub struct ExportOptions {
    pub page_rows: i32,
    pub timeout: Duration,
    pub begin_token: Option<i128>,
    pub end_token: Option<i128>,
    pub rows_per_file: Option<u64>,
}

impl Options {
    pub fn settle(command: &Command, table: &Table, config_file: Option<&Path>) -> Result<Self> {
        let mut given = Given::gather(command, &table.keyspace, config_file)?;
        let encoding = given.take("ENCODING", "an encoding such as utf8 or cp1252", encoding)?;
        let (encoding, has_signature) = encoding.unwrap_or((UTF_8, false));
        let mut options = Self {
            dialect: dialect(&mut given)?,
            style: style(&mut given)?,
            header: given.take("HEADER", "true or false", |text| text.to_lowercase().parse().ok())?,
            encoding,
            has_signature,
            max_attempts: given.count("MAXATTEMPTS")?.unwrap_or(5),
            report_period: given.seconds("REPORTFREQUENCY")?.unwrap_or(Duration::from_millis(250)),
            rate_file: given.path("RATEFILE")?,
            import: ImportOptions::default(),
            export: ExportOptions::default(),
        };
        match command.direction {
            Direction::From => options.import = import(&mut given, table)?,
            Direction::To => options.export = export(&mut given, &mut options.style)?,
        }
        given.finish(command.direction)?;
        // In quotes it would be text.
        let null = &options.style.null;
        ensure!(!options.dialect.needs_quotes(null), "NULL cannot be text that needs quotes, such as the DELIMITER");
        Ok(options)
    }
}

/// The dialect of the rows after a command that has failed, perhaps for its table or for other options.
pub fn likely_dialect(command: &Command, keyspace: Option<&str>, config_file: Option<&Path>) -> Dialect {
    let keyspace = command.keyspace.as_deref().or(keyspace).unwrap_or_default();
    let mut given = Given::gather(command, keyspace, config_file).unwrap_or_else(|_| Given::of(command));
    dialect(&mut given).unwrap_or(Dialect::USUAL)
}

fn dialect(given: &mut Given) -> Result<Dialect> {
    let mut character = |name, default| {
        let parse = |text: &str| match text.as_bytes() {
            b"\\t" => Some(b'\t'),
            &[byte] if !matches!(byte, b'\r' | b'\n') && !byte.is_ascii_alphanumeric() => Some(byte),
            _ => None,
        };
        anyhow::Ok(given.take(name, "one ASCII character that is no letter or digit", parse)?.unwrap_or(default))
    };
    let (delimiter, quote, escape) =
        (character("DELIMITER", b',')?, character("QUOTE", b'"')?, character("ESCAPE", b'\\')?);
    ensure!(delimiter != quote && delimiter != escape, "DELIMITER must differ from QUOTE and ESCAPE");
    Ok(Dialect { delimiter, quote, escape: (escape != quote).then_some(escape) })
}

fn style(given: &mut Given) -> Result<Style> {
    let mut style = Style::csv();
    style.null = given.text("NULL")?.unwrap_or_default();
    style.time_format = given.take("DATETIMEFORMAT", "a pattern for strftime", |text| TimeFormat::new(text).ok())?;
    let words = given.take("BOOLSTYLE", "two different words, such as 'yes,no'", |text| {
        let [yes, no] = text.split(',').map(str::trim).collect::<Vec<_>>().try_into().ok()?;
        (!yes.is_empty() && !no.is_empty() && yes.to_lowercase() != no.to_lowercase()).then(|| (yes.into(), no.into()))
    })?;
    if let Some(words) = words {
        (style.true_word, style.false_word) = words;
    }
    const WANTED: &str = "one character that is no part of a number";
    let separator = |text: &str| text.parse().ok().filter(|&it: &char| !it.is_alphanumeric() && !"+-".contains(it));
    style.decimal_separator = given.take("DECIMALSEP", WANTED, separator)?.unwrap_or('.');
    let optional = |text: &str| if text.is_empty() { Some(None) } else { separator(text).map(Some) };
    style.thousands_separator = given.take("THOUSANDSSEP", WANTED, optional)?.flatten();
    ensure!(style.thousands_separator != Some(style.decimal_separator), "THOUSANDSSEP must differ from DECIMALSEP");
    Ok(style)
}

/// Takes Python's spellings too, such as `latin-1`, and `utf_8_sig`, which also asks for a byte-order mark.
fn encoding(name: &str) -> Option<(&'static Encoding, bool)> {
    let whole = name.to_lowercase().replace('_', "-");
    let name = whole.trim_end_matches("-sig");
    let labels = [name, &name.replace('-', "")];
    let encoding = labels.iter().find_map(|name| Encoding::for_label_no_replacement(name.as_bytes()))?;
    (name == whole || encoding == UTF_8).then_some((encoding, name != whole))
}

fn import(given: &mut Given, table: &Table) -> Result<ImportOptions> {
    let skipped_columns = given.text("SKIPCOLS")?.unwrap_or_default();
    let usual_error_file = || format!("import_{}_{}.err", table.keyspace, table.name).into();
    Ok(ImportOptions {
        rows_in_flight: given.count("CHUNKSIZE")?.unwrap_or(5000) as usize,
        // Servers warn of a batch that has more than ten partitions.
        batch_rows: given.count("MAXBATCHSIZE")?.unwrap_or(10) as usize,
        rows_per_second: given.count("INGESTRATE")?,
        timeout: given.seconds("REQUESTTIMEOUT")?.unwrap_or(Duration::from_secs(60)),
        max_rows: given.limit("MAXROWS")?.flatten(),
        skipped_rows: given.take("SKIPROWS", "a number", |text| text.parse::<u32>().ok())?.unwrap_or(0).into(),
        skipped_columns: skipped_columns
            .split(',')
            .map(str::trim)
            .filter(|it| !it.is_empty())
            .map(From::from)
            .collect(),
        max_parse_errors: given.limit("MAXPARSEERRORS")?.flatten(),
        max_insert_errors: given.limit("MAXINSERTERRORS")?.unwrap_or(Some(1000)),
        error_file: given.path("ERRFILE")?.unwrap_or_else(usual_error_file),
        ttl: given.limit("TTL")?.flatten(),
    })
}

fn export(given: &mut Given, style: &mut Style) -> Result<ExportOptions> {
    let mut precision = |name| given.take(name, "a number of digits up to 255", |text| text.parse().ok());
    (style.float_precision, style.double_precision) = (precision("FLOATPRECISION")?, precision("DOUBLEPRECISION")?);
    // One page is asked for at a time, which keeps to any maximum.
    given.count("MAXREQUESTS")?;
    let page_rows = given.count("PAGESIZE")?.unwrap_or(1000);
    let optional = |text: &str| if text.is_empty() { Some(None) } else { text.parse().ok().map(Some) };
    let begin_token = given.take("BEGINTOKEN", "a token", optional)?.flatten();
    let end_token = given.take("ENDTOKEN", "a token", optional)?.flatten();
    ensure!(
        begin_token.zip(end_token).is_none_or(|(begin, end)| begin <= end),
        "BEGINTOKEN must not be above ENDTOKEN"
    );
    Ok(ExportOptions {
        page_rows: page_rows as i32,
        timeout: given.seconds("PAGETIMEOUT")?.unwrap_or(Duration::from_secs((page_rows / 100).max(10).into())),
        begin_token,
        end_token,
        rows_per_file: given.limit("MAXOUTPUTSIZE")?.flatten().filter(|&rows| rows > 0),
    })
}

impl Given {
    fn text(&mut self, name: &str) -> Result<Option<String>> {
        self.take(name, "text", |text| Some(text.into()))
    }

    fn path(&mut self, name: &str) -> Result<Option<PathBuf>> {
        Ok(self.text(name)?.filter(|path| !path.is_empty()).map(expand_home))
    }

    fn count(&mut self, name: &str) -> Result<Option<u32>> {
        self.take(name, "a number above 0", |text| text.parse().ok().filter(|&count| count > 0).map(i32::unsigned_abs))
    }

    /// The inner `None` is no limit.
    fn limit(&mut self, name: &str) -> Result<Option<Option<u64>>> {
        self.take(
            name,
            "a number, or -1 for none",
            |text| if text == "-1" { Some(None) } else { text.parse().ok().map(Some) },
        )
    }

    fn seconds(&mut self, name: &str) -> Result<Option<Duration>> {
        let parse = |text: &str| text.parse().ok().filter(|it| (0.001..1e9).contains(it)).map(Duration::from_secs_f64);
        self.take(name, "a number of seconds above 0", parse)
    }
}
