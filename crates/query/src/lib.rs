//! Runs plans, and serves the system tables.
