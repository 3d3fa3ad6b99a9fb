//! Random edits of a module through the public API.

use preisel::ir::*;

use crate::operands::Random;

const INITIAL_TEXT: &str = r#"
@variable = global ptr blockaddress(@function, %exit)
declare i32 @callee(ptr, i32, ...)
define i32 @function(ptr %p, i32 %x) personality ptr @callee !dbg !3 {
entry:
  %result = invoke i32 (ptr, i32, ...) @callee(ptr %p, i32 %x) to label %exit unwind label %pad
pad:
  %exception = landingpad i32 cleanup
  resume i32 %exception
exit:
  #dbg_value(i32 %x, !4, !DIExpression(), !DILocation(scope: !3))
  ret i32 %x
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: "."))
!2 = !DISubroutineType(types: null)
!3 = distinct !DISubprogram(type: !2, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocalVariable(scope: !3)
"#;

pub fn create_module(version: LlvmVersion) -> Module {
    let mut reader = preisel::Reader::new("random");
    reader.llvm_version = version;
    reader.read(INITIAL_TEXT.as_bytes()).unwrap().module
}

pub fn apply_random_edit(module: &mut Module, random: &Random) {
    let id = random.pick_global(module);
    match random.pick_index(20) {
        0..3 => _ = module.add_variable(random.pick_name(), random.create_any_constant(module, 2)),
        3 => {
            let params = random.create_list(|| random.create_type(module, 1));
            module.add_function(random.pick_name(), random.create_type(module, 1), &params);
        }
        4 => {
            let kind =
                random.pick(&[GlobalKind::Alias, GlobalKind::IFunc])(random.create_constant(module, Type::PTR, 1));
            module.add_global(Global::new(random.pick_name(), random.create_type(module, 1), kind));
        }
        5 if random.is_one_in(3) => module.remove_global(id),
        5 if random.is_one_in(2) => module.rename_global(id, random.pick_name()),
        5 => _ = module.add_global(module.global(id).clone()),
        6 => {
            let nodes = vec![random.create_node(module, 1)];
            module.named_metadata.push(NamedMetadata { name: random.pick_name().into(), nodes });
        }
        7..9 => {
            let attachment = create_attachment(module, random);
            module.global_mut(id).attachments.push(attachment);
        }
        9..11 => module.global_mut(id).attributes = random.add_attribute(module, module.global(id).attributes),
        11..14 => edit_global(module, id, random),
        _ if module.body(GlobalId::new(2)).is_some() => {
            module.edit(GlobalId::new(2), |editor| edit_body(editor, random))
        }
        _ => {}
    }
}

fn create_attachment(module: &Module, random: &Random) -> Attachment {
    let kind = if random.is_one_in(4) {
        random.pick(MdKind::FIXED).1
    } else {
        module.md_kind(random.pick(&["", "7\0 kind", "7\0 kind"]))
    };
    let node = if random.is_one_in(10) { random.create_metadata(module, 0) } else { random.create_node(module, 1) };
    Attachment { kind, node }
}

fn edit_global(module: &mut Module, id: GlobalId, random: &Random) {
    let (text, constant) = (module.string(random.pick_name()), random.create_any_constant(module, 1));
    let ty = random.create_type(module, 2);
    let comdat = module.add_comdat(Comdat { name: random.pick_name().into(), kind: random.pick(ComdatKind::ALL) });
    let global = module.global_mut(id);
    match (random.pick_index(17), &mut global.kind) {
        (0, _) => global.linkage = random.pick(Linkage::ALL),
        (1, _) => global.visibility = random.pick(Visibility::ALL),
        (2, _) => global.dll_storage = random.pick_optional(DllStorage::ALL),
        (3, _) => global.thread_local = random.pick_optional(TlsModel::ALL),
        (4, _) => global.unnamed_addr = random.pick_optional(UnnamedAddr::ALL),
        (5, _) => global.section = text,
        (6, _) => global.partition = text,
        (7 | 8, _) => global.comdat = Some(comdat),
        (9, _) => global.align = Some(random.pick_align()),
        (10, _) => global.address_space = random.pick_number() as u32,
        (11, _) => global.value_type = ty,
        (12, kind) => *kind = GlobalKind::Variable(Variable::default()),
        (13, GlobalKind::Function(header)) => header.conv = CallingConv(random.pick_number() as u16),
        (14, GlobalKind::Function(header)) => header.gc = text,
        (15, GlobalKind::Function(header)) => header.preferred_align = Some(random.pick_align()),
        (_, GlobalKind::Function(header)) => header.prefix = Some(constant),
        (_, GlobalKind::Variable(variable)) => variable.code_model = random.pick_optional(CodeModel::ALL),
        _ => global.dso_local = true,
    }
}

fn create_operand(editor: &mut Editor<'_>, random: &Random) -> Value {
    let module = editor.module;
    match random.pick_index(12) {
        0..5 => editor.arg(random.pick_index(2)),
        5 => Inst::new(random.pick_index(editor.inst_id_bound())).into(),
        6 => Block::new(random.pick_index(editor.block_id_bound())).into(),
        7 => create_wrapped(editor, random).into(),
        _ => random.create_any_constant(module, 2),
    }
}

fn create_wrapped(editor: &mut Editor<'_>, random: &Random) -> MetadataAsValue {
    let (module, values) = (editor.module, [create_operand(editor, random), editor.arg(1)]);
    editor.create_metadata_operand(match random.pick_index(3) {
        0 => MetadataOperand::Md(random.create_metadata(module, 1)),
        1 => MetadataOperand::Value(values[0]),
        _ => MetadataOperand::ArgList(&values[..random.pick_index(3)]),
    })
}

fn edit_body(editor: &mut Editor<'_>, random: &Random) {
    let (module, inst) = (editor.module, random.pick(&editor.all_insts().collect::<Vec<Inst>>()));
    match (random.pick_index(12), editor.op(inst).call_site()) {
        (0, _) => editor.set_name(inst, random.pick_name()),
        (1, _) => editor.set_flags(inst, random.pick_flags()),
        (2, _) => editor.set_attachments(inst, &[create_attachment(module, random)]),
        (3, _) if !editor.operands(inst).is_empty() => {
            let (index, operand) = (random.pick_index(editor.operands(inst).len()), create_operand(editor, random));
            editor.set_operand(inst, index, operand);
        }
        (4, _) if matches!(editor.op(inst), Op::LandingPad { .. }) => {
            let clause = create_operand(editor, random);
            editor.push_operands(inst, &[clause]);
        }
        (4, _) => {
            let Some(mut record) = editor.all_insts().find_map(|inst| editor.records(inst).next().copied()) else {
                return;
            };
            record.value = Some(create_wrapped(editor, random));
            record.kind = if random.is_one_in(3) { random.pick(RecordKind::ALL) } else { RecordKind::Value };
            editor.add_record(inst, record);
        }
        (5..8, Some(mut site)) => {
            match random.pick_index(4) {
                0 => site.tail = random.pick_optional(TailCallKind::ALL),
                1 => site.conv = CallingConv(random.pick_number() as u16),
                _ => site.attributes = random.add_attribute(module, site.attributes),
            }
            let op = editor.op(inst).with_call_site(site);
            editor.set_op(inst, op);
        }
        _ => insert_instruction(editor, InsertPoint::Before(inst), random),
    }
}

fn insert_instruction(editor: &mut Editor<'_>, position: InsertPoint, random: &Random) {
    let (module, pointer, value) = (editor.module, editor.arg(0), create_operand(editor, random));
    let (ty, value_type) = (random.create_type(module, 2), editor.ty(value));
    let (align, ordering) = (random.pick_align(), random.pick_optional(Ordering::ALL).unwrap_or(Ordering::NotAtomic));
    let scope = if random.is_one_in(4) { module.string(random.pick_name()) } else { Str::EMPTY };
    let access = Access { align, volatile: random.is_one_in(2), ordering, scope };
    let (index, callee) = (module.const_int(Type::I32, 0), GlobalId::new(1));
    let (op, ty, operands) = match random.pick_index(14) {
        0 => (Op::Load(access), ty, vec![pointer]),
        1 => (Op::Store(access), Type::VOID, vec![value, pointer]),
        2 => (Op::AtomicRmw(random.pick(RmwOp::ALL), access), value_type, vec![pointer, value]),
        3 => (
            Op::Alloca(Alloca { ty, align, inalloca: random.is_one_in(4), swifterror: random.is_one_in(4) }),
            Type::PTR,
            vec![value],
        ),
        4 => (Op::Binary(random.pick(BinaryOp::ALL)), value_type, vec![value, value]),
        5 => (Op::Cast(random.pick(CastOp::ALL)), ty, vec![value]),
        6 => (Op::Gep(ty), Type::PTR, [pointer, index, value][..1 + random.pick_index(3)].to_vec()),
        7 => (Op::Select, value_type, vec![Value::TRUE, value, value]),
        8 => (Op::Freeze, value_type, vec![value]),
        9 => (Op::VaArg, ty, vec![value]),
        10 => (Op::Fence(ordering, scope), Type::VOID, vec![]),
        11 => (Op::ExtractValue, module.element_type(value_type, 0).unwrap_or(ty), vec![value, index]),
        _ => (
            Op::Call(CallSite::new(module.global(callee).value_type)),
            Type::I32,
            vec![callee.into(), pointer, index, value],
        ),
    };
    let inst = editor.insert(position, op, random.pick_flags(), ty, &operands);
    if op.call_site().is_some() && random.is_one_in(2) {
        editor.set_bundles(inst, &[BundleShape { tag: module.string(random.pick_name()), len: 1 }]);
    }
}
