//! Help, version and completion output, generated from the flags and the pass registry.

use clap::Arg;
use clap::builder::PossibleValuesParser;
use preisel::ir::OptionKind;
use preisel::{Error, Profile, Registry};

use crate::args::{self, Args, Shell};

const USAGE: &str = "\
preisel reads LLVM IR, verifies, optimises and lowers it, and writes it.

Usage: preisel [FLAG]... [FILE]     FILE is .ll or .bc; standard input without
";

const EXAMPLES: &str = "
Examples:
  preisel -O2 a.bc | llc -O2 -o a.s
  preisel -S -passes=atomic-expand -mtriple=armv7-linux-gnueabihf a.ll
  preisel -passes=default -codegen-opt-level=2 a.bc | llc -O2 -o a.s
  preisel -profile=firmware -pass-remarks=. a.ll -o a.bc
";

/// Formats the list that `-mcpu=help` or `-mattr=help` requests, one name per line. Returns `None` without either.
pub fn format_processor_list(registry: &Registry, profile: &Profile) -> Result<Option<String>, Error> {
    let lists_cpus = profile.cpu.as_deref() == Some("help");
    if !lists_cpus && !profile.features.iter().any(|list| list == "help") {
        return Ok(None);
    }
    let processors = profile.triple.as_ref().and_then(|triple| registry.processors(triple));
    let processors =
        processors.ok_or_else(|| Error::new("listing CPUs or features requires an -mtriple that has a backend"))?;
    let mut names: Vec<_> =
        if lists_cpus { processors.cpu_names().collect() } else { processors.feature_names().collect() };
    names.sort_unstable();
    Ok(Some(names.join("\n") + "\n"))
}

/// Returns the text that `args` requests instead of a run, such as the help or the version.
pub fn format_requested_text(registry: &Registry, args: &Args) -> Option<String> {
    Some(if args.help_hidden {
        [USAGE, &format_flags(registry, |arg| !arg.is_hide_set()), "\n", &format_passes(registry), EXAMPLES].concat()
    } else if args.help {
        [USAGE, &format_flags(registry, |arg| !arg.is_hide_set() && arg.get_help_heading().is_none()), EXAMPLES]
            .concat()
    } else if args.version {
        let backends = registry.backend_names().chain(["generic"]).collect::<Vec<_>>().join(", ");
        format!("preisel {}, for the IR of LLVM 22 and 23\nbackends: {backends}\n", env!("CARGO_PKG_VERSION"))
    } else if args.print_passes {
        format_passes(registry)
    } else {
        generate_completions(registry, args.completions?)
    })
}

fn format_flags(registry: &Registry, is_shown: impl Fn(&Arg) -> bool) -> String {
    let (mut text, mut heading) = (String::new(), None);
    for arg in args::create_command(registry).get_arguments().filter(|arg| is_shown(arg)) {
        let (Some(name), Some(help)) = (arg.get_long(), arg.get_help()) else { continue };
        if std::mem::replace(&mut heading, arg.get_help_heading()) != heading {
            text += &format!("\n{}:\n", heading.unwrap_or_default());
        }
        let flag = match arg.get_value_names() {
            Some([value]) if name == "O" => format!("-O{value}"),
            Some([value]) if !arg.is_require_equals_set() => format!("-{name}={value}"),
            _ => format!("-{name}"),
        };
        text += &format_row(2, &flag, &help.to_string());
    }
    text
}

fn format_passes(registry: &Registry) -> String {
    let mut text = "Passes:\n".to_owned() + &format_row(2, "default", "the target's default pipeline");
    if cfg!(feature = "opt") {
        text += &format_row(2, "default<O2>", "the optimiser, at a level as for -O");
    }
    for pass in registry.passes() {
        text += &format_row(2, pass.name, pass.summary);
        for option in pass.options {
            let (value, default) = match option.kind {
                OptionKind::Switch { default } => ("[=BOOL]", default.to_string()),
                OptionKind::Number { default, .. } => ("=N", default.to_string()),
            };
            text += &format_row(
                4,
                &format!("-{}{value}", option.name),
                &format!("{} (default: {default})", option.summary),
            );
        }
    }
    text
}

fn format_row(indent: usize, name: &str, summary: &str) -> String {
    const COLUMN: usize = 27;
    let left = format!("{:indent$}{name}", "");
    if left.len() < COLUMN {
        format!("{left:COLUMN$}{summary}\n")
    } else {
        format!("{left}\n{:COLUMN$}{summary}\n", "")
    }
}

fn generate_completions(registry: &Registry, shell: Shell) -> String {
    // The names with `<` would need quoting in the scripts.
    let passes = registry.passes().map(|pass| pass.name).filter(|name| !name.contains('<')).chain(["default"]);
    let passes = PossibleValuesParser::new(passes);
    let mut command = args::create_command(registry).mut_args(|arg| match arg.get_id().as_str() {
        "passes" | "print_after" => arg.value_parser(passes.clone()),
        _ if arg.is_require_equals_set() => {
            let bare = Arg::new(arg.get_id())
                .action(clap::ArgAction::SetTrue)
                .help(arg.get_help().cloned().unwrap_or_default());
            bare.long(arg.get_long().map(|name| &*name.to_owned().leak()))
        }
        _ => arg.hide(false),
    });
    let (generator, two_dashes, one_dash) = match shell {
        Shell::Bash => (clap_complete::Shell::Bash, "--", "-"),
        Shell::Zsh => (clap_complete::Shell::Zsh, "--", "-"),
        Shell::Fish => (clap_complete::Shell::Fish, " -l ", " -o "),
    };
    let mut script = Vec::new();
    clap_complete::generate(generator, &mut command, "preisel", &mut script);
    // Bash splits `=` into a separate word, which hides the flag before it.
    let script = String::from_utf8_lossy(&script)
        .replace(r#"prev="$3""#, r#"prev="$3"; [[ $prev == = ]] && prev=${COMP_WORDS[COMP_CWORD-2]}"#);
    let names = command.get_arguments().filter_map(Arg::get_long);
    names.fold(script, |script, name| script.replace(&format!("{two_dashes}{name}"), &format!("{one_dash}{name}")))
}
