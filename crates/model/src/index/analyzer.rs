//! Turns text into the tokens by which an index finds it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// The default leaves text as it is, in one token.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Analyzer {
    pub split: Split,
    pub case: Case,
    /// Whether to bring text into Unicode's normalization form C.
    pub normalizes: bool,
    /// Whether to replace letters by their like in ASCII.
    pub folds_to_ascii: bool,
    /// The language whose stop words are left out, as in `en`.
    pub stop_words: Option<String>,
    /// The language by whose rules words are cut to their stems.
    pub stemming: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Split {
    #[default]
    Never,
    Words,
    At(char),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Case {
    #[default]
    Kept,
    Lower,
    Upper,
}

impl Analyzer {
    pub fn tokens<'a>(&self, text: &'a str, mut take: impl FnMut(Cow<'a, str>)) {
        take(text.into());
    }
}
