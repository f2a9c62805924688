//! How the schema log spells a type: as a list of nodes, each naming its parts by their places earlier in the list.
//!
//! Nested JSON would pass the reader's recursion limit, and would repeat a user type at each of its uses.

use std::collections::HashMap;
use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::CqlType;
use crate::types::UserType;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Node {
    List {
        element: usize,
        frozen: bool,
    },
    Set {
        element: usize,
        frozen: bool,
    },
    Map {
        key: usize,
        value: usize,
        frozen: bool,
    },
    Tuple(Vec<usize>),
    Vector {
        element: usize,
        dimension: u32,
    },
    User {
        keyspace: String,
        name: String,
        fields: Vec<(String, usize)>,
        frozen: bool,
    },
    #[serde(untagged)]
    Native(CqlType),
}

#[derive(Default)]
struct Flattener<'a> {
    nodes: Vec<Node>,
    /// The places of the user types met so far, by name and frozenness.
    user_types: HashMap<(&'a str, bool), usize>,
}

impl<'a> Flattener<'a> {
    fn add(&mut self, ty: &'a CqlType) -> usize {
        let node = match ty {
            CqlType::List { element, frozen } => Node::List { element: self.add(element), frozen: *frozen },
            CqlType::Set { element, frozen } => Node::Set { element: self.add(element), frozen: *frozen },
            CqlType::Map { key, value, frozen } => {
                Node::Map { key: self.add(key), value: self.add(value), frozen: *frozen }
            }
            CqlType::Tuple(fields) => Node::Tuple(fields.iter().map(|field| self.add(field)).collect()),
            CqlType::Vector { element, dimension } => {
                Node::Vector { element: self.add(element), dimension: *dimension }
            }
            CqlType::User { definition, frozen } => {
                if let Some(&place) = self.user_types.get(&(&*definition.name, *frozen)) {
                    return place;
                }
                let fields = definition.fields.iter().map(|(name, ty)| (name.clone(), self.add(ty))).collect();
                self.user_types.insert((&definition.name, *frozen), self.nodes.len());
                let (keyspace, name) = (definition.keyspace.clone(), definition.name.clone());
                Node::User { keyspace, name, fields, frozen: *frozen }
            }
            native => Node::Native(native.clone()),
        };
        self.nodes.push(node);
        self.nodes.len() - 1
    }
}

fn flatten(ty: &CqlType) -> Vec<Node> {
    let mut flattener = Flattener::default();
    flattener.add(ty);
    flattener.nodes
}

/// The type of the last node, unless some node names one that is not before it.
fn rebuild(nodes: Vec<Node>) -> Option<CqlType> {
    let mut types: Vec<CqlType> = Vec::with_capacity(nodes.len());
    for node in nodes {
        let at = |place: usize| types.get(place).cloned();
        let ty = match node {
            Node::List { element, frozen } => CqlType::List { element: at(element)?.into(), frozen },
            Node::Set { element, frozen } => CqlType::Set { element: at(element)?.into(), frozen },
            Node::Map { key, value, frozen } => CqlType::Map { key: at(key)?.into(), value: at(value)?.into(), frozen },
            Node::Tuple(fields) => CqlType::Tuple(fields.into_iter().map(at).collect::<Option<_>>()?),
            Node::Vector { element, dimension } => CqlType::Vector { element: at(element)?.into(), dimension },
            Node::User { keyspace, name, fields, frozen } => {
                let fields = fields.into_iter().map(|(name, ty)| Some((name, at(ty)?))).collect::<Option<_>>()?;
                CqlType::User { definition: Arc::new(UserType { keyspace, name, fields }), frozen }
            }
            Node::Native(native) => native,
        };
        types.push(ty);
    }
    types.pop()
}

pub fn serialize<S: Serializer>(ty: &CqlType, serializer: S) -> Result<S::Ok, S::Error> {
    flatten(ty).serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<CqlType, D::Error> {
    rebuild(Vec::deserialize(deserializer)?).ok_or_else(|| D::Error::custom("malformed type"))
}

/// The same for a list of user types.
pub mod definitions {
    use super::*;

    pub fn serialize<S: Serializer>(types: &[Arc<UserType>], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(types.iter().map(|ty| flatten(&CqlType::User { definition: ty.clone(), frozen: false })))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Arc<UserType>>, D::Error> {
        let definition = |nodes| match rebuild(nodes) {
            Some(CqlType::User { definition, .. }) => Ok(definition),
            _ => Err(D::Error::custom("malformed user type")),
        };
        Vec::deserialize(deserializer)?.into_iter().map(definition).collect()
    }
}
