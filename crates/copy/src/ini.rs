//! cqlsh's files of settings.
//!
//! Libraries give quotes or backslashes a meaning, or quote a line that they cannot read. Here any line may hold a
//! password, so a value is the rest of its own line as it stands, and an error gives only a line's number.

use std::path::Path;

use anyhow::{Context, Result};
use cql::syntax::script;

#[derive(Default)]
pub struct Ini {
    sections: Vec<(String, Vec<(String, String)>)>,
}

impl Ini {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&script::decode(&std::fs::read(path)?)?)
    }

    fn parse(text: &str) -> Result<Self> {
        let mut ini = Self::default();
        for (number, line) in (1..).zip(text.lines().map(str::trim)) {
            if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
                ini.sections.push((name.trim().into(), Vec::new()));
            } else if !line.is_empty() && !line.starts_with(['#', ';']) {
                let entry = line.split_once(['=', ':']);
                let (name, value) = entry.with_context(|| format!("line {number} is no [section] or name = value"))?;
                let section = ini.sections.last_mut().with_context(|| format!("line {number} is in no [section]"))?;
                section.1.push((name.trim().into(), value.trim().into()));
            }
        }
        Ok(ini)
    }

    /// Its names and values, in the order of the file.
    pub fn section<'a>(&'a self, name: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let sections = self.sections.iter().filter(move |section| section.0 == name);
        sections.flat_map(|section| &section.1).map(|(name, value)| (&**name, &**value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_the_rest_of_its_line() {
        let ini =
            Ini::parse("; c\n[a]\nuser = x\\\npassword: 'p=#;\\\n[b:c]\nx = 1\n[a] ; again\n  empty =\n").unwrap();
        assert_eq!(Vec::from_iter(ini.section("a")), [("user", r"x\"), ("password", r"'p=#;\"), ("empty", "")]);
        assert_eq!(Vec::from_iter(ini.section("b:c")), [("x", "1")]);
    }

    #[test]
    fn an_error_does_not_quote_the_line() {
        let error = |text| Ini::parse(text).err().unwrap().to_string();
        assert_eq!(error("[a]\npassword secret"), "line 2 is no [section] or name = value");
        assert_eq!(error("password = secret"), "line 1 is in no [section]");
    }
}
