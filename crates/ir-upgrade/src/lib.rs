//! Converts modules between LLVM releases, independently of the input format.
//!
//! [`upgrade`] converts a parsed module to a supported release, and [`convert`] converts between supported releases.
//! Each upgrade step first checks declarations, flags or side tables, so a current module needs no instruction
//! traversal.

mod attachments;
mod attributes;
mod branch_protection;
mod debug_info;
mod detect;
mod downgrade;
mod flags;
mod intrinsics;
mod kernel_annotations;
mod layout;
mod local_entities;
mod metadata_operands;
mod objc;
mod to_23;

pub use debug_info::strip_debug_info;
use detect::Input;
pub use detect::Source;
use ir_core::di::compile_unit;
use ir_core::{GlobalId, LlvmVersion, Module, PassError, ReadOptions, Threads};
pub use layout::data_layout;

/// The format that a module was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A `.ll` file.
    Text,
    /// A `.bc` file.
    Bitcode,
}

/// Upgrades a `module` that was just read from `source` to the release of the input or that of `options`, whichever
/// is newer, and returns the warnings for the user.
///
/// `undeclared` lists the intrinsics that a text module calls without declaring them, in the order in which to add
/// them. Each comes from [`Module::reserve_declaration`], with the name as written and the type of its calls.
///
/// As in `opt`, some spellings are upgraded only in bitcode. `module` need not be valid. Fails on a legacy intrinsic
/// with an invalid declaration or use.
pub fn upgrade(
    module: &mut Module,
    source: Source,
    undeclared: &[GlobalId],
    options: &ReadOptions,
) -> Result<Vec<String>, PassError> {
    let (input, threads) = (detect::detect_input(module, source, undeclared), options.threads);
    module.set_llvm_version(input.version.max(options.llvm_version));
    intrinsics::declare_intrinsics(module, undeclared, threads)?;
    attachments::upgrade_tbaa(module);
    metadata_operands::upgrade(module);
    intrinsics::upgrade(module, input.origin, threads)?;
    if input.origin == Origin::Bitcode {
        // Up to LLVM 16, a compile unit listed the imports inside functions too.
        local_entities::move_to_subprograms(module, &[compile_unit::IMPORTS]);
        attributes::upgrade(module, threads);
        attachments::upgrade_loop_hints(module);
        flags::copy_linker_options(module);
        objc::upgrade_reference_counting(module);
    }
    let mut warnings: Vec<String> = debug_info::strip_if_outdated(module).into_iter().collect();
    flags::upgrade(module);
    kernel_annotations::upgrade(module);
    objc::upgrade_category_sections(module);
    branch_protection::upgrade(module);
    if module.llvm_version() >= LlvmVersion::V23 {
        to_23::upgrade(module, input, threads)?;
    }
    if options.llvm_version >= LlvmVersion::V23 {
        warnings.extend(to_23::warn_of_ignored_denormal_mode(module));
    }
    Ok(warnings)
}

/// Whether [`convert`] may change `module`, or reject it, for the release `version`.
pub fn needs_conversion(module: &Module, version: LlvmVersion) -> bool {
    // A profile can set the triple after the module was read.
    module.llvm_version() != version || version < LlvmVersion::V23 && downgrade::has_new_amdgpu_triple(module)
}

/// Converts a valid `module` to the release `version`, one release at a time, and returns the warnings for the user.
///
/// For an older release, the result is valid, or the error names a construct that the release cannot express and the
/// module is unchanged. For a newer one, the result must be verified, as not every old construct has an upgrade.
pub fn convert(module: &mut Module, version: LlvmVersion, threads: Threads) -> Result<Vec<String>, PassError> {
    match (module.llvm_version(), version) {
        (LlvmVersion::V22, LlvmVersion::V23) => {
            module.set_llvm_version(version);
            intrinsics::upgrade(module, Origin::Bitcode, threads)?;
            to_23::upgrade(module, Input::MODULE_OF_22, threads).map(|()| Vec::new())
        }
        (LlvmVersion::V23, LlvmVersion::V22) => downgrade::downgrade_to_22(module, threads),
        (_, LlvmVersion::V22) => downgrade::downgrade_amdgpu_triple(module).map(|()| Vec::new()),
        _ => Ok(Vec::new()),
    }
}
