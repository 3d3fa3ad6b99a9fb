//! Prepares the input files of the benchmark in the release that a row requires.

use std::path::PathBuf;

use anyhow::Result;
use ir_generators::shapes;
use xshell::cmd;

use super::Bench;
use crate::corpus::Module;
use crate::llvm::Release;
use crate::process::{capture_stdout, capture_stdout_text, run_without_warnings};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Bitcode,
}

impl Format {
    pub const ALL: [Format; 2] = [Format::Text, Format::Bitcode];

    pub fn get_name(self) -> &'static str {
        if self == Format::Text { "text" } else { "bitcode" }
    }

    /// Returns the flag with which `preisel` and `opt` write this format.
    pub fn get_flag(self) -> Option<&'static str> {
        (self == Format::Text).then_some("-S")
    }

    /// Returns the corpus file of `module` in this format.
    pub fn get_path(self, module: &Module) -> PathBuf {
        if self == Format::Text { module.get_text_path() } else { module.get_bitcode_path() }
    }
}

pub enum Input {
    Module(&'static Module, Format),
    /// The name of a shape, a count and a triple.
    Shape(&'static str, usize, &'static str),
}

impl Input {
    /// Returns the path of the input as a file of `release`, creating it if necessary.
    pub fn prepare_file(&self, bench: &Bench<'_>, release: Release) -> Result<PathBuf> {
        match *self {
            Input::Module(module, format) if module.get_release() == release => Ok(format.get_path(module)),
            Input::Module(module, format) => convert_module(bench, module, format, release),
            Input::Shape(name, count, triple) => {
                let (file, module) = (bench.scratch.join("shape.ll"), shapes::get_shape(name).generate_module(count));
                bench.sh.write_file(&file, format!("target triple = \"{triple}\"\n{module}"))?;
                Ok(file)
            }
        }
    }
}

/// Returns `module` as the `opt` of `release` writes it. The file is reused for the rest of the run.
fn convert_module(bench: &Bench<'_>, module: &Module, format: Format, release: Release) -> Result<PathBuf> {
    let Bench { sh, preisel, scratch, .. } = bench;
    let (bitcode, format_flag) = (module.get_bitcode_path(), format.get_flag());
    let file =
        scratch.join(format!("{}.{release}.{}", module.get_qualified_name().replace('/', "-"), format.get_name()));
    if !file.exists() {
        let readable = if module.get_release() < release {
            sh.read_binary_file(bitcode)?
        } else {
            // Text that names rustc 1.100 as its producer is read as LLVM 23, and the row would time a conversion.
            let converted = capture_stdout_text(cmd!(sh, "{preisel} -S -llvm-version={release} {bitcode}"))?;
            run_without_warnings(
                cmd!(sh, "opt-{release}").stdin(converted.replace("rustc version ", "rustc release ")),
            )?
        };
        capture_stdout(cmd!(sh, "opt-{release} {format_flag...} -o {file}").stdin(readable))?;
    }
    Ok(file)
}
