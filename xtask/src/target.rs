//! The targets whose Linux programs can be built and run on the host, natively or under qemu.

use std::env;
use std::ffi::OsStr;
use std::path::Path;

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

use crate::llvm::DEBIAN;
use crate::process::capture_stdout;

/// An architecture with a C library and an emulator in Debian.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Target {
    /// The suffix of its `qemu-` program.
    pub name: &'static str,
    pub triple: &'static str,
}

pub const X86_64: Target = Target { name: "x86_64", triple: "x86_64-unknown-linux-gnu" };
pub const I686: Target = Target { name: "i386", triple: "i686-unknown-linux-gnu" };
pub const ARMV7: Target = Target { name: "arm", triple: "armv7-unknown-linux-gnueabihf" };
pub const AARCH64: Target = Target { name: "aarch64", triple: "aarch64-unknown-linux-gnu" };
pub const PPC32: Target = Target { name: "ppc", triple: "powerpc-unknown-linux-gnu" };
pub const PPC64: Target = Target { name: "ppc64", triple: "powerpc64-unknown-linux-gnu" };
pub const PPC64LE: Target = Target { name: "ppc64le", triple: "powerpc64le-unknown-linux-gnu" };
pub const RISCV64: Target = Target { name: "riscv64", triple: "riscv64-unknown-linux-gnu" };

impl Target {
    /// Creates the command of Debian's clang for this target.
    pub fn create_clang_command(self, sh: &Shell) -> Cmd<'_> {
        let triple = self.triple;
        cmd!(sh, "clang-{DEBIAN} --target={triple}")
    }

    /// Links `inputs`, which are objects, other clang inputs and flags, into the static executable `program`.
    pub fn link(self, sh: &Shell, inputs: impl IntoIterator<Item: AsRef<OsStr>>, program: &Path) -> Result<()> {
        // lld lacks the ELFv1 ABI of big-endian PowerPC 64.
        let linker = if self == PPC64 { "--ld-path=powerpc64-linux-gnu-ld" } else { "-fuse-ld=lld" };
        let libraries = ["-static", "-pthread", "-lm", "-latomic", linker];
        capture_stdout(self.create_clang_command(sh).args(inputs).args(libraries).arg("-o").arg(program)).map(drop)
    }

    /// Creates the command that runs `program`, and kills it after `seconds` of CPU time.
    pub fn create_run_command<'a>(self, sh: &'a Shell, program: &Path, seconds: u32) -> Cmd<'a> {
        let emulator = (self.name != env::consts::ARCH).then(|| format!("qemu-{}", self.name));
        // The much longer wall-clock timeout ends a blocked program, but not one that host load slows down.
        let (cpu, wall) = (seconds.to_string(), (seconds * 5 + 60).to_string());
        cmd!(sh, "timeout {wall} prlimit --core=0 --cpu={cpu} {emulator...} {program}")
    }
}
