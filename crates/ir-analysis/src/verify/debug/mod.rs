//! The debug info of globals and instructions. Stripping debug info repairs every error that is reported here.

mod classes;
mod expressions;
mod llvm23;
mod nodes;
mod scopes;

pub use expressions::find_variable_size;
use hashbrown::HashMap;
use ir_core::di::{global_variable_expression, lexical_block, local_variable, location, subprogram};
use ir_core::{
    AttrKind, AttrSlot, DebugRecord, EntityRef, Function, Global, GlobalId, Inst, Md, MdKind, MetadataOperand, Module,
    Node, NodeKind, Op, Place, RecordKind,
};
pub(super) use nodes::check_node;

use super::display::{display_global, display_metadata, display_type};
use super::{CheckResult, VerifyResult, locate_debug_info_error};

/// The per-thread state of the debug info checks.
#[derive(Default)]
pub(super) struct DebugInfoCache {
    /// For each scope and `inlinedAt` location: the node index of its subprogram plus 2, [`NO_SUBPROGRAM`], or 0 if it
    /// is not yet computed.
    subprogram_indices: Vec<u32>,
    /// The variable of each parameter of the current function.
    parameters: Vec<Md>,
    path: Vec<usize>,
}

const NO_SUBPROGRAM: u32 = 1;

impl DebugInfoCache {
    /// Follows the `inlinedAt` chain of `current`, then its parent scopes, and returns the subprogram at the end.
    fn find_subprogram(&mut self, module: &Module, mut current: Md) -> Option<Md> {
        if self.subprogram_indices.is_empty() {
            self.subprogram_indices = vec![0; module.node_count()];
        }
        let encoded_index = loop {
            let Some((index, known)) =
                module.node_index(current).and_then(|index| Some((index, *self.subprogram_indices.get(index)?)))
            else {
                break NO_SUBPROGRAM;
            };
            if known != 0 {
                break known;
            }
            // A provisional result, so that a cycle terminates.
            self.subprogram_indices[index] = NO_SUBPROGRAM;
            self.path.push(index);
            current = match module.node(current).map(|node| (node.kind(), node)) {
                Some((NodeKind::Subprogram, _)) => break index as u32 + 2,
                Some((NodeKind::Location, node)) => get_inlined_at_or_scope(node),
                Some((NodeKind::LexicalBlock | NodeKind::LexicalBlockFile, node)) => node.get(lexical_block::SCOPE),
                _ => break NO_SUBPROGRAM,
            };
        };
        self.path.drain(..).for_each(|index| self.subprogram_indices[index] = encoded_index);
        encoded_index.checked_sub(2).map(|index| module.node_at(index as usize))
    }
}

/// Returns the `inlinedAt` of `debug_location`, or its scope if it is not inlined.
#[inline]
fn get_inlined_at_or_scope(debug_location: Node<'_>) -> Md {
    debug_location.get(location::INLINED_AT).non_null().unwrap_or(debug_location.get(location::SCOPE))
}

/// A `DIAssignID` on an instruction or in a record.
pub(super) struct AssignUse {
    id: Md,
    function: GlobalId,
    in_record: bool,
}

pub(super) fn check_global(module: &Module, global: &Global) -> CheckResult {
    for (index, attachment) in global.attachments.iter().filter(|attachment| attachment.kind == MdKind::DBG).enumerate()
    {
        let get_node = |kind| module.node_of(kind, attachment.node);
        if !global.is_function() {
            let expression = get_node(NodeKind::GlobalVariableExpression).ok_or_else(|| {
                error_message!(
                    "!dbg is {}, expected a DIGlobalVariableExpression",
                    display_metadata(module, attachment.node)
                )
            })?;
            ensure!(
                !expression.get(global_variable_expression::VAR).is_null(),
                "!dbg is a DIGlobalVariableExpression without the field 'var'"
            );
        } else if global.is_declaration() {
            let is_distinct = module.node(attachment.node).is_some_and(Node::is_distinct);
            ensure!(
                !is_distinct,
                "!dbg of a declaration is {}, expected a node that is not distinct",
                display_metadata(module, attachment.node)
            );
        } else {
            ensure!(index == 0, "has {} !dbg attachments, expected at most 1", index + 1);
            ensure!(
                get_node(NodeKind::Subprogram).is_some_and(Node::is_distinct),
                "!dbg of a definition is {}, expected a distinct DISubprogram",
                display_metadata(module, attachment.node)
            );
        }
    }
    Ok(())
}

/// Checks that no two functions share a subprogram or an assignment.
pub(super) fn check_unique_owners(module: &Module, assignments: &[AssignUse]) -> VerifyResult {
    let create_error = |id, node: Md, owner: GlobalId| {
        Err(locate_debug_info_error(Place::Global(id))(error_message!(
            "{} is also used by {}, expected it in only one function",
            display_metadata(module, node),
            display_global(module, module.global(owner))
        )))
    };
    let mut owners: HashMap<Md, GlobalId> = HashMap::new();
    for id in module.bodies().map(Function::id) {
        if let Some(node) = module.global(id).attachment(MdKind::DBG)
            && let Some(owner) = owners.insert(node, id)
        {
            return create_error(id, node, owner);
        }
    }
    // For each ID: the first function that uses it, a second one, and whether an instruction and a record use it.
    let mut uses = vec![
        None::<(GlobalId, Option<GlobalId>, [bool; 2])>;
        if assignments.is_empty() { 0 } else { module.node_count() }
    ];
    for used in assignments {
        let Some(index) = module.node_index(used.id) else { continue };
        let (first, second, kinds) = uses[index].get_or_insert((used.function, None, [false; 2]));
        if *first != used.function {
            *second = Some(used.function);
        }
        kinds[usize::from(used.in_record)] = true;
        if let Some(second) = *second
            && *kinds == [true; 2]
        {
            return create_error(second, used.id, *first);
        }
    }
    Ok(())
}

/// Checks the debug locations and records of `function`, and appends its `DIAssignID` uses to `assignments`.
pub(super) fn check_body(
    module: &Module,
    function: &Function,
    cache: &mut DebugInfoCache,
    assignments: &mut Vec<AssignUse>,
) -> VerifyResult {
    let global = module.global(function.id());
    let function_subprogram =
        global.attachment(MdKind::DBG).filter(|&node| module.node_of(NodeKind::Subprogram, node).is_some());
    cache.parameters.clear();
    let mut verifier = DebugInfoVerifier {
        module,
        function,
        function_subprogram,
        cache,
        assignments,
        last_location: Md::NULL,
        last_scope: Md::NULL,
    };
    function.all_insts().try_for_each(|inst| {
        verifier.check_instruction(inst).map_err(locate_debug_info_error(Place::Inst(function.id(), inst)))
    })
}

struct DebugInfoVerifier<'a> {
    module: &'a Module,
    function: &'a Function,
    /// The function's subprogram.
    function_subprogram: Option<Md>,
    cache: &'a mut DebugInfoCache,
    assignments: &'a mut Vec<AssignUse>,
    /// The last location, and the last scope or `inlinedAt`, that was verified to belong to this function.
    last_location: Md,
    last_scope: Md,
}

impl<'a> DebugInfoVerifier<'a> {
    #[inline]
    fn check_instruction(&mut self, inst: Inst) -> CheckResult {
        let (module, function) = (self.module, self.function);
        function.records(inst).try_for_each(|record| self.check_record(record))?;
        let debug_location = function.location(inst);
        if debug_location.is_null() {
            let callee = function
                .call(inst)
                .filter(|_| self.function_subprogram.is_some())
                .and_then(|call| call.direct_callee(module));
            let can_inline = |callee: &Global| {
                !callee.is_declaration() && callee.attachment(MdKind::DBG).is_some() && !module.is_interposable(callee)
            };
            ensure!(
                !callee.is_some_and(can_inline),
                "call has no !dbg location, which is required if both the caller and its inlinable callee have debug info"
            );
        } else if debug_location != self.last_location {
            let node = self.check_location(debug_location)?;
            if node.int(location::ATOM_GROUP) != 0 {
                let owner =
                    self.cache.find_subprogram(module, node.get(location::SCOPE)).and_then(|md| module.node(md));
                let has_key_instructions = owner.is_none_or(|owner| owner.int(subprogram::KEY_INSTRUCTIONS) != 0);
                ensure!(
                    has_key_instructions,
                    "!dbg location has atomGroup: {}, but its subprogram lacks keyInstructions",
                    node.int(location::ATOM_GROUP)
                );
            }
            self.last_location = debug_location;
        }
        for attachment in function.attachments(inst) {
            if attachment.kind == MdKind::LOOP {
                let is_location = |md: &&Md| module.node_of(NodeKind::Location, **md).is_some();
                module
                    .md_operands(attachment.node)
                    .iter()
                    .skip(1)
                    .filter(is_location)
                    .try_for_each(|&md| self.check_location(md).map(drop))?;
            } else if attachment.kind == MdKind::DI_ASSIGN_ID {
                let is_intrinsic = || function.call(inst).is_some_and(|call| call.intrinsic(module).is_some());
                let is_assignment = matches!(function.op(inst), Op::Alloca(_) | Op::Store(_)) || is_intrinsic();
                ensure!(
                    is_assignment,
                    "!DIAssignID is not valid on this {}, expected an alloca, a store or an intrinsic call",
                    function.op(inst).keyword()
                );
                self.assignments.push(AssignUse { id: attachment.node, function: function.id(), in_record: false });
            }
        }
        Ok(())
    }

    #[inline]
    fn check_location(&mut self, debug_location: Md) -> CheckResult<Node<'a>> {
        let module = self.module;
        let node = module.node_of(NodeKind::Location, debug_location).ok_or_else(|| {
            error_message!("debug location is {}, expected a DILocation", display_metadata(module, debug_location))
        })?;
        let key = get_inlined_at_or_scope(node);
        if key != self.last_scope
            && let Some(expected) = self.function_subprogram
        {
            let Some(actual) = self.cache.find_subprogram(module, key) else {
                bail!("debug location belongs to no subprogram, expected {}", display_metadata(module, expected));
            };
            ensure!(
                actual == expected,
                "debug location belongs to {}, expected the function's subprogram, {}",
                display_metadata(module, actual),
                display_metadata(module, expected)
            );
            self.last_scope = key;
        }
        Ok(node)
    }

    fn check_record(&mut self, record: &DebugRecord) -> CheckResult {
        let (module, name) = (self.module, record.kind.keyword());
        let kind = if record.kind == RecordKind::Label { NodeKind::Label } else { NodeKind::LocalVariable };
        let Some(variable) = module.node_of(kind, record.variable) else {
            bail!("#{name} refers to {}, expected a {}", display_metadata(module, record.variable), kind.keyword());
        };
        let debug_location = self.check_location(record.location)?;
        // DILabel and DILocalVariable share the scope field.
        let scopes = [variable.get(local_variable::SCOPE), debug_location.get(location::SCOPE)];
        if scopes[0] != scopes[1]
            && let [Some(declared), Some(used)] = scopes.map(|scope| self.cache.find_subprogram(module, scope))
        {
            ensure!(
                declared == used,
                "#{name} refers to a {} of {}, but its location belongs to {}",
                kind.keyword(),
                display_metadata(module, declared),
                display_metadata(module, used)
            );
        }
        if record.kind == RecordKind::Label {
            return Ok(());
        }
        let value =
            record.value.map_or(MetadataOperand::Md(Md::NULL), |value| self.function.get_metadata_operand(value));
        let is_empty_node = |md| module.node(md).is_some_and(|node| node.operands().is_empty());
        if let MetadataOperand::Md(md) = value {
            ensure!(
                is_empty_node(md),
                "#{name} value is {}, expected a value, a DIArgList or an empty node",
                display_metadata(module, md)
            );
        }
        if let (RecordKind::Declare, MetadataOperand::Value(address)) = (record.kind, value) {
            let ty = self.function.type_of(module, address);
            ensure!(
                ty.is_ptr() || ty.is_int(),
                "#{name} address has type {}, expected a pointer or an integer",
                display_type(module, ty)
            );
        }
        let get_expression = |md| {
            module.node_of(NodeKind::Expression, md).ok_or_else(|| {
                error_message!("#{name} expression is {}, expected a DIExpression", display_metadata(module, md))
            })
        };
        if let Some(assign) = record.assign {
            ensure!(
                module.node_of(NodeKind::AssignId, assign.id).is_some(),
                "#{name} ID is {}, expected a DIAssignID",
                display_metadata(module, assign.id)
            );
            match self.function.get_metadata_operand(assign.address) {
                MetadataOperand::Md(md) => {
                    ensure!(
                        is_empty_node(md),
                        "#{name} address is {}, expected a value or an empty node",
                        display_metadata(module, md)
                    );
                }
                MetadataOperand::ArgList(_) => {
                    bail!("#{name} address is a DIArgList, expected a value or an empty node")
                }
                MetadataOperand::Value(_) => {}
            }
            get_expression(assign.expression)?;
            self.assignments.push(AssignUse { id: assign.id, function: self.function.id(), in_record: true });
        }
        let expression = get_expression(record.expression)?;
        if expression.expression().len() > 0 {
            expressions::check_fragment(module, variable, expression)?;
            ensure!(
                !expressions::is_entry_value(expression) || self.can_be_entry_value(value),
                "#{name} of {} has DW_OP_LLVM_entry_value, which is valid only for a swiftasync argument",
                display_metadata(module, record.variable)
            );
        }
        if self.function_subprogram.is_some() && debug_location.get(location::INLINED_AT).is_null() {
            self.check_parameter(record.variable, variable)
        } else {
            Ok(())
        }
    }

    fn can_be_entry_value(&self, value: MetadataOperand<'_>) -> bool {
        let MetadataOperand::Value(value) = value else { return false };
        let attributes = self.module.global(self.function.id()).attributes;
        let is_async = |index| self.module.attributes_at(attributes, AttrSlot::Param(index)).has(AttrKind::SwiftAsync);
        self.module.is_undef_or_poison(value) || value.as_arg().is_some_and(|arg| is_async(arg.index()))
    }

    fn check_parameter(&mut self, md: Md, variable: Node<'_>) -> CheckResult {
        let (number, parameters) = (variable.int(local_variable::ARG) as usize, &mut self.cache.parameters);
        if number > 0 {
            parameters.resize(parameters.len().max(number), Md::NULL);
            let known = std::mem::replace(&mut parameters[number - 1], md);
            let module = self.module;
            ensure!(
                known.is_null() || known == md,
                "{} and {} both have arg: {number}, expected one variable per parameter",
                display_metadata(module, known),
                display_metadata(module, md)
            );
        }
        Ok(())
    }
}
