//! What the benchmark prints, for people and as JSON. `scripts/compare` reads the JSON.

use std::io::{Write, stdout};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use crate::pass::{Measurement, Pass};
use crate::workloads::Workload;

#[derive(Serialize)]
pub struct Report {
    workload: &'static str,
    rows: u64,
    in_flight: usize,
    operations: u64,
    unit: &'static str,
    units: u64,
    seconds: f64,
    units_per_second: f64,
    latency_ms: Latency,
}

/// Of whole operations, whatever the unit of work.
#[derive(Serialize)]
struct Latency {
    p50: f64,
    p90: f64,
    p99: f64,
    p999: f64,
    max: f64,
}

impl Report {
    pub fn new(workload: &Workload, pass: &Pass, measurement: &Measurement) -> Self {
        let at = |quantile| measurement.latency_nanos.value_at_quantile(quantile) as f64 / 1e6;
        let seconds = measurement.elapsed.as_secs_f64();
        Self {
            workload: workload.name,
            rows: pass.rows,
            in_flight: pass.in_flight,
            operations: pass.operation_count(),
            unit: workload.unit,
            units: measurement.units,
            seconds,
            units_per_second: measurement.units as f64 / seconds,
            latency_ms: Latency { p50: at(0.5), p90: at(0.9), p99: at(0.99), p999: at(0.999), max: at(1.0) },
        }
    }

    pub fn print(&self, as_json: bool) -> Result<()> {
        let mut out = stdout().lock();
        if as_json {
            return Ok(writeln!(out, "{}", serde_json::to_string(self)?)?);
        }
        let Self { workload, in_flight, operations, unit, seconds, units_per_second, .. } = self;
        let Latency { p50, p90, p99, p999, max } = self.latency_ms;
        writeln!(out, "{workload}: {operations} operations in {seconds:.2} s, {in_flight} in flight")?;
        writeln!(out, "  throughput  {units_per_second:.0} {unit}s/s")?;
        writeln!(out, "  latency ms  p50 {p50:.2}, p90 {p90:.2}, p99 {p99:.2}, p99.9 {p999:.2}, max {max:.2}")?;
        Ok(())
    }
}

/// Describes each workload as it would run on data of size `rows`.
pub fn list(workloads: &[&Workload], rows: u64, as_json: bool) -> Result<()> {
    let mut out = stdout().lock();
    for workload in workloads {
        let Workload { name, about, in_flight, operations, unit, .. } = workload;
        if as_json {
            let to_fill = workload.operations_to_fill(rows);
            let line = json!({"name": name, "about": about, "in_flight": in_flight, "unit": unit,
                "operations": operations, "operations_to_fill": to_fill});
            writeln!(out, "{line}")?;
        } else {
            writeln!(out, "{name:<18} {about} ({in_flight} in flight)")?;
        }
    }
    Ok(())
}
