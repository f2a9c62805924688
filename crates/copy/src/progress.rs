//! The progress bar, which shows only if standard error is a terminal, and the RATEFILE.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};

use crate::options::Options;

pub struct Progress {
    bar: ProgressBar,
    rate_file: Option<File>,
    period: Duration,
    started: Instant,
    reported: Instant,
    rows: u64,
}

impl Progress {
    /// With `bytes`, there is a bar for how many of them have been read. Otherwise only rows are counted.
    pub fn start(options: &Options, bytes: Option<u64>, is_shown: bool) -> Result<Self> {
        let rate_file = options.rate_file.as_ref().map(|path| {
            File::options()
                .create(true)
                .append(true)
                .open(path)
                .with_context(|| format!("Can't write {}", path.display()))
        });
        let template = if bytes.is_some() { "{wide_bar} {percent:>3}%  {msg}, {eta} left" } else { "{spinner} {msg}" };
        let bar =
            if is_shown { bytes.map_or_else(ProgressBar::no_length, ProgressBar::new) } else { ProgressBar::hidden() };
        let bar = bar.with_style(ProgressStyle::with_template(template)?).with_finish(ProgressFinish::AndClear);
        let (bar, now) = (bar.with_message("0 rows"), Instant::now());
        Ok(Self {
            bar,
            rate_file: rate_file.transpose()?,
            period: options.report_period,
            started: now,
            reported: now,
            rows: 0,
        })
    }

    pub fn bar(&self) -> &ProgressBar {
        &self.bar
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn add(&mut self, rows: usize) -> Result<()> {
        self.rows += rows as u64;
        if self.reported.elapsed() >= self.period { self.report() } else { Ok(()) }
    }

    /// Takes the bar away, and gives the time that the copy took, in words.
    pub fn finish(&mut self) -> Result<String> {
        self.report()?;
        self.bar.finish_and_clear();
        Ok(format!("{:.3} seconds", self.elapsed().as_secs_f64()))
    }

    fn report(&mut self) -> Result<()> {
        self.reported = Instant::now();
        let rate = (self.rows as f64 / self.elapsed().as_secs_f64()) as u64;
        self.bar.set_message(format!("{} rows, {} a second", HumanCount(self.rows), HumanCount(rate)));
        if let Some(file) = &mut self.rate_file {
            writeln!(file, "Processed: {} rows; Avg. rate: {rate} rows/s", self.rows)
                .context("Can't write the RATEFILE")?;
        }
        Ok(())
    }
}
