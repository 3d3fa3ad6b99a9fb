//! The verifier: checks the rules of LLVM IR that the data structures of `ir-core` do not enforce.
//!
//! Globals and metadata are checked in parallel, and the results are merged in module order, so the error is the same
//! at every thread count. Each thread checks an interned entity at most once.
//!
//! A check returns only the violated rule and its values. Its caller adds the [`Place`], and the entry points prefix
//! the message with a description of that entity.

/// Formats an [`ErrorMessage`] out of line. The arguments are moved, so the caller can keep them in registers.
macro_rules! error_message {
    ($($message:tt)+) => {
        $crate::verify::format_error(move || format!($($message)+))
    };
}

/// Returns the formatted [`ErrorMessage`] from the enclosing function.
macro_rules! bail {
    ($($message:tt)+) => {
        return Err(error_message!($($message)+))
    };
}

/// Returns the formatted [`ErrorMessage`] unless `condition` is true. The message is evaluated only on failure.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let is_satisfied: bool = $condition;
        if !is_satisfied {
            bail!($($message)+);
        }
    };
}

mod attachments;
mod attribute_masks;
mod attributes;
mod bit_set;
mod body;
mod bundles;
mod calls;
mod constants;
mod convergence;
mod debug;
mod display;
mod exceptions;
mod flag_behavior;
mod function_attributes;
mod globals;
mod headers;
mod inline_asm;
mod instructions;
mod intrinsics;
mod llvm23;
mod metadata;
mod must_tail;
mod named_metadata;
mod ranges;
mod references;
mod structure;
mod tbaa;
mod token_stacks;
mod values;
mod versions;

use std::fmt;
use std::sync::OnceLock;

use hashbrown::{HashMap, HashSet};
use ir_core::{
    AttrList, AttrSet, CallingConv, EntityRef, GlobalId, Md, MdKind, Module, Place, Threads, Triple, Type, Value,
};

use self::bit_set::BitSet;
use self::display::{display_global, display_place};
pub use self::tbaa::is_tbaa_tag;
pub use debug::find_variable_size;

/// The first rule that a module violates. It displays as `message`, followed by `function_name` if there is one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError {
    /// The IR entity that violates the rule.
    pub place: Place,
    /// A description of the entity, then the rule with the actual and the expected values.
    pub message: String,
    /// The escaped name of the enclosing function, if `place` is an instruction. `message` does not repeat it.
    pub function_name: Option<String>,
    /// Whether the error is in debug info, and the module has no other error. `opt` then strips the debug info with a
    /// warning.
    pub only_debug_info: bool,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.function_name.as_ref().map_or(Ok(()), |name| write!(f, " (in function '{name}')"))
    }
}

impl std::error::Error for VerifyError {}

/// Verifies `module` and returns its first error. Errors in debug info have the lowest priority.
pub fn verify(module: &Module, threads: Threads) -> Result<(), VerifyError> {
    check_module(module, threads).and_then(VerifierDiagnostics::into_result).map_err(|error| error.describe(module))
}

/// Like [`verify`], but also rejects what LLVM accepts in text and cannot encode in bitcode: a NUL byte in a string
/// attribute, a label or metadata as an ordinary operand, a `load` or `store` of `x86_amx`, and `hybrid_patchable`.
pub fn verify_writable(module: &Module, threads: Threads) -> Result<(), VerifyError> {
    let result = check_module(module, threads).and_then(|mut diagnostics| {
        let text_only_error = diagnostics.text_only_error.take();
        diagnostics.record(text_only_error.map_or(Ok(()), Err));
        diagnostics.into_result()
    });
    result.map_err(|error| error.describe(module))
}

/// Runs all checks on `module`. Returns `Err` only for an error that prevents further checks.
fn check_module(module: &Module, threads: Threads) -> Result<VerifierDiagnostics, Box<LocatedError>> {
    let ids: Vec<GlobalId> = module.globals().map(|(id, _)| id).collect();
    let context = VerifierContext::new(module)?;
    let mut diagnostics = context.run_jobs(&ids, module.node_count(), threads);
    diagnostics.record(structure::symbols::check_module_fields(module).map_err(locate_error(Place::Module)));
    diagnostics.record(structure::symbols::check_comdat_names(module));
    diagnostics.record(structure::nodes::check_used_metadata(module, diagnostics.has_malformed_metadata));
    diagnostics.record(globals::check_alias_cycles(module));
    diagnostics.record(globals::check_comdats(&context).map_err(locate_error(Place::Module)));
    diagnostics.record(named_metadata::check_named_metadata(module));
    diagnostics.record(debug::check_unique_owners(module, &diagnostics.assignments));
    if diagnostics.has_suspect_metadata {
        metadata::check_reachable(module, &mut diagnostics);
    }
    Ok(diagnostics)
}

/// Verifies only the globals in `functions`, such as those that a pass has changed. Metadata is checked only by the
/// rules of their attachments.
pub fn verify_functions(module: &Module, functions: &[GlobalId], threads: Threads) -> Result<(), VerifyError> {
    if functions.is_empty() {
        return Ok(());
    }
    let result = VerifierContext::new(module).and_then(|context| context.run_jobs(functions, 0, threads).into_result());
    result.map_err(|error| error.describe(module))
}

/// A violated rule with its values, without a location.
type ErrorMessage = Box<str>;
type CheckResult<T = ()> = Result<T, ErrorMessage>;
type VerifyResult = Result<(), Box<LocatedError>>;

/// An [`ErrorMessage`] and the entity that it refers to.
struct LocatedError {
    place: Place,
    message: ErrorMessage,
    only_debug_info: bool,
}

impl LocatedError {
    /// Converts to the public error, which names the entity in `module`.
    #[cold]
    fn describe(&self, module: &Module) -> VerifyError {
        let LocatedError { place, ref message, only_debug_info } = *self;
        let function_name = match place {
            Place::Inst(id, _) => Some(display_global(module, module.global(id)).to_string().split_off("@".len())),
            _ => None,
        };
        let message = match place {
            Place::Module => message.to_string(),
            _ => format!("{}: {message}", display_place(module, place)),
        };
        VerifyError { place, message, function_name, only_debug_info }
    }
}

#[cold]
#[inline(never)]
fn format_error(format: impl FnOnce() -> String) -> ErrorMessage {
    format().into()
}

/// Returns a function that locates a message at `place`.
fn locate_error(place: Place) -> impl Fn(ErrorMessage) -> Box<LocatedError> {
    move |message| Box::new(LocatedError { place, message, only_debug_info: false })
}

/// Like [`locate_error`], for an error that stripping debug info repairs.
fn locate_debug_info_error(place: Place) -> impl Fn(ErrorMessage) -> Box<LocatedError> {
    move |message| Box::new(LocatedError { place, message, only_debug_info: true })
}

/// The results of one job, or of several merged jobs.
#[derive(Default)]
struct VerifierDiagnostics {
    error: Option<Box<LocatedError>>,
    /// Whether some node may be invalid. That is an error only if the node is reachable.
    has_suspect_metadata: bool,
    /// Whether some node cannot be written. That is an error only if the node is reachable.
    has_malformed_metadata: bool,
    /// The first valid construct that bitcode cannot encode.
    text_only_error: Option<Box<LocatedError>>,
    assignments: Vec<debug::AssignUse>,
}

impl VerifierDiagnostics {
    /// Keeps the error of `result` if it is the first one, or the first one outside debug info.
    fn record(&mut self, result: VerifyResult) {
        if let Err(new) = result
            && self.error.as_ref().is_none_or(|old| old.only_debug_info && !new.only_debug_info)
        {
            self.error = Some(new);
        }
    }

    fn append(mut self, later: VerifierDiagnostics) -> VerifierDiagnostics {
        self.record(later.error.map_or(Ok(()), Err));
        self.has_suspect_metadata |= later.has_suspect_metadata;
        self.has_malformed_metadata |= later.has_malformed_metadata;
        self.text_only_error = self.text_only_error.or(later.text_only_error);
        self.assignments.extend(later.assignments);
        self
    }

    fn into_result(self) -> VerifyResult {
        self.error.map_or(Ok(()), Err)
    }
}

/// The immutable state that all threads share.
struct VerifierContext<'a> {
    module: &'a Module,
    triple: Triple,
    /// For each global, whether its address can be taken.
    is_addressable: Vec<bool>,
    /// `None` unless the module follows LLVM 23.
    llvm23: Option<llvm23::Llvm23Context>,
    /// The calling convention of the first declaration of `llvm.experimental.deoptimize`.
    deoptimize_convention: OnceLock<Option<CallingConv>>,
}

/// The entities that one thread has already verified.
#[derive(Default)]
struct VerifierCache {
    constants: BitSet,
    /// The constants that are well formed, which is all that metadata requires.
    metadata_constants: BitSet,
    attribute_sets: BitSet,
    variable_sets: BitSet,
    /// The first construct in the current global that bitcode cannot encode.
    text_only_error: Option<ErrorMessage>,
    function_sets: HashSet<AttrSet>,
    signatures: HashSet<(AttrList, Type, attributes::CalleeKind)>,
    calls: HashMap<(Option<Value>, Type, AttrList), calls::CallSummary>,
    attachments: HashSet<(MdKind, Md)>,
    ranges: HashSet<(Md, Type)>,
    stack_types: HashSet<Type>,
    global_types: HashSet<Type>,
    tbaa: tbaa::TbaaCache,
    nodes_scanned_for_locations: BitSet,
    debug: debug::DebugInfoCache,
}

impl VerifierCache {
    /// Records `construct`, which LLVM accepts only in text.
    #[cold]
    fn record_text_only(&mut self, construct: fmt::Arguments<'_>) {
        self.text_only_error.get_or_insert_with(|| error_message!("bitcode cannot encode {construct}"));
    }
}

enum Job<'a> {
    Globals(&'a [GlobalId]),
    Nodes(std::ops::Range<usize>),
}

/// The size of a job, in instructions or nodes. A few jobs amortize the cost of starting a thread.
const JOB_SIZE: usize = 4096;

impl<'a> VerifierContext<'a> {
    fn new(module: &'a Module) -> Result<VerifierContext<'a>, Box<LocatedError>> {
        let mut is_addressable = vec![false; module.global_count()];
        for (id, global) in module.globals() {
            structure::symbols::check_address_space(id, global)?;
            is_addressable[id.index()] = !values::is_reserved(global);
        }
        structure::types::check_types(module)?;
        let llvm23 = versions::is_llvm_23_or_later(module).then(|| llvm23::Llvm23Context::new(module));
        Ok(VerifierContext {
            module,
            triple: Triple::new(&module.triple),
            is_addressable,
            llvm23,
            deoptimize_convention: OnceLock::new(),
        })
    }

    /// Checks the globals `ids` and the first `node_count` metadata nodes.
    fn run_jobs(&self, mut ids: &[GlobalId], node_count: usize, threads: Threads) -> VerifierDiagnostics {
        let mut jobs = Vec::new();
        while !ids.is_empty() {
            let mut size = 0;
            let is_job_full = |&id: &GlobalId| {
                size += 2 + self.module.body(id).map_or(0, |body| body.inst_id_bound());
                size >= JOB_SIZE
            };
            let len = ids.iter().position(is_job_full).map_or(ids.len(), |last| last + 1);
            jobs.extend(ids.split_off(..len).map(Job::Globals));
        }
        jobs.extend((0..node_count).step_by(JOB_SIZE).map(|first| Job::Nodes(first..node_count.min(first + JOB_SIZE))));
        let threads = threads.for_work(jobs.len(), 2);
        let results = threads.map(jobs.into_iter(), Default::default, |(cache, tables), job| {
            let mut diagnostics = VerifierDiagnostics::default();
            match job {
                Job::Globals(ids) => ids.iter().for_each(|&id| self.check_global(id, cache, tables, &mut diagnostics)),
                Job::Nodes(indices) => metadata::scan_nodes(self.module, indices, &mut diagnostics),
            }
            diagnostics
        });
        results.into_iter().fold(VerifierDiagnostics::default(), VerifierDiagnostics::append)
    }

    fn check_global(
        &self,
        id: GlobalId,
        cache: &mut VerifierCache,
        tables: &mut body::FunctionTables,
        diagnostics: &mut VerifierDiagnostics,
    ) {
        let (module, global) = (self.module, self.module.global(id));
        let mut result = globals::check_global(self, id, cache).map_err(locate_error(Place::Global(id)));
        let mut other_attachments = global.attachments.iter().filter(|attachment| attachment.kind != MdKind::DBG);
        diagnostics.has_suspect_metadata |=
            other_attachments.any(|other| metadata::may_reach_location(module, other.node, cache));
        if let (Ok(()), Some(function)) = (&result, module.body(id)) {
            result = body::check_body(self, function, cache, tables, diagnostics);
        }
        if let Some(message) = cache.text_only_error.take() {
            diagnostics.text_only_error.get_or_insert_with(|| locate_error(Place::Global(id))(message));
        }
        diagnostics
            .record(result.and_then(|()| {
                debug::check_global(module, global).map_err(locate_debug_info_error(Place::Global(id)))
            }));
    }
}
