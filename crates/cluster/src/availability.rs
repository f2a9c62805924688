//! Whether enough replicas are alive for a consistency level. Only the local node ever is.

use model::error::ErrorKind;
use model::schema::Replication;
use model::{Consistency, CqlError, CqlResult};

#[inline]
pub fn check(replication: &Replication, local_dc: &str, consistency: Consistency) -> CqlResult<()> {
    use Consistency::*;
    let (total, local) = match replication {
        Replication::Local => return Ok(()),
        Replication::Simple { factor } => (*factor, *factor),
        Replication::NetworkTopology { factors } => {
            if consistency == EachQuorum {
                return factors.iter().try_for_each(|(dc, &factor)| {
                    require(consistency, quorum(factor), if dc == local_dc { factor.min(1) } else { 0 }, Some(dc))
                });
            }
            (factors.values().fold(0u32, |sum, &n| sum.saturating_add(n)), factors.get(local_dc).copied().unwrap_or(0))
        }
    };
    let required = match consistency {
        // With no replica at all there is nobody to keep a hint for, and the write would be lost.
        Any | One | LocalOne => 1,
        Two => 2,
        Three => 3,
        Quorum | Serial | EachQuorum => quorum(total),
        LocalQuorum | LocalSerial => quorum(local),
        All => total.max(1),
    };
    require(consistency, required, local.min(1), None)
}

fn quorum(replicas: u32) -> u32 {
    replicas / 2 + 1
}

#[inline]
fn require(consistency: Consistency, required: u32, alive: u32, dc: Option<&str>) -> CqlResult<()> {
    if alive >= required {
        return Ok(());
    }
    let place = dc.map(|dc| format!(" in DC {dc}")).unwrap_or_default();
    let message = format!("Cannot achieve consistency level {consistency}{place}");
    Err(CqlError::new(ErrorKind::Unavailable { consistency, required, alive }, message))
}
