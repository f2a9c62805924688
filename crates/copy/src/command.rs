//! The syntax of COPY, over the tokens of CQL.

use anyhow::{Result, anyhow, ensure};
use cql::syntax::ast::ConstantKind;
use cql::syntax::lexer::{Kind, Token, token_at};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    To,
    From,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Command {
    pub keyspace: Option<String>,
    pub table: String,
    pub columns: Option<Vec<String>>,
    pub direction: Direction,
    /// `None` is STDIN or STDOUT.
    pub path: Option<String>,
    /// With their names in upper case.
    pub options: Vec<(String, String)>,
}

impl Command {
    pub fn parse(text: &str) -> Result<Self> {
        let mut parser = Parser::new(text);
        let (keyspace, table) = parser.head()?;
        let mut columns = None;
        if parser.eat("(") {
            columns = Some(parser.separated(",", |parser| parser.name("a column"))?);
            parser.expect(")")?;
        }
        let (direction, stream) = match () {
            () if parser.eat("TO") => (Direction::To, "STDOUT"),
            () if parser.eat("FROM") => (Direction::From, "STDIN"),
            () => return Err(parser.expected("TO or FROM")),
        };
        let path = match parser.eat(stream) {
            true => None,
            false => Some(parser.string().ok_or_else(|| parser.expected(&format!("a 'file' in quotes or {stream}")))?),
        };
        let options = if parser.eat("WITH") { parser.separated("AND", Parser::option)? } else { Vec::new() };
        parser.eat(";");
        ensure!(parser.next.kind == Kind::End, parser.expected(if options.is_empty() { "WITH" } else { "AND" }));
        Ok(Self { keyspace, table, columns, direction, path, options })
    }

    /// The command, or as much of it as can be made out, if its author meant rows to follow it.
    pub fn reading_input(text: &str) -> Option<Self> {
        if let Ok(command) = Self::parse(text) {
            return Some(command).filter(|command| command.direction == Direction::From && command.path.is_none());
        }
        let (keyspace, table) = Parser::new(text).head().unwrap_or_default();
        let (mut parser, mut options, mut names_input) = (Parser::new(text), Vec::new(), false);
        while parser.next.kind != Kind::End {
            options.extend(parser.clone().option());
            // FROM itself may be what is misspelled. After these words, `stdin` is a name or no source.
            let word = parser.take();
            let is_other = ["COPY", ".", "(", ",", "TO"].iter().any(|other| word.eq_ignore_ascii_case(other));
            names_input |= !is_other && parser.peek().eq_ignore_ascii_case("STDIN");
        }
        names_input.then_some(Self { keyspace, table, columns: None, direction: Direction::From, path: None, options })
    }
}

#[derive(Clone)]
struct Parser<'a> {
    text: &'a str,
    next: Token,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, next: token_at(text.as_bytes(), 0) }
    }

    /// COPY, and the keyspace and table that follow it.
    fn head(&mut self) -> Result<(Option<String>, String)> {
        self.expect("COPY")?;
        let first = self.name("a table")?;
        Ok(if self.eat(".") { (Some(first), self.name("a table")?) } else { (None, first) })
    }

    fn peek(&self) -> &'a str {
        &self.text[self.next.start..self.next.end]
    }

    fn take(&mut self) -> &'a str {
        let taken = self.peek();
        self.next = token_at(self.text.as_bytes(), self.next.end);
        taken
    }

    fn eat(&mut self, word: &str) -> bool {
        self.peek().eq_ignore_ascii_case(word).then(|| self.take()).is_some()
    }

    fn expect(&mut self, word: &str) -> Result<()> {
        if self.eat(word) { Ok(()) } else { Err(self.expected(word)) }
    }

    fn expected(&self, what: &str) -> anyhow::Error {
        let found = if self.next.kind == Kind::End { "the end" } else { self.peek() };
        anyhow!("Improper COPY command: expected {what}, but found {found}")
    }

    fn separated<T>(&mut self, separator: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn name(&mut self, what: &str) -> Result<String> {
        match self.next.kind {
            Kind::Identifier | Kind::Keyword(_) => Ok(self.take().to_ascii_lowercase()),
            Kind::QuotedName => Ok(unquote(self.take())),
            _ => Err(self.expected(what)),
        }
    }

    fn string(&mut self) -> Option<String> {
        (self.next.kind == Kind::Constant(ConstantKind::String)).then(|| unquote(self.take()))
    }

    fn option(&mut self) -> Result<(String, String)> {
        let name = self.name("an option")?.to_ascii_uppercase();
        self.expect("=")?;
        let value = match (self.string(), self.next.kind) {
            (Some(string), _) => string,
            (None, Kind::Identifier | Kind::Keyword(_) | Kind::Constant(_) | Kind::SpecialFloat) => self.take().into(),
            _ => return Err(self.expected(&format!("a value for {name}, in single quotes"))),
        };
        Ok((name, value))
    }
}

/// The text of a string or a quoted name.
pub fn unquote(token: &str) -> String {
    match token.split_at(1).0 {
        "$" => token[2..token.len() - 2].into(),
        quote => token[1..token.len() - 1].replace(&quote.repeat(2), quote),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_strings_follow_cql() {
        let text = r#"copy Ks."T" (key, "A""b") FROM 'it''s.csv' with Null = $$'$$ and ESCAPE='\' AND maxrows=-1;"#;
        let options = [("NULL", "'"), ("ESCAPE", "\\"), ("MAXROWS", "-1")];
        let expected = Command {
            keyspace: Some("ks".into()),
            table: "T".into(),
            columns: Some(vec!["key".into(), "A\"b".into()]),
            direction: Direction::From,
            path: Some("it's.csv".into()),
            options: options.map(|(name, value)| (name.into(), value.into())).into(),
        };
        assert_eq!(Command::parse(text).unwrap(), expected);
    }

    #[test]
    fn rows_follow_a_command_that_names_stdin_even_if_it_is_wrong() {
        for text in ["COPY t FROM stdin", "COPY t (a FROM STDIN", "COPY t FORM STDIN", "COPY FROM STDIN WITH"] {
            assert!(Command::reading_input(text).is_some(), "{text}");
        }
        for text in ["COPY t FROM 'STDIN'", "COPY t TO STDIN", "COPY stdin (stdin, stdin) FROM 'f' WITH"] {
            assert_eq!(Command::reading_input(text), None);
        }
        let command = Command::reading_input("COPY t FROM STDIN WITH header, quote = '|'").unwrap();
        assert_eq!(command.options, [("QUOTE".into(), "|".into())]);
    }

    #[test]
    fn a_mistake_says_what_was_expected() {
        for (text, expected) in [
            ("COPY", "a table, but found the end"),
            ("COPY t TO STDIN", "a 'file' in quotes or STDOUT, but found STDIN"),
            ("COPY t FROM 'é", "a 'file' in quotes or STDIN, but found 'é"),
            ("COPY t TO 'f' WITH header = true, null = ''", "AND, but found ,"),
        ] {
            assert_eq!(
                Command::parse(text).unwrap_err().to_string(),
                format!("Improper COPY command: expected {expected}")
            );
        }
    }
}
