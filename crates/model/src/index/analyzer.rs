//! Turns text into the tokens by which an index finds it.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use rust_stemmers::{Algorithm, Stemmer};
use serde::{Deserialize, Serialize};
use unicode_normalization::{UnicodeNormalization, is_nfc};
use unicode_segmentation::UnicodeSegmentation;

/// A longer word, in UTF-16 units, is left out.
const MAX_WORD: usize = 255;

/// Superscripts and subscripts, the blocks of Latin letters, enclosed forms, ligatures and wide forms.
const FOLDED: [RangeInclusive<char>; 10] = [
    '²'..='³',
    '¹'..='¹',
    '\u{2074}'..='\u{2094}',
    '\u{C0}'..='\u{2AF}',
    '\u{1D6B}'..='\u{1D99}',
    '\u{1E00}'..='\u{1EFF}',
    '\u{2C60}'..='\u{2C7C}',
    '\u{2460}'..='\u{24FF}',
    '\u{FB00}'..='\u{FB06}',
    '\u{FF01}'..='\u{FF5E}',
];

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
    /// Whether `language` will do for [`stemming`](Self::stemming).
    pub fn can_stem(language: &str) -> bool {
        stemmer(language).is_some()
    }

    /// Whether `language` will do for [`stop_words`](Self::stop_words).
    pub fn has_stop_words(language: &str) -> bool {
        stop_words::lookup(language).is_some()
    }

    /// Whether every text is its own only token.
    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }

    /// Gives `take` each token in turn. Indexes store what this gives, so it must not change for any text.
    pub fn tokens<'a>(&self, text: &'a str, mut take: impl FnMut(Cow<'a, str>)) {
        let mut refine = |piece| self.refine(piece).into_iter().for_each(&mut take);
        match self.split {
            Split::Never => refine(text),
            Split::Words => {
                let is_short = |word: &&str| word.len() <= MAX_WORD || word.encode_utf16().count() <= MAX_WORD;
                text.unicode_words().filter(is_short).for_each(refine);
            }
            Split::At(delimiter) => text.split(delimiter).filter(|piece| !piece.is_empty()).for_each(refine),
        }
    }

    /// `None` for a stop word.
    fn refine<'a>(&self, piece: &'a str) -> Option<Cow<'a, str>> {
        let mut token = match self.case {
            Case::Lower if piece.bytes().any(|it| it.is_ascii_uppercase() || !it.is_ascii()) => {
                piece.to_lowercase().into()
            }
            Case::Upper => piece.to_uppercase().into(),
            Case::Lower | Case::Kept => Cow::Borrowed(piece),
        };
        if self.stop_words.as_ref().and_then(stop_words::lookup).is_some_and(|words| words.contains(&&*token)) {
            return None;
        }
        if let Some(stemmer) = self.stemming.as_deref().and_then(stemmer) {
            token = stemmer.stem(&token).into_owned().into();
        }
        if self.normalizes && !is_nfc(&token) {
            token = token.nfc().collect();
        }
        if self.folds_to_ascii && !token.is_ascii() {
            token = fold(&token).into();
        }
        Some(token)
    }
}

fn stemmer(language: &str) -> Option<Stemmer> {
    Some(Stemmer::create(match language {
        "da" => Algorithm::Danish,
        "de" => Algorithm::German,
        "en" => Algorithm::English,
        "es" => Algorithm::Spanish,
        // Cassandra knows Finnish only by the second.
        "fi" | "fl" => Algorithm::Finnish,
        "fr" => Algorithm::French,
        "hu" => Algorithm::Hungarian,
        "it" => Algorithm::Italian,
        "nl" => Algorithm::Dutch,
        "no" => Algorithm::Norwegian,
        "pt" => Algorithm::Portuguese,
        "ro" => Algorithm::Romanian,
        "ru" => Algorithm::Russian,
        "sv" => Algorithm::Swedish,
        "tr" => Algorithm::Turkish,
        _ => return None,
    }))
}

/// Replaces the variants of Latin letters, digits and punctuation. Other scripts and symbols stay.
fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for character in text.chars() {
        let like = match character {
            '«' | '»' | '“' | '”' | '„' | '″' | '‶' => Some("\""),
            '‘'..='‛' | '′' | '‵' | '‹' | '›' => Some("'"),
            '‐'..='—' => Some("-"),
            // Cassandra goes by how these look, and the library by how they sound.
            'Þ' => Some("TH"),
            'ẞ' => Some("SS"),
            'Ŋ' => Some("N"),
            'ŋ' | 'ŉ' => Some("n"),
            'ĸ' => Some("q"),
            'Ə' => Some("A"),
            'ə' => Some("a"),
            'Ǝ' => Some("E"),
            'ǝ' => Some("e"),
            '×' | '÷' | 'ǀ'..='ǃ' => None,
            _ if FOLDED.iter().any(|block| block.contains(&character)) => deunicode::deunicode_char(character),
            _ => None,
        };
        match like {
            Some(like) => folded.push_str(like),
            None => folded.push(character),
        }
    }
    folded
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokens(analyzer: Analyzer, text: &str) -> Vec<String> {
        let mut tokens = Vec::new();
        analyzer.tokens(text, |token| tokens.push(token.into_owned()));
        tokens
    }

    #[test]
    fn words_are_lowered_before_they_are_stopped_and_stemmed() {
        let (stop_words, stemming) = (Some("en".into()), Some("en".into()));
        let analyzer = Analyzer { split: Split::Words, case: Case::Lower, stop_words, stemming, ..Analyzer::default() };
        let text = format!("The Foxes, running {} 3.5 km", "x".repeat(MAX_WORD + 1));
        assert_eq!(tokens(analyzer, &text), ["fox", "run", "3.5", "km"]);
    }

    #[test]
    fn only_a_whole_text_can_be_an_empty_token() {
        assert_eq!(tokens(Analyzer { split: Split::At('é'), ..Analyzer::default() }, "éa béécé"), ["a b", "c"]);
        assert_eq!(tokens(Analyzer::default(), ""), [""]);
    }

    #[test]
    fn folding_follows_normalization_and_spares_other_scripts() {
        let folding = || Analyzer { folds_to_ascii: true, ..Analyzer::default() };
        assert_eq!(tokens(folding(), "“Øß” × Жe\u{301}"), ["\"Oss\" × Жe\u{301}"]);
        assert_eq!(tokens(Analyzer { normalizes: true, ..folding() }, "e\u{301}"), ["e"]);
    }
}
