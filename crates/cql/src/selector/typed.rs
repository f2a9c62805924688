//! The first pass over a selector: looks up columns and functions, and finds each type that needs no context.

use std::fmt::{self, Display, Formatter};

use model::schema::Column;
use model::types::UserType;
use model::{CqlResult, CqlType, invalid};

use crate::function::{Argument, Fit, Function, Name, Request, Shape, common_type};
use crate::syntax::ast::{self, CellMetadata, Joined, Selector};
use crate::term::{Checker, Scope, unknown_field};

/// A selector with its names resolved. It displays as errors show it.
pub struct Typed<'a> {
    scope: &'a Scope<'a>,
    pub form: Form<'a>,
    /// The operands, arguments or elements, in the order of the text.
    pub children: Vec<Typed<'a>>,
    /// Its type, if it can only have one.
    pub ty: Option<CqlType>,
}

pub enum Form<'a> {
    Column(usize),
    Term(&'a ast::Term<'a>),
    Call(Box<Function>),
    Cast(&'a CqlType),
    Hint(&'a ast::TypeName<'a>),
    Metadata(CellMetadata),
    Field(&'a str),
    Element(&'a ast::Term<'a>),
    Slice(Option<&'a ast::Term<'a>>, Option<&'a ast::Term<'a>>),
    Tuple,
    List,
    Set,
    /// Its children are keys and values in turn.
    Map,
    /// A bare name as a key in braces: a field or a column, which only the receiving type can tell.
    Key(&'a str),
}

impl<'a> Typed<'a> {
    pub fn new(selector: &'a Selector<'a>, scope: &'a Scope<'a>) -> CqlResult<Self> {
        let mut children = Vec::new();
        for (operand, is_key) in operands(selector) {
            children.push(match operand {
                Selector::Column(name) if is_key => {
                    Self { scope, form: Form::Key(name), children: Vec::new(), ty: None }
                }
                _ => Self::new(operand, scope)?,
            });
        }
        Self::with_children(selector, children, scope)
    }

    fn with_children(selector: &'a Selector<'a>, children: Vec<Self>, scope: &'a Scope<'a>) -> CqlResult<Self> {
        let first = children.first().and_then(|child| child.ty.as_ref());
        let any = || children.iter().find_map(|child| child.ty.clone());
        let collection = first.filter(|ty| ty.is_collection());
        let (form, ty) = match selector {
            Selector::Column(name) => return Self::column(name, scope),
            Selector::CountRows => return Self::call(&Name::COUNT_ROWS, children, scope),
            Selector::Call { function, .. } => return Self::call(&Name::written(function), children, scope),
            Selector::Arithmetic { operator, .. } => return Self::call(&Name::operator(*operator), children, scope),
            Selector::Negate(_) => return Self::call(&Name::NEGATE, children, scope),
            Selector::Term(term) => (Form::Term(term), None),
            Selector::Cast { ty, .. } => (Form::Cast(ty), Some(ty.clone())),
            Selector::TypeHint { ty, .. } => {
                (Form::Hint(ty), Some(scope.catalog.resolve_type(ty, &scope.table.keyspace)?.freeze()))
            }
            Selector::CellMetadata { kind, .. } => (Form::Metadata(*kind), Some(children[0].metadata_type(*kind))),
            Selector::Field { field, .. } => {
                let definition = first.and_then(user_type);
                (
                    Form::Field(field),
                    definition.and_then(|definition| definition.field(field)).map(|(_, ty)| ty.clone()),
                )
            }
            Selector::Element { key, .. } => {
                (Form::Element(key), collection.and_then(|ty| ty.children().last()).cloned())
            }
            Selector::Slice { from, to, .. } => (Form::Slice(from.as_deref(), to.as_deref()), collection.cloned()),
            Selector::Tuple(_) => (Form::Tuple, tuple_type(&children, |child| child.ty.clone())),
            Selector::List(_) => (Form::List, any().map(|ty| CqlType::list(ty).freeze())),
            Selector::Set(_) => (Form::Set, any().map(|ty| CqlType::set(ty).freeze())),
            Selector::Map(_) => (Form::Map, None),
        };
        Ok(Self { scope, form, children, ty })
    }

    pub fn column(name: &str, scope: &'a Scope<'a>) -> CqlResult<Self> {
        let index = scope.column_index(name)?;
        Ok(Self {
            scope,
            form: Form::Column(index),
            children: Vec::new(),
            ty: Some(scope.table.columns[index].ty.clone()),
        })
    }

    fn call(name: &Name, children: Vec<Self>, scope: &'a Scope<'a>) -> CqlResult<Self> {
        if let (Some("count"), [Self { form: Form::Term(ast::Term::Constant(_)), .. }]) =
            (name.built_in(), &children[..])
        {
            return Self::call(&Name::COUNT_ROWS, Vec::new(), scope);
        }
        let function = resolve(name, &children, scope)?.ok_or_else(|| invalid!("Unknown function '{name}'"))?;
        Ok(Self { scope, ty: Some(function.signature.returns.clone()), form: Form::Call(Box::new(function)), children })
    }

    /// The column that this is, or is a part of.
    pub fn base_column(&self) -> Option<usize> {
        match self.form {
            Form::Column(index) => Some(index),
            Form::Field(_) | Form::Element(_) | Form::Slice(..) => self.children[0].base_column(),
            _ => None,
        }
    }

    /// Whether this reads a column that passes `test`. Cassandra takes a constant in a map literal for any column.
    pub fn reads(&self, test: &dyn Fn(&Column) -> bool) -> bool {
        match self.form {
            Form::Column(index) => test(&self.scope.table.columns[index]),
            Form::Map if self.children.iter().skip(1).step_by(2).any(Self::is_constant) => true,
            _ => self.children.iter().any(|child| child.reads(test)),
        }
    }

    fn is_constant(&self) -> bool {
        !matches!(self.form, Form::Column(_)) && self.children.iter().all(Self::is_constant)
    }

    /// Whether this is stored as one cell for each of its elements or fields.
    pub fn has_cells(&self) -> bool {
        match self.form {
            Form::Column(_) => self.ty.as_ref().is_some_and(CqlType::is_multi_cell),
            Form::Slice(..) => self.children[0].has_cells(),
            _ => false,
        }
    }

    /// The type of `writetime`, or its kin, of this.
    pub fn metadata_type(&self, kind: CellMetadata) -> CqlType {
        let one = if kind == CellMetadata::Ttl { CqlType::Int } else { CqlType::BigInt };
        if self.has_cells() && kind != CellMetadata::MaxWriteTime { CqlType::list(one).freeze() } else { one }
    }

    /// The position and value of each field that these braces give.
    pub fn fields(&self, definition: &UserType) -> CqlResult<Vec<(usize, &Self)>> {
        let entries = self.children.as_chunks().0.iter().map(|[key, value]| match key.form {
            Form::Key(name) => {
                definition.field(name).map(|field| (field.0, value)).ok_or_else(|| unknown_field(name, definition))
            }
            _ => Err(invalid!("{key} is not a valid field identifier of type {} ", definition.name)),
        });
        entries.collect()
    }

    fn fit_literal(&self, ty: &CqlType) -> CqlResult<Fit> {
        use CqlType as T;
        let parts = || Fit::all(self.children.iter().zip(ty.children().cycle()).map(|(child, ty)| child.fit(ty)));
        Ok(match (&self.form, ty) {
            (Form::List, T::List { .. } | T::Vector { .. }) | (Form::Set, T::Set { .. } | T::Map { .. })
                if self.children.is_empty() =>
            {
                Fit::Weak
            }
            (Form::List, T::List { .. } | T::Vector { .. })
            | (Form::Set, T::Set { .. })
            | (Form::Map, T::Map { .. }) => parts()?,
            (Form::Tuple, T::Tuple(fields)) => {
                Fit::weak_if(self.children.len() <= fields.len() && parts().is_ok_and(Fit::is_assignable))
            }
            (Form::Tuple, _) if self.children.len() == 1 => self.children[0].fit(ty)?,
            (Form::Map, T::User { definition, .. }) => {
                let fields =
                    self.fields(definition)?.into_iter().map(|(index, value)| value.fit(&definition.fields[index].1));
                Fit::weak_if(Fit::all(fields).is_ok_and(Fit::is_assignable))
            }
            // The keys can only be columns now, so one that is not is the error to report.
            (Form::Map, _) => {
                self.children.iter().step_by(2).try_for_each(|key| key.fit(ty).map(drop)).map(|()| Fit::No)?
            }
            _ => Fit::No,
        })
    }
}

impl Argument for Typed<'_> {
    fn fit(&self, ty: &CqlType) -> CqlResult<Fit> {
        match (&self.form, &self.ty) {
            (Form::Term(term), _) => Checker::new(self.scope).fit(term, ty),
            (Form::Key(name), _) => Self::column(name, self.scope)?.fit(ty),
            (Form::Tuple | Form::List | Form::Set | Form::Map, _) => self.fit_literal(ty),
            (Form::Hint(_), Some(own)) => Ok(Fit::declared(own, ty)),
            (_, own) => Ok(own.as_ref().map_or(Fit::No, |own| Fit::value(own, ty))),
        }
    }

    fn natural_type(&self) -> Option<CqlType> {
        let element = || common_type(self.children.iter().filter_map(Self::natural_type));
        match self.form {
            Form::Term(term) => Checker::new(self.scope).natural_type(term),
            Form::Tuple => tuple_type(&self.children, Self::natural_type),
            Form::List => element().map(|ty| CqlType::list(ty).freeze()),
            Form::Set => element().map(|ty| CqlType::set(ty).freeze()),
            _ => self.ty.clone(),
        }
    }

    fn shape(&self) -> Shape {
        if matches!(self.form, Form::List) { Shape::Brackets(self.children.len()) } else { Shape::Other }
    }
}

impl Display for Typed<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&self.children))
    }
}

impl Typed<'_> {
    /// A subscript as text.
    fn key(&self, key: &ast::Term) -> String {
        match key {
            ast::Term::TypeHint { ty, term } => format!("({}){}", self.scope.qualify(ty), self.key(term)),
            _ => key.to_string(),
        }
    }

    /// This as text, given the text of its children.
    pub fn render(&self, children: &[impl Display]) -> String {
        let bound = |bound: Option<&ast::Term>| bound.map(|key| self.key(key)).unwrap_or_default();
        let all = Joined(children);
        match &self.form {
            Form::Column(index) => self.scope.table.columns[*index].name.clone(),
            Form::Key(name) => (*name).to_owned(),
            Form::Term(term) => term.to_string(),
            Form::Call(function) => function.column_name(children),
            Form::Cast(ty) => format!("cast({all} as {ty})"),
            Form::Hint(ty) => format!("({}){all}", self.scope.qualify(ty)),
            Form::Metadata(kind) => format!("{kind}({all})"),
            Form::Field(field) => format!("{all}.{field}"),
            Form::Element(key) => format!("{all}[{}]", self.key(key)),
            Form::Slice(from, to) => format!("{all}[{}..{}]", bound(*from), bound(*to)),
            Form::Tuple => format!("({all})"),
            Form::List => format!("[{all}]"),
            Form::Set => format!("{{{all}}}"),
            Form::Map => {
                format!("{{{}}}", Joined(children.as_chunks().0.iter().map(|[key, value]| format!("{key}: {value}"))))
            }
        }
    }
}

pub fn resolve(name: &Name, arguments: &[Typed], scope: &Scope) -> CqlResult<Option<Function>> {
    let arguments: Vec<_> = arguments.iter().map(|argument| argument as &dyn Argument).collect();
    Request { name, arguments: &arguments, receiver: None, scope }.resolve()
}

pub fn user_type(ty: &CqlType) -> Option<&UserType> {
    if let CqlType::User { definition, .. } = ty { Some(definition) } else { None }
}

/// One child alone may be in mere parentheses, so has no type.
fn tuple_type<'a>(children: &[Typed<'a>], type_of: fn(&Typed<'a>) -> Option<CqlType>) -> Option<CqlType> {
    (children.len() > 1).then(|| children.iter().map(type_of).collect::<Option<_>>().map(CqlType::Tuple))?
}

/// The selectors directly inside `selector`, each with whether it is a key in braces.
fn operands<'a>(selector: &'a Selector<'a>) -> Vec<(&'a Selector<'a>, bool)> {
    use Selector::*;
    match selector {
        Column(_) | Term(_) | CountRows => Vec::new(),
        CellMetadata { of, .. } | Field { of, .. } | Element { of, .. } | Slice { of, .. } => vec![(of, false)],
        Cast { selector, .. } | TypeHint { selector, .. } | Negate(selector) => vec![(selector, false)],
        Arithmetic { left, right, .. } => vec![(left, false), (right, false)],
        Call { arguments: items, .. } | Tuple(items) | List(items) | Set(items) => {
            items.iter().map(|item| (item, false)).collect()
        }
        Map(entries) => entries.iter().flat_map(|(key, value)| [(key, true), (value, false)]).collect(),
    }
}
