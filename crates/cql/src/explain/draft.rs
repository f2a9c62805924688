//! A statement cut into its clauses, each still as text, so that a remedy keeps the values and markers as written.

use std::fmt::{self, Display, Formatter};

use model::schema::Quoted;

use super::words::{Word, conjuncts, find, inside, spell, split, words};
use crate::syntax::ast::{ConstantKind, Joined, QualifiedName};
use crate::syntax::keyword::Keyword as K;
use crate::syntax::lexer::Kind;

/// Each clause has its keywords, and is empty if it is absent.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Clauses<T> {
    /// All before the table's name.
    pub head: T,
    pub table: T,
    /// What follows that: USING, SET, an INSERT's lists, or a join.
    pub body: T,
    /// Without WHERE and AND.
    pub relations: Vec<T>,
    pub group_by: T,
    pub order_by: T,
    pub per_partition_limit: T,
    pub limit: T,
    pub offset: T,
    pub allow_filtering: T,
    pub condition: T,
}

pub(super) type Draft = Clauses<String>;
pub(super) type Outline<'w, 'a> = Clauses<&'w [Word<'a>]>;

impl<T> Clauses<T> {
    /// The clauses after the relations.
    pub fn tail(&self) -> [&T; 7] {
        let Self { group_by, order_by, per_partition_limit, limit, offset, allow_filtering, condition, .. } = self;
        [group_by, order_by, per_partition_limit, limit, offset, allow_filtering, condition]
    }
}

impl<'w, 'a> Outline<'w, 'a> {
    /// `None` unless it is a SELECT or a write with a table, and has no clause twice.
    pub fn of(words: &'w [Word<'a>]) -> Option<Self> {
        let head_len = match words.first()?.kind {
            Kind::Keyword(K::Select | K::Delete) => find(words, |word| word.is(K::From))? + 1,
            Kind::Keyword(K::Insert) => 2,
            Kind::Keyword(K::Update) => 1,
            _ => return None,
        };
        let (head, rest) = words.split_at_checked(head_len)?;
        let (table, rest) = rest.split_at_checked(name_len(rest))?;
        let starts_clause =
            |&at: &usize| rest[at].depth == head[0].depth && opens_clause(rest[..at].last(), &rest[at..]);
        let starts = Vec::from_iter((0..rest.len()).filter(starts_clause).chain([rest.len()]));
        let (mut outline, mut filter) = (Self { head, table, body: &rest[..starts[0]], ..Self::default() }, &[][..]);
        for clause in starts.array_windows().map(|&[start, end]| &rest[start..end]) {
            let slot = match clause[0].kind {
                Kind::Keyword(K::Where) => &mut filter,
                Kind::Keyword(K::Group) => &mut outline.group_by,
                Kind::Keyword(K::Order) => &mut outline.order_by,
                Kind::Keyword(K::Per) => &mut outline.per_partition_limit,
                Kind::Keyword(K::Limit) => &mut outline.limit,
                Kind::Keyword(K::Allow) => &mut outline.allow_filtering,
                Kind::Keyword(K::If) => &mut outline.condition,
                _ => &mut outline.offset,
            };
            if !std::mem::replace(slot, clause).is_empty() {
                return None;
            }
        }
        outline.relations = filter.get(1..).map(conjuncts).unwrap_or_default();
        Some(outline)
    }

    pub fn draft(&self) -> Draft {
        let [group_by, order_by, per_partition_limit, limit, offset, allow_filtering, condition] =
            self.tail().map(|words| spell(words));
        let [head, table, body] = [self.head, self.table, self.body].map(spell);
        let relations = self.relations.iter().map(|words| spell(words)).collect();
        Draft {
            head,
            table,
            body,
            relations,
            group_by,
            order_by,
            per_partition_limit,
            limit,
            offset,
            allow_filtering,
            condition,
        }
    }
}

/// How many words the table's name has that `words` start with.
pub(super) fn name_len(words: &[Word]) -> usize {
    if words.get(1).is_some_and(|word| word.is(b'.')) { 3 } else { 1 }
}

pub(super) fn table_name(words: &[Word]) -> Option<QualifiedName<'static>> {
    let keyspace = if words.len() > 1 { Some(words[0].name()?.into()) } else { None };
    Some(QualifiedName { keyspace, name: words.last()?.name()?.into() })
}

/// `previous` is the word before `words`.
fn opens_clause(previous: Option<&Word>, words: &[Word]) -> bool {
    match words {
        [first, ..] if first.is(K::Limit) => !previous.is_some_and(|it| it.is(K::Partition)),
        [first, ..] if matches!(first.kind, Kind::Keyword(K::Where | K::Order | K::Allow | K::If)) => true,
        [first, next, ..] => {
            (first.is(K::Group) && next.is(K::By))
                || (first.is(K::Per) && next.is(K::Partition))
                || (first.says("offset") && (next.is_marker || next.is(Kind::Constant(ConstantKind::Integer))))
        }
        _ => false,
    }
}

impl Draft {
    /// `SELECT columns FROM table`
    pub fn select(columns: impl Display, table: &str) -> Self {
        Self { head: format!("SELECT {columns} FROM"), table: table.into(), ..Self::default() }
    }

    pub fn is_select(&self) -> bool {
        words(&self.head).first().is_some_and(|first| first.is(K::Select))
    }

    pub fn table_name(&self) -> Option<QualifiedName<'static>> {
        table_name(&words(&self.table))
    }

    /// The name of another table in its keyspace, which is qualified if its own is.
    pub fn beside_table(&self, name: &str) -> String {
        let keyspace = self.table_name().and_then(|name| name.keyspace);
        format!("{}{}", keyspace.map(|it| format!("{}.", Quoted(&it))).unwrap_or_default(), Quoted(name))
    }

    #[must_use]
    pub fn filtering(&self, allows: bool) -> Self {
        Self { allow_filtering: if allows { "ALLOW FILTERING".into() } else { String::new() }, ..self.clone() }
    }

    /// With `relations` in place of one of its own.
    #[must_use]
    pub fn replacing(&self, at: usize, relations: impl IntoIterator<Item = String>) -> Self {
        let mut draft = self.clone();
        draft.relations.splice(at..=at, relations);
        draft
    }

    /// The columns and the values of an INSERT that lists them, and what follows those.
    pub fn insert_lists(&self) -> Option<(Vec<String>, Vec<String>, String)> {
        let words = words(&self.body);
        let (columns, rest) = words.split_at(find(&words, |word| word.is(K::Values))?);
        let (values, rest) = rest[1..].split_at(find(rest, |word| word.is(b')'))?);
        let items = |list| Some(split(inside(list)?, |word| word.is(b',')).into_iter().map(spell).collect());
        Some((items(columns)?, items(values)?, spell(rest)))
    }

    /// With `column = :column` for each of `columns`, or for an INSERT the same in its lists.
    #[must_use]
    pub fn fixing<'c>(&self, columns: impl Iterator<Item = &'c str>) -> Self {
        let (mut draft, columns) = (self.clone(), columns.map(Quoted));
        match self.insert_lists() {
            Some((mut names, mut values, rest)) => {
                for column in columns {
                    names.push(column.to_string());
                    values.push(format!(":{column}"));
                }
                draft.body = format!("({}) VALUES ({}) {rest}", Joined(&names), Joined(&values)).trim_end().into();
            }
            None => draft.relations.extend(columns.map(|column| format!("{column} = :{column}"))),
        }
        draft
    }
}

impl Display for Draft {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let filter =
            if self.relations.is_empty() { String::new() } else { format!("WHERE {}", self.relations.join(" AND ")) };
        f.write_str(&self.head)?;
        let mut rest = [&self.table, &self.body, &filter].into_iter().chain(self.tail()).filter(|it| !it.is_empty());
        rest.try_for_each(|clause| write!(f, " {clause}"))
    }
}
