//! Roles, users, GRANT, REVOKE and LIST.

use std::borrow::Cow;

use model::auth::{self, Permission, Permissions, Secret};
use model::{CqlError, CqlResult};

use super::{Keyword as K, Kind, Parser};
use crate::syntax::ast::{ConstantKind, List, Name, Password, Resource, RoleChange, RoleOptions};

const STRING: Kind = Kind::Constant(ConstantKind::String);

impl<'a> Parser<'a> {
    /// CREATE, ALTER or DROP, and then ROLE or USER.
    pub(super) fn role_definition(&mut self) -> CqlResult<RoleChange<'a>> {
        let (verb, is_user) = (self.token.kind, self.next_is(K::User));
        self.advance();
        self.advance();
        let is_create = verb == K::Create.into();
        let guarded = if is_create { self.if_not_exists()? } else { self.if_exists()? };
        let name = if is_user { self.user_name()? } else { self.role_name()? };
        if verb == K::Drop.into() {
            return Ok(RoleChange::Drop { name, if_exists: guarded });
        }
        self.may_be_secret = true;
        let mut options = RoleOptions { login: (is_user && is_create).then_some(true), ..RoleOptions::default() };
        if is_user {
            if self.eat(K::With) {
                options.password = Some(self.password(None)?.ok_or_else(|| self.expected("PASSWORD"))?);
            }
            let choices = [("superuser", true), ("nosuperuser", false)];
            options.superuser = choices.into_iter().find(|(word, _)| self.eat_word(word)).map(|(_, choice)| choice);
        } else if self.eat(K::With) {
            self.separated(K::And, |parser| parser.role_option(&mut options))?;
        }
        Ok(match is_create {
            true => RoleChange::Create { name, if_not_exists: guarded, options },
            false => RoleChange::Alter { name, if_exists: guarded, options },
        })
    }

    fn role_option(&mut self, options: &mut RoleOptions) -> CqlResult<()> {
        let (name, is_repeated) = if let Some(password) = self.password(Some(b'='))? {
            ("PASSWORD", options.password.replace(password).is_some())
        } else if self.eat_word("superuser") {
            ("SUPERUSER", options.superuser.replace(self.switch()?).is_some())
        } else if self.eat_word("login") {
            ("LOGIN", options.login.replace(self.switch()?).is_some())
        } else if self.eat_word("options") {
            self.expect(b'=')?;
            self.enclosed(b"{}", |parser| {
                parser.term().and_then(|_| parser.expect(b':')).and_then(|()| parser.term())
            })?;
            ("OPTIONS", std::mem::replace(&mut options.has_custom, true))
        } else if self.eat_words(["access", "to", "all", "datacenters"]) {
            ("DATACENTERS", options.data_centers.replace([].into()).is_some())
        } else if self.eat_words(["access", "to", "datacenters"]) {
            self.expect(b'{')?;
            let names = self.separated(b',', |parser| parser.string("a data center").map(Cow::into_owned))?;
            self.expect(b'}')?;
            options.data_centers.get_or_insert_default().extend(names);
            return Ok(());
        } else if self.eat_words(["access", "from", "all", "cidrs"]) {
            options.from_anywhere = true;
            return Ok(());
        } else if self.eat_words(["access", "from", "cidrs"]) {
            return Err(CqlError::unsupported("CIDR groups"));
        } else {
            return Err(self.expected("PASSWORD, HASHED PASSWORD, LOGIN, SUPERUSER or ACCESS"));
        };
        if is_repeated { Err(CqlError::syntax(format!("Multiple definition for property '{name}'"))) } else { Ok(()) }
    }

    /// `None` unless the cursor is at `[HASHED] PASSWORD`.
    fn password(&mut self, separator: Option<u8>) -> CqlResult<Option<Password>> {
        let kind = match () {
            () if self.eat_word("password") => Password::Plain,
            () if self.eat_words(["hashed", "password"]) => Password::Hashed,
            () => return Ok(None),
        };
        separator.map_or(Ok(()), |symbol| self.expect(symbol))?;
        Ok(Some(kind(Secret(self.string("a password")?.into_owned()))))
    }

    /// `= true` or `= false`.
    fn switch(&mut self) -> CqlResult<bool> {
        self.expect(b'=')?;
        [true, false]
            .into_iter()
            .find(|it| self.eat_word(&it.to_string()))
            .ok_or_else(|| self.expected("true or false"))
    }

    pub(super) fn grant_or_revoke(&mut self) -> CqlResult<RoleChange<'a>> {
        let is_grant = self.at(K::Grant);
        let preposition = if is_grant { K::To } else { K::From };
        self.advance();
        if self.next_is(preposition) {
            let role = self.role_name()?;
            self.advance();
            return Ok(RoleChange::Membership { is_grant, role, member: self.role_name()? });
        }
        let named = self.permissions()?;
        self.expect(K::On)?;
        let resource = self.resource()?;
        self.expect(preposition)?;
        let (role, possible) = (
            self.role_name()?,
            match &resource {
                Resource::Table(_) => auth::Resource::table("", ""),
                Resource::Other(resource) => resource.clone(),
            },
        );
        let permissions = &named & &possible.permissions();
        if permissions.is_empty() {
            let class = match possible {
                auth::Resource::AllRoles | auth::Resource::Role(_) => "Role",
                auth::Resource::AllFunctions | auth::Resource::AllFunctionsIn(_) => "Function",
                auth::Resource::AllMBeans => "JMX",
                _ => "Data",
            };
            let complaint = format!("Resource type {class}Resource does not support any of the requested permissions");
            return Err(CqlError::syntax(complaint));
        }
        Ok(RoleChange::Permissions { is_grant, permissions, resource, role })
    }

    pub(super) fn list(&mut self) -> CqlResult<List<'a>> {
        self.advance();
        if self.eat_word("users") {
            return Ok(List::Users);
        }
        let permissions = (!self.eat_word("roles")).then(|| self.permissions()).transpose()?;
        let on = (permissions.is_some() && self.eat(K::On)).then(|| self.resource()).transpose()?;
        let of = self.eat(K::Of).then(|| self.role_name()).transpose()?;
        let is_recursive = !self.eat(K::NoRecursive);
        Ok(match permissions {
            Some(permissions) => List::Permissions { permissions, on, of, is_recursive },
            None => List::Roles { of, is_recursive },
        })
    }

    fn permissions(&mut self) -> CqlResult<Permissions> {
        if self.eat_word("all") {
            self.eat_word("permissions");
            return Ok(Permission::ALL.into());
        }
        let named = self.separated(b',', |parser| {
            let permission = Permission::ALL.into_iter().find(|it| parser.eat_word(it.name()));
            let permission = permission.ok_or_else(|| parser.expected("ALL, or a permission such as SELECT"))?;
            parser.eat_word("permission");
            Ok(permission)
        });
        named.map(Permissions::from_iter)
    }

    fn resource(&mut self) -> CqlResult<Resource<'a>> {
        use auth::Resource as R;
        // Most of these words can also be the name of a table.
        let [next] = self.ahead();
        Ok(Resource::Other(match () {
            () if self.eat_words(["all", "keyspaces"]) => R::AllKeyspaces,
            () if self.eat(K::Keyspace) => R::Keyspace(self.keyspace_name()?.into()),
            () if self.eat_words(["all", "tables", "in", "keyspace"]) => R::AllTablesIn(self.keyspace_name()?.into()),
            () if self.eat_words(["all", "roles"]) => R::AllRoles,
            () if (next.is_name() || next == STRING) && self.eat(K::Role) => R::Role(self.role_name()?.into()),
            () if self.eat_words(["all", "functions", "in", "keyspace"]) => {
                R::AllFunctionsIn(self.keyspace_name()?.into())
            }
            () if self.eat_words(["all", "functions"]) => R::AllFunctions,
            () if next.is_name() && self.at(K::Function) => {
                return Err(CqlError::unsupported("user-defined functions and aggregates"));
            }
            () if self.eat_words(["all", "mbeans"]) => R::AllMBeans,
            () if next == STRING && (self.eat_word("mbean") || self.eat_word("mbeans")) => {
                return Err(CqlError::unsupported("single MBeans. ALL MBEANS stands for the ADMIN verbs"));
            }
            () => {
                self.eat(K::Table);
                return self.table_name().map(Resource::Table);
            }
        }))
    }

    fn role_name(&mut self) -> CqlResult<Name<'a>> {
        match self.token.kind {
            STRING => self.string("a role"),
            Kind::Symbol(b'?') => Err(CqlError::syntax("Bind variables cannot be used for role names")),
            _ => self.name("a role name"),
        }
    }

    /// Unlike any other name, it keeps its case without quotes.
    fn user_name(&mut self) -> CqlResult<Name<'a>> {
        match self.token.kind {
            Kind::QuotedName => Err(CqlError::syntax(
                "Quoted strings are are not supported for user names and USER is deprecated, please use ROLE",
            )),
            kind if kind.is_name() => Ok(self.advance().into()),
            _ => self.string("a user name"),
        }
    }

    fn string(&mut self, what: &str) -> CqlResult<Cow<'a, str>> {
        let constant = self.at(STRING).then(|| self.constant()).flatten();
        constant.map(|constant| constant.text).ok_or_else(|| self.expected(format_args!("{what} in single quotes")))
    }

    /// Consumes all of `words`, or none.
    fn eat_words<const N: usize>(&mut self, words: [&str; N]) -> bool {
        let start = self.token;
        let found = words.into_iter().all(|word| self.eat_word(word));
        if !found {
            self.token = start;
        }
        found
    }
}
