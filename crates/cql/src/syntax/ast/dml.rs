//! Statements that read and write rows.

use model::CqlType;
pub use model::request::BatchKind;
use model::schema::Order;

use super::{Arithmetic, Marker, Name, QualifiedName, Term, TypeName};

#[derive(Clone, Debug, PartialEq)]
pub struct Select<'a> {
    pub table: QualifiedName<'a>,
    pub json: bool,
    pub distinct: bool,
    /// Empty for `*`.
    pub selection: Vec<Selection<'a>>,
    pub relations: Vec<Relation<'a>>,
    pub group_by: Vec<Selector<'a>>,
    pub order_by: Vec<Ordering<'a>>,
    /// An integer constant or a marker, as is `limit`.
    pub per_partition_limit: Option<Term<'a>>,
    pub limit: Option<Term<'a>>,
    pub allow_filtering: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Selection<'a> {
    pub selector: Selector<'a>,
    pub alias: Option<Name<'a>>,
}

/// An expression over a row. It has no `Display`, because Cassandra prints selectors only once they are resolved.
#[derive(Clone, Debug, PartialEq)]
pub enum Selector<'a> {
    Column(Name<'a>),
    /// A constant, `NULL` or a marker.
    Term(Term<'a>),
    /// `count(*)`. `count(1)` is an ordinary call.
    CountRows,
    /// `writetime(of)` and its kin, where `of` is a column, perhaps under `Field`, `Element` or `Slice`.
    CellMetadata {
        kind: CellMetadata,
        of: Box<Selector<'a>>,
    },
    /// `CAST(selector AS type)`, where the type is native.
    Cast {
        selector: Box<Selector<'a>>,
        ty: CqlType,
    },
    /// `(type) selector`
    TypeHint {
        ty: Box<TypeName<'a>>,
        selector: Box<Selector<'a>>,
    },
    Call {
        function: Box<QualifiedName<'a>>,
        arguments: Vec<Selector<'a>>,
    },
    Arithmetic {
        operator: Arithmetic,
        left: Box<Selector<'a>>,
        right: Box<Selector<'a>>,
    },
    Negate(Box<Selector<'a>>),
    /// `of.field`
    Field {
        of: Box<Selector<'a>>,
        field: Name<'a>,
    },
    /// `of[key]`
    Element {
        of: Box<Selector<'a>>,
        key: Box<Term<'a>>,
    },
    /// `of[from..to]`, with at least one bound.
    Slice {
        of: Box<Selector<'a>>,
        from: Option<Box<Term<'a>>>,
        to: Option<Box<Term<'a>>>,
    },
    /// `(a, b)`. With one element it may be mere parentheses.
    Tuple(Vec<Selector<'a>>),
    /// `[a, b]`: a list or a vector.
    List(Vec<Selector<'a>>),
    /// `{a, b}` or `{}`.
    Set(Vec<Selector<'a>>),
    /// `{a: b}`: a map, or a user type whose field names parsed as `Column`s.
    Map(Vec<(Selector<'a>, Selector<'a>)>),
}

/// Displays as the function's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellMetadata {
    WriteTime,
    MaxWriteTime,
    Ttl,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ordering<'a> {
    pub column: Name<'a>,
    /// `ANN OF vector`
    pub ann_of: Option<Term<'a>>,
    pub order: Order,
}

/// One of the conjuncts of a WHERE clause.
#[derive(Clone, Debug, PartialEq)]
pub enum Relation<'a> {
    Column {
        column: Name<'a>,
        test: Test<'a>,
    },
    /// `column[key] < value`
    Element {
        column: Name<'a>,
        key: Term<'a>,
        operator: Operator,
        value: Term<'a>,
    },
    /// `(a, b) < value` or `(a, b) IN …`. Each value is a `Term::Tuple` or a `Term::Marker`, and one IN list does
    /// not mix the two.
    Tuple {
        columns: Vec<Name<'a>>,
        test: Test<'a>,
    },
    /// `token(a, b) < value`
    Token {
        columns: Vec<Name<'a>>,
        operator: Operator,
        value: Term<'a>,
    },
    /// `expr(index, value)`, which only a third party's index could answer.
    Expression {
        index: Name<'a>,
        value: Term<'a>,
    },
}

impl<'a> Relation<'a> {
    pub fn columns(&self) -> &[Name<'a>] {
        match self {
            Self::Column { column, .. } | Self::Element { column, .. } => std::slice::from_ref(column),
            Self::Tuple { columns, .. } | Self::Token { columns, .. } => columns,
            Self::Expression { .. } => &[],
        }
    }

    pub fn is_expression(&self) -> bool {
        matches!(self, Self::Expression { .. })
    }
}

/// What a relation or a condition asks of its subject.
#[derive(Clone, Debug, PartialEq)]
pub enum Test<'a> {
    Compare(Operator, Term<'a>),
    /// `IN (a, b)`
    In(Vec<Term<'a>>),
    /// `IN ?`
    InMarker(Marker<'a>),
}

/// Displays as it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Eq,
    NotEq,
    Lt,
    LtEq,
    Gt,
    GtEq,
    /// This and the next are only ever applied to a whole column.
    Contains,
    ContainsKey,
    /// This and the next are only ever applied to a whole column, in a WHERE clause.
    Like,
    /// Its value is always `Term::Null`.
    IsNot,
}

/// INSERT, UPDATE or DELETE.
#[derive(Clone, Debug, PartialEq)]
pub struct Write<'a> {
    pub table: QualifiedName<'a>,
    pub using: Using<'a>,
    pub kind: WriteKind<'a>,
    pub precondition: Option<Precondition<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum WriteKind<'a> {
    /// The two lists may differ in length.
    Insert { columns: Vec<Name<'a>>, values: Vec<Term<'a>> },
    /// `json` is a string constant or a marker.
    InsertJson { json: Term<'a>, default_unset: bool },
    /// The parser has refused "multiple incompatible setting of column".
    Update { assignments: Vec<Assignment<'a>>, relations: Vec<Relation<'a>> },
    /// No targets means whole rows.
    Delete { targets: Vec<Target<'a>>, relations: Vec<Relation<'a>> },
}

/// Each is an integer constant or a marker.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Using<'a> {
    pub timestamp: Option<Term<'a>>,
    pub ttl: Option<Term<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Precondition<'a> {
    NotExists,
    Exists,
    Conditions(Vec<Condition<'a>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Condition<'a> {
    pub target: Target<'a>,
    pub test: Test<'a>,
}

/// A column, or a part of one, that is deleted or tested.
#[derive(Clone, Debug, PartialEq)]
pub struct Target<'a> {
    pub column: Name<'a>,
    pub part: Part<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part<'a> {
    Whole,
    /// `column[key]`
    Element(Term<'a>),
    /// `column.field`
    Field(Name<'a>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment<'a> {
    pub column: Name<'a>,
    pub operation: Operation<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operation<'a> {
    /// `c = value`
    Set(Term<'a>),
    /// `c[key] = value`
    SetElement { key: Term<'a>, value: Term<'a> },
    /// `c.field = value`
    SetField { field: Name<'a>, value: Term<'a> },
    /// `c = c + value`, `c += value`, and `c = c -1` with its negative constant.
    Add(Term<'a>),
    /// `c = c - value` and `c -= value`
    Subtract(Term<'a>),
    /// `c = value + c`
    Prepend(Term<'a>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Batch<'a> {
    pub kind: BatchKind,
    pub using: Using<'a>,
    pub writes: Vec<Write<'a>>,
}
