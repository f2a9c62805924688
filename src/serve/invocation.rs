//! Gives every flag of `serve` an environment variable, and notes which were given one way or the other.

use std::collections::BTreeSet;
use std::ffi::OsString;

use clap::builder::BoolishValueParser;
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, Error, FromArgMatches};

use super::Args;

pub struct Invocation {
    pub(super) args: Args,
    /// The names of the fields of `args` that do not merely have their defaults. `ephemeral` is here only if it is on.
    pub(super) given: BTreeSet<String>,
}

fn variable(name: &str) -> String {
    format!("HELENUS_{}", name.replace('-', "_").to_uppercase())
}

fn with_variable(flag: Arg) -> Arg {
    let name = match flag.get_long() {
        // Kubernetes sets HELENUS_PORT to a URL wherever a service is called helenus.
        Some("port") => variable("cql-port"),
        Some(long) if flag.get_env().is_none() && long != "check" => variable(long),
        _ => return flag,
    };
    let is_switch = matches!(flag.get_action(), ArgAction::SetTrue);
    if is_switch { flag.value_parser(BoolishValueParser::new()) } else { flag }.env(name)
}

/// For flags that exclude each other: whether `flag` prevails over all its `rivals`. The command line beats a variable,
/// which clap's own conflicts do not allow for.
fn prevails(matches: &ArgMatches, flag: &str, rivals: &[&str]) -> Result<bool, Error> {
    let source = |name: &str| matches.value_source(name).filter(|&source| source != ValueSource::DefaultValue);
    let (Some(own), Some(rival)) = (source(flag), rivals.iter().max_by_key(|name| source(name))) else {
        return Ok(false);
    };
    if source(rival) != Some(own) {
        return Ok(source(rival) < Some(own));
    }
    let [flag, rival] = [flag, rival].map(|name| match own {
        ValueSource::EnvVariable => variable(name),
        _ => format!("--{}", name.replace('_', "-")),
    });
    Err(Error::raw(ErrorKind::ArgumentConflict, format!("{flag} cannot be used with {rival}")))
}

impl Invocation {
    /// For a node of the library: no variable counts, and of a flag that is repeated the last does.
    pub fn embedded(flags: impl Iterator<Item = OsString>) -> anyhow::Result<Self> {
        let command = <Args as clap::Args>::augment_args(Command::new("helenus serve"));
        let matches = command.no_binary_name(true).args_override_self(true).try_get_matches_from(flags)?;
        let invocation = Self::from_arg_matches(&matches)?;
        for name in ["check", "init", "log_format"] {
            let flag = name.replace('_', "-");
            anyhow::ensure!(!invocation.given.contains(name), "--{flag} is not for a node of the library");
        }
        Ok(invocation)
    }
}

impl clap::Args for Invocation {
    fn augment_args(command: Command) -> Command {
        Args::augment_args(command).mut_args(with_variable)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Invocation {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let names = matches.ids().map(ToString::to_string);
        let mut given =
            BTreeSet::from_iter(names.filter(|name| matches.value_source(name) != Some(ValueSource::DefaultValue)));
        let mut args = Args::from_arg_matches(matches)?;
        let folders = ["data", "commitlog_directory", "hints_directory"];
        args.ephemeral = args.ephemeral && prevails(matches, "ephemeral", &folders)?;
        if args.ephemeral {
            (args.commitlog_directory, args.hints_directory) = (None, None);
        } else {
            given.remove("ephemeral");
        }
        if prevails(matches, "num_tokens", &["initial_token"])? {
            args.initial_token.clear();
        }
        Ok(Self { args, given })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}
