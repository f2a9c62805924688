//! The paging state: all that the next page needs, so that any node can serve it, at any later time.
//!
//! It is a version byte, the two counts, the key and the position, each with its length, and a CRC-32 of all that.

use model::key::{Partitioner, position};
use model::schema::Table;
use model::{CqlError, CqlResult, varint};

const VERSION: u8 = 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PagingState<'a> {
    /// The partition in which the last page ended.
    pub key: &'a [u8],
    /// The next page starts past this, in the direction of reading.
    pub position: &'a [u8],
    /// What is left of the LIMIT.
    pub left: u64,
    /// What is left of the PER PARTITION LIMIT. Zero if the partition is finished, for whatever reason.
    pub left_in_partition: u64,
}

impl<'a> PagingState<'a> {
    pub(super) fn encode(&self) -> Vec<u8> {
        let mut bytes = vec![VERSION];
        varint::put(&mut bytes, self.left);
        varint::put(&mut bytes, self.left_in_partition);
        varint::put_bytes(&mut bytes, self.key);
        varint::put_bytes(&mut bytes, self.position);
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// The checksum catches accidents only, so the key is checked as any value from a client is. A position needs
    /// little checking: it is only ever compared as bytes.
    pub(super) fn decode(bytes: &'a [u8], table: &Table, partitioner: Partitioner) -> CqlResult<Self> {
        let state = Self::parse(bytes).filter(|state| state.has_key_of(table, partitioner));
        state.ok_or_else(|| CqlError::protocol("Invalid value for the paging state"))
    }

    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (checked, checksum) = bytes.split_last_chunk()?;
        let input = &mut checked.strip_prefix(&[VERSION])?;
        let (left, left_in_partition) = (varint::take(input)?, varint::take(input)?);
        let (key, position) = (varint::take_bytes(input)?, varint::take_bytes(input)?);
        let is_position = position::is_bound(position) || position.last() == Some(&position::ROW);
        let whole = input.is_empty() && crc32fast::hash(checked) == u32::from_le_bytes(*checksum);
        (whole && left > 0 && is_position).then_some(Self { key, position, left, left_in_partition })
    }

    fn has_key_of(&self, table: &Table, partitioner: Partitioner) -> bool {
        let values: Vec<_> = partitioner.components(self.key, table.partition_key_len).collect();
        let mut again = Vec::new();
        partitioner.encode_any(&values, &mut again);
        values.len() == table.partition_key_len
            && table.partition_key().iter().zip(&values).all(|(column, value)| column.ty.validate(value).is_ok())
            && again == self.key
    }
}

#[cfg(test)]
mod tests {
    use model::CqlType;
    use model::error::ErrorKind;
    use model::schema::{Column, ColumnId, ColumnKind, TableId};

    use super::*;

    #[test]
    fn only_an_intact_state_for_this_kind_of_key_is_taken() {
        let table = |ty| {
            let key = Column { id: ColumnId(0), name: "k".into(), ty, kind: ColumnKind::PartitionKey { position: 0 } };
            Table::new(TableId(1), Default::default(), "ks".into(), "t".into(), vec![key])
        };
        let refused = |bytes: &[u8], ty| {
            PagingState::decode(bytes, &table(ty), Partitioner::Murmur3)
                .is_err_and(|it| *it.kind() == ErrorKind::Protocol)
        };
        let mut key = Vec::new();
        Partitioner::Murmur3.encode([7_i32.to_be_bytes()], &mut key).unwrap();
        let state = PagingState { key: &key, position: &[position::ROW], left: 9, left_in_partition: 0 };
        let bytes = state.encode();

        assert_eq!(PagingState::decode(&bytes, &table(CqlType::Int), Partitioner::Murmur3), Ok(state));
        assert!(refused(&bytes, CqlType::Uuid));
        assert!(refused(&PagingState { key: &key[1..], ..state }.encode(), CqlType::Blob));
        for at in 0..bytes.len() {
            let mut damaged = bytes.clone();
            damaged[at] ^= 1;
            assert!(refused(&damaged, CqlType::Int) && refused(&bytes[..at], CqlType::Int));
        }
    }
}
