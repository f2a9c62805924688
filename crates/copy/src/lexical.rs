//! The way round `LexicalUUIDType`. The driver fails on any answer that describes a column or a marker of that type, so
//! its values travel through functions, which Cassandra has too.

use anyhow::{Result, ensure};
use model::schema::Quoted;

use crate::table::Column;

const TYPE_NAME: &str = "'org.apache.cassandra.db.marshal.LexicalUUIDType'";

impl Column {
    pub(crate) fn is_lexical(&self) -> bool {
        self.type_name == TYPE_NAME
    }

    /// What to select in its place, if the driver cannot read it: a uuid, or the JSON of a value that has some inside.
    pub fn stand_in(&self) -> Option<String> {
        let function = if self.is_lexical() { "blobAsUuid" } else { "toJson" };
        self.type_name.contains(TYPE_NAME).then(|| format!("{function}({})", Quoted(&self.name)))
    }

    /// JSON would not do for a copy, since it has no NaN.
    pub(crate) fn check_copyable(&self) -> Result<()> {
        ensure!(
            self.is_lexical() || self.stand_in().is_none(),
            "COPY cannot carry {}, which has LexicalUUIDType inside. List the other columns",
            Quoted(&self.name)
        );
        Ok(())
    }

    /// The term that takes its value, which must be JSON if it [is lexical](Self::is_lexical).
    pub(crate) fn marker(&self) -> &'static str {
        if self.is_lexical() { "fromJson(?)" } else { "?" }
    }
}
