//! Command-line parsing in the style of `opt`: one or two dashes, and `=` or a space before a value.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction, Command, CommandFactory, FromArgMatches, Parser, ValueEnum};
use preisel::ir::{OptionKind, find_similar_names};
use preisel::{Error, LlvmVersion, OptLevel, Registry};

/// The parsed command line. Flags with a help heading are omitted from the short help.
#[derive(Parser)]
#[command(name = "preisel", args_override_self = true, disable_help_flag = true)]
pub struct Args {
    #[arg(default_value = "-")]
    pub input: PathBuf,
    /// write to FILE, not to standard output
    #[arg(long = "o", value_name = "FILE", default_value = "-")]
    pub output: PathBuf,
    /// write text, not bitcode
    #[arg(long = "S")]
    pub text: bool,
    /// optimise: -O0 to -O3, -Os or -Oz
    #[arg(long = "O", value_name = "LEVEL")]
    pub opt_level: Option<OptLevel>,
    /// run these passes; 'default' is the target's pipeline
    #[arg(long, alias = "p", value_name = "A,B")]
    pub passes: Option<String>,
    /// replace the module's triple
    #[arg(long, value_name = "TRIPLE")]
    pub mtriple: Option<String>,
    /// the default CPU of functions; 'help' lists them
    #[arg(long, value_name = "CPU")]
    pub mcpu: Option<String>,
    /// turn target features on and off
    #[arg(long, value_name = "+A,-B", allow_hyphen_values = true)]
    pub mattr: Vec<String>,
    /// the level that llc will use (default: 0)
    #[arg(long, value_name = "0..3", value_parser = clap::value_parser!(u8).range(0..=3))]
    pub codegen_opt_level: Option<u8>,
    /// the release of LLVM to write for (default: 22)
    #[arg(long, value_name = "22|23")]
    pub llvm_version: Option<LlvmVersion>,
    /// take settings from ./targets.toml
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// report what these passes changed, and why
    #[arg(long, value_name = "REGEX")]
    pub pass_remarks: Option<String>,
    /// list the passes and their options
    #[arg(long)]
    pub print_passes: bool,
    /// list every flag
    #[arg(long)]
    pub help_hidden: bool,

    /// read profiles from FILE (also: PREISEL_CONFIG)
    #[arg(long, value_name = "FILE", help_heading = RUNNING)]
    pub config: Option<PathBuf>,
    /// use up to N threads (default: one per core)
    #[arg(long, value_name = "N", help_heading = RUNNING)]
    pub threads: Option<usize>,
    /// print the flags that llc needs for these settings
    #[arg(long, help_heading = RUNNING)]
    pub print_llc_flags: bool,
    /// write no module
    #[arg(long, help_heading = RUNNING)]
    pub disable_output: bool,
    /// write bitcode even to a terminal
    #[arg(long = "f", help_heading = RUNNING)]
    pub force: bool,
    /// skip verification of the input and the output
    #[arg(long, help_heading = RUNNING)]
    pub disable_verify: bool,
    /// neither recognise nor call this library function
    #[arg(long, value_name = "NAME", help_heading = RUNNING)]
    pub disable_builtin: Vec<String>,
    /// skip the optimisations after the Nth; -1 lists all
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = RUNNING)]
    pub opt_bisect_limit: Option<i64>,
    /// verify after every pass
    #[arg(long, help_heading = RUNNING)]
    pub verify_each: bool,

    /// report what these passes did not change, and why
    #[arg(long, value_name = "REGEX", help_heading = EXPLAINING)]
    pub pass_remarks_missed: Option<String>,
    /// write all remarks to FILE as YAML
    #[arg(long, value_name = "FILE", help_heading = EXPLAINING)]
    pub pass_remarks_output: Option<PathBuf>,
    /// keep only these passes' remarks in that file
    #[arg(long, value_name = "REGEX", help_heading = EXPLAINING)]
    pub pass_remarks_filter: Option<String>,
    /// count what each pass did
    #[arg(long, help_heading = EXPLAINING)]
    pub stats: bool,
    /// time each phase and pass
    #[arg(long, help_heading = EXPLAINING)]
    pub time_passes: bool,
    /// print the module after these passes
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = EXPLAINING)]
    pub print_after: Vec<String>,
    /// print the module after every pass
    #[arg(long, help_heading = EXPLAINING)]
    pub print_after_all: bool,
    /// print what each pass changed; '=diff' as a diff
    #[arg(long, value_name = "FORM", num_args = 0..=1, require_equals = true, default_missing_value = "quiet")]
    #[arg(help_heading = EXPLAINING)]
    pub print_changed: Option<ChangeFormat>,
    /// dot-cfg writes PREFIX.FUNCTION.dot
    #[arg(long, value_name = "PREFIX", help_heading = EXPLAINING)]
    pub cfg_dot_filename_prefix: Option<OsString>,

    /// print the main flags
    #[arg(long, alias = "h", help_heading = ABOUT)]
    pub help: bool,
    /// print the version and the backends
    #[arg(long, help_heading = ABOUT)]
    pub version: bool,
    /// print a completion script for bash, zsh or fish
    #[arg(long, value_name = "SHELL", help_heading = ABOUT)]
    pub completions: Option<Shell>,

    /// The pass options on the command line, with their values.
    #[arg(skip)]
    pub pass_options: Vec<(&'static str, String)>,
}

const RUNNING: &str = "Running";
const EXPLAINING: &str = "Explaining";
const ABOUT: &str = "About the program";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ChangeFormat {
    Quiet,
    #[value(alias = "diff-quiet", alias = "cdiff", alias = "cdiff-quiet")]
    Diff,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

impl Args {
    pub fn parse(registry: &Registry, arguments: impl IntoIterator<Item = OsString>) -> Result<Args, Error> {
        let mut command = create_command(registry);
        let arguments = normalize_dashes(&command, arguments);
        let mut matches = command
            .try_get_matches_from_mut(arguments)
            .map_err(|error| convert_clap_error(registry, &command, &error))?;
        let get_value = |name| Some((name, matches.get_one::<String>(name)?.clone()));
        let pass_options = registry.options().map(|option| option.name).filter_map(get_value).collect();
        let args =
            Args::from_arg_matches_mut(&mut matches).map_err(|error| convert_clap_error(registry, &command, &error))?;
        Ok(Args { pass_options, ..args })
    }
}

/// Creates the parser for the flags of [`Args`] and the pass options in `registry`.
pub fn create_command(registry: &Registry) -> Command {
    let optional_value = |arg: Arg| arg.num_args(0..=1).require_equals(true).default_missing_value("true");
    let switch = |arg: Arg| optional_value(arg).action(ArgAction::Set).default_value("false");
    let options = registry.options().map(|option| {
        let arg = Arg::new(option.name).long(option.name).help(option.summary).hide(true);
        match option.kind {
            OptionKind::Switch { .. } => optional_value(arg).value_name("BOOL"),
            OptionKind::Number { .. } => arg.value_name("N").allow_negative_numbers(true),
        }
    });
    let accept_bool_value = |arg: Arg| match arg.get_action() {
        ArgAction::SetTrue => switch(arg).value_parser(BoolishValueParser::new()),
        _ => arg,
    };
    Args::command().mut_args(accept_bool_value).args(options)
}

/// Rewrites `-flag` to `--flag` in `arguments`. Flag values are unchanged.
fn normalize_dashes(command: &Command, arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments = arguments.into_iter();
    let mut result = Vec::from_iter(arguments.next());
    while let Some(word) = arguments.next() {
        let dashes = word.as_encoded_bytes().iter().take_while(|&&byte| byte == b'-').count();
        if word == "--" {
            result.push(word);
            result.extend(arguments.by_ref());
        } else if dashes == 0 || word == "-" {
            result.push(word);
        } else if let [b'O', level] = word.as_encoded_bytes()[dashes..] {
            result.push(format!("--O={}", char::from(level)).into());
        } else {
            let name = &word.as_encoded_bytes()[dashes..];
            let has_name = |arg: &&Arg| arg.get_long().is_some_and(|long| long.as_bytes() == name);
            let takes_next = command.get_arguments().find(has_name).is_some_and(|arg| !arg.is_require_equals_set());
            let mut flag = OsString::from(if dashes == 1 { "-" } else { "" });
            flag.push(word);
            if takes_next && let Some(value) = arguments.next() {
                flag.extend(["=".into(), value]);
            }
            result.push(flag);
        }
    }
    result
}

/// Converts a clap `error` to a message that spells flags with one dash.
fn convert_clap_error(registry: &Registry, command: &Command, error: &clap::Error) -> Error {
    let context = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let (word, value) = (context(ContextKind::InvalidArg), context(ContextKind::InvalidValue));
    let name = word.trim_start_matches('-').split([' ', '=', '[']).next().unwrap_or_default();
    Error::new(match error.kind() {
        ErrorKind::UnknownArgument if !word.starts_with('-') => {
            format!("unexpected argument '{word}': expected at most one input file")
        }
        ErrorKind::UnknownArgument => format_unknown_flag_error(registry, command, name),
        ErrorKind::InvalidValue if name.is_empty() => "the input file name is empty".to_owned(),
        ErrorKind::InvalidValue if value.is_empty() => format!("-{name} requires a value"),
        ErrorKind::InvalidValue => {
            format!("invalid value '{value}' for -{name}: the choices are {}", context(ContextKind::ValidValue))
        }
        ErrorKind::ValueValidation => {
            let cause = std::error::Error::source(error).map(ToString::to_string).unwrap_or_default();
            format!("invalid value '{value}' for -{name}: {cause}")
        }
        kind => format!("invalid command line: {kind}"),
    })
}

fn format_unknown_flag_error(registry: &Registry, command: &Command, name: &str) -> String {
    let similar_names =
        find_similar_names(name, command.get_arguments().filter_map(Arg::get_long).filter(|long| long.len() > 1));
    let hint = if registry.pass(name).is_ok() {
        format!("to run that pass, use -passes={name}")
    } else if let Some(reason) = Registry::describe_disabled_backend(name) {
        reason
    } else if similar_names.is_empty() {
        "-help-hidden lists them all".to_owned()
    } else {
        format!("did you mean '-{}'?", similar_names.join("', '-"))
    };
    format!("unknown flag '-{name}'; {hint}")
}
