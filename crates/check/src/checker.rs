//! Takes the statements of all files in turn, as one session would.

use anyhow::{Context, Result};
use cql::syntax::ast::{Ddl, Statement};
use cql::syntax::parse;
use cql::syntax::script::{self, Piece, words};
use model::CqlResult;
use model::schema::Quoted;
use query::{Offline, Rehearsal};

use crate::finding::{Finding, Kind, Place, Report, Source, Warning};
use crate::pieces::pieces;
use crate::traps::Traps;
use crate::{Args, refusal};

pub struct Checker<'a> {
    args: &'a Args,
    offline: Offline,
    rehearsal: Rehearsal,
    traps: Traps<'a>,
    report: Report<'a>,
}

impl<'a> Checker<'a> {
    pub fn new(args: &'a Args, sources: &[Source]) -> Result<Self> {
        let mut offline = Offline::default();
        offline.data_centers.extend(args.dc.iter().cloned());
        offline.partitioner = args.partitioner;
        offline.keyspace.clone_from(&args.keyspace);
        if let Some(name) = &args.keyspace
            && offline.catalog().keyspace(name).is_none()
            && !sources.iter().any(|source| creates_keyspace(source, name))
        {
            let create = format!("CREATE KEYSPACE {} WITH replication = {{'class': 'SimpleStrategy'}}", Quoted(name));
            offline.apply(&create).context("--keyspace is not valid")?;
        }
        let rehearsal = Rehearsal::new(args.partitioner, Some(args.page_size).filter(|&rows| rows > 0))?;
        let report = Report { statements: 0, findings: Vec::new() };
        Ok(Self { args, offline, rehearsal, traps: Traps::default(), report })
    }

    pub fn check(mut self, sources: &'a [Source]) -> Report<'a> {
        for source in sources {
            let mut lines_taken = 0;
            for piece in pieces(&source.text) {
                let start = piece.range.start.min(lines_taken);
                if lines_taken <= piece.range.end {
                    let rest = &source.text[piece.range.end..];
                    lines_taken = piece.range.end + rest.find('\n').unwrap_or(rest.len());
                }
                let (surroundings, number) = (&source.text[start..lines_taken], self.report.statements);
                self.take(&piece, &Place { source, bytes: piece.range.clone(), surroundings, number });
                self.report.statements += 1;
            }
        }
        let findings = &mut self.report.findings;
        findings.extend(self.traps.finish(self.offline.catalog().user));
        findings.retain(|finding| match finding.kind {
            Kind::Refusal(_) => true,
            Kind::Warning(warning) => !self.args.allow.contains(&warning) && !finding.place.allows(warning),
        });
        findings.sort_by_key(|finding| finding.place.number);
        self.report
    }

    fn take(&mut self, piece: &Piece, place: &Place<'a>) {
        let warning = |warning, message| Finding::new(Kind::Warning(warning), place, message);
        if script::is_command(piece.text) {
            if !piece.is_finished && words(&place.source.text[piece.range.end..]).next().is_some() {
                let message = "this COPY lacks its semicolon, so the shell would take what follows for a part of it";
                return self.report.findings.push(Finding::new(Kind::Refusal("syntax"), place, message));
            }
            let message = "this is a command of the shell, and is not checked";
            return self.report.findings.push(warning(Warning::ShellCommand, message.into()));
        }
        let found = match self.run(place) {
            Ok(warnings) => warnings.into_iter().map(|text: String| warning(Warning::Server, text)).collect(),
            Err(error) => vec![refusal::finding(&error, piece, place, &self.offline, &self.rehearsal)],
        };
        self.report.findings.extend(found);
    }

    /// Gives the warnings that the server would send.
    fn run(&mut self, place: &Place<'a>) -> CqlResult<Vec<String>> {
        let (parsed, mut warnings) = (parse(place.text())?, Vec::new());
        match (self.offline.run(&parsed, &mut warnings)?, &parsed.statement) {
            (Some(plan), _) => {
                warnings.extend(self.rehearsal.run(&plan, self.offline.catalog())?);
                self.traps.see_plan(&plan, place, self.rehearsal.surroundings());
            }
            (None, Statement::Ddl(statement)) => self.traps.see_ddl(statement, place, &self.offline),
            (None, _) => {}
        }
        Ok(warnings)
    }
}

fn creates_keyspace(source: &Source, wanted: &str) -> bool {
    pieces(&source.text)
        .filter_map(|piece| parse(piece.text).ok())
        .any(|parsed| matches!(parsed.statement, Statement::Ddl(Ddl::CreateKeyspace { name, .. }) if name == wanted))
}
