//! Several processes as one cluster.
