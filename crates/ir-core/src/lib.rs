//! LLVM's IR as dense tables, with an editor and the pass traits.
//!
//! Every entity is a 32-bit handle. A [`Module`] owns the data that functions share, and interns types, constants,
//! attributes, strings and metadata through `&self`, so many threads can edit its [`Function`]s concurrently. Interned
//! ids differ between runs: handles are unordered, and no observable result may depend on their bits.
//!
//! A handle is valid only for the module or function that created it. Using it with another causes a wrong result or a
//! panic, but never undefined behaviour.
//!
//! Items that are `#[doc(hidden)]` serve only the other crates of preisel, mainly its readers and writers.

#[macro_use]
mod keywords;

mod align;
mod apfloat;
mod apint;
mod attributes;
mod builder;
mod c_abi;
mod calling_conv;
mod constants;
mod create_call;
pub mod fold;
mod function;
mod gep;
mod global;
mod input;
mod instruction;
mod intern;
mod intrinsic;
mod layout;
pub mod limits;
mod metadata;
mod module;
mod opt_level;
mod options;
mod parallel;
mod pass;
mod shared_vec;
mod strings;
mod target;
mod triple;
mod types;
mod typing;
mod value;
mod version;

pub use align::Align;
pub use apfloat::{ApFloat, FloatStatus, Round};
pub use apint::ApInt;
pub use attributes::{
    AllocKind, AttrKind, AttrList, AttrPayload, AttrSet, AttrSlot, Attribute, Attributes, CaptureParts, Captures,
    DenormalFpEnv, DenormalKind, DenormalMode, FpClasses, MemoryEffects, MemoryLocation, ModRef, attribute_mask,
};
pub use builder::{Builder, Folder};
pub use c_abi::CAbi;
pub use calling_conv::CallingConv;
pub use constants::{ConstExpr, Constant, InlineAsm};
pub use cranelift_entity::EntityRef;
pub use create_call::OperandBundles;
pub use function::{
    Assignment, BlockAddressId, BundleShape, Call, CfgVersion, DebugRecord, Editor, Funclet, Function, InsertPoint,
    Mark, MetadataOperand, RecordKind, Use,
};
pub use global::{
    CodeModel, Comdat, ComdatId, ComdatKind, DllStorage, FunctionHeader, Global, GlobalKind, Linkage, Sanitizer,
    TlsModel, UnnamedAddr, Variable, Visibility,
};
pub use input::{Progress, ReadError, ReadModule, ReadOptions};
pub use instruction::{
    Access, Alloca, BinaryOp, CallSite, CastOp, FloatPredicate, InstFlags, IntPredicate, Op, Ordering, RmwOp,
    TailCallKind,
};
pub use intrinsic::{ArgumentName, Intrinsic, Overloads};
pub use keywords::KeywordTable;
pub use layout::{DataLayout, StructLayout, TargetTypeInfo};
pub use metadata::{
    Attachment, DwarfOperation, DwarfSet, Field, FieldType, LoadedNodes, Md, MdKind, NamedMetadata, Node, NodeBatch,
    NodeBuf, NodeKind, Schema, SourcePosition, di,
};
pub use module::{AsmProperties, ConstantWalker, DeferredModuleEdit, Module};
pub use opt_level::OptLevel;
pub use options::{OptionKind, PassOption, PassOptions};
pub use parallel::{Task, Threads};
pub use pass::{
    Callee, CalleeProvider, FunctionPass, ModulePass, PassContext, PassError, Place, Remark, RemarkKind, Report,
    ReportOptions, Scheduling, WorkerState,
};
pub use strings::Str;
pub use target::{
    Atomic, AtomicKind, CmpXchgResult, Decision, Exclusives, Pass, PassInfo, Processors, Strategy, Subtarget, Target,
    TargetCosts, TargetLowering, find_similar_names, format_unknown_name_error, get_first_version_of_float_vector_load,
};
pub use triple::{Arch, Environment, ObjectFormat, Os, SubArch, Triple, Vendor};
pub use types::{FloatKind, FunctionType, NestingError, StructType, TargetType, Type, TypeKind, VectorType};
pub use typing::{TypeError, format_type_error};
pub use value::{Arg, Block, GlobalId, Inst, MetadataAsValue, Value, ValueKind};
pub use version::LlvmVersion;
