//! cqlsh's three layouts: a table, a row at a time, and a list of names.

use std::fmt::{self, Write};

use anyhow::Result;
use copy::format::{self, Ink, Sink};
use model::CqlType;
use nu_ansi_term::{Color, Style};
use unicode_width::UnicodeWidthStr;

use crate::console::Console;

const LIST_WIDTH: usize = 80;

#[derive(Default)]
pub struct Cell {
    text: String,
    width: usize,
    /// Where in the text each kind of it starts.
    inks: Vec<(usize, Ink)>,
    /// That of plain text, if it is not the usual one.
    color: Option<Color>,
}

impl Write for Cell {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text.write_str(text)
    }
}

impl Sink for Cell {
    fn ink(&mut self, ink: Ink) {
        if self.inks.last().is_none_or(|(_, last)| *last != ink) {
            self.inks.push((self.text.len(), ink));
        }
    }
}

impl Cell {
    pub fn of_value(ty: &CqlType, value: Option<&[u8]>, style: &format::Style) -> Self {
        let mut cell = Self::default();
        style.write(ty, value, &mut cell).expect("a string takes any text");
        Self { width: cell.text.width(), ..cell }
    }

    pub fn of_text(text: &str, color: Color) -> Self {
        let cell = Self::of_value(&CqlType::Text, Some(text.as_bytes()), &format::Style::table());
        Self { color: Some(color), ..cell }
    }

    /// cqlsh takes an empty collection to have no width, and so prints its row askew.
    pub fn measure_as_cqlsh(&mut self) {
        let punctuation = self.runs().filter(|(_, ink)| *ink == Ink::Punctuation);
        self.width -=
            punctuation.map(|(run, _)| 2 * (run.matches("[]").count() + run.matches("{}").count())).sum::<usize>();
    }

    fn runs(&self) -> impl Iterator<Item = (&str, Ink)> {
        let ends = self.inks.iter().skip(1).map(|(start, _)| *start).chain([self.text.len()]);
        self.inks.iter().zip(ends).map(|(&(start, ink), end)| (&self.text[start..end], ink))
    }

    fn print(&self, console: &mut Console) -> Result<()> {
        self.runs().try_for_each(|(run, ink)| {
            let style = match ink {
                Ink::Text => self.color.unwrap_or(Color::Yellow).bold(),
                Ink::Null => Color::Red.bold(),
                Ink::Blob => Color::Magenta.normal(),
                Ink::Scalar => Color::Green.bold(),
                Ink::Punctuation => Color::Blue.bold(),
            };
            console.piece(run, style)
        })
    }

    fn pad(&self, width: usize, console: &mut Console) -> Result<()> {
        console.piece(&" ".repeat(width - self.width), Style::new())
    }
}

/// One page of a result.
pub struct Table<'a> {
    pub names: &'a [Cell],
    pub rows: &'a [Vec<Cell>],
}

impl Table<'_> {
    pub fn print(&self, console: &mut Console, has_header: bool) -> Result<()> {
        let widest =
            |(at, name): (usize, &Cell)| self.rows.iter().fold(name.width, |most, row| most.max(row[at].width));
        let widths = Vec::from_iter(self.names.iter().enumerate().map(widest));
        if has_header {
            for (at, name) in self.names.iter().enumerate() {
                gap(at, console)?;
                name.print(console)?;
                if at + 1 < widths.len() {
                    name.pad(widths[at], console)?;
                }
            }
            console.line("")?;
            rule(&widths, console)?;
        }
        for row in self.rows {
            for (at, cell) in row.iter().enumerate() {
                gap(at, console)?;
                cell.pad(widths[at], console)?;
                cell.print(console)?;
            }
            console.line("")?;
        }
        Ok(())
    }

    /// Gives each value a line. `earlier` is the number of rows on the pages before.
    pub fn print_expanded(&self, console: &mut Console, earlier: usize) -> Result<()> {
        let name_width = self.names.iter().map(|name| name.width).max().unwrap_or(0);
        let value_width = self.rows.iter().flatten().map(|cell| cell.width).max().unwrap_or(0);
        for (number, row) in (earlier + 1..).zip(self.rows) {
            console.line(&format!("@ Row {number}"))?;
            rule(&[name_width, value_width], console)?;
            for (name, cell) in self.names.iter().zip(row) {
                gap(0, console)?;
                name.print(console)?;
                name.pad(name_width, console)?;
                gap(1, console)?;
                cell.print(console)?;
                console.line("")?;
            }
            console.line("")?;
        }
        Ok(())
    }
}

fn gap(column: usize, console: &mut Console) -> Result<()> {
    console.piece(if column == 0 { " " } else { " | " }, Style::new())
}

fn rule(widths: &[usize], console: &mut Console) -> Result<()> {
    console.line(&Vec::from_iter(widths.iter().map(|width| "-".repeat(width + 2))).join("+"))
}

/// Sets names in columns, on as few lines as will hold them.
pub fn list(names: &[String], console: &mut Console) -> Result<()> {
    if names.is_empty() {
        return console.say("<empty>");
    }
    let widest = |column: &[String]| column.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    let fits = |&height: &usize| names.chunks(height).map(|column| widest(column) + 2).sum::<usize>() <= LIST_WIDTH + 2;
    let (height, widths) = match (1..names.len()).find(fits) {
        Some(height) => (height, names.chunks(height).map(widest).collect()),
        None => (names.len(), vec![0]),
    };
    (0..height).try_for_each(|line| {
        let cells = names[line..].iter().step_by(height).zip(&widths).map(|(name, width)| format!("{name:width$}"));
        console.say(&Vec::from_iter(cells).join("  "))
    })
}
