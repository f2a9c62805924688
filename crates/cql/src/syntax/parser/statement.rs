//! Tells statements apart by their first words, and parses the short ones.

use std::borrow::Cow;

use model::{CqlError, CqlResult};

use super::{Keyword as K, Kind, Parser};
use crate::syntax::ast::{Admin, Describe, DescribeTarget, Explain, Import, Statement};
use crate::syntax::lexer::token_at;

impl<'a> Parser<'a> {
    pub(super) fn statement(&mut self) -> CqlResult<Statement<'a>> {
        let first = self.token.kind;
        match first {
            Kind::Keyword(K::Select) => self.select().map(Statement::Select),
            Kind::Keyword(K::Insert | K::Update | K::Delete) => self.write().map(Statement::Write),
            Kind::Keyword(K::Begin) => self.batch().map(Statement::Batch),
            Kind::Keyword(K::Create | K::Alter | K::Drop) if self.next_is(K::Role) || self.next_is(K::User) => {
                self.role_definition().map(Statement::Roles)
            }
            Kind::Keyword(K::Add | K::Drop) if self.next_is(K::Identity) => {
                Err(CqlError::unsupported("identities, by which a certificate logs in"))
            }
            Kind::Keyword(K::Create | K::Alter | K::Drop) => self.ddl().map(Statement::Ddl),
            Kind::Keyword(K::Describe | K::Desc) => self.describe().map(Statement::Describe),
            Kind::Keyword(K::Use) => {
                self.advance();
                self.keyspace_name().map(Statement::Use)
            }
            Kind::Keyword(K::Truncate) => {
                self.advance();
                self.eat(K::Table);
                self.table_name().map(Statement::Truncate)
            }
            _ if self.eat_word("import") => self.import().map(Statement::Import),
            Kind::Keyword(K::Grant | K::Revoke) => self.grant_or_revoke().map(Statement::Roles),
            Kind::Keyword(K::List) => self.list().map(Statement::List),
            _ if self.eat_word("explain") => self.explain().map(Statement::Explain),
            _ if self.eat_word("admin") => self.admin().map(Statement::Admin),
            _ => Err(self.expected("a statement")),
        }
    }

    fn explain(&mut self) -> CqlResult<Explain<'a>> {
        let analyzes = self.eat_word("analyze");
        match self.token.kind {
            Kind::Keyword(K::Select) => {}
            _ if analyzes => return Err(self.expected("SELECT, since EXPLAIN ANALYZE runs its statement")),
            Kind::Keyword(K::Insert | K::Update | K::Delete | K::Begin) => {}
            _ => return Err(self.expected("SELECT, INSERT, UPDATE, DELETE or BEGIN BATCH")),
        }
        let statement = &self.text[self.token.start..];
        self.token = token_at(self.text.as_bytes(), self.text.len());
        Ok(Explain { analyzes, statement })
    }

    fn import(&mut self) -> CqlResult<Import<'a>> {
        self.expect(K::Into)?;
        let (table, columns) = (self.table_name()?, self.enclosed(b"()", Self::column)?);
        self.expect(K::Values)?;
        self.marker().map(|_| Import { table, columns })
    }

    /// Commas between the words mean nothing.
    fn admin(&mut self) -> CqlResult<Admin<'a>> {
        let mut words = vec![self.admin_word().ok_or_else(|| self.expected("a command such as STATUS or FLUSH"))?];
        loop {
            self.eat(b',');
            let Some(word) = self.admin_word() else { return Ok(Admin { words }) };
            words.push(word);
        }
    }

    /// A name, `keyspace.table`, a constant or an `-option`.
    fn admin_word(&mut self) -> Option<Cow<'a, str>> {
        let is_word = |kind: Kind| kind.is_name() || matches!(kind, Kind::Keyword(_));
        let [next] = self.ahead();
        if is_word(next) && self.eat(b'-') {
            Some(format!("-{}", self.advance()).into())
        } else if is_word(self.token.kind) {
            let name = self.take_name();
            let is_qualified = is_word(self.ahead::<1>()[0]) && self.eat(b'.');
            Some(if is_qualified { format!("{name}.{}", self.take_name()).into() } else { name })
        } else {
            self.constant().map(|constant| constant.text)
        }
    }

    fn describe(&mut self) -> CqlResult<Describe<'a>> {
        self.advance();
        let target = self.describe_target()?;
        Ok(Describe { target, internals: self.phrase([K::With, K::Internals])? })
    }

    fn describe_target(&mut self) -> CqlResult<DescribeTarget<'a>> {
        // Most of these words can also be the name of a keyspace or table.
        let (Kind::Keyword(keyword), [next]) = (self.token.kind, self.ahead()) else {
            return self.table_name().map(DescribeTarget::Any);
        };
        let alone = matches!(next, Kind::End | Kind::Symbol(b';') | Kind::Keyword(K::With));
        let rule: fn(&mut Self) -> CqlResult<DescribeTarget<'a>> = match keyword {
            _ if next == Kind::Symbol(b'.') => return self.table_name().map(DescribeTarget::Any),
            K::Cluster => |_| Ok(DescribeTarget::Cluster),
            K::Keyspaces => |_| Ok(DescribeTarget::Keyspaces),
            K::Tables => |_| Ok(DescribeTarget::Tables),
            K::Types => |_| Ok(DescribeTarget::Types),
            K::Functions => |_| Ok(DescribeTarget::Functions),
            K::Aggregates => |_| Ok(DescribeTarget::Aggregates),
            K::Schema => |_| Ok(DescribeTarget::Schema { full: false }),
            K::Full => |parser| parser.expect(K::Schema).map(|()| DescribeTarget::Schema { full: true }),
            K::Keyspace => |parser| Ok(parser.described_keyspace(false)),
            K::Only if !alone => |parser| parser.expect(K::Keyspace).map(|()| parser.described_keyspace(true)),
            K::Table => |parser| parser.table_name().map(DescribeTarget::Table),
            K::Index => |parser| parser.table_name().map(DescribeTarget::Index),
            K::Materialized => |parser| {
                parser.expect(K::View)?;
                parser.table_name().map(DescribeTarget::View)
            },
            K::Type if !alone => |parser| parser.user_type_name().map(DescribeTarget::Type),
            K::Function if !alone => |parser| parser.function_name().map(DescribeTarget::Function),
            K::Aggregate if !alone => |parser| parser.function_name().map(DescribeTarget::Aggregate),
            _ => return self.table_name().map(DescribeTarget::Any),
        };
        self.advance();
        rule(self)
    }

    fn described_keyspace(&mut self, only: bool) -> DescribeTarget<'a> {
        DescribeTarget::Keyspace { name: self.token.kind.is_name().then(|| self.take_name()), only }
    }
}
