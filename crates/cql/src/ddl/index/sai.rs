//! The options of a storage-attached index, and the types that it takes.

use model::index::{Analyzer, Case};
use model::key::Partitioner;
use model::schema::{Index, IndexKind, Similarity};
use model::{CqlError, CqlResult, CqlType, invalid};

use super::{Custom, Target, indexes_of};
use crate::ddl::config;
use crate::describe::text_map;
use crate::syntax::ast::{Indexed, Joined, options_in_hash_order};

const TEXT_OPTIONS: [&str; 3] = ["ascii", "case_sensitive", "normalize"];
const VECTOR_OPTIONS: [&str; 4] =
    ["maximum_node_connections", "construction_beam_width", "similarity_function", "optimize_for"];

const VECTOR_WARNING: &str = "\
SAI ANN indexes on vector columns are experimental and are not recommended for production use.
They don't yet support SELECT queries with:
 * Consistency level higher than ONE/LOCAL_ONE.
 * Paging.
 * No LIMIT clauses.
 * PER PARTITION LIMIT clauses.
 * GROUP BY clauses.
 * Aggregation functions.
 * Filters on columns without a SAI index.";

pub fn is_called(class: &str) -> bool {
    class == "org.apache.cassandra.index.sai.StorageAttachedIndex"
        || ["sai", "StorageAttachedIndex"].iter().any(|alias| alias.eq_ignore_ascii_case(class))
}

pub fn define(index: &Custom, warnings: &mut Vec<String>) -> CqlResult<(IndexKind, Analyzer)> {
    let is_known =
        |name: &str| name == Index::CLASS_OPTION || TEXT_OPTIONS.contains(&name) || VECTOR_OPTIONS.contains(&name);
    let unknown =
        options_in_hash_order(index.options.keys().map(String::as_str).filter(|name| !is_known(name)).collect());
    if !unknown.is_empty() {
        return Err(config!("Properties specified [{}] are not understood by StorageAttachedIndex", Joined(&unknown)));
    }
    if index.context.partitioner != Partitioner::Murmur3 {
        let classes = ["OrderPreserving", "Local", "ByteOrdered", "Random"]
            .map(|kind| format!("class org.apache.cassandra.dht.{kind}Partitioner"));
        return Err(invalid!(
            "Storage-attached index does not support the following IPartitioner implementations: [{}]",
            Joined(&classes)
        ));
    }
    let target = index.target().map_err(|all| match index.targets {
        [] => invalid!("Failed to retrieve target column for: "),
        _ => invalid!("A storage-attached index cannot be created over multiple columns: {all}"),
    })?;
    if indexes_of(index.table, target).any(|other| matches!(other.kind, IndexKind::Sai | IndexKind::Vector(_))) {
        let name = &target.column.name;
        return Err(invalid!("Cannot create more than one storage-attached index on the same column: {name}"));
    }

    let types = term_types(target);
    let (analyzer, similarity) = (analyzer(index, target, &types)?, similarity(index, &types)?);
    if let Some(ty) = types.iter().find(|ty| matches!(ty, CqlType::Blob | CqlType::LexicalUuid)) {
        return Err(invalid!("Unsupported type: {ty}"));
    }
    let [CqlType::Vector { element, dimension }] = types[..] else { return Ok((IndexKind::Sai, analyzer)) };
    if **element != CqlType::Float {
        return Err(invalid!("SAI ANN indexes are only allowed on vector columns with float elements"));
    }
    if *dimension == 1 && similarity == Similarity::Cosine {
        return Err(invalid!("Cosine similarity is not supported for single-dimension vectors"));
    }
    if target.part != Indexed::Plain {
        return Err(CqlError::unsupported("storage-attached indexes on the vectors in a collection"));
    }
    warnings.push(VECTOR_WARNING.into());
    Ok((IndexKind::Vector(similarity), analyzer))
}

/// The type of what is indexed, or the two of a map's entries.
fn term_types(Target { column, part }: Target<'_>) -> Vec<&CqlType> {
    match part {
        Indexed::Plain | Indexed::Full => vec![&column.ty],
        Indexed::Keys => Vec::from_iter(column.ty.child(0)),
        Indexed::Values => Vec::from_iter(column.ty.children().last()),
        Indexed::Entries => column.ty.children().collect(),
    }
}

fn type_name(types: &[&CqlType]) -> String {
    match types {
        [ty] => ty.to_string(),
        _ => {
            let classes: Vec<_> = types.iter().map(|ty| ty.marshal_class()).collect();
            format!("'org.apache.cassandra.db.marshal.CompositeType({})'", classes.join(","))
        }
    }
}

fn analyzer(index: &Custom, target: Target, types: &[&CqlType]) -> CqlResult<Analyzer> {
    let mut given = index.options.clone();
    given.retain(|name, _| TEXT_OPTIONS.contains(&name.as_str()));
    if given.is_empty() {
        return Ok(Analyzer::default());
    }
    if target.column.is_primary_key() {
        return Err(invalid!(
            "Analysis options are not supported on primary key columns, but found {}",
            text_map(&given)
        ));
    }
    if !matches!(types, [CqlType::Text | CqlType::Ascii]) {
        return Err(invalid!("CQL type {} cannot be analyzed.", type_name(types)));
    }
    let flag = |name: &str, default: bool| match index.option(name) {
        None => Ok(default),
        Some("") => Err(invalid!("Empty value for boolean option '{name}'")),
        Some(value) => value
            .to_ascii_lowercase()
            .parse()
            .map_err(|_| invalid!("Illegal value for boolean option '{name}': {value}")),
    };
    Ok(Analyzer {
        case: if flag("case_sensitive", true)? { Case::Kept } else { Case::Lower },
        normalizes: flag("normalize", false)?,
        folds_to_ascii: flag("ascii", false)?,
        ..Analyzer::default()
    })
}

/// Checks all the options of vectors. Cassandra has not named the index yet, and calls it `null`.
fn similarity(index: &Custom, types: &[&CqlType]) -> CqlResult<Similarity> {
    let given @ [connections, beam_width, function, goal] = VECTOR_OPTIONS.map(|name| index.option(name));
    if given.iter().any(Option::is_some) && !matches!(types, [CqlType::Vector { .. }]) {
        return Err(invalid!("CQL type {} cannot have vector options", type_name(types)));
    }
    if let Some(what) =
        connections.and(Some("Maximum node connections")).or(beam_width.and(Some("Construction beam width")))
    {
        return Err(invalid!("{what} cannot be set without enabling SAI_VECTOR_ALLOW_CUSTOM_PARAMETERS"));
    }
    let similarity = match function.map(str::to_uppercase).as_deref() {
        None | Some("COSINE") => Similarity::Cosine,
        Some("DOT_PRODUCT") => Similarity::DotProduct,
        Some("EUCLIDEAN") => Similarity::Euclidean,
        Some(other) => {
            return Err(invalid!(
                "Similarity function {other} was not recognized for index null. \
                 Valid values are: EUCLIDEAN, DOT_PRODUCT, COSINE"
            ));
        }
    };
    match goal.map(str::to_uppercase).as_deref() {
        None | Some("LATENCY" | "RECALL") => Ok(similarity),
        Some(other) => {
            Err(invalid!("optimize_for '{other}' was not recognized for index null. Valid values are: LATENCY, RECALL"))
        }
    }
}
