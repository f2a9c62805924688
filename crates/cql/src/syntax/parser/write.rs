//! INSERT, UPDATE, DELETE and batches of them.

use model::{CqlError, CqlResult};
use smallvec::SmallVec;

use super::term::starts_column;
use super::{Keyword as K, Kind, Parser};
use crate::syntax::ast::{
    Assignment, Batch, BatchKind, ConstantKind, Operation, Part, Precondition, Target, Using, Write, WriteKind,
};

impl<'a> Parser<'a> {
    pub(super) fn batch(&mut self) -> CqlResult<Batch<'a>> {
        self.advance();
        let kind = if self.eat(K::Unlogged) {
            BatchKind::Unlogged
        } else if self.eat(K::Counter) {
            BatchKind::Counter
        } else {
            BatchKind::Logged
        };
        self.expect(K::Batch)?;
        let using = self.using()?;
        let mut writes = Vec::new();
        while !self.phrase([K::Apply, K::Batch])? {
            writes.push(self.write()?);
            self.eat(b';');
        }
        Ok(Batch { kind, using, writes })
    }

    pub(super) fn write(&mut self) -> CqlResult<Write<'a>> {
        if self.eat(K::Insert) {
            self.insert()
        } else if self.eat(K::Update) {
            self.update()
        } else if self.eat(K::Delete) {
            self.delete()
        } else {
            Err(self.expected("INSERT, UPDATE, DELETE or APPLY BATCH"))
        }
    }

    fn insert(&mut self) -> CqlResult<Write<'a>> {
        self.expect(K::Into)?;
        let table = self.table_name()?;
        let kind = if self.eat(K::Json) {
            let json = self.constant_or_marker(ConstantKind::String, "a string")?;
            let default_unset = self.eat(K::Default) && !self.eat(K::Null);
            if default_unset && !self.eat(K::Unset) {
                return Err(self.expected("NULL or UNSET"));
            }
            WriteKind::InsertJson { json, default_unset }
        } else {
            let columns = self.parenthesized(Self::column)?;
            self.expect(K::Values)?;
            WriteKind::Insert { columns, values: self.parenthesized(Self::term)? }
        };
        let precondition = self.if_not_exists()?.then_some(Precondition::NotExists);
        Ok(Write { table, kind, precondition, using: self.using()? })
    }

    fn update(&mut self) -> CqlResult<Write<'a>> {
        let table = self.table_name()?;
        let using = self.using()?;
        self.expect(K::Set)?;
        let assignments = self.separated(b',', Self::assignment)?;
        check_compatible(&assignments)?;
        let kind = WriteKind::Update { assignments, relations: self.where_clause()? };
        Ok(Write { table, using, kind, precondition: self.precondition()? })
    }

    fn delete(&mut self) -> CqlResult<Write<'a>> {
        let targets = if self.at(K::From) { Vec::new() } else { self.separated(b',', Self::target)? };
        self.expect(K::From)?;
        let table = self.table_name()?;
        let timestamp = self.phrase([K::Using, K::Timestamp])?.then(|| self.integer_or_marker()).transpose()?;
        let kind = WriteKind::Delete { targets, relations: self.where_clause()? };
        Ok(Write { table, using: Using { timestamp, ttl: None }, kind, precondition: self.precondition()? })
    }

    /// If an attribute is repeated, its last value counts.
    fn using(&mut self) -> CqlResult<Using<'a>> {
        let mut using = Using::default();
        let mut more = self.eat(K::Using);
        while more {
            if self.eat(K::Timestamp) {
                using.timestamp = Some(self.integer_or_marker()?);
            } else if self.eat(K::Ttl) {
                using.ttl = Some(self.integer_or_marker()?);
            } else {
                return Err(self.expected("TIMESTAMP or TTL"));
            }
            more = self.eat(K::And);
        }
        Ok(using)
    }

    fn precondition(&mut self) -> CqlResult<Option<Precondition<'a>>> {
        if !self.eat(K::If) {
            return Ok(None);
        }
        // A column may be called `exists`.
        let ends = |next| {
            matches!(next, Kind::End | Kind::Symbol(b';') | Kind::Keyword(K::Insert | K::Update | K::Delete | K::Apply))
        };
        Ok(Some(if self.at(K::Exists) && ends(self.after(self.token).kind) {
            self.advance();
            Precondition::Exists
        } else {
            Precondition::Conditions(self.separated(K::And, Self::condition)?)
        }))
    }

    fn assignment(&mut self) -> CqlResult<Assignment<'a>> {
        let Target { column, part } = self.target()?;
        let operation = match part {
            Part::Whole if self.eat(Kind::PlusEq) => Operation::Add(self.term()?),
            Part::Whole if self.eat(Kind::MinusEq) => Operation::Subtract(self.term()?),
            part => {
                self.expect(b'=')?;
                match part {
                    Part::Whole => self.operation_on(&column)?,
                    Part::Element(key) => Operation::SetElement { key, value: self.term()? },
                    Part::Field(field) => Operation::SetField { field, value: self.term()? },
                }
            }
        };
        Ok(Assignment { column, operation })
    }

    /// What follows `column =`.
    fn operation_on(&mut self, column: &str) -> CqlResult<Operation<'a>> {
        let only = |form: &str| CqlError::syntax(format!("Only expressions of the form X = {form} are supported."));
        if !starts_column([self.token.kind, self.after(self.token).kind]) {
            let value = self.term()?;
            if !self.eat(b'+') {
                return Ok(Operation::Set(value));
            }
            return if self.column()? == column { Ok(Operation::Prepend(value)) } else { Err(only("<value> + X")) };
        }
        let operand = self.column()?;
        let (operation, form) = if self.eat(b'+') {
            (Operation::Add(self.term()?), "X +<value>")
        } else if self.eat(b'-') {
            (Operation::Subtract(self.term()?), "X -<value>")
        } else if self.at(Kind::Constant(ConstantKind::Integer)) {
            // In `c = c -1` the minus is part of the number.
            let form = if self.spelling(self.token).starts_with('-') { "X - <value>" } else { "X + <value>" };
            (Operation::Add(self.integer_or_marker()?), form)
        } else {
            return Err(self.expected("'+' or '-'"));
        };
        if operand == column { Ok(operation) } else { Err(only(form)) }
    }
}

/// A column that is set whole can have no other assignment, and a field can be set only once.
fn check_compatible(assignments: &[Assignment]) -> CqlResult<()> {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    enum Sets<'a> {
        Whole,
        Field(&'a str),
        Elements,
    }
    let mut sorted: SmallVec<(&str, Sets), 16> = (assignments.iter())
        .map(|Assignment { column, operation }| match operation {
            Operation::Set(_) => (&**column, Sets::Whole),
            Operation::SetField { field, .. } => (&**column, Sets::Field(field)),
            _ => (&**column, Sets::Elements),
        })
        .collect();
    sorted.sort_unstable();
    for [(column, first), (next_column, second)] in sorted.array_windows() {
        if column == next_column && (*first == Sets::Whole || (first == second && *first != Sets::Elements)) {
            return Err(CqlError::syntax(format!("Multiple incompatible setting of column {column}")));
        }
    }
    Ok(())
}
