//! Builds and caches the files of each program: its unoptimised module, LLVM's output, and executables.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

use super::programs::{Program, Source, Workload};
use crate::cache::{self, compute_digest};
use crate::corpus::{self, CLANG_NO_PASSES};
use crate::llvm::{DEBIAN, RUSTC};
use crate::process::{capture_stdout, capture_stdout_text};
use crate::project;
use crate::target::X86_64;

const RUSTC_NO_PASSES: &str = "-Cno-prepopulate-passes -Cpasses=name-anon-globals";
const RUN_CPU_SECONDS: u32 = 20;

fn get_source_path(file: &str) -> PathBuf {
    project::get_root().join("xtask").join(file)
}

impl Program {
    /// Returns the path of `file` in the program's cache directory.
    pub fn get_path(&self, file: &str) -> PathBuf {
        corpus::get_corpus_directory().join("programs").join(self.name).join(file)
    }

    /// Returns the path of the unoptimised module.
    pub fn get_input_path(&self) -> PathBuf {
        self.get_path("input.bc")
    }

    /// Creates the command that runs the workload with `executable`.
    pub fn create_run_command<'a>(&self, sh: &'a Shell, executable: &Path) -> Cmd<'a> {
        let command = X86_64.create_run_command(sh, executable, RUN_CPU_SECONDS);
        match self.workload {
            Workload::Iterations(count) => command.arg(count.to_string()),
            Workload::Script(file) => command.arg(get_source_path(file)),
        }
    }
}

pub struct ArtifactBuilder {
    packages: HashMap<String, PathBuf>,
    /// Also identifies the LLVM library behind `opt-23` and `llc-23`.
    rustc_version: String,
}

impl ArtifactBuilder {
    pub fn new(sh: &Shell) -> Result<Self> {
        let rustc_version = capture_stdout_text(cmd!(sh, "rustc --version"))?;
        Ok(Self { packages: corpus::find_package_directories()?, rustc_version })
    }

    /// Builds the unoptimised module of `program`.
    pub fn build_input(&self, sh: &Shell, program: &Program) -> Result<()> {
        let Source::Clang { package, driver, files, flags } = program.source else {
            return self.build_rust_input(sh, program);
        };
        let mut package_version = Default::default();
        if let Some((name, directory)) = package {
            let root = self.packages.get(name).with_context(|| format!("the corpus has no package `{name}`"))?;
            package_version = root.file_name().unwrap_or_default().to_string_lossy();
            sh.change_dir(root.join(directory));
        }
        let digest = compute_digest([driver, "programs/workload.h", "programs/compression.h"].map(get_source_path))?;
        let (input, flags) = (program.get_input_path(), format!("{CLANG_NO_PASSES} {flags}"));
        cache::build_file(&input, &format!("{package_version} {digest} {files} {flags}\n"), || {
            let scratch = project::create_scratch_directory(&format!("programs/{}", program.name))?;
            let mut link = cmd!(sh, "llvm-link-{DEBIAN} -o {input}");
            let sources = files.split_whitespace().map(PathBuf::from).chain([get_source_path(driver)]);
            for (index, source) in sources.enumerate() {
                let (bitcode, flags) = (scratch.join(format!("{index}.bc")), flags.split_whitespace());
                let clang = X86_64.create_clang_command(sh).args(["-w", "-I.", "-DNDEBUG", "-c", "-emit-llvm"]);
                capture_stdout(clang.args(flags).arg(source).arg("-o").arg(&bitcode))?;
                link = link.arg(bitcode);
            }
            capture_stdout(link).map(drop)
        })
    }

    fn build_rust_input(&self, sh: &Shell, program: &Program) -> Result<()> {
        let (name, triple, input) = (program.name, X86_64.triple, program.get_input_path());
        sh.change_dir(get_source_path("programs"));
        let sources = [&format!("{name}.rs"), "workload.rs", "Cargo.toml", "Cargo.lock"];
        let digest = compute_digest(sources.map(|file| sh.current_dir().join(file)))?;
        cache::build_file(&input, &format!("{}{digest} {RUSTC_NO_PASSES}\n", self.rustc_version), || {
            let scratch = project::create_scratch_directory(&format!("programs/{name}"))?;
            let linked = scratch.join("linked.bc");
            // RUSTFLAGS leaves the dependencies unoptimised too, and --target exempts the build scripts from it.
            let cargo = cmd!(sh, "cargo rustc --locked --release --bin {name} --features {name} --target {triple}");
            let cargo = cargo.env("RUSTFLAGS", RUSTC_NO_PASSES).arg("--target-dir").arg(&scratch);
            capture_stdout(cargo.arg("--").arg(format!("--emit=llvm-bc={}", linked.display())))?;
            strip_debug_info(sh, &linked, &input)?;
            Ok(sh.remove_path(scratch)?)
        })
    }

    /// Builds the executable of `program` with `opt` at `level`, and returns its path.
    pub fn build_baseline(&self, sh: &Shell, program: &Program, level: &str) -> Result<PathBuf> {
        let (input, bitcode) = (program.get_input_path(), program.get_path(&format!("opt-O{level}.bc")));
        cache::build_file(&bitcode, &self.format_stamp(&input)?, || {
            capture_stdout(create_opt_command(sh, level, &input, &bitcode)).map(drop)
        })?;
        self.build_executable(sh, &bitcode)
    }

    /// Compiles `bitcode` into an object and an executable with the same file stem, and returns the executable's path.
    pub fn build_executable(&self, sh: &Shell, bitcode: &Path) -> Result<PathBuf> {
        let (object, executable) = (bitcode.with_extension("o"), bitcode.with_extension(""));
        let stamp = self.format_stamp(bitcode)?;
        cache::build_if_outdated(&bitcode.with_extension("stamp"), &stamp, &[&object, &executable], || {
            capture_stdout(cmd!(sh, "llc-{RUSTC} -O2 -relocation-model=pic -filetype=obj {bitcode} -o {object}"))?;
            X86_64.link(sh, [object.as_os_str(), "-lstdc++".as_ref()], &executable)
        })?;
        Ok(executable)
    }

    /// Returns the output of the workload of `program` after `opt -O2`.
    pub fn get_expected_output(&self, sh: &Shell, program: &Program) -> Result<Vec<u8>> {
        let workload = match program.workload {
            Workload::Iterations(count) => count.to_string(),
            Workload::Script(file) => compute_digest([get_source_path(file)])?,
        };
        let stamp = self.format_stamp(&program.get_input_path())? + &workload;
        cache::get_or_compute(&program.get_path("expected.txt"), &stamp, || {
            capture_stdout(program.create_run_command(sh, &self.build_baseline(sh, program, "2")?))
        })
    }

    fn format_stamp(&self, bitcode: &Path) -> Result<String> {
        Ok(format!("{}{}\n", self.rustc_version, compute_digest([bitcode])?))
    }
}

/// Copies the rustc module `input` to `output` without its debug info, which comes from the standard library.
fn strip_debug_info(sh: &Shell, input: &Path, output: &Path) -> Result<()> {
    // opt-23 has no -strip-debug, but LLVM's reader drops debug info of an unknown version.
    let text = capture_stdout_text(cmd!(sh, "opt-{RUSTC} -S {input}"))?;
    let text = text.replace("!\"Debug Info Version\", i32 3}", "!\"Debug Info Version\", i32 0}");
    capture_stdout(cmd!(sh, "opt-{RUSTC} -o {output}").stdin(text)).map(drop)
}

/// Creates the command with which LLVM optimises `input` at `level`.
pub fn create_opt_command<'a>(sh: &'a Shell, level: &str, input: &Path, output: &Path) -> Cmd<'a> {
    cmd!(sh, "opt-{RUSTC} -O{level} {input} -o {output}")
}
