//! Runs statements and commands, and keeps what they change.

use std::io::BufRead;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use scylla::statement::{Consistency, SerialConsistency};
use tokio::signal::unix::Signal;

use crate::command::{Command, level_name};
use crate::connection::{Connection, Login, Target};
use crate::console::{Console, Stop, note};
use crate::editor::TypedRows;
use crate::explanation::Explainer;
use crate::input::{Script, split};
use crate::settings::Settings;
use crate::{failure, help};

const DEFAULT_PAGE_SIZE: i32 = 100;
/// A file that sources itself ends here.
const MAX_SOURCE_DEPTH: usize = 16;

pub struct Shell {
    pub connection: Connection,
    pub console: Console,
    pub settings: Settings,
    pub modes: Modes,
    pub input: Input,
    /// Earlier entries, which the editor puts here when HISTORY is to be run.
    pub history: Vec<String>,
    /// Each Ctrl-C since the editor gave this text. Without the editor, that key ends the process.
    pub interrupts: Option<Signal>,
    pub has_failed: bool,
    pub has_exited: bool,
    explainer: Explainer,
    history_shown: usize,
    source_depth: usize,
}

/// Where the statement that is being run came from.
pub enum Input {
    Editor,
    /// A person, at a terminal that the editor cannot use.
    Prompted(Script),
    Script(Script),
}

/// What commands set.
#[derive(Clone, Copy)]
pub struct Modes {
    pub consistency: Consistency,
    pub serial_consistency: SerialConsistency,
    pub is_expanded: bool,
    pub is_tracing: bool,
    pub page_size: Option<i32>,
}

impl Shell {
    pub fn new(connection: Connection, console: Console, settings: Settings) -> Self {
        let modes = Modes {
            consistency: Consistency::One,
            serial_consistency: SerialConsistency::Serial,
            is_expanded: false,
            is_tracing: false,
            page_size: Some(DEFAULT_PAGE_SIZE),
        };
        Self {
            connection,
            console,
            settings,
            modes,
            input: Input::Editor,
            history: Vec::new(),
            interrupts: None,
            has_failed: false,
            has_exited: false,
            explainer: Explainer::default(),
            history_shown: 50,
            source_depth: 0,
        }
    }

    pub fn is_interactive(&self) -> bool {
        !matches!(self.input, Input::Script(_))
    }

    /// Runs it to its end or to EXIT. It fails only with a [`Stop`].
    pub async fn run_script(&mut self, script: Script) -> Result<()> {
        self.input = Input::Script(script);
        while !self.has_exited
            && let Input::Script(script) = &mut self.input
        {
            match script.next_text(|_| Ok(())) {
                Ok(Some(text)) => self.run_text(&text).await?,
                Ok(None) => break,
                Err(error) => return self.report(error),
            }
        }
        let Input::Script(script) = &mut self.input else { return Ok(()) };
        script.check_no_rows_are_left().or_else(|error| self.report(error))
    }

    /// Goes on after a statement that fails. It fails only with a [`Stop`].
    pub async fn run_text(&mut self, text: &str) -> Result<()> {
        let (statements, unfinished) = split(text);
        for statement in statements {
            if let Err(error) = self.run_until_interrupted(statement).await.and_then(|()| self.console.flush()) {
                let refusal = failure::refusal(&error).map(|(kind, message)| (kind.clone(), message.to_owned()));
                self.report(error)?;
                let page_size = self.modes.page_size.filter(|&size| size > 0).map(i32::unsigned_abs);
                if let Some((kind, message)) = refusal
                    && let Some(explanation) =
                        self.explainer.explain(&self.connection, statement, page_size, &kind, &message).await
                {
                    note(&explanation);
                }
            }
            if self.has_exited {
                return Ok(());
            }
        }
        unfinished.map_or(Ok(()), |_| self.report(anyhow!("Incomplete statement at end of file")))
    }

    pub fn report(&mut self, error: anyhow::Error) -> Result<()> {
        if error.is::<Stop>() {
            return Err(error);
        }
        self.has_failed = true;
        let place = if let Input::Script(script) = &self.input { script.place() } else { String::new() };
        self.console.error(&(place + &failure::line_of_statement(&error, &self.connection)))
    }

    async fn run_until_interrupted(&mut self, text: &str) -> Result<()> {
        let command = Command::parse(text)?;
        // SOURCE must get to tidy up, so only the statements of its file are cut short.
        let Some(mut interrupts) = self.interrupts.take_if(|_| !matches!(command, Command::Source(_))) else {
            return self.run(command, text).await;
        };
        let outcome = tokio::select! {
            biased;
            _ = interrupts.recv() => Err(Stop::Interrupted.into()),
            outcome = self.run(command, text) => outcome,
        };
        self.interrupts = Some(interrupts);
        outcome
    }

    async fn run(&mut self, command: Command, text: &str) -> Result<()> {
        let Self { console, modes, .. } = self;
        match command {
            Command::Cql => self.query(text).await?,
            Command::Copy => self.copy(text).await?,
            Command::Describe => self.describe(text).await?,
            Command::Capture(path) => console.capture(path)?,
            Command::CaptureOff => console.end_capture()?,
            Command::Clear => console.clear()?,
            Command::Consistency(None) => {
                console.say(&format!("Current consistency level is {}.", level_name(modes.consistency)))?;
            }
            Command::Consistency(Some(level)) => {
                modes.consistency = level;
                console.say(&format!("Consistency level set to {}.", level_name(level)))?;
            }
            Command::SerialConsistency(level) => {
                modes.serial_consistency = level.unwrap_or(modes.serial_consistency);
                let is_local = modes.serial_consistency == SerialConsistency::LocalSerial;
                let name = level_name(if is_local { Consistency::LocalSerial } else { Consistency::Serial });
                console.say(&match level {
                    Some(_) => format!("Serial consistency level set to {name}."),
                    None => format!("Current serial consistency level is {name}."),
                })?;
            }
            Command::Exit => self.has_exited = true,
            Command::Expand(wanted) => modes.is_expanded = switch("EXPAND", modes.is_expanded, wanted, console)?,
            Command::Tracing(wanted) => modes.is_tracing = switch("TRACING", modes.is_tracing, wanted, console)?,
            Command::Paging(wanted) => {
                let is_on = switch("PAGING", modes.page_size.is_some(), wanted, console)?;
                let size = modes.page_size.unwrap_or(DEFAULT_PAGE_SIZE);
                self.set_page_size(is_on.then_some(size))?;
            }
            Command::PageSize(size) => self.set_page_size(Some(size))?,
            Command::Help(topics) => help::print(&topics, console)?,
            Command::History(count) => {
                self.history_shown = count.unwrap_or(self.history_shown);
                let shown = &self.history[self.history.len().saturating_sub(self.history_shown)..];
                shown.iter().try_for_each(|entry| console.say(entry))?;
            }
            Command::Login { role, password } => {
                let login = Some(Login::new(&role, password.as_deref())?);
                self.connection = Connection::open(Target { login, ..self.connection.target.clone() }).await?;
            }
            Command::ShowHost => self.show_host()?,
            Command::ShowReplicas { token, keyspace } => self.show_replicas(token, keyspace).await?,
            Command::ShowSession(id) => self.show_session(id).await?,
            Command::ShowVersion => self.show_version()?,
            Command::Source(path) => self.source(&path).await?,
        }
        Ok(())
    }

    /// A size of zero is no limit.
    fn set_page_size(&mut self, size: Option<i32>) -> Result<()> {
        self.modes.page_size = size;
        size.map_or(Ok(()), |size| self.console.say(&format!("Page size: {size}")))
    }

    async fn copy(&mut self, text: &str) -> Result<()> {
        let interactive = self.is_interactive();
        let input: &mut dyn BufRead = match &mut self.input {
            Input::Editor => &mut TypedRows::default(),
            Input::Prompted(lines) | Input::Script(lines) => &mut lines.reader,
        };
        let context = copy::Context {
            session: &self.connection.session,
            keyspace: self.connection.target.keyspace.as_deref(),
            consistency: self.modes.consistency,
            config_file: Some(&self.settings.cqlshrc),
            input,
            interactive,
            output: &mut self.console,
        };
        let outcome = copy::run(context, text).await;
        self.console.take_failure().and(outcome)
    }

    /// The file starts with our settings, and what it changes of them ends with it.
    async fn source(&mut self, path: &Path) -> Result<()> {
        ensure!(self.source_depth < MAX_SOURCE_DEPTH, "SOURCE goes more than {MAX_SOURCE_DEPTH} files deep.");
        let script = Script::of_file(path).with_context(|| format!("Could not open '{}'", path.display()))?;
        let (modes, target) = (self.modes, self.connection.target.clone());
        let input = std::mem::replace(&mut self.input, Input::Editor);
        self.source_depth += 1;
        let outcome = Box::pin(self.run_script(script)).await;
        self.source_depth -= 1;
        (self.modes, self.input, self.has_exited) = (modes, input, false);
        let now = &self.connection.target;
        if (&now.keyspace, &now.login) != (&target.keyspace, &target.login) {
            self.connection = Connection::open(target).await?;
        }
        outcome
    }
}

fn switch(name: &str, is_on: bool, wanted: Option<bool>, console: &mut Console) -> Result<bool> {
    let verb = match wanted {
        None => "is",
        Some(wanted) if wanted == is_on => "is already",
        Some(_) => "set to",
    };
    let is_on = wanted.unwrap_or(is_on);
    console.say(&format!("{name} {verb} {}", if is_on { "ON" } else { "OFF" }))?;
    Ok(is_on)
}
