//! The CQL native protocol, versions 3 to 5, as bytes.
