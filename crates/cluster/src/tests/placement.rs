//! Where replicas go, and how evenly.

use env::sim::Sim;
use model::key::Partitioner::Murmur3;
use model::schema::Replication;
use uuid::Uuid;

use crate::Member;
use crate::metadata::Members;
use crate::ring::{Layout, allocate};

pub fn member(number: u128, data_center: &str, rack: &str) -> Member {
    let (id, address) = (Uuid::from_u128(number), ([127, 0, 0, 1], 0).into());
    Member {
        id,
        address,
        storage_address: address,
        data_center: data_center.into(),
        rack: rack.into(),
        tokens: Vec::new(),
    }
}

#[test]
fn replicas_are_where_cassandra_puts_them() {
    let (mut members, mut ranges, mut compared) = (Vec::new(), Vec::new(), 0);
    for line in include_str!("placement.txt").lines() {
        let factor = |text: &str| text.parse().unwrap();
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["node", number, data_center, rack, ref tokens @ ..] => {
                let tokens = tokens.iter().map(|token| Murmur3.parse_token(token).unwrap()).collect();
                members.push(Member { tokens, ..member(number.parse().unwrap(), data_center, rack) });
            }
            ["replication", ref factors @ ..] => {
                let replication = match *factors {
                    [only] => Replication::Simple { factor: factor(only) },
                    _ => Replication::NetworkTopology {
                        factors: ["dc1", "dc2"]
                            .map(String::from)
                            .into_iter()
                            .zip(factors.iter().map(|it| factor(it)))
                            .collect(),
                    },
                };
                ranges = Layout::new(members.iter()).place(&replication);
            }
            ["range", token, ref replicas @ ..] => {
                let range = Layout::new(members.iter()).range_of(Murmur3.parse_token(token).unwrap());
                assert_eq!(Vec::from_iter(ranges[range].iter().map(|node| (node + 1).to_string())), replicas, "{line}");
                compared += 1;
            }
            _ => {}
        }
    }
    assert_eq!(compared, 54);
}

#[test]
fn nodes_own_even_shares_as_they_join() {
    for seed in 0..3 {
        let (random, mut members) = (Sim::new(seed), Members::new());
        for number in 1..=10 {
            let new = member(number, "dc1", "rack1");
            members.insert(new.id, Member { tokens: allocate(&members, &new, 16, Murmur3, &*random), ..new });
            for factor in [1, 3] {
                let shares = Layout::new(members.values()).ownership(&Replication::Simple { factor });
                let even = f64::from(factor.min(number as u32)) / number as f64;
                assert!(shares.iter().all(|share| (share / even - 1.0).abs() < 0.1), "{factor} replicas: {shares:?}");
            }
        }
    }
}
