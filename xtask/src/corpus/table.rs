//! The modules of the corpus.

use super::Set::{Main, Producers, Sroa, Untuned};
use super::{Module, Set};
use crate::target::{AARCH64, ARMV7, I686, PPC32, PPC64, PPC64LE, Target, X86_64};

/// A C or C++ file that is compiled against a directory of a registry package.
#[derive(Clone, Copy)]
pub struct Unit {
    pub package: &'static str,
    /// The compiler's working directory and include directory, relative to the package.
    pub directory: &'static str,
    /// The source file, in `directory` or else in `xtask/corpus`.
    pub file: &'static str,
    pub flags: &'static str,
}

/// Where a module comes from.
#[derive(Clone, Copy)]
pub enum Source {
    /// `version` is that of an older clang, or `None` for the release [`crate::llvm::DEBIAN`].
    Clang {
        version: Option<u8>,
        unit: Unit,
        target: Target,
    },
    Rustc {
        package: &'static str,
    },
    Bitcode {
        path: &'static str,
    },
}

const fn unit(package: &'static str, directory: &'static str, file: &'static str, flags: &'static str) -> Unit {
    Unit { package, directory, file, flags }
}

const SQLITE: Unit = unit("libsqlite3-sys", "sqlite3", "sqlite.c", "-DSQLITE_OMIT_LOAD_EXTENSION");
const LUA: Unit = unit("lua-src", "lua-5.4.9", "lua.c", "-DLUA_USE_POSIX");
const LUA_CLOSURES: Unit = unit("lua-src", "lua-5.4.9", "lfunc.c", "");
const MIMALLOC: Unit = unit("libmimalloc-sys", "mimalloc", "src/static.c", "-Iinclude -DNDEBUG");
const ADA: Unit = unit("ada-url", "deps", "ada.cpp", "-std=c++20");
const CXX: Unit = unit("cxx", "src", "cxx.cc", "");
const ZSTD: Unit = unit("zstd-sys", "zstd/lib", "compress/zstd_compress.c", "");
const MESHOPT: Unit = unit("meshopt", "vendor/src", "simplifier.cpp", "");

const fn clang(unit: Unit, target: Target) -> Source {
    Source::Clang { version: None, unit, target }
}

const fn older_clang(version: u8) -> Source {
    Source::Clang { version: Some(version), unit: LUA, target: X86_64 }
}

const fn rustc(package: &'static str) -> Source {
    Source::Rustc { package }
}

const fn module(set: Set, name: &'static str, source: Source, flags: &'static str) -> Module {
    Module { set, name, source, flags, quick: false }
}

const fn quick(set: Set, name: &'static str, source: Source, flags: &'static str) -> Module {
    Module { set, name, source, flags, quick: true }
}

/// The flags with which clang emits the input of its `-O2` pipeline.
pub const CLANG_NO_PASSES: &str = "-O2 -Xclang -disable-llvm-passes";
const RUSTC_NO_PASSES: &str = "-O -Cno-prepopulate-passes -Cpasses=name-anon-globals -Clinker-plugin-lto";

#[rustfmt::skip]
pub const MODULES: &[Module] = &[
    module(Main, "regex-automata-x86_64-O0-g", rustc("regex-automata"), "-Cdebuginfo=2"),
    module(Main, "sqlite-x86_64-O0-g", clang(SQLITE, X86_64), "-g"),
    module(Main, "sqlite-armv7-O0", clang(SQLITE, ARMV7), ""),
    module(Main, "tokio-x86_64-O0-g", rustc("tokio"), "-Cdebuginfo=2"),
    module(Main, "libclc-amdgpu", Source::Bitcode { path: "/usr/lib/clc/amdgcn-amd-amdhsa.bc" }, ""),
    quick(Main, "lfunc-x86_64-O2", clang(LUA_CLOSURES, X86_64), "-O2"),
    quick(Main, "lua-ppc64le-O0-g", clang(LUA, PPC64LE), "-g"),
    module(Main, "lua-x86_64-O2-g", clang(LUA, X86_64), "-O2 -g"),
    module(Main, "lua-armv7-O2", clang(LUA, ARMV7), "-O2"),
    module(Main, "mimalloc-x86_64-O2", clang(MIMALLOC, X86_64), "-O2"),
    quick(Main, "mimalloc-i686-O0", clang(MIMALLOC, I686), ""),
    quick(Main, "mimalloc-armv7-O2-g", clang(MIMALLOC, ARMV7), "-O2 -g"),
    quick(Main, "mimalloc-aarch64-O0-g", clang(MIMALLOC, AARCH64), "-g -mno-outline-atomics"),
    module(Main, "mimalloc-ppc32-O2", clang(MIMALLOC, PPC32), "-O2"),
    quick(Main, "mimalloc-ppc64-O0", clang(MIMALLOC, PPC64), ""),
    quick(Main, "cxx-x86_64-O2-g", clang(CXX, X86_64), "-O2 -g"),
    module(Main, "ada-armv7-O0-g", clang(ADA, ARMV7), "-g"),
    module(Main, "ada-aarch64-O2", clang(ADA, AARCH64), "-O2"),
    quick(Main, "crossbeam-x86_64-O0-g", rustc("crossbeam-user"), "-Cdebuginfo=2"),
    quick(Main, "crossbeam-x86_64-O2-g", rustc("crossbeam-user"), "-O -Cdebuginfo=2"),
    module(Main, "tokio-x86_64-O2", rustc("tokio"), "-O"),
    module(Main, "regex-automata-x86_64-O2", rustc("regex-automata"), "-O"),
    quick(Sroa, "sqlite", clang(SQLITE, X86_64), CLANG_NO_PASSES),
    quick(Sroa, "lua", clang(LUA, X86_64), CLANG_NO_PASSES),
    module(Sroa, "regex-automata", rustc("regex-automata"), RUSTC_NO_PASSES),
    module(Sroa, "tokio", rustc("tokio"), RUSTC_NO_PASSES),
    module(Producers, "lua-clang14", older_clang(14), "-O1 -g"),
    module(Producers, "lua-clang15", older_clang(15), "-O0 -g"),
    module(Producers, "lua-clang16", older_clang(16), "-O1"),
    module(Producers, "lua-clang19", older_clang(19), "-O1 -g"),
    module(Producers, "lua-lto", clang(LUA, X86_64), "-O1 -flto"),
    quick(Producers, "lfunc-thin-lto", clang(LUA_CLOSURES, X86_64), "-O2 -flto=thin"),
    module(Untuned, "syn-x86_64-O0-g", rustc("syn"), "-Cdebuginfo=2"),
    module(Untuned, "syn-x86_64-O2", rustc("syn"), "-O"),
    module(Untuned, "zstd-aarch64-O2-g", clang(ZSTD, AARCH64), "-O2 -g"),
    module(Untuned, "meshopt-x86_64-O2-g", clang(MESHOPT, X86_64), "-O2 -g"),
    module(Main, "sqlite-aarch64-O2-g", clang(SQLITE, AARCH64), "-O2 -g"),
];
