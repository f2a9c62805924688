//! The shell with a person: prompts, and `reedline` to edit a statement of any number of lines.

mod complete;
mod grammar;
mod highlight;
mod history;
mod rows;

use std::borrow::Cow;
use std::io::{IsTerminal, stderr, stdin, stdout};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use crossterm::event::{self, KeyCode, KeyModifiers};
use crossterm::terminal::{disable_raw_mode, enable_raw_mode};
use nu_ansi_term::Color;
use reedline::{
    ColumnarMenu, EditCommand, Emacs, InputMode, MenuBuilder, PromptEditMode, PromptHistorySearch,
    PromptHistorySearchStatus, Reedline, ReedlineEvent, ReedlineMenu, Signal, ValidationResult, Validator,
    default_emacs_keybindings,
};
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};

use crate::console::{Console, Stop, harmless, note};
use crate::input::{Script, split};
use crate::settings::is_dumb_terminal;
use crate::shell::{Input, Shell};
use complete::{Completer, Schema};
pub use rows::TypedRows;

const MENU: &str = "completions";

/// Returns at EXIT or Ctrl-D.
pub fn converse(shell: &mut Shell, runtime: &Runtime) -> Result<()> {
    shell.show_host()?;
    shell.show_version()?;
    shell.console.prompt("Use HELP for help.\n")?;
    // The editor draws on standard error, and asks on standard output where the cursor is.
    if stdin().is_terminal() && stdout().is_terminal() && stderr().is_terminal() && !is_dumb_terminal() {
        edit(shell, runtime)?;
    }
    shell.input = Input::Prompted(Script::of_stdin());
    while !shell.has_exited
        && let prompt = Prompt::of(shell)
        && let Input::Prompted(lines) = &mut shell.input
    {
        match lines.next_text(|is_open| shell.console.prompt(if is_open { &prompt.later } else { &prompt.first }))? {
            Some(text) => run(shell, &text, runtime)?,
            None => return shell.console.prompt("\n"),
        }
    }
    Ok(())
}

/// Returns before the shell has exited if the terminal turns out not to suit the editor.
fn edit(shell: &mut Shell, runtime: &Runtime) -> Result<()> {
    let schema = Arc::new(Mutex::new(Schema::new(&shell.connection, runtime)));
    let mut editor = editor(shell, Completer(schema.clone()));
    while !shell.has_exited {
        match editor.read_line(&Prompt::of(shell)) {
            Ok(Signal::Success(text)) => {
                shell.history = history::save(&mut editor, &text);
                shell.interrupts = Some(runtime.block_on(async { signal(SignalKind::interrupt()) })?);
                run(shell, &text, runtime)?;
                *schema.lock().expect("a panic ends the shell") = Schema::new(&shell.connection, runtime);
            }
            Ok(Signal::CtrlD) => shell.has_exited = true,
            Ok(_) => {}
            Err(error) => {
                note(&format!("Going on without editing or history: {error}"));
                break;
            }
        }
    }
    Ok(())
}

fn run(shell: &mut Shell, text: &str, runtime: &Runtime) -> Result<()> {
    match runtime.block_on(shell.run_text(text)) {
        Err(error) if matches!(error.downcast_ref(), Some(Stop::Interrupted)) => shell.console.prompt("\n"),
        outcome => outcome,
    }
}

fn editor(shell: &Shell, completer: Completer) -> Reedline {
    let mut keys = default_emacs_keybindings();
    let complete = ReedlineEvent::UntilFound(vec![ReedlineEvent::Menu(MENU.into()), ReedlineEvent::MenuNext]);
    keys.add_binding(KeyModifiers::NONE, KeyCode::Tab, complete);
    keys.add_binding(KeyModifiers::SHIFT, KeyCode::BackTab, ReedlineEvent::MenuPrevious);
    keys.add_binding(KeyModifiers::ALT, KeyCode::Enter, ReedlineEvent::Edit(vec![EditCommand::InsertNewline]));
    // The columns of a SELECT depend on the table that is named after them.
    let menu = ColumnarMenu::default().with_name(MENU).with_marker("").with_input_mode(InputMode::FullBuffer);
    Reedline::create()
        .with_edit_mode(Box::new(Emacs::new(keys)))
        .with_validator(Box::new(Finished))
        .with_highlighter(Box::new(highlight::Highlighter))
        .with_ansi_colors(shell.settings.has_color)
        .with_history(history::open(shell.settings.history.as_deref()))
        .with_completer(Box::new(completer))
        .with_menu(ReedlineMenu::EngineCompleter(Box::new(menu)))
        .with_quick_completions(true)
        .with_partial_completions(true)
        .use_bracketed_paste(true)
}

/// Enter runs the text only if it leaves no statement open.
struct Finished;

impl Validator for Finished {
    fn validate(&self, text: &str) -> ValidationResult {
        if split(text).1.is_none() { ValidationResult::Complete } else { ValidationResult::Incomplete }
    }
}

/// Waits for a key at `---MORE---`.
pub fn wants_more(console: &mut Console) -> Result<bool> {
    let next_choice = || loop {
        let Some(key) = event::read()?.as_key_press_event() else { continue };
        match (key.code, key.modifiers) {
            (KeyCode::Char('q') | KeyCode::Esc, _) | (KeyCode::Char('c' | 'd'), KeyModifiers::CONTROL) => {
                return anyhow::Ok(false);
            }
            (KeyCode::Enter | KeyCode::Char(' '), _) | (KeyCode::Char('j'), KeyModifiers::CONTROL) => return Ok(true),
            _ => {}
        }
    };
    enable_raw_mode()?;
    let goes_on = next_choice();
    disable_raw_mode()?;
    if matches!(goes_on, Ok(true)) {
        console.say("")?;
    }
    goes_on
}

struct Prompt {
    first: String,
    /// For the other lines of a statement.
    later: String,
}

impl Prompt {
    fn of(shell: &Shell) -> Self {
        let target = &shell.connection.target;
        let custom = std::env::var("CQLSH_PROMPT").ok().filter(|it| !it.is_empty()).map(|line| line + "\n");
        let role = target.login.as_ref().map(|login| format!("{}@", login.role));
        let keyspace = target.keyspace.as_ref().map(|name| format!(":{name}")).unwrap_or_default();
        let own = format!("{}cqlsh{keyspace}> ", harmless(&role.unwrap_or_default()));
        Self { later: format!("{:>1$}", "... ", own.chars().count()), first: custom.unwrap_or_default() + &own }
    }
}

impl reedline::Prompt for Prompt {
    fn render_prompt_left(&self) -> Cow<'_, str> {
        Cow::Borrowed(&self.first)
    }

    fn render_prompt_right(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_indicator(&self, _: PromptEditMode) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_multiline_indicator(&self) -> Cow<'_, str> {
        Cow::Borrowed(&self.later)
    }

    fn render_prompt_history_search_indicator(&self, search: PromptHistorySearch) -> Cow<'_, str> {
        let failing = if matches!(search.status, PromptHistorySearchStatus::Failing) { "failing " } else { "" };
        format!("({failing}search: {}) ", search.term).into()
    }

    fn get_prompt_color(&self) -> Color {
        Color::Default
    }

    fn get_prompt_multiline_color(&self) -> Color {
        Color::Default
    }
}
