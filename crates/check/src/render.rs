//! A report as a compiler would print it, a line for each finding, or JSON.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use cql::explain::Remedy;
use cql::syntax::script::Position;
use model::text::counted;
use query::printable;
use serde_json::{Value, json};

use crate::finding::{Finding, Kind, Place, Report};

/// With colours, which the output strips unless it is a terminal.
pub fn text(report: &Report) -> String {
    let findings = report.findings.iter().map(|finding| Renderer::styled().render(&[group(finding)]) + "\n\n");
    let (errors, warnings) = report.counts();
    let counts = [(report.statements, "statement"), (errors, "error"), (warnings, "warning")];
    let [statements, errors, warnings] = counts.map(|(number, noun)| counted(number as u64, noun));
    findings.chain([format!("{statements} checked: {errors}, {warnings}\n")]).collect()
}

fn group<'a>(finding: &'a Finding) -> Group<'a> {
    let level = if matches!(finding.kind, Kind::Refusal(_)) { Level::ERROR } else { Level::WARNING };
    let title = level.primary_title(&finding.message).id(finding.kind.to_string());
    let related = finding.related.iter().map(|(place, label)| snippet(place, AnnotationKind::Context, Some(label)));
    Group::with_title(title)
        .element(snippet(&finding.place, AnnotationKind::Primary, None))
        .elements(related)
        .elements(finding.note.iter().map(|note| Level::NOTE.message(printable(note))))
        .elements(finding.help.iter().map(|help| Level::HELP.message(printable(help))))
        .elements(finding.remedies.iter().map(|it| Level::HELP.message(remedy(it))))
}

/// Only the lines of `place` are handed over, so that a finding costs the same in a file of any length.
fn snippet<'a>(place: &Place<'a>, kind: AnnotationKind, label: Option<&'a str>) -> Snippet<'a, Annotation<'a>> {
    let (text, bytes) = (&place.source.text, &place.bytes);
    let start = text[..bytes.start].rfind('\n').map_or(0, |at| at + 1);
    let end = text[bytes.end..].find('\n').map_or(text.len(), |at| bytes.end + at);
    Snippet::source(&text[start..end])
        .path(&place.source.name)
        .line_start(Position::of(text, start).line)
        .annotation(kind.span(bytes.start - start..bytes.end - start).label(label))
}

fn remedy(remedy: &Remedy) -> String {
    let statements = remedy.setup.iter().chain(&remedy.queries).map(|statement| format!("  {statement};"));
    let notes = [&remedy.cost].into_iter().chain(&remedy.difference).cloned();
    let all = Vec::from_iter([remedy.summary.clone()].into_iter().chain(statements).chain(notes)).join("\n");
    Vec::from_iter(all.lines().map(printable)).join("\n")
}

pub fn short(report: &Report) -> String {
    let lines = report.findings.iter().map(|Finding { kind, message, place, .. }| {
        let Position { line, column } = Position::of(&place.source.text, place.bytes.start);
        printable(&format!("{}:{line}:{column}: {}[{kind}]: {message}", place.source.name, kind.severity())) + "\n"
    });
    lines.collect()
}

pub fn json(report: &Report) -> String {
    let findings = report.findings.iter().map(|finding| {
        let remedies = finding.remedies.iter().map(|it| {
            json!({
                "kind": it.kind.name(), "summary": it.summary, "setup": it.setup, "queries": it.queries,
                "cost": it.cost, "difference": it.difference,
            })
        });
        json!({
            "severity": finding.kind.severity(), "rule": finding.kind.to_string(), "message": finding.message,
            "place": place(&finding.place), "note": finding.note, "help": finding.help,
            "related": finding.related.as_ref().map(|(other, label)| json!({"place": place(other), "message": label})),
            "remedies": Vec::from_iter(remedies),
        })
    });
    let ((errors, warnings), findings) = (report.counts(), Vec::from_iter(findings));
    let all = json!({"statements": report.statements, "errors": errors, "warnings": warnings, "findings": findings});
    format!("{all:#}\n")
}

fn place(Place { source, bytes, .. }: &Place) -> Value {
    let [start, end] = [bytes.start, bytes.end].map(|byte| Position::of(&source.text, byte));
    json!({"file": source.name, "line": start.line, "column": start.column, "end_line": end.line, "end_column": end.column})
}
