//! Reads the properties after WITH as the types that their options have.

use model::schema::OptionMap;
use model::{CqlError, CqlResult};

use crate::ddl::config;
use crate::syntax::ast::{Properties, Property};

/// Each getter gives `None` for a property that is absent.
#[derive(Clone, Copy)]
pub struct Reader<'a>(pub &'a Properties<'a>);

impl<'a> Reader<'a> {
    pub fn allow_only(self, known: &[&str]) -> CqlResult<()> {
        match self.0.keys().find(|name| !known.contains(&&***name)) {
            Some(name) => Err(CqlError::syntax(format!("Unknown property '{name}'"))),
            None => Ok(()),
        }
    }

    pub fn text(self, name: &str) -> CqlResult<Option<&'a str>> {
        match self.0.get(name) {
            None => Ok(None),
            Some(Property::Text(text)) => Ok(Some(text)),
            Some(_) => Err(CqlError::syntax(format!("Invalid value for property '{name}'. It should be a string"))),
        }
    }

    pub fn map(self, name: &str) -> CqlResult<Option<&'a OptionMap>> {
        match self.0.get(name) {
            None => Ok(None),
            Some(Property::Map(map)) => Ok(Some(map)),
            Some(_) => Err(CqlError::syntax(format!("Invalid value for property '{name}'. It should be a map."))),
        }
    }

    pub fn boolean(self, name: &str) -> CqlResult<Option<bool>> {
        let parse = |text: &str| match &*text.to_lowercase() {
            "1" | "true" | "yes" => Ok(true),
            "0" | "false" | "no" => Ok(false),
            _ => Err(CqlError::syntax(format!(
                "Invalid boolean value {text} for '{name}'. Positive values can be '1', 'true' or 'yes'. \
                 Negative values can be '0', 'false' or 'no'."
            ))),
        };
        self.text(name)?.map(parse).transpose()
    }

    pub fn integer(self, name: &str) -> CqlResult<Option<i32>> {
        self.number(name, "integer")
    }

    pub fn double(self, name: &str) -> CqlResult<Option<f64>> {
        self.number(name, "double")
    }

    pub fn at_least(self, least: u32, name: &str) -> CqlResult<Option<u32>> {
        let check = |value: i32| {
            let valid = u32::try_from(value).ok().filter(|value| *value >= least);
            valid.ok_or_else(|| config!("{name} must be greater than or equal to {least} (got {value})"))
        };
        self.integer(name)?.map(check).transpose()
    }

    fn number<T: std::str::FromStr>(self, name: &str, kind: &str) -> CqlResult<Option<T>> {
        let refuse = |text| CqlError::syntax(format!("Invalid {kind} value {text} for '{name}'"));
        self.text(name)?.map(|text| text.parse().map_err(|_| refuse(text))).transpose()
    }
}
