//! Settings with the places where they were written. Each is taken out by the code that honours it.

use std::fmt::Display;
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow, bail};
use saphyr::{MarkedYaml, YamlData, YamlLoader};
use saphyr_parser::{Parser, ScalarStyle};

#[derive(Clone)]
pub struct Setting {
    pub key: String,
    /// A file and a line, or an environment variable.
    pub place: String,
    pub value: Value,
}

#[derive(Clone)]
pub enum Value {
    Blank,
    Text(String),
    List(Vec<Value>),
    Section(Section),
}

#[derive(Clone, Default)]
pub struct Section(Vec<Setting>);

fn read(path: &Path) -> Result<String> {
    env::read_text(path).with_context(|| format!("cannot read {}", path.display()))
}

impl Section {
    /// As in Cassandra, the last of two equal keys counts.
    pub fn from_yaml(path: &Path) -> Result<Self> {
        let (text, mut loader) = (read(path)?, YamlLoader::<MarkedYaml>::default());
        loader.early_parse(false);
        loader.allow_duplicate_keys(true);
        let parsed = Parser::new_from_str(&text).load(&mut loader, true);
        if let Some(error) = parsed.as_ref().err().or(loader.error()) {
            let unseen =
                (1..).zip(text.lines()).find(|(_, line)| line.contains(":\u{a0}") || line.starts_with('\u{a0}'));
            let (line, why) = unseen.map_or((error.marker().line(), error.info()), |(at, _)| (at, "a no-break space"));
            bail!("{}:{line}: this is not YAML: {why}", path.display());
        }
        let documents = loader.into_documents();
        let mut values = documents.iter().map(|it| (it.span.start.line(), Value::new(it, path)));
        let mut next = || values.find(|(_, value)| !matches!(value, Value::Blank));
        match (next(), next()) {
            (None, _) => bail!("{} has no settings in it", path.display()),
            (Some((_, Value::Section(section))), None) => Ok(section),
            (_, Some((line, _))) | (Some((line, _)), _) => {
                bail!("{}:{line}: expected one document of `key: value` lines", path.display())
            }
        }
    }

    /// Java's format, but for its escapes in values and its continued lines.
    pub fn from_properties(path: &Path) -> Result<Self> {
        let mut section = Self::default();
        for (number, line) in (1..).zip(read(path)?.replace("\r\n", "\n").split(['\n', '\r']).map(str::trim)) {
            if line.is_empty() || line.starts_with(['#', '!']) {
                continue;
            }
            let ends_key = |&(at, c): &(usize, char)| "=: \t".contains(c) && !line[..at].ends_with('\\');
            let (key, rest) = line.split_at(line.char_indices().find(ends_key).map_or(line.len(), |(at, _)| at));
            let text = rest.trim_start().strip_prefix(['=', ':']).unwrap_or(rest).trim_start();
            let place = format!("{}:{number}", path.display());
            // Java would take quotes and a comment as part of the value, which nobody means.
            if text.contains(['\\', '"', '\'', '#']) {
                bail!("{place}: write the value by itself, with no quotes, comment or backslash");
            }
            let value = if text.is_empty() { Value::Blank } else { Value::Text(text.into()) };
            section.put(Setting { key: key.replace('\\', ""), place, value });
        }
        Ok(section)
    }

    /// Replaces any setting of that key.
    pub fn put(&mut self, setting: Setting) {
        self.0.retain(|old| old.key != setting.key);
        self.0.push(setting);
    }

    /// Fails at the first key that is not among these words.
    pub fn check_keys(&self, known: &str) -> Result<()> {
        let known = Vec::from_iter(known.split_whitespace());
        let Some(odd) = self.0.iter().find(|it| !known.contains(&&*it.key)) else { return Ok(()) };
        let distances = known.iter().map(|key| (strsim::damerau_levenshtein(key, &odd.key.to_lowercase()), key));
        Err(match distances.min().filter(|&(distance, _)| distance <= odd.key.len() / 3) {
            Some((_, near)) => odd.error(format!("there is no such setting; did you mean {near}?")),
            None => odd.error("there is no such setting"),
        })
    }

    /// Blank counts as absent.
    pub fn take(&mut self, key: &str) -> Option<Setting> {
        self.0.extract_if(.., |it| it.key == key).find(|it| !matches!(it.value, Value::Blank))
    }

    /// Takes whichever of two keys is there. It is an error if both are.
    pub fn take_either(&mut self, key: &str, other: &str) -> Result<Option<Setting>> {
        match (self.take(key), self.take(other)) {
            (Some(first), Some(second)) => Err(second.error(format!("{key} is set too, at {}", first.place))),
            (first, second) => Ok(first.or(second)),
        }
    }

    pub fn blank(&self, key: &str) -> Option<Setting> {
        self.0.iter().find(|it| it.key == key && matches!(it.value, Value::Blank)).cloned()
    }

    /// The keys that nobody has taken.
    pub fn rest(self) -> impl Iterator<Item = String> {
        self.0.into_iter().filter(|it| !matches!(it.value, Value::Blank)).map(|it| it.key)
    }
}

impl Value {
    fn new(node: &MarkedYaml, path: &Path) -> Self {
        match &node.data {
            YamlData::Representation(text, ScalarStyle::Plain, _) if ["~", "null", "Null"].contains(&&**text) => {
                Self::Blank
            }
            YamlData::Representation(text, ..) if !text.trim().is_empty() => Self::Text(text.trim().into()),
            YamlData::Sequence(items) => Self::List(items.iter().map(|item| Self::new(item, path)).collect()),
            YamlData::Tagged(_, inner) => Self::new(inner, path),
            YamlData::Mapping(entries) => {
                let mut section = Section::default();
                for (name, node) in entries {
                    let key = if let Self::Text(key) = Self::new(name, path) { key } else { "?".into() };
                    let value = Self::new(node, path);
                    // Of two equal keys the first is kept, with the second's value.
                    let line = if let Self::Text(_) = value { node } else { name }.span.start.line();
                    section.put(Setting { key, place: format!("{}:{line}", path.display()), value });
                }
                Self::Section(section)
            }
            _ => Self::Blank,
        }
    }
}

impl Setting {
    pub fn error(&self, why: impl Display) -> Error {
        anyhow!("{}: {}: {why:#}", self.place, self.key)
    }

    pub fn parse<T>(&self, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        match &self.value {
            Value::Text(text) if text.contains('\u{fffd}') => Err(self.error("save the file as UTF-8")),
            Value::Text(text) => parse(text).map_err(|why| self.error(why)),
            _ => Err(self.error("expected a single value")),
        }
    }

    /// The items of a list. Anything else is a list of one.
    pub fn items(&self) -> Vec<Self> {
        let Value::List(values) = &self.value else { return vec![self.clone()] };
        values.iter().map(|value| Self { value: value.clone(), ..self.clone() }).collect()
    }

    /// The words of a list, or of a text with commas between them.
    pub fn parse_each<T>(&self, parse: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
        let words = |text: &str| text.split(',').map(str::trim).filter(|it| !it.is_empty()).map(&parse).collect();
        let lists = self.items().iter().map(|item| item.parse(words)).collect::<Result<Vec<Vec<T>>>>()?;
        Ok(lists.into_iter().flatten().collect())
    }

    /// What is nested in it, which may have only the `known` keys. Cassandra's files wrap some sections in a list.
    pub fn section(&self, known: &str) -> Result<Section> {
        let mut all = Section::default();
        for item in self.items() {
            let Value::Section(section) = item.value else { return Err(self.error("expected `key: value` lines")) };
            section.0.into_iter().for_each(|setting| all.put(setting));
        }
        all.check_keys(known).map(|()| all)
    }

    /// The name of a Java class without its package, given by itself or as `class_name`, and any `parameters`.
    pub fn class(&self) -> Result<(String, Option<Self>)> {
        let (name, parameters) = match self.value {
            Value::Text(_) => (self.clone(), None),
            _ => {
                let mut section = self.section("class_name parameters")?;
                let name = section.take("class_name").ok_or_else(|| self.error("class_name is missing"))?;
                (name, section.take("parameters"))
            }
        };
        // A class of that name from another package is another class.
        let own = |text: &str| text.strip_prefix("org.apache.cassandra.")?.rsplit('.').next().map(String::from);
        Ok((name.parse(|text| Ok(own(text).unwrap_or_else(|| text.into())))?, parameters))
    }
}
