//! The `preisel` binary: file I/O, flags and diagnostics around the library.

mod allocator;
mod args;
mod changes;
mod diagnostics;
mod explain;
mod help;
mod input;
mod output;
mod remarks;
mod settings;
mod signals;
mod streams;
mod timing;
#[cfg(unix)]
mod truncation;

use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::ExitCode;

use preisel::ir::Place;
use preisel::{Error, Module, Pipeline, Reader, Registry, Threads, Verify, Writer};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::args::Args;
use crate::explain::StandardInstrumentation;
use crate::input::Input;
use crate::output::{Role, UsedFiles};
use crate::timing::Timer;

fn main() -> ExitCode {
    allocator::configure_heap();
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            diagnostics::print_error(&error);
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Error> {
    let registry = Registry::default();
    let args = Args::parse(&registry, std::env::args_os())?;
    if let Some(text) = help::format_requested_text(&registry, &args) {
        return print(&text);
    }
    init_logging()?;
    let profile = settings::create_profile(&args)?;
    if let Some(text) = help::format_processor_list(&registry, &profile)? {
        return print(&text);
    }
    if args.print_llc_flags {
        return print_llc_flags(&args, &Pipeline::with_registry(&profile, registry)?);
    }
    reject_bitcode_on_terminal(&args)?;
    let mut used_files = collect_used_files(&args)?;
    let threads = args.threads.filter(|&count| count > 0).map_or(Threads::all(), Threads::new);
    let mut timer = Timer::new(args.time_passes);
    let mut instrumentation = StandardInstrumentation::new(&registry, &args, &mut timer)?;
    let mut pipeline = Pipeline::with_registry(&profile, registry)?;
    pipeline.threads = threads;
    pipeline.verify_input = false;
    pipeline.disabled_builtins.clone_from(&args.disable_builtin);
    pipeline.bisection_limit = args.opt_bisect_limit.map(|limit| u64::try_from(limit).unwrap_or(u64::MAX));
    pipeline.verify = match (args.verify_each, args.disable_verify) {
        (true, _) => Verify::AfterEachPass,
        (false, false) => Verify::AtEnd,
        (false, true) => Verify::Never,
    };

    let input = Input::load(&args.input)?;
    instrumentation.timer.lap("load");
    let reader = create_reader(&args, &pipeline, &input);
    // Leaking the module saves the time of freeing it at exit.
    let mut module = ManuallyDrop::new(read_module(&args, &reader, &input, instrumentation.timer)?);
    input.release();

    let locate = |error: Error| match error.place {
        Place::Module => error,
        _ => reader.locate(input.bytes(), error),
    };
    pipeline.run_with(&mut module, &mut instrumentation).map_err(locate)?;
    instrumentation.finish(&mut used_files)?;

    if !args.disable_output {
        let writer = pipeline.writer();
        let has_other_version = module.llvm_version() != writer.llvm_version;
        let warnings = preisel::convert(&mut module, writer.llvm_version, threads);
        let warnings = warnings.map_err(|error| reader.locate(input.bytes(), error))?;
        warnings.iter().for_each(|warning| diagnostics::print_warning(&reader.name, warning));
        if has_other_version {
            timer.lap("convert");
        }
        let write = if args.text { Writer::write_text } else { Writer::write_bitcode };
        output::write(&args.output, |out| write(&writer, &module, out))?;
        timer.lap("write");
    }
    timer.print();
    Ok(())
}

fn collect_used_files(args: &Args) -> Result<UsedFiles, Error> {
    let mut files = UsedFiles::default();
    files.add_input(Role::Input, &args.input);
    if args.profile.is_some() {
        files.add_input(Role::Profiles, &settings::get_config_path(args));
    }
    if let Some(path) = &args.pass_remarks_output {
        files.add_output(Role::Remarks, path)?;
    }
    if !args.disable_output {
        files.add_output(Role::Output, &args.output)?;
    }
    Ok(files)
}

/// Reads the input only if it is named, so that `$(preisel -print-llc-flags)` consumes no standard input.
fn print_llc_flags(args: &Args, pipeline: &Pipeline) -> Result<(), Error> {
    let mut module = None;
    if !output::is_standard_stream(&args.input) {
        let input = Input::load(&args.input)?;
        module = Some(read_module(args, &create_reader(args, pipeline, &input), &input, &mut Timer::new(false))?);
    }
    print(&(pipeline.format_llc_flags(module.as_ref())?.join(" ") + "\n"))
}

fn create_reader(args: &Args, pipeline: &Pipeline, input: &Input) -> Reader {
    let mut reader = pipeline.reader(&input.name);
    reader.triple = args.mtriple.clone().filter(|triple| !triple.is_empty());
    reader.progress = input.progress();
    reader
}

fn read_module(args: &Args, reader: &Reader, input: &Input, timer: &mut Timer) -> Result<Module, Error> {
    let result = reader.read_unverified(input.bytes());
    let mut read = input.check_unmodified().and(result)?;
    timer.lap("read");
    if !args.disable_verify {
        reader.verify(input.bytes(), &mut read)?;
        timer.lap("verify");
    }
    read.warnings.iter().for_each(|warning| diagnostics::print_warning(&reader.name, warning));
    Ok(read.module)
}

fn print(text: &str) -> Result<(), Error> {
    output::write(Path::new("-"), |out| out.write_all(text.as_bytes()))
}

fn reject_bitcode_on_terminal(args: &Args) -> Result<(), Error> {
    let writes_bitcode = !args.text && !args.disable_output;
    if writes_bitcode && !args.force && output::is_standard_stream(&args.output) && io::stdout().is_terminal() {
        return Err(Error::new("cannot write bitcode to a terminal: use -S for text, -o FILE, or -f to force it"));
    }
    Ok(())
}

fn init_logging() -> Result<(), Error> {
    let Some(filter) = std::env::var_os("PREISEL_LOG").filter(|filter| !filter.is_empty()) else { return Ok(()) };
    let targets: Targets =
        filter.to_string_lossy().parse().map_err(|cause| Error::new(format!("invalid PREISEL_LOG: {cause}")))?;
    let lines = tracing_subscriber::fmt::layer().without_time().with_writer(|| diagnostics::LogWriter);
    tracing_subscriber::registry().with(lines).with(targets).init();
    Ok(())
}
