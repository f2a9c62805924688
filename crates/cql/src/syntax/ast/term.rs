//! Values and types as they are written.

use std::borrow::Cow;

use model::CqlType;

use super::{Name, QualifiedName};

#[derive(Clone, Debug, PartialEq)]
pub enum Term<'a> {
    Constant(Constant<'a>),
    Null,
    Marker(Marker<'a>),
    /// `[a, b]`: a list or a vector.
    List(Vec<Term<'a>>),
    /// `{a, b}`, and also `{}`, which may stand for an empty map.
    Set(Vec<Term<'a>>),
    Map(Vec<(Term<'a>, Term<'a>)>),
    /// `(a, b)`. With one element it may be mere parentheses: the receiver's type decides.
    Tuple(Vec<Term<'a>>),
    /// `{field: value}`. A field may be repeated, and then its last value counts.
    UserType(Vec<(Name<'a>, Term<'a>)>),
    /// `(type) term`
    TypeHint {
        ty: Box<TypeName<'a>>,
        term: Box<Term<'a>>,
    },
    /// `CAST(term AS type)`, where the type is native.
    Cast {
        term: Box<Term<'a>>,
        ty: CqlType,
    },
    Call {
        function: Box<QualifiedName<'a>>,
        arguments: Vec<Term<'a>>,
    },
    Arithmetic {
        operator: Arithmetic,
        left: Box<Term<'a>>,
        right: Box<Term<'a>>,
    },
    /// A minus before anything but a number, whose sign is part of its constant.
    Negate(Box<Term<'a>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Constant<'a> {
    pub kind: ConstantKind,
    /// As written, sign and `0x` included. A string is without its quotes and escapes, and the special floats are
    /// spelled `NaN`, `Infinity` and `-Infinity`.
    pub text: Cow<'a, str>,
}

/// Displays as in "Invalid STRING constant".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstantKind {
    String,
    Integer,
    Float,
    Boolean,
    Duration,
    Uuid,
    Hex,
}

/// `?` or `:name`.
#[derive(Clone, Debug, PartialEq)]
pub struct Marker<'a> {
    pub index: usize,
    pub name: Option<Name<'a>>,
}

/// Displays as its symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

impl Arithmetic {
    /// The function of the `system` keyspace that this operator stands for.
    pub fn function_name(self) -> &'static str {
        match self {
            Self::Add => "_add",
            Self::Subtract => "_substract", // Cassandra's spelling
            Self::Multiply => "_multiply",
            Self::Divide => "_divide",
            Self::Modulo => "_modulo",
        }
    }
}

/// A type as written, with `frozen<…>` already pushed down into everything inside it.
/// [`Catalog::resolve_type`](crate::Catalog::resolve_type) checks it and looks up user types.
#[derive(Clone, Debug, PartialEq)]
pub enum TypeName<'a> {
    /// A type without parameters.
    Native(CqlType),
    List {
        element: Box<TypeName<'a>>,
        frozen: bool,
    },
    Set {
        element: Box<TypeName<'a>>,
        frozen: bool,
    },
    Map {
        key: Box<TypeName<'a>>,
        value: Box<TypeName<'a>>,
        frozen: bool,
    },
    Tuple(Vec<TypeName<'a>>),
    Vector {
        element: Box<TypeName<'a>>,
        dimension: i32,
    },
    User {
        name: QualifiedName<'a>,
        frozen: bool,
    },
}

impl<'a> TypeName<'a> {
    /// This type with `keyspace` before each user type in it, as errors print one that has been resolved.
    pub(crate) fn qualified(&self, keyspace: &str) -> Self {
        let mut qualified = self.clone();
        qualified.for_each_user_type(|name| name.keyspace = Some(keyspace.to_owned().into()));
        qualified
    }

    pub(crate) fn for_each_user_type(&mut self, mut visit: impl FnMut(&mut QualifiedName<'a>)) {
        let mut pending = vec![self];
        while let Some(ty) = pending.pop() {
            match ty {
                Self::Native(_) => {}
                Self::List { element, .. } | Self::Set { element, .. } | Self::Vector { element, .. } => {
                    pending.push(element);
                }
                Self::Map { key, value, .. } => pending.extend([&mut **key, &mut **value]),
                Self::Tuple(fields) => pending.extend(fields),
                Self::User { name, .. } => visit(name),
            }
        }
    }
}
