//! Defines the rows of the benchmark. Each job reads, verifies, runs its passes, verifies and writes a file.

use anyhow::Result;

use super::input::Format::{self, Bitcode, Text};
use super::input::Input;
use crate::corpus::{self, Module, Set};
use crate::llvm::{self, DEBIAN, RUSTC, Release};

pub struct Job {
    pub name: String,
    pub runner: Runner,
    pub input: Input,
    /// The release of the input and of `opt`.
    pub release: Release,
    /// The release that preisel writes.
    pub output_release: Release,
    pub preisel_flags: String,
    pub llvm_flags: String,
    pub output_check: OutputCheck,
    /// How LLVM's job differs from preisel's.
    pub note: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Runner {
    /// `preisel` and `opt`.
    Binary,
    /// The two programs in `xtask/fuzz-targets` that call the libraries.
    Library,
}

/// How the outputs are checked.
#[derive(Clone, Copy)]
pub enum OutputCheck {
    NoOutput,
    Same,
    /// Like `Same`, or else preisel's functions equal those of the `atomic-expand` reference.
    SameExpansion,
    /// The jobs differ, and LLVM accepts preisel's output.
    Valid,
    /// Like `Valid`, and the loads that each tool removed are counted.
    FewerLoads,
}

impl Job {
    /// Creates a job in which both tools take `flags` and must produce the same output.
    fn new(release: Release, name: impl Into<String>, input: Input, flags: &str) -> Job {
        let (name, preisel_flags, llvm_flags) = (name.into(), flags.to_owned(), flags.to_owned());
        let (runner, output_check) = (Runner::Binary, OutputCheck::Same);
        Job { name, runner, input, release, output_release: release, preisel_flags, llvm_flags, output_check, note: "" }
    }

    /// Adds a code generation `pass` that both tools have.
    fn add_lowering_pass(self, pass: &str) -> Job {
        let llvm_flags = format!("{} {}", self.llvm_flags, self.release.get_lowering_flag(pass));
        Job { preisel_flags: format!("{} -passes={pass}", self.preisel_flags), llvm_flags, ..self }
    }

    fn add_atomic_expansion(self) -> Job {
        self.add_lowering_pass("atomic-expand").with_output_check(OutputCheck::SameExpansion)
    }

    /// Makes preisel write for `output_release`, which `opt` cannot do.
    fn convert_to(self, output_release: Release) -> Job {
        Job { output_release, output_check: OutputCheck::Valid, note: "opt does not convert", ..self }
    }

    /// Adds `preisel_passes` and LLVM's closest equivalent `llvm_passes`, whose difference `note` describes.
    fn add_comparable_passes(self, preisel_passes: &str, llvm_passes: &str, note: &'static str) -> Job {
        let preisel_flags = format!("{} -passes={preisel_passes}", self.preisel_flags);
        let llvm_flags = format!("{} {}", self.llvm_flags, llvm::get_function_passes_flag(llvm_passes));
        Job { preisel_flags, llvm_flags, output_check: OutputCheck::Valid, note, ..self }
    }

    fn with_output_check(self, output_check: OutputCheck) -> Job {
        Job { output_check, ..self }
    }
}

const INSTCOMBINE: &str = "instcombine<no-verify-fixpoint>";
const X86: &str = "x86_64-unknown-linux-gnu";

/// Whether the file of `module` in `format` is large enough that process startup is a small part of the time.
pub fn is_large(module: &Module, format: Format) -> bool {
    let minimum_size = if format == Text { 2_000_000 } else { 700_000 };
    format.get_path(module).metadata().is_ok_and(|file| file.len() > minimum_size)
}

/// Returns the title and jobs of each table. `release` applies to the jobs that require no particular one.
pub fn create_tables(release: Release) -> Result<Vec<(&'static str, Vec<Job>)>> {
    let modules = corpus::build_modules(|module| module.set != Set::Producers)?;
    let find_module = |name| {
        *modules
            .iter()
            .find(|module| module.get_qualified_name() == name)
            .unwrap_or_else(|| panic!("the corpus has no module '{name}'"))
    };
    let text = |name| Input::Module(find_module(name), Text);
    let list_large = |format| modules.iter().filter(move |module| module.set != Set::Sroa && is_large(module, format));
    let create_job = |release, module: &'static Module, format: Format| {
        let flags = format.get_flag().unwrap_or_default();
        Job::new(release, module.get_qualified_name(), Input::Module(module, format), flags).add_atomic_expansion()
    };
    let create_large_jobs = |format| list_large(format).map(|module| create_job(release, module, format)).collect();
    let create_rustc_jobs = |format| {
        let rustc_modules = list_large(format).filter(|module| module.get_release() == RUSTC);
        rustc_modules.map(move |module| create_job(RUSTC, module, format))
    };
    let small = "lfunc-x86_64-O2";

    let mut format_jobs = Vec::new();
    for name in [small, "lua-armv7-O2", "tokio-x86_64-O0-g"] {
        let bitcode = || Input::Module(find_module(name), Bitcode);
        format_jobs.extend([
            Job::new(release, format!("{name}, text to bitcode"), text(name), ""),
            Job::new(release, format!("{name}, bitcode to text"), bitcode(), "-S"),
            Job::new(release, format!("{name}, verify text"), text(name), "-disable-output")
                .with_output_check(OutputCheck::NoOutput),
            Job::new(release, format!("{name}, verify bitcode"), bitcode(), "-disable-output")
                .with_output_check(OutputCheck::NoOutput),
        ]);
    }

    let mut passes = Vec::new();
    let default = format!("{INSTCOMBINE},gvn,atomic-expand");
    for name in ["sroa/lua", "untuned/zstd-aarch64-O2-g"] {
        let job = |preisel_passes, llvm_passes, note| {
            Job::new(release, format!("{name}, {preisel_passes}"), text(name), "-S").add_comparable_passes(
                preisel_passes,
                llvm_passes,
                note,
            )
        };
        passes.extend([
            job("call-combine", INSTCOMBINE, "instcombine does more"),
            job("simplify", "instsimplify", "instsimplify does more"),
            job("dce", "dce", ""),
            job("default", &default, "instcombine and gvn do more"),
        ]);
    }
    let (late, uniformity, locals) = ("amdgpu-late-codegenprepare", "print<uniformity>", "xcore-lower-thread-local");
    passes.extend([
        Job::new(release, format!("libclc-amdgpu, {late}"), text("libclc-amdgpu"), "-S")
            .add_lowering_pass(late)
            .with_output_check(OutputCheck::Valid),
        Job::new(
            release,
            format!("diamonds, {uniformity}"),
            Input::Shape("diamonds", 3_000, "amdgcn-amd-amdhsa"),
            "-disable-output",
        )
        .add_comparable_passes(uniformity, uniformity, "")
        .with_output_check(OutputCheck::NoOutput),
        Job::new(DEBIAN, format!("thread-locals, {locals}"), Input::Shape("thread-locals", 20_000, "xcore"), "-S")
            .add_lowering_pass(locals)
            .with_output_check(OutputCheck::Valid),
    ]);

    let loads = modules.iter().filter(|module| module.set == Set::Sroa).map(|module| {
        let job = Job::new(release, module.get_qualified_name(), Input::Module(module, Text), "-S");
        job.add_comparable_passes("load-pre", "gvn", "gvn does more").with_output_check(OutputCheck::FewerLoads)
    });

    let shape = |title, name, count, triple| {
        Job::new(release, title, Input::Shape(name, count, triple), "-S -codegen-opt-level=2").add_atomic_expansion()
    };
    let shapes = vec![
        shape("one giant block", "instructions", 40_000, X86),
        shape("one giant function", "diamonds", 20_000, X86),
        shape("many tiny functions", "functions", 50_000, X86),
        shape("data arrays", "data", 600_000, X86),
        shape("nearly all atomics, x86-64", "atomics", 2_000, X86),
        shape("nearly all atomics, ARMv7", "atomics", 2_000, "armv7-unknown-linux-gnueabihf"),
    ];

    let library = |name, mode| Job { runner: Runner::Library, ..Job::new(DEBIAN, name, text(small), mode) };
    Ok(vec![
        ("headline, text to text", create_large_jobs(Text)),
        ("headline, bitcode to bitcode", create_large_jobs(Bitcode)),
        ("headline, a small module", vec![Job::new(release, small, text(small), "-S").add_atomic_expansion()]),
        ("llvm-23, text to text", create_rustc_jobs(Text).collect()),
        ("llvm-23, bitcode to bitcode", create_rustc_jobs(Bitcode).collect()),
        ("llvm-23, text converted to 22", create_rustc_jobs(Text).map(|job| job.convert_to(DEBIAN)).collect()),
        ("llvm-23, bitcode converted to 22", create_rustc_jobs(Bitcode).map(|job| job.convert_to(DEBIAN)).collect()),
        ("forms", format_jobs),
        ("passes", passes),
        ("load-pre", loads.collect()),
        ("shapes", shapes),
        ("library", vec![library("build 20,000 functions by calls", "build"), library("300 small modules", "many")]),
    ])
}
