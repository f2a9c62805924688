//! Names as a statement must spell them.

use std::fmt::{self, Display, Formatter};

use crate::syntax::parse_name;

/// As [`model::schema::Quoted`], which follows Cassandra's DESCRIBE in leaving `true` and `false` bare.
pub(super) struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match model::schema::Quoted(self.0).to_string() {
            bare if parse_name(&bare).is_none() => write!(f, "\"{}\"", self.0.replace('"', "\"\"")),
            spelled => f.write_str(&spelled),
        }
    }
}
