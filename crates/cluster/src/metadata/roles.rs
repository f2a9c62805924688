//! The roles, which every node has in full.

use std::sync::Arc;

use model::CqlResult;
use model::auth::{RoleEdit, Roles};
use model::schema::Schema;

use super::Change;
use crate::Coordinator;

impl Coordinator {
    /// They are at least as recent as [`epoch`](Self::epoch) was before.
    pub fn roles(&self) -> Roles {
        self.metadata.load().roles.clone()
    }

    /// Like [`alter_schema`](Self::alter_schema), for the edits that `decide` works out.
    pub async fn alter_roles(
        self: &Arc<Self>,
        mut decide: impl FnMut(&Roles, &Schema) -> CqlResult<Vec<RoleEdit>>,
    ) -> CqlResult<()> {
        self.change(|metadata| {
            let edits = decide(&metadata.roles, &metadata.schema)?;
            Ok((!edits.is_empty()).then_some(Change::Roles(edits)))
        })
        .await?;
        self.tell_others().await;
        Ok(())
    }
}
