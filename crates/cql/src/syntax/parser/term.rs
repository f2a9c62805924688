//! Terms: constants, markers, literals, calls and arithmetic.

use std::borrow::Cow;

use model::CqlResult;

use super::{Class, Keyword as K, Kind, Parser, unquote};
use crate::syntax::ast::{Arithmetic, Constant, ConstantKind, Marker, QualifiedName, Term};

/// What terms and selectors have in common: arithmetic, and literals in braces.
pub(super) trait Expression<'a>: Sized {
    /// Parses what an operator applies to.
    fn operand(parser: &mut Parser<'a>) -> CqlResult<Self>;
    fn arithmetic(operator: Arithmetic, left: Box<Self>, right: Box<Self>) -> Self;
    fn set(elements: Vec<Self>) -> Self;
    fn map(entries: Vec<(Self, Self)>) -> Self;

    /// Whether the `+` at the cursor belongs to the statement around this expression.
    fn ends_before_plus(_parser: &Parser<'a>) -> bool {
        false
    }
}

impl<'a> Expression<'a> for Term<'a> {
    fn operand(parser: &mut Parser<'a>) -> CqlResult<Self> {
        if parser.eat(b'-') {
            return Ok(Self::Negate(Box::new(parser.nested(Parser::simple_term)?)));
        }
        parser.simple_term()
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

    /// As in `SET l = [1] + l`.
    fn ends_before_plus(parser: &Parser<'a>) -> bool {
        starts_column(parser.ahead())
    }
}

/// Whether these tokens start a column's name where a term could also be.
pub(super) fn starts_column([first, second]: [Kind; 2]) -> bool {
    first == Kind::EmptyName || (first.is_name() && !matches!(second, Kind::Symbol(b'(' | b'.')))
}

impl<'a> Parser<'a> {
    pub(super) fn term(&mut self) -> CqlResult<Term<'a>> {
        self.expression()
    }

    pub(super) fn expression<E: Expression<'a>>(&mut self) -> CqlResult<E> {
        self.nested(|parser| {
            let mut sum = parser.product()?;
            loop {
                let operator = match parser.token.kind {
                    Kind::Symbol(b'+') if !E::ends_before_plus(parser) => Arithmetic::Add,
                    Kind::Symbol(b'-') => Arithmetic::Subtract,
                    _ => return Ok(sum),
                };
                parser.advance();
                sum = E::arithmetic(operator, Box::new(sum), Box::new(parser.product()?));
                parser.grow()?;
            }
        })
    }

    fn product<E: Expression<'a>>(&mut self) -> CqlResult<E> {
        let mut product = E::operand(self)?;
        loop {
            let operator = match self.token.kind {
                Kind::Symbol(b'*') => Arithmetic::Multiply,
                Kind::Symbol(b'/') => Arithmetic::Divide,
                Kind::Symbol(b'%') => Arithmetic::Modulo,
                _ => return Ok(product),
            };
            self.advance();
            product = E::arithmetic(operator, Box::new(product), Box::new(E::operand(self)?));
            self.grow()?;
        }
    }

    fn simple_term(&mut self) -> CqlResult<Term<'a>> {
        match self.token.kind {
            Kind::Symbol(b'[') => self.enclosed(b"[]", Self::term).map(Term::List),
            Kind::Symbol(b'{') if matches!(self.ahead(), [field, Kind::Symbol(b':')] if field.is_name()) => {
                self.user_type_literal()
            }
            Kind::Symbol(b'{') => self.set_or_map(),
            Kind::Symbol(b'(') if self.at_type_hint() => self.hinted_term(),
            Kind::Symbol(b'(') => self.tuple_literal(),
            Kind::Keyword(K::Cast) if self.next_is(b'(') => self.cast_term(),
            _ if self.at_call() => self.call_term(),
            _ => self.atom()?.ok_or_else(|| self.expected("a value")),
        }
    }

    /// A constant, NULL or a marker, if the cursor is at one.
    pub(super) fn atom(&mut self) -> CqlResult<Option<Term<'a>>> {
        Ok(match self.token.kind {
            Kind::Symbol(b'?' | b':') => Some(Term::Marker(self.marker()?)),
            Kind::Keyword(K::Null) => self.eat(K::Null).then_some(Term::Null),
            _ => self.constant().map(Term::Constant),
        })
    }

    pub(super) fn constant(&mut self) -> Option<Constant<'a>> {
        let text = self.spelling(self.token);
        let (kind, text) = match self.token.kind {
            Kind::Constant(ConstantKind::String) if text.starts_with('$') => {
                (ConstantKind::String, Cow::Borrowed(&text[2..text.len() - 2]))
            }
            Kind::Constant(ConstantKind::String) => (ConstantKind::String, unquote(text, "''")),
            Kind::Constant(kind) => (kind, Cow::Borrowed(text)),
            Kind::SpecialFloat if text.ends_with(['n', 'N']) => (ConstantKind::Float, "NaN".into()),
            Kind::SpecialFloat if text.starts_with('-') => (ConstantKind::Float, "-Infinity".into()),
            Kind::SpecialFloat => (ConstantKind::Float, "Infinity".into()),
            _ => return None,
        };
        self.advance();
        Some(Constant { kind, text })
    }

    pub(super) fn at_marker(&self) -> bool {
        matches!(self.token.kind, Kind::Symbol(b'?' | b':'))
    }

    pub(super) fn marker(&mut self) -> CqlResult<Marker<'a>> {
        let name = if self.eat(b':') { Some(self.name("a marker name")?) } else { self.expect(b'?').map(|()| None)? };
        self.marker_count += 1;
        Ok(Marker { index: self.marker_count - 1, name })
    }

    /// A marker, or a constant of one `kind`, which `what` describes.
    pub(super) fn constant_or_marker(&mut self, kind: ConstantKind, what: &str) -> CqlResult<Term<'a>> {
        let term = if self.at_marker() || self.at(Kind::Constant(kind)) { self.atom()? } else { None };
        term.ok_or_else(|| self.expected(format_args!("{what} or a bind marker")))
    }

    pub(super) fn integer_or_marker(&mut self) -> CqlResult<Term<'a>> {
        self.constant_or_marker(ConstantKind::Integer, "an integer")
    }

    pub(super) fn tuple_literal(&mut self) -> CqlResult<Term<'a>> {
        self.parenthesized(Self::term).map(Term::Tuple)
    }

    pub(super) fn set_or_map<E: Expression<'a>>(&mut self) -> CqlResult<E> {
        let (mut elements, mut entries) = (Vec::new(), Vec::new());
        self.enclosed(b"{}", |parser| {
            let element = parser.expression()?;
            // The first item decides which of the two this is.
            if elements.is_empty() && (!entries.is_empty() || parser.at(b':')) {
                parser.expect(b':')?;
                entries.push((element, parser.expression()?));
            } else {
                elements.push(element);
            }
            Ok(())
        })?;
        Ok(if entries.is_empty() { E::set(elements) } else { E::map(entries) })
    }

    fn user_type_literal(&mut self) -> CqlResult<Term<'a>> {
        let fields = self.enclosed(b"{}", |parser| {
            let field = parser.name("a field name")?;
            parser.expect(b':')?;
            Ok((field, parser.term()?))
        });
        fields.map(Term::UserType)
    }

    fn hinted_term(&mut self) -> CqlResult<Term<'a>> {
        Ok(Term::TypeHint { ty: self.type_hint()?, term: Box::new(self.nested(Self::simple_term)?) })
    }

    fn cast_term(&mut self) -> CqlResult<Term<'a>> {
        let (term, ty) = self.cast(|parser| parser.nested(Self::simple_term))?;
        Ok(Term::Cast { term, ty })
    }

    fn call_term(&mut self) -> CqlResult<Term<'a>> {
        Ok(Term::Call { function: Box::new(self.function_name()?), arguments: self.enclosed(b"()", Self::term)? })
    }

    /// Whether the cursor is at `name(` or `keyspace.name(`.
    pub(super) fn at_call(&self) -> bool {
        (self.token.kind.is_name() || self.at(K::Token))
            && match self.ahead() {
                [Kind::Symbol(b'(')] => true,
                [Kind::Symbol(b'.')] => matches!(self.ahead(), [_, _, Kind::Symbol(b'(')]),
                _ => false,
            }
    }

    pub(super) fn function_name(&mut self) -> CqlResult<QualifiedName<'a>> {
        let keyspace = self.keyspace_prefix();
        let name = match self.token.kind {
            Kind::Keyword(K::Token | K::Count) => self.take_name(),
            Kind::Keyword(keyword) if keyword.class() == Class::Special => return Err(self.expected("a function name")),
            _ => self.name("a function name")?,
        };
        Ok(QualifiedName { keyspace, name })
    }
}
