//! Statements that change the schema.

use std::borrow::Cow;
use std::collections::BTreeMap;

use model::schema::Order;

use super::{Name, QualifiedName, Relation, Term, TypeName};

#[derive(Clone, Debug, PartialEq)]
pub enum Ddl<'a> {
    CreateKeyspace {
        name: Name<'a>,
        if_not_exists: bool,
        properties: Properties<'a>,
    },
    AlterKeyspace {
        name: Name<'a>,
        if_exists: bool,
        properties: Properties<'a>,
    },
    DropKeyspace {
        name: Name<'a>,
        if_exists: bool,
    },
    CreateTable(CreateTable<'a>),
    AlterTable {
        name: QualifiedName<'a>,
        if_exists: bool,
        change: TableChange<'a>,
    },
    DropTable {
        name: QualifiedName<'a>,
        if_exists: bool,
    },
    CreateType {
        name: QualifiedName<'a>,
        if_not_exists: bool,
        fields: Vec<(Name<'a>, TypeName<'a>)>,
    },
    AlterType {
        name: QualifiedName<'a>,
        if_exists: bool,
        change: TypeChange<'a>,
    },
    DropType {
        name: QualifiedName<'a>,
        if_exists: bool,
    },
    CreateIndex(CreateIndex<'a>),
    DropIndex {
        name: QualifiedName<'a>,
        if_exists: bool,
    },
    CreateView(CreateView<'a>),
    AlterView {
        name: QualifiedName<'a>,
        if_exists: bool,
        properties: Properties<'a>,
    },
    DropView {
        name: QualifiedName<'a>,
        if_exists: bool,
    },
    /// `DROP … IF EXISTS` of a function, aggregate or trigger, none of which can exist.
    DropAbsent {
        name: QualifiedName<'a>,
    },
}

/// The `name = value` pairs after WITH.
pub type Properties<'a> = BTreeMap<Name<'a>, Property<'a>>;

/// A property's value. Only the text of a constant matters: `1` and `'1'` are the same.
#[derive(Clone, Debug, PartialEq)]
pub enum Property<'a> {
    Text(Cow<'a, str>),
    Map(BTreeMap<String, String>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateTable<'a> {
    pub name: QualifiedName<'a>,
    pub if_not_exists: bool,
    pub columns: Vec<ColumnDefinition<'a>>,
    pub partition_key: Vec<Name<'a>>,
    pub clustering: Vec<Name<'a>>,
    pub clustering_order: Vec<(Name<'a>, Order)>,
    pub compact_storage: bool,
    pub properties: Properties<'a>,
}

impl<'a> CreateTable<'a> {
    /// With no columns, key or properties yet.
    pub fn new(name: QualifiedName<'a>, if_not_exists: bool) -> Self {
        Self {
            name,
            if_not_exists,
            columns: Vec::new(),
            partition_key: Vec::new(),
            clustering: Vec::new(),
            clustering_order: Vec::new(),
            compact_storage: false,
            properties: Properties::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ColumnDefinition<'a> {
    pub name: Name<'a>,
    pub ty: TypeName<'a>,
    pub is_static: bool,
    pub mask: Option<Mask<'a>>,
}

/// `MASKED WITH function(arguments)`. The column's value goes before the arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Mask<'a> {
    pub function: QualifiedName<'a>,
    pub arguments: Vec<Term<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TableChange<'a> {
    /// `ALTER column TYPE type`, which Cassandra parses only to refuse it.
    AlterColumnType,
    Add {
        columns: Vec<ColumnDefinition<'a>>,
        if_not_exists: bool,
    },
    Drop {
        columns: Vec<Name<'a>>,
        if_exists: bool,
        timestamp_micros: Option<i64>,
    },
    /// Sets a column's mask, or drops it.
    Mask {
        column: Name<'a>,
        if_exists: bool,
        mask: Option<Mask<'a>>,
    },
    /// Cassandra refuses to rename a missing column even under IF EXISTS.
    Rename(Vec<(Name<'a>, Name<'a>)>),
    DropCompactStorage,
    Options(Properties<'a>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeChange<'a> {
    /// `ALTER field TYPE type`, which Cassandra parses only to refuse it.
    AlterFieldType,
    Add {
        field: Name<'a>,
        ty: TypeName<'a>,
        if_not_exists: bool,
    },
    Rename {
        renames: Vec<(Name<'a>, Name<'a>)>,
        if_exists: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateIndex<'a> {
    pub name: Option<Name<'a>>,
    pub if_not_exists: bool,
    pub table: QualifiedName<'a>,
    pub targets: Vec<(Indexed, Name<'a>)>,
    pub is_custom: bool,
    /// `USING 'class'`
    pub class: Option<Cow<'a, str>>,
    pub properties: Properties<'a>,
}

/// What stands around a column in CREATE INDEX, as in `keys(column)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indexed {
    Plain,
    Keys,
    Values,
    Entries,
    Full,
}

impl Indexed {
    pub fn word(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Keys => "keys",
            Self::Values => "values",
            Self::Entries => "entries",
            Self::Full => "full",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateView<'a> {
    /// The view's name, key and properties. It declares no columns.
    pub table: CreateTable<'a>,
    pub base: QualifiedName<'a>,
    /// Empty for `*`.
    pub selection: Vec<Selected<'a>>,
    pub relations: Vec<Relation<'a>>,
}

/// What a view selects. Any but a column is kept as it was written, for the refusal.
#[derive(Clone, Debug, PartialEq)]
pub enum Selected<'a> {
    Column(Name<'a>),
    Aliased(&'a str),
    Expression(&'a str),
}
