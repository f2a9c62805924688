//! Gives every flag of `serve` an environment variable, and notes which were given one way or the other.

use std::collections::BTreeSet;

use clap::builder::BoolishValueParser;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, Error, FromArgMatches};

use super::Args;

pub struct Invocation {
    pub(super) args: Args,
    /// The names of the fields of `args` that do not merely have their defaults.
    pub(super) given: BTreeSet<String>,
}

fn with_variable(flag: Arg) -> Arg {
    let name = match flag.get_long() {
        // Kubernetes sets HELENUS_PORT to a URL wherever a service is called helenus.
        Some("port") => "CQL_PORT".into(),
        Some(long) if flag.get_env().is_none() && long != "check" => long.replace('-', "_").to_uppercase(),
        _ => return flag,
    };
    let is_switch = matches!(flag.get_action(), ArgAction::SetTrue);
    if is_switch { flag.value_parser(BoolishValueParser::new()) } else { flag }.env(format!("HELENUS_{name}"))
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
        let given = names.filter(|name| matches.value_source(name) != Some(ValueSource::DefaultValue)).collect();
        Ok(Self { args: Args::from_arg_matches(matches)?, given })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}
