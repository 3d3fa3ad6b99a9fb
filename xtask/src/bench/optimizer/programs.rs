//! The programs of the optimiser's benchmark.

/// Where the module of a program comes from.
pub enum Source {
    /// C or C++ files, which are compiled separately and linked.
    Clang {
        /// A package of `xtask/corpus/Cargo.toml`, and the compiler's working directory in it.
        package: Option<(&'static str, &'static str)>,
        /// The file with `main`, relative to `xtask`.
        driver: &'static str,
        /// Further files, relative to the working directory.
        files: &'static str,
        flags: &'static str,
    },
    /// The binary of `xtask/programs/Cargo.toml` that has the program's name.
    Rustc,
}

/// The only argument of a program.
pub enum Workload {
    Iterations(u32),
    /// A file, relative to `xtask`.
    Script(&'static str),
}

pub struct Program {
    pub name: &'static str,
    /// Whether the program is never profiled, so that it shows whether the results generalize.
    pub is_untuned: bool,
    pub source: Source,
    pub workload: Workload,
}

const ZSTD_FILES: &str = "common/entropy_common.c common/error_private.c common/fse_decompress.c common/xxhash.c \
    common/zstd_common.c compress/fse_compress.c compress/hist.c compress/huf_compress.c compress/zstd_compress.c \
    compress/zstd_compress_literals.c compress/zstd_compress_sequences.c compress/zstd_compress_superblock.c \
    compress/zstd_double_fast.c compress/zstd_fast.c compress/zstd_lazy.c compress/zstd_ldm.c compress/zstd_preSplit.c \
    decompress/huf_decompress.c decompress/zstd_ddict.c decompress/zstd_decompress.c decompress/zstd_decompress_block.c";

/// Omits the strategies of the higher levels and the BMI2 variants, which multiply the code size.
const ZSTD_FLAGS: &str = "-DZSTD_DISABLE_ASM -DDYNAMIC_BMI2=0 -DZSTD_TRACE=0 -DZSTD_EXCLUDE_GREEDY_BLOCK_COMPRESSOR \
    -DZSTD_EXCLUDE_LAZY_BLOCK_COMPRESSOR -DZSTD_EXCLUDE_LAZY2_BLOCK_COMPRESSOR -DZSTD_EXCLUDE_BTLAZY2_BLOCK_COMPRESSOR \
    -DZSTD_EXCLUDE_BTOPT_BLOCK_COMPRESSOR -DZSTD_EXCLUDE_BTULTRA_BLOCK_COMPRESSOR";

/// The largest come first, so that parallel jobs finish together.
pub const PROGRAMS: &[Program] = &[
    Program {
        name: "sqlite",
        is_untuned: false,
        source: Source::Clang {
            package: Some(("libsqlite3-sys", "sqlite3")),
            driver: "corpus/sqlite.c",
            files: "",
            flags: "-DSQLITE_OMIT_LOAD_EXTENSION",
        },
        workload: Workload::Script("corpus/workload.sql"),
    },
    Program {
        name: "zstd",
        is_untuned: true,
        source: Source::Clang {
            package: Some(("zstd-sys", "zstd/lib")),
            driver: "programs/zstd-driver.c",
            files: ZSTD_FILES,
            flags: ZSTD_FLAGS,
        },
        workload: Workload::Iterations(100),
    },
    Program {
        name: "lua",
        is_untuned: false,
        source: Source::Clang {
            package: Some(("lua-src", "lua-5.4.9")),
            driver: "corpus/lua.c",
            files: "",
            // By default the string hash is seeded from the clock.
            flags: "-DLUA_USE_POSIX -Dluai_makeseed(state)=1",
        },
        workload: Workload::Script("programs/benchmark.lua"),
    },
    Program {
        name: "ada",
        is_untuned: false,
        source: Source::Clang {
            package: Some(("ada-url", "deps")),
            driver: "programs/ada-driver.cpp",
            files: "",
            flags: "-std=c++20 -DADA_INCLUDE_URL_PATTERN=0",
        },
        workload: Workload::Iterations(70),
    },
    Program { name: "toml", is_untuned: true, source: Source::Rustc, workload: Workload::Iterations(100) },
    Program { name: "regex", is_untuned: false, source: Source::Rustc, workload: Workload::Iterations(60) },
    Program { name: "json", is_untuned: false, source: Source::Rustc, workload: Workload::Iterations(80) },
    Program { name: "collections", is_untuned: false, source: Source::Rustc, workload: Workload::Iterations(30) },
    Program {
        name: "meshopt",
        is_untuned: true,
        source: Source::Clang {
            package: Some(("meshopt", "vendor/src")),
            driver: "programs/meshopt-driver.cpp",
            files: "allocator.cpp indexcodec.cpp overdrawoptimizer.cpp simplifier.cpp stripifier.cpp \
                vcacheoptimizer.cpp vfetchoptimizer.cpp",
            flags: "",
        },
        workload: Workload::Iterations(45),
    },
    Program {
        name: "stl",
        is_untuned: false,
        source: Source::Clang { package: None, driver: "programs/stl.cpp", files: "", flags: "-std=c++20" },
        workload: Workload::Iterations(36),
    },
    Program {
        name: "bzip2",
        is_untuned: false,
        source: Source::Clang {
            package: Some(("bzip2-sys", "bzip2-1.0.8")),
            driver: "programs/bzip2-driver.c",
            files: "blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c",
            flags: "",
        },
        workload: Workload::Iterations(10),
    },
    Program {
        name: "zlib",
        is_untuned: false,
        source: Source::Clang {
            package: Some(("libz-sys", "src/zlib")),
            driver: "programs/zlib-driver.c",
            files: "adler32.c compress.c crc32.c deflate.c inffast.c inflate.c inftrees.c trees.c uncompr.c zutil.c",
            flags: "",
        },
        workload: Workload::Iterations(27),
    },
];
