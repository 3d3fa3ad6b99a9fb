//! Checks the upgrades that reading applies, and the data layout that is inferred from a triple.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::CheckContext;
use crate::llvm::{DEBIAN, DEFAULT};
use crate::process::{capture_stdout, ensure_same, map_parallel};

/// Removes the comments of `text`, in which bitcode may have another predecessor order.
fn strip_comments(text: &[u8]) -> Vec<u8> {
    let lines = text.split(|&byte| byte == b'\n').map(|line| line.split(|&byte| byte == b';').next().unwrap_or(line));
    lines.collect::<Vec<_>>().join(&b'\n')
}

pub fn check_files(sh: &Shell, context: &CheckContext) -> Result<String> {
    let (preisel, mut count) = (&context.preisel, 0);
    for file in
        sh.read_dir("tests/upgrade")?.iter().filter(|file| file.extension().is_some_and(|extension| extension == "ll"))
    {
        if sh.read_file(file)?.contains("LLVM22: differs") {
            continue;
        }
        let bitcode = context.scratch.join(file.file_name().unwrap_or_default()).with_extension("bc");
        capture_stdout(cmd!(sh, "llvm-as-{DEBIAN} {file} -o {bitcode}"))?;
        ensure_same(
            &capture_stdout(cmd!(sh, "opt-{DEFAULT} -S {file}"))?,
            &capture_stdout(cmd!(sh, "{preisel} -S {file}"))?,
        )
        .with_context(|| file.display().to_string())?;
        let (expected_text, actual_text) = (
            capture_stdout(cmd!(sh, "opt-{DEFAULT} -S {bitcode}"))?,
            capture_stdout(cmd!(sh, "{preisel} -S {bitcode}"))?,
        );
        ensure_same(&strip_comments(&expected_text), &strip_comments(&actual_text))
            .with_context(|| bitcode.display().to_string())?;
        count += 1;
    }
    Ok(format!("{count} files print the same, from text and from bitcode"))
}

const TRIPLE_COMPONENTS: [&str; 4] = [
    "i386 i686 x86_64 amd64 arm armv5te armv6 armv6m armv7 armv7k armv7s armebv7 armv7eb thumbv7em thumbv7k \
     thumbv8m.main thumbeb xscale aarch64 aarch64_be arm64 arm64e arm64_32 powerpc ppcle powerpc64 ppc64le amdgcn r600 \
     xcore riscv32 riscv64 mips mipsel mips64 mips64el mipsn32 sparc sparcv9 s390x wasm32 wasm64 nvptx64 spirv32 \
     spirv64 loongarch64 bpfeb avr hexagon",
    "unknown pc apple none ibm amd suse w64 intel",
    "linux none darwin macosx14.0 ios watchos windows win32 mingw32 cygwin freebsd12 freebsd14 netbsd openbsd aix \
     amdhsa uefi elfiamcu lv2 zos emscripten",
    "gnu gnueabi gnueabihf gnux32 gnu_ilp32 gnuabin32 musl eabi android21 androideabi msvc elf macho coff",
];

pub fn check_triples(_: &Shell, context: &CheckContext) -> Result<String> {
    let mut random = fastrand::Rng::with_seed(context.seed);
    let mut generate_triple = || {
        let parts = TRIPLE_COMPONENTS
            .map(|words| random.choice(words.split_whitespace().collect::<Vec<_>>()).unwrap_or_default());
        let kept = parts.iter().enumerate().filter(|&(index, _)| index == 0 || random.u8(..4) > 0);
        kept.map(|(_, &part)| part).collect::<Vec<_>>().join("-")
    };
    let triples: Vec<String> = (0..if context.full { 1000 } else { 100 }).map(|_| generate_triple()).collect();
    let preisel = &context.preisel;
    let compared = map_parallel(&triples, |sh, triple| {
        // `opt` has no target machine for some combinations, and fails.
        let Ok(expected_text) = capture_stdout(cmd!(sh, "opt-{DEFAULT} -S -mtriple={triple}").stdin("\n")) else {
            return Ok(0);
        };
        let actual_text = capture_stdout(cmd!(sh, "{preisel} -S -mtriple={triple}").stdin("\n"))?;
        ensure_same(&expected_text, &actual_text).with_context(|| triple.clone()).map(|()| 1)
    })?;
    Ok(format!("{} triples get the same spelling and layout", compared.iter().sum::<usize>()))
}
