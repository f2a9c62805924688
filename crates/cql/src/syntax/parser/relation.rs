//! The relations of a WHERE clause and the conditions of an IF clause.

use model::CqlResult;

use super::{Keyword as K, Kind, Parser};
use crate::syntax::ast::{Condition, Operator, Part, Relation, Target, Term, Test};

impl<'a> Parser<'a> {
    pub(super) fn where_clause(&mut self) -> CqlResult<Vec<Relation<'a>>> {
        self.expect(K::Where)?;
        self.separated(K::And, Self::relation)
    }

    pub(super) fn relation(&mut self) -> CqlResult<Relation<'a>> {
        // Parentheses may surround one relation, and mean nothing. `(a, b)` and `(a)` are tuples of columns.
        let mut parentheses = 0_usize;
        while self.at(b'(') && !matches!(self.ahead(), [_, Kind::Symbol(b',' | b')')]) {
            self.advance();
            parentheses += 1;
        }
        let relation = if self.at(b'(') {
            self.tuple_relation()?
        } else if self.eat(K::Token) {
            let columns = self.parenthesized(Self::column)?;
            Relation::Token { columns, operator: self.comparison()?, value: self.term()? }
        } else {
            self.column_relation(parentheses == 0)?
        };
        (0..parentheses).try_for_each(|_| self.expect(b')'))?;
        Ok(relation)
    }

    fn column_relation(&mut self, may_be_expression: bool) -> CqlResult<Relation<'a>> {
        let column = self.column()?;
        let test = if self.eat(b'[') {
            let key = self.term()?;
            self.expect(b']')?;
            return Ok(Relation::Element { column, key, operator: self.comparison()?, value: self.term()? });
        } else if self.eat(K::Like) {
            Test::Compare(Operator::Like, self.term()?)
        } else if self.phrase([K::Is, K::Not, K::Null])? {
            Test::Compare(Operator::IsNot, Term::Null)
        } else if may_be_expression && column == "expr" && self.eat(b'(') {
            let index = self.name("an index name")?;
            self.expect(b',')?;
            let value = self.term()?;
            self.expect(b')')?;
            return Ok(Relation::Expression { index, value });
        } else {
            self.column_test()?
        };
        Ok(Relation::Column { column, test })
    }

    fn tuple_relation(&mut self) -> CqlResult<Relation<'a>> {
        let columns = self.parenthesized(Self::column)?;
        // The first value decides whether all are markers or all are literals.
        let mut markers = None;
        let test = self.test(|parser| {
            if *markers.get_or_insert(parser.at_marker()) {
                parser.marker().map(Term::Marker)
            } else {
                parser.tuple_literal()
            }
        })?;
        Ok(Relation::Tuple { columns, test })
    }

    pub(super) fn condition(&mut self) -> CqlResult<Condition<'a>> {
        let target = self.target()?;
        let test = if matches!(target.part, Part::Whole) { self.column_test()? } else { self.test(Self::term)? };
        Ok(Condition { target, test })
    }

    pub(super) fn target(&mut self) -> CqlResult<Target<'a>> {
        let column = self.column()?;
        let part = if self.eat(b'[') {
            let key = self.term()?;
            self.expect(b']')?;
            Part::Element(key)
        } else if self.eat(b'.') {
            Part::Field(self.name("a field name")?)
        } else {
            Part::Whole
        };
        Ok(Target { column, part })
    }

    fn column_test(&mut self) -> CqlResult<Test<'a>> {
        if !self.eat(K::Contains) {
            return self.test(Self::term);
        }
        let operator = if self.eat(K::Key) { Operator::ContainsKey } else { Operator::Contains };
        Ok(Test::Compare(operator, self.term()?))
    }

    fn test(&mut self, mut value: impl FnMut(&mut Self) -> CqlResult<Term<'a>>) -> CqlResult<Test<'a>> {
        if !self.eat(K::In) {
            Ok(Test::Compare(self.comparison()?, value(self)?))
        } else if self.at_marker() {
            self.marker().map(Test::InMarker)
        } else {
            self.enclosed(b"()", value).map(Test::In)
        }
    }

    fn comparison(&mut self) -> CqlResult<Operator> {
        let operator = match self.token.kind {
            Kind::Symbol(b'=') => Operator::Eq,
            Kind::Symbol(b'<') => Operator::Lt,
            Kind::Symbol(b'>') => Operator::Gt,
            Kind::LtEq => Operator::LtEq,
            Kind::GtEq => Operator::GtEq,
            Kind::NotEq => Operator::NotEq,
            _ => return Err(self.expected("an operator")),
        };
        self.advance();
        Ok(operator)
    }
}
