//! Whether enough replicas are alive for a consistency level. Only the local node ever is.

use model::error::ErrorKind;
use model::schema::Replication;
use model::{Consistency, CqlError, CqlResult};

#[inline]
pub fn check(replication: &Replication, local_dc: &str, consistency: Consistency) -> CqlResult<()> {
    use Consistency::*;
    let consistency = match consistency {
        Serial => Quorum,
        LocalSerial => LocalQuorum,
        level => level,
    };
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

#[cfg(test)]
mod tests {
    use Consistency::*;

    use super::*;

    /// The replicas required and alive, if they are too few.
    fn shortfall(replication: &Replication, consistency: Consistency) -> Option<(u32, u32)> {
        match check(replication, "here", consistency).err()?.kind() {
            &ErrorKind::Unavailable { required, alive, .. } => Some((required, alive)),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn one_node_is_one_of_three_replicas() {
        let levels = [Any, One, LocalOne, Two, Quorum, LocalQuorum, Serial, All];
        let two = Some((2, 1));
        let shortfalls = levels.map(|level| shortfall(&Replication::Simple { factor: 3 }, level));
        assert_eq!(shortfalls, [None, None, None, two, two, two, two, Some((3, 1))]);
    }

    #[test]
    fn another_data_center_counts_only_where_the_level_reaches_it() {
        let replication = Replication::NetworkTopology { factors: [("here".into(), 1), ("there".into(), 3)].into() };
        let shortfalls = [LocalQuorum, Quorum, EachQuorum].map(|level| shortfall(&replication, level));
        assert_eq!(shortfalls, [None, Some((3, 1)), Some((2, 0))]);
    }

    #[test]
    fn a_keyspace_with_no_replica_here_takes_nothing() {
        assert_eq!(shortfall(&Replication::Simple { factor: 0 }, Any), Some((1, 0)));
    }
}
