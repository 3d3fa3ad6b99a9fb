//! The kinds of metadata attachment.

use smallvec::SmallVec;

use crate::{KeywordTable, LlvmVersion, Md, Module, Str};

/// The kind of an attachment, such as `!tbaa`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MdKind(u32);

/// A node attached to an instruction or a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attachment {
    /// The kind of the attachment.
    pub kind: MdKind,
    /// The node.
    pub node: Md,
}

impl Attachment {
    /// Removes each attachment whose kind occurs again later in `list`. Returns whether any was removed.
    #[doc(hidden)]
    pub fn drop_overridden(list: &mut SmallVec<Attachment, 8>) -> bool {
        let count = list.len();
        if count > 1 {
            let mut by_kind: SmallVec<_, 8> = list.iter().map(|attachment| attachment.kind.0).zip(0..count).collect();
            by_kind.sort_unstable();
            by_kind.windows(2).filter(|pair| pair[0].0 == pair[1].0).for_each(|pair| list[pair[0].1].node = Md::NULL);
            list.retain(|attachment| !attachment.node.is_null());
        }
        list.len() < count
    }
}

macro_rules! fixed_kinds {
    ($($constant:ident $name:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($constant),* }

        impl MdKind {
            $(#[doc = concat!("`!", $name, "`")] pub const $constant: MdKind = MdKind(Position::$constant as u32);)*

            /// The kinds with a fixed ID in LLVM, ordered by ID.
            pub const FIXED: &[(&str, MdKind)] = &[$(($name, MdKind::$constant)),*];
        }
    };
}

fixed_kinds! {
    DBG "dbg"
    TBAA "tbaa"
    PROF "prof"
    FPMATH "fpmath"
    RANGE "range"
    TBAA_STRUCT "tbaa.struct"
    INVARIANT_LOAD "invariant.load"
    ALIAS_SCOPE "alias.scope"
    NOALIAS "noalias"
    NONTEMPORAL "nontemporal"
    MEM_PARALLEL_LOOP_ACCESS "llvm.mem.parallel_loop_access"
    NONNULL "nonnull"
    DEREFERENCEABLE "dereferenceable"
    DEREFERENCEABLE_OR_NULL "dereferenceable_or_null"
    MAKE_IMPLICIT "make.implicit"
    UNPREDICTABLE "unpredictable"
    INVARIANT_GROUP "invariant.group"
    ALIGN "align"
    LOOP "llvm.loop"
    TYPE "type"
    SECTION_PREFIX "section_prefix"
    ABSOLUTE_SYMBOL "absolute_symbol"
    ASSOCIATED "associated"
    CALLEES "callees"
    IRR_LOOP "irr_loop"
    ACCESS_GROUP "llvm.access.group"
    CALLBACK "callback"
    PRESERVE_ACCESS_INDEX "llvm.preserve.access.index"
    VCALL_VISIBILITY "vcall_visibility"
    NOUNDEF "noundef"
    ANNOTATION "annotation"
    NOSANITIZE "nosanitize"
    FUNC_SANITIZE "func_sanitize"
    EXCLUDE "exclude"
    MEMPROF "memprof"
    CALLSITE "callsite"
    KCFI_TYPE "kcfi_type"
    PCSECTIONS "pcsections"
    DI_ASSIGN_ID "DIAssignID"
    CORO_OUTSIDE_FRAME "coro.outside.frame"
    MMRA "mmra"
    NOALIAS_ADDRSPACE "noalias.addrspace"
    CALLEE_TYPE "callee_type"
    NOFREE "nofree"
    CAPTURES "captures"
    ALLOC_TOKEN "alloc_token"
    IMPLICIT_REF "implicit.ref"
}

impl MdKind {
    /// The kinds whose fixed IDs follow [`MdKind::FIXED`] in LLVM 23. They are custom kinds in LLVM 22, so they have no
    /// constants: use [`Module::md_kind`].
    #[doc(hidden)]
    pub const FIXED_SINCE_23: &[&str] = &[
        "nofpclass",
        "call_target",
        "inline_history",
        "elf_section_properties",
        "guid",
        "mem.cache_hint",
        "block.uniformity.profile",
        "callgraph",
    ];

    /// Returns LLVM's ID of a fixed kind.
    #[inline]
    pub fn fixed_number(self) -> Option<usize> {
        Some(self.0 as usize).filter(|&number| number < MdKind::FIXED.len())
    }
}

impl Module {
    /// Returns the kind called `name`.
    #[inline]
    pub fn md_kind(&self, name: impl AsRef<[u8]>) -> MdKind {
        static FIXED: KeywordTable<MdKind, 256> = KeywordTable::new(MdKind::FIXED);
        FIXED.get(name.as_ref()).unwrap_or_else(|| MdKind(MdKind::FIXED.len() as u32 + self.string(name).0))
    }

    /// Returns the name of `kind`, without the `!`.
    #[inline]
    pub fn md_kind_name(&self, kind: MdKind) -> &[u8] {
        match kind.fixed_number() {
            Some(number) => MdKind::FIXED[number].0.as_bytes(),
            None => self.bytes(Str(kind.0 - MdKind::FIXED.len() as u32)),
        }
    }

    /// Appends `kind` to the printing order, unless it is already in it. Readers declare kinds in order of first use.
    #[doc(hidden)]
    pub fn declare_md_kind(&mut self, kind: MdKind) {
        if kind.fixed_number().is_none() {
            let rank = MdKind::FIXED.len() + self.md_kind_indices.len();
            self.md_kind_indices.entry(kind).or_insert(rank);
        }
    }

    /// Returns whether a reader, or [`Module::declare_md_kind`], has declared the kind `name`.
    #[doc(hidden)]
    pub fn is_md_kind_declared(&self, name: &str) -> bool {
        self.md_kind_indices.contains_key(&self.md_kind(name))
    }

    /// Moves the kinds that have fixed IDs in the module's LLVM version before the declared kinds.
    pub(crate) fn rank_fixed_md_kinds(&mut self) {
        if self.llvm_version() >= LlvmVersion::V23 {
            let mut declared: Vec<(MdKind, usize)> = self.md_kind_indices.drain().collect();
            declared.sort_unstable_by_key(|&(_, rank)| rank);
            MdKind::FIXED_SINCE_23.iter().for_each(|name| self.declare_md_kind(self.md_kind(name)));
            declared.into_iter().for_each(|(kind, _)| self.declare_md_kind(kind));
        }
    }

    /// Returns the sort key of `kind` for printing: fixed kinds, then declared kinds, then the rest by name.
    /// Attachments are stored unordered, so a writer sorts them stably by this key.
    #[inline]
    #[doc(hidden)]
    pub fn md_kind_order(&self, kind: MdKind) -> (usize, &[u8]) {
        let rank = kind.fixed_number().or_else(|| self.md_kind_indices.get(&kind).copied());
        rank.map_or_else(|| (usize::MAX, self.md_kind_name(kind)), |rank| (rank, &[][..]))
    }
}
