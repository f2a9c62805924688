//! Tests of the whole server: real `helenus` processes on loopback, spoken to over the native protocol.

mod bad_input;
mod builds;
mod cases;
mod check;
mod check_cases;
mod client;
mod command_line;
#[cfg(target_os = "linux")]
mod config;
mod connections;
mod describe;
mod durability;
mod embedding;
mod explain;
#[cfg(target_os = "linux")]
mod exposure;
mod formats;
mod import;
mod login;
#[cfg(target_os = "linux")]
mod monitoring;
mod node;
#[cfg(target_os = "linux")]
mod nodetool;
mod pages;
mod permissions;
mod races;
mod render;
#[cfg(target_os = "linux")]
mod ring;
mod snapshots;
#[cfg(target_os = "linux")]
mod statistics;
#[cfg(target_os = "linux")]
mod tls;
