//! The parser's cursor, and the words that every statement is made of. Its siblings hold the grammar's rules.

mod auth;
mod ddl;
mod derived;
mod error;
mod relation;
mod select;
mod statement;
mod term;
mod types;
mod write;

use std::borrow::Cow;

use model::{CqlError, CqlResult};

use super::MAX_DEPTH;
use super::ast::{Name, Parsed, QualifiedName, Relation};
use super::keyword::{Class, Keyword};
use super::lexer::{self, Kind, Token};

/// Parses one statement, with any number of semicolons after it.
pub fn parse(text: &str) -> CqlResult<Parsed<'_>> {
    let mut parser = Parser::new(text);
    let statement = parser.statement()?;
    while parser.eat(b';') {}
    parser.expect(Kind::End)?;
    Ok(Parsed { statement, marker_count: parser.marker_count })
}

/// Parses what follows a WHERE.
pub(crate) fn parse_relations(text: &str) -> CqlResult<Vec<Relation<'_>>> {
    let mut parser = Parser::new(text);
    let relations = parser.separated(Keyword::And, Parser::relation)?;
    parser.expect(Kind::End).map(|()| relations)
}

/// `text` as the schema would spell it, if it starts with a name.
pub(crate) fn parse_name(text: &str) -> Option<Name<'_>> {
    let mut parser = Parser::new(text);
    parser.token.kind.is_name().then(|| parser.take_name())
}

struct Parser<'a> {
    text: &'a str,
    /// The first token that has not been consumed.
    token: Token,
    marker_count: usize,
    /// How many expressions are open. Bounds the parser's own recursion.
    depth: usize,
    /// The height of the tallest tree so far in the innermost open expression, or a little more.
    height: usize,
    /// Whether any token from here on could be a password, which no error may quote.
    may_be_secret: bool,
}

impl From<Keyword> for Kind {
    fn from(keyword: Keyword) -> Self {
        Self::Keyword(keyword)
    }
}

impl From<u8> for Kind {
    fn from(symbol: u8) -> Self {
        Self::Symbol(symbol)
    }
}

impl Kind {
    /// Whether this can name a column, field, table or keyspace.
    pub(crate) fn is_name(self) -> bool {
        match self {
            Self::Identifier | Self::QuotedName => true,
            Self::Keyword(keyword) => keyword.class() != Class::Reserved,
            _ => false,
        }
    }
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        let token = lexer::token_at(text.as_bytes(), 0);
        Self { text, token, marker_count: 0, depth: 0, height: 0, may_be_secret: false }
    }

    fn after(&self, token: Token) -> Token {
        lexer::token_at(self.text.as_bytes(), token.end)
    }

    /// The kinds of the `N` tokens after the current one.
    fn ahead<const N: usize>(&self) -> [Kind; N] {
        let mut token = self.token;
        std::array::from_fn(|_| {
            token = self.after(token);
            token.kind
        })
    }

    fn next_is(&self, kind: impl Into<Kind>) -> bool {
        self.after(self.token).kind == kind.into()
    }

    fn spelling(&self, token: Token) -> &'a str {
        &self.text[token.start..token.end]
    }

    /// Consumes the current token and returns its text.
    fn advance(&mut self) -> &'a str {
        let text = self.spelling(self.token);
        self.token = self.after(self.token);
        text
    }

    fn at(&self, kind: impl Into<Kind>) -> bool {
        self.token.kind == kind.into()
    }

    fn eat(&mut self, kind: impl Into<Kind>) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    /// Consumes a word that is no keyword of Cassandra's.
    fn eat_word(&mut self, word: &str) -> bool {
        self.spelling(self.token).eq_ignore_ascii_case(word) && self.eat(self.token.kind)
    }

    fn expect(&mut self, kind: impl Into<Kind>) -> CqlResult<()> {
        let kind = kind.into();
        if self.eat(kind) { Ok(()) } else { Err(self.mismatch(kind)) }
    }

    /// Consumes a phrase such as IF NOT EXISTS. Once its first word is there, the rest must follow.
    fn phrase<const N: usize>(&mut self, words: [Keyword; N]) -> CqlResult<bool> {
        if !self.at(words[0]) {
            return Ok(false);
        }
        words.into_iter().try_for_each(|word| self.expect(word))?;
        Ok(true)
    }

    /// One or more items with `separator` between them.
    fn separated<T>(
        &mut self,
        separator: impl Into<Kind> + Copy,
        mut item: impl FnMut(&mut Self) -> CqlResult<T>,
    ) -> CqlResult<Vec<T>> {
        let mut items = Vec::with_capacity(4);
        loop {
            items.push(item(self)?);
            if !self.eat(separator) {
                return Ok(items);
            }
        }
    }

    /// `(a, b)`, with at least one item.
    fn parenthesized<T>(&mut self, item: impl FnMut(&mut Self) -> CqlResult<T>) -> CqlResult<Vec<T>> {
        self.expect(b'(')?;
        let items = self.separated(b',', item)?;
        self.expect(b')')?;
        Ok(items)
    }

    /// Any number of items between the two `brackets`.
    fn enclosed<T>(&mut self, brackets: &[u8; 2], item: impl FnMut(&mut Self) -> CqlResult<T>) -> CqlResult<Vec<T>> {
        self.expect(brackets[0])?;
        let items = if self.at(brackets[1]) { Vec::new() } else { self.separated(b',', item)? };
        self.expect(brackets[1])?;
        Ok(items)
    }

    /// Parses a subtree. Every recursion of the grammar passes through here.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> CqlResult<T>) -> CqlResult<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.too_deep());
        }
        let siblings = std::mem::take(&mut self.height);
        self.depth += 1;
        let tree = rule(self)?;
        self.depth -= 1;
        self.grow()?;
        self.height = self.height.max(siblings);
        Ok(tree)
    }

    /// Accounts for a node that is put above what has been parsed, as a chain of operators does without recursion.
    fn grow(&mut self) -> CqlResult<()> {
        self.height += 1;
        if self.height > MAX_DEPTH { Err(self.too_deep()) } else { Ok(()) }
    }

    /// Consumes the current token as a name, whatever it is.
    fn take_name(&mut self) -> Name<'a> {
        let text = self.advance();
        if text.starts_with('"') {
            unquote(text, "\"\"")
        } else if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
            Cow::Owned(text.to_ascii_lowercase())
        } else {
            Cow::Borrowed(text)
        }
    }

    /// `what` is for the error, as in "a field name".
    fn name(&mut self, what: &str) -> CqlResult<Name<'a>> {
        if self.token.kind.is_name() { Ok(self.take_name()) } else { Err(self.expected_name(what)) }
    }

    /// A column's name in a statement that reads or writes it.
    fn column(&mut self) -> CqlResult<Name<'a>> {
        if self.at(Kind::EmptyName) { Ok(self.take_name()) } else { self.name("a column name") }
    }

    fn keyspace_name(&mut self) -> CqlResult<Name<'a>> {
        if self.at(b'?') {
            return Err(CqlError::syntax("Bind variables cannot be used for keyspace names"));
        }
        self.name("a keyspace name")
    }

    fn table_name(&mut self) -> CqlResult<QualifiedName<'a>> {
        let part = |parser: &mut Self| match parser.token.kind {
            Kind::Symbol(b'?') if parser.next_is(b'.') => parser.keyspace_name(),
            Kind::Symbol(b'?') => Err(CqlError::syntax("Bind variables cannot be used for table names")),
            _ => parser.name("a table name"),
        };
        let first = part(self)?;
        Ok(if self.eat(b'.') {
            QualifiedName { keyspace: Some(first), name: part(self)? }
        } else {
            QualifiedName { keyspace: None, name: first }
        })
    }

    /// `keyspace.` before the name of a type or function.
    fn keyspace_prefix(&mut self) -> Option<Name<'a>> {
        (self.token.kind.is_name() && self.next_is(b'.')).then(|| {
            let keyspace = self.take_name();
            self.advance();
            keyspace
        })
    }
}

/// What is between the quotes that `text` starts and ends with. `doubled` is the quote, twice.
fn unquote<'a>(text: &'a str, doubled: &str) -> Cow<'a, str> {
    let inner = &text[1..text.len() - 1];
    match memchr::memchr(doubled.as_bytes()[0], inner.as_bytes()) {
        Some(_) => Cow::Owned(inner.replace(doubled, &doubled[1..])),
        None => Cow::Borrowed(inner),
    }
}
