//! The corpus: real IR, as text and as bitcode, compiled from registry packages. It is not committed.

mod table;

use std::collections::HashMap;
use std::path::{self, Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::llvm::{DEBIAN, RUSTC, Release};
use crate::process::{capture_stdout, capture_stdout_text, map_parallel};
use crate::{cache, project};
pub use table::CLANG_NO_PASSES;
use table::{MODULES, Source};

/// A part of the corpus.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Set {
    /// What Debian's newest clang and rustc emit.
    Main,
    /// Packages that are never profiled, so that the benchmark can show that its results generalize.
    Untuned,
    /// Modules on which only `opt -passes=sroa` has run.
    Sroa,
    /// What older clangs emit, and modules for link-time optimisation.
    Producers,
}

/// A module of the corpus.
pub struct Module {
    pub set: Set,
    pub name: &'static str,
    source: Source,
    flags: &'static str,
    /// Whether the module is in the subset that CI uses.
    pub quick: bool,
}

#[derive(clap::Args)]
pub struct Options {
    /// Build only the modules whose name contains this
    #[arg(default_value = "")]
    filter: String,
    /// Build only the subset that CI uses
    #[arg(long)]
    quick: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let modules = build_modules(|module| {
        module.get_qualified_name().contains(&options.filter) && (module.quick || !options.quick)
    })?;
    println!("{} modules are in {}", modules.len(), get_corpus_directory().display());
    Ok(())
}

/// Returns the modules that satisfy `is_selected`, after building those that are missing or outdated.
pub fn build_modules(is_selected: impl Fn(&Module) -> bool) -> Result<Vec<&'static Module>> {
    let modules: Vec<_> = MODULES.iter().filter(|module| is_selected(module)).collect();
    let sh = project::create_shell()?;
    let rustc_version = capture_stdout_text(cmd!(sh, "rustc --version"))?;
    let missing: Vec<_> = modules.iter().filter(|module| !module.is_current(&rustc_version)).collect();
    if !missing.is_empty() {
        let builder = CorpusBuilder::new(rustc_version)?;
        map_parallel(missing, |sh, module| builder.build(sh, module).context(module.name))?;
    }
    Ok(modules)
}

/// Returns the directory of the committed sources and workloads.
pub fn get_source_directory() -> PathBuf {
    project::get_root().join("xtask/corpus")
}

/// Returns the directory in which Cargo has unpacked each package of the corpus, by package name.
pub fn find_package_directories() -> Result<HashMap<String, PathBuf>> {
    let sh = project::create_shell()?;
    sh.change_dir(get_source_directory());
    let metadata = capture_stdout(cmd!(sh, "cargo metadata --format-version 1 --locked --all-features"))?;
    let metadata: Value = serde_json::from_slice(&metadata)?;
    let get_package_directory = |package: &Value| {
        let directory = Path::new(package["manifest_path"].as_str()?).parent()?;
        Some((package["name"].as_str()?.to_owned(), directory.to_owned()))
    };
    Ok(metadata["packages"].as_array().into_iter().flatten().filter_map(get_package_directory).collect())
}

/// Returns the directory of the modules, and of the caches of other tasks.
pub fn get_corpus_directory() -> PathBuf {
    let configured = env::var_os("PREISEL_CORPUS").and_then(|directory| path::absolute(directory).ok());
    configured.unwrap_or_else(|| project::get_target_directory().join("corpus"))
}

impl Module {
    /// Returns the name, prefixed with the directory of the module's set.
    pub fn get_qualified_name(&self) -> String {
        let set = match self.set {
            Set::Main => "",
            Set::Untuned => "untuned/",
            Set::Sroa => "sroa/",
            Set::Producers => "producers/",
        };
        format!("{set}{}", self.name)
    }

    /// Returns the path of the `.ll` file.
    pub fn get_text_path(&self) -> PathBuf {
        get_corpus_directory().join(self.get_qualified_name()).with_extension("ll")
    }

    /// Returns the path of the `.bc` file.
    pub fn get_bitcode_path(&self) -> PathBuf {
        self.get_text_path().with_extension("bc")
    }

    /// Returns the oldest release that reads the module.
    pub fn get_release(&self) -> Release {
        if matches!(self.source, Source::Rustc { .. }) { RUSTC } else { DEBIAN }
    }

    /// Returns the path of the file that records the build settings.
    fn get_stamp_path(&self) -> PathBuf {
        self.get_text_path().with_extension("stamp")
    }

    /// Formats the expected contents of the stamp file. The table fixes each clang's release, but not rustc's.
    fn format_stamp(&self, rustc_version: &str) -> String {
        let compiler = if matches!(self.source, Source::Rustc { .. }) { rustc_version } else { "" };
        format!("{compiler}{}\n", self.flags)
    }

    fn is_current(&self, rustc_version: &str) -> bool {
        let outputs: [&Path; 2] = [&self.get_text_path(), &self.get_bitcode_path()];
        cache::is_current(&self.get_stamp_path(), &self.format_stamp(rustc_version), &outputs)
    }
}

struct CorpusBuilder {
    /// The directory in which Cargo has unpacked each package.
    packages: HashMap<String, PathBuf>,
    /// Cargo's output directory. It starts empty, since Cargo would not run rustc again for a deleted module.
    target_directory: PathBuf,
    rustc_version: String,
}

impl CorpusBuilder {
    fn new(rustc_version: String) -> Result<Self> {
        let packages = find_package_directories()?;
        Ok(Self { packages, target_directory: project::create_scratch_directory("corpus")?, rustc_version })
    }

    fn build(&self, sh: &Shell, module: &Module) -> Result<()> {
        let outputs: [&Path; 2] = [&module.get_text_path(), &module.get_bitcode_path()];
        let stamp = module.format_stamp(&self.rustc_version);
        cache::build_if_outdated(&module.get_stamp_path(), &stamp, &outputs, || self.compile_module(sh, module))
    }

    fn compile_module(&self, sh: &Shell, module: &Module) -> Result<()> {
        let (text, bitcode) = (module.get_text_path(), module.get_bitcode_path());
        let partial = text.with_extension("partial");
        let flags = module.flags.split_whitespace();
        let mut disassembler = Some(format!("llvm-dis-{DEBIAN}"));
        match module.source {
            Source::Clang { version, unit, target } => {
                sh.change_dir(self.packages[unit.package].join(unit.directory));
                let file =
                    if sh.path_exists(unit.file) { unit.file.into() } else { get_source_directory().join(unit.file) };
                let version = version.map_or_else(|| DEBIAN.to_string(), |version| version.to_string());
                let (triple, unit_flags) = (target.triple, unit.flags.split_whitespace());
                let clang =
                    cmd!(sh, "clang-{version} --target={triple} -w -I. -c -emit-llvm {unit_flags...} {flags...}");
                capture_stdout(clang.arg(file).arg("-o").arg(&bitcode))?;
                disassembler = Some(format!("llvm-dis-{version}"));
            }
            Source::Rustc { package } => {
                let (manifest, target_directory) = (get_source_directory().join("Cargo.toml"), &self.target_directory);
                let emit = [("llvm-ir", &partial), ("llvm-bc", &bitcode)]
                    .map(|(form, path)| format!("--emit={form}={}", path.display()));
                let cargo =
                    cmd!(sh, "cargo rustc --locked --lib --manifest-path {manifest} --target-dir {target_directory}");
                capture_stdout(cargo.args(["--package", package, "--", "-Ccodegen-units=1"]).args(emit).args(flags))?;
                disassembler = None;
            }
            Source::Bitcode { path } => sh.copy_file(path, &bitcode)?,
        }
        if module.set == Set::Sroa {
            let release = module.get_release();
            capture_stdout(cmd!(sh, "opt-{release} -passes=sroa {bitcode} -o {partial}"))?;
            fs::rename(&partial, &bitcode)?;
            capture_stdout(cmd!(sh, "opt-{release} -S -o {partial}").stdin(fs::read(&bitcode)?))?;
        } else if let Some(disassembler) = disassembler {
            capture_stdout(cmd!(sh, "{disassembler} -o {partial}").stdin(fs::read(&bitcode)?))?;
        }
        fs::rename(partial, &text)?;
        println!("{:>9} KB  {}", text.metadata()?.len() / 1000, text.display());
        Ok(())
    }
}
