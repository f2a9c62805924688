//! SELECT and its selectors.

use model::CqlResult;
use model::schema::Order;

use super::term::Expression;
use super::{Keyword as K, Kind, Parser};
use crate::syntax::ast::{Arithmetic, CellMetadata, Ordering, Select, Selection, Selector};

impl<'a> Expression<'a> for Selector<'a> {
    fn operand(parser: &mut Parser<'a>) -> CqlResult<Self> {
        if parser.eat(b'-') {
            return Ok(Self::Negate(Box::new(parser.nested(Self::operand)?)));
        }
        let selector = parser.simple_selector()?;
        parser.parts_of(selector)
    }

    fn arithmetic(operator: Arithmetic, left: Box<Self>, right: Box<Self>) -> Self {
        Self::Arithmetic { operator, left, right }
    }

    fn set(elements: Vec<Self>) -> Self {
        Self::Set(elements)
    }

    fn map(entries: Vec<(Self, Self)>) -> Self {
        Self::Map(entries)
    }
}

impl<'a> Parser<'a> {
    pub(super) fn select(&mut self) -> CqlResult<Select<'a>> {
        self.advance();
        let json = self.select_modifier(K::Json);
        let distinct = self.select_modifier(K::Distinct);
        let selection = if self.eat(b'*') { Vec::new() } else { self.separated(b',', Self::selection)? };
        self.expect(K::From)?;
        Ok(Select {
            json,
            distinct,
            selection,
            table: self.table_name()?,
            relations: if self.at(K::Where) { self.where_clause()? } else { Vec::new() },
            group_by: if self.phrase([K::Group, K::By])? { self.separated(b',', Self::selector)? } else { Vec::new() },
            order_by: if self.phrase([K::Order, K::By])? { self.separated(b',', Self::ordering)? } else { Vec::new() },
            per_partition_limit: self
                .phrase([K::Per, K::Partition, K::Limit])?
                .then(|| self.integer_or_marker())
                .transpose()?,
            limit: self.eat(K::Limit).then(|| self.integer_or_marker()).transpose()?,
            allow_filtering: self.phrase([K::Allow, K::Filtering])?,
        })
    }

    /// Consumes JSON or DISTINCT, unless it is a column of that name.
    fn select_modifier(&mut self, modifier: K) -> bool {
        self.at(modifier)
            && match self.ahead() {
                [Kind::Keyword(K::As), next] => !next.is_name(),
                [Kind::Symbol(b'*'), next] => !next.starts_operand(),
                [next, _] => next.starts_operand() || next == Kind::Symbol(b'-'),
            }
            && self.eat(modifier)
    }

    pub(super) fn selection(&mut self) -> CqlResult<Selection<'a>> {
        let selector = self.selector()?;
        Ok(Selection { selector, alias: self.eat(K::As).then(|| self.name("an alias")).transpose()? })
    }

    fn ordering(&mut self) -> CqlResult<Ordering<'a>> {
        Ok(Ordering {
            column: self.column()?,
            ann_of: self.phrase([K::Ann, K::Of])?.then(|| self.term()).transpose()?,
            order: self.direction().unwrap_or(Order::Ascending),
        })
    }

    pub(super) fn direction(&mut self) -> Option<Order> {
        if self.eat(K::Desc) { Some(Order::Descending) } else { self.eat(K::Asc).then_some(Order::Ascending) }
    }

    fn selector(&mut self) -> CqlResult<Selector<'a>> {
        self.expression()
    }

    fn simple_selector(&mut self) -> CqlResult<Selector<'a>> {
        match self.token.kind {
            Kind::Symbol(b'(') if self.at_type_hint() => self.hinted_selector(),
            Kind::Symbol(b'(') => self.parenthesized(Self::selector).map(Selector::Tuple),
            Kind::Symbol(b'[') => self.enclosed(b"[]", Self::selector).map(Selector::List),
            Kind::Symbol(b'{') => self.set_or_map(),
            _ if self.at_call() => self.call_selector(),
            kind if kind.is_name() => Ok(Selector::Column(self.take_name())),
            _ => self.atom()?.map(Selector::Term).ok_or_else(|| self.expected_name("a column name")),
        }
    }

    fn hinted_selector(&mut self) -> CqlResult<Selector<'a>> {
        Ok(Selector::TypeHint { ty: self.type_hint()?, selector: Box::new(self.nested(Self::simple_selector)?) })
    }

    fn call_selector(&mut self) -> CqlResult<Selector<'a>> {
        let [next, argument] = self.ahead();
        match self.token.kind {
            Kind::Keyword(keyword) if next == Kind::Symbol(b'(') => match keyword {
                K::Count if argument == Kind::Symbol(b'*') => {
                    [K::Count.into(), next, argument, Kind::Symbol(b')')]
                        .into_iter()
                        .try_for_each(|k| self.expect(k))?;
                    return Ok(Selector::CountRows);
                }
                K::Cast => return self.cast(Self::selector).map(|(selector, ty)| Selector::Cast { selector, ty }),
                K::WriteTime => return self.cell_metadata(CellMetadata::WriteTime),
                K::MaxWriteTime => return self.cell_metadata(CellMetadata::MaxWriteTime),
                K::Ttl => return self.cell_metadata(CellMetadata::Ttl),
                _ => {}
            },
            _ => {}
        }
        let function = Box::new(self.function_name()?);
        Ok(Selector::Call { function, arguments: self.enclosed(b"()", Self::selector)? })
    }

    fn cell_metadata(&mut self, kind: CellMetadata) -> CqlResult<Selector<'a>> {
        self.advance();
        self.expect(b'(')?;
        let column = Selector::Column(self.name("a column name")?);
        let of = Box::new(self.nested(|parser| parser.parts_of(column))?);
        self.expect(b')')?;
        Ok(Selector::CellMetadata { kind, of })
    }

    /// Any number of `.field`, `[key]` and `[from..to]` after `selector`.
    fn parts_of(&mut self, mut selector: Selector<'a>) -> CqlResult<Selector<'a>> {
        loop {
            if self.eat(b'.') {
                selector = Selector::Field { of: Box::new(selector), field: self.name("a field name")? };
            } else if self.eat(b'[') {
                selector = self.element_or_slice(Box::new(selector))?;
                self.expect(b']')?;
            } else {
                return Ok(selector);
            }
            self.grow()?;
        }
    }

    fn element_or_slice(&mut self, of: Box<Selector<'a>>) -> CqlResult<Selector<'a>> {
        if self.eat(Kind::Range) {
            return Ok(Selector::Slice { of, from: None, to: Some(Box::new(self.term()?)) });
        }
        let key = Box::new(self.term()?);
        if !self.eat(Kind::Range) {
            return Ok(Selector::Element { of, key });
        }
        let to = if self.at(b']') { None } else { Some(Box::new(self.term()?)) };
        Ok(Selector::Slice { of, from: Some(key), to })
    }
}
