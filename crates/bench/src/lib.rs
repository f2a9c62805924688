//! A load generator for any CQL server.
