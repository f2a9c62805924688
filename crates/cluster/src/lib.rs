//! The coordinator and the cluster's metadata.
