//! Colours a statement as it is typed, with the colours that its values have in a table.

use cql::syntax::ast::ConstantKind;
use cql::syntax::lexer::Kind;
use cql::syntax::script::tokens;
use nu_ansi_term::{Color, Style};
use reedline::StyledText;

use crate::command::is_command;

pub struct Highlighter;

impl reedline::Highlighter for Highlighter {
    fn highlight(&self, text: &str, _cursor: usize) -> StyledText {
        let (mut styled, mut at, mut opens_statement) = (StyledText::new(), 0, true);
        let between =
            |text: &str| (if text.trim().is_empty() { Style::new() } else { Style::new().dimmed() }, text.into());
        for (kind, range) in tokens(text, 0) {
            let token = &text[range.clone()];
            let style = match kind {
                _ if opens_statement && is_command(token) => Color::Blue.bold(),
                Kind::Keyword(keyword) if keyword.native_type().is_some() => Color::Cyan.normal(),
                Kind::Keyword(_) => Color::Blue.bold(),
                Kind::Constant(ConstantKind::String) => Color::Yellow.normal(),
                Kind::Constant(_) | Kind::SpecialFloat => Color::Green.normal(),
                Kind::Unterminated => Color::Red.normal(),
                _ => Style::new(),
            };
            styled.push(between(&text[at..range.start]));
            styled.push((style, token.into()));
            (at, opens_statement) = (range.end, token == ";");
        }
        styled.push(between(&text[at..]));
        styled
    }
}
