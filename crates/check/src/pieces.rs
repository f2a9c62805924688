//! Cuts a file into statements. It may be meant for the shell, or for a driver or `--init`, which have no commands.

use cql::syntax::parse;
use cql::syntax::script::{self, Piece, words};

/// A COPY that lacks its semicolon comes unfinished, and what follows it comes on its own.
pub fn pieces(text: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let piece = first(&text[at..])?;
        let range = at + piece.range.start..at + piece.range.end;
        at = range.end;
        Some(Piece { range, ..piece })
    })
}

fn first(text: &str) -> Option<Piece<'_>> {
    let piece = script::statements_and_commands(text).next()?;
    if script::ends_with_line(piece.text) {
        // To a server, a DESCRIBE goes on to its semicolon.
        return script::statements(text).next().filter(|whole| parse(whole.text).is_ok()).or(Some(piece));
    }
    Some(match script::is_command(piece.text).then(|| end_of_copy(piece.text)).flatten() {
        Some(len) => {
            Piece { text: &piece.text[..len], range: piece.range.start..piece.range.start + len, is_finished: false }
        }
        None => piece,
    })
}

/// The end of the first line that the next does not go on with.
fn end_of_copy(text: &str) -> Option<usize> {
    const LINKS: [&str; 9] = ["(", ",", ".", "=", "to", "from", "with", "and", "-"];
    let is_any = |word: &str, others: &[&str]| LINKS.iter().chain(others).any(|it| it.eq_ignore_ascii_case(word));
    let words = Vec::from_iter(words(text));
    let mut breaks = words.array_windows().filter(|[last, next]| text[last.end..next.start].contains('\n'));
    let end = breaks
        .find(|[last, next]| !is_any(&text[last.clone()], &["copy"]) && !is_any(&text[next.clone()], &[")", ";"]));
    end.map(|[last, _]| last.end)
}
