//! Prints variables, aliases, ifuncs, comdats and function headers.

use ir_core::{
    AttrSlot, CallingConv, ComdatId, Constant, FunctionHeader, Global, GlobalId, GlobalKind, Linkage, Sanitizer, Str,
    TlsModel, Variable, Visibility,
};

use super::Writer;
use super::out::Out;

impl Writer<'_> {
    pub fn print_comdat_definition(&mut self, id: ComdatId) {
        let comdat = self.module.comdat(id);
        self.put("\n");
        self.print_comdat_name(&comdat.name);
        self.put(" = comdat ");
        self.put(comdat.kind.keyword());
        self.put("\n");
    }

    fn print_comdat_name(&mut self, name: &[u8]) {
        self.put("$");
        if name.is_empty() { self.print_string(name) } else { self.print_name(name) }
    }

    fn print_comdat_reference(&mut self, separator: &str, global: &Global) {
        let Some(comdat) = global.comdat.map(|id| self.module.comdat(id)) else { return };
        self.put(separator);
        self.put("comdat");
        if *comdat.name != *global.name() {
            self.put("(");
            self.print_comdat_name(&comdat.name);
            self.put(")");
        }
    }

    /// Prints the linkage, preemption, visibility and DLL storage class of `global`, each followed by a space.
    fn print_prefix(&mut self, global: &Global) {
        if global.linkage != Linkage::External || global.as_variable().is_some() && global.is_declaration() {
            self.print_word(global.linkage.keyword());
        }
        self.put_if(global.dso_local && !global.implies_dso_local(), "dso_local ");
        if global.visibility != Visibility::Default {
            self.print_word(global.visibility.keyword());
        }
        global.dll_storage.into_iter().for_each(|storage| self.print_word(storage.keyword()));
    }

    fn print_string_property(&mut self, keyword: &str, value: Str) {
        if !value.is_empty() {
            self.put(keyword);
            self.print_string(self.module.bytes(value));
        }
    }

    fn print_alignment(&mut self, keyword: &str, global: &Global) {
        if let Some(align) = global.align {
            self.put(keyword);
            self.print_number(align.bytes());
        }
    }

    pub fn print_variable_or_alias(&mut self, id: GlobalId) {
        let global = self.module.global(id);
        self.print_global_name(id);
        self.put(" = ");
        self.print_prefix(global);
        match global.thread_local {
            None => {}
            Some(TlsModel::GeneralDynamic) => self.put("thread_local "),
            Some(model) => ["thread_local(", model.keyword(), ") "].into_iter().for_each(|text| self.put(text)),
        }
        global.unnamed_addr.into_iter().for_each(|unnamed| self.print_word(unnamed.keyword()));
        match &global.kind {
            GlobalKind::Variable(variable) => self.print_variable(global, variable),
            &GlobalKind::Alias(target) | &GlobalKind::IFunc(target) => {
                self.put(if matches!(global.kind, GlobalKind::Alias(_)) { "alias " } else { "ifunc " });
                self.print_type(global.value_type);
                self.put(", ");
                match self.module.constant(target) {
                    Some(Constant::Expr(_)) => self.print_value(target),
                    _ => self.print_typed_value(target),
                }
                self.print_string_property(", partition ", global.partition);
            }
            GlobalKind::Function(_) => {}
        }
        self.print_attachments(", ", &global.attachments);
        self.print_group_reference(self.module.attr_set_at(global.attributes, AttrSlot::Function));
    }

    fn print_variable(&mut self, global: &Global, variable: &Variable) {
        if global.address_space != 0 {
            self.put("addrspace(");
            self.print_number(global.address_space);
            self.put(") ");
        }
        self.put_if(variable.externally_initialized, "externally_initialized ");
        self.put(if variable.is_constant { "constant " } else { "global " });
        self.print_type(global.value_type);
        if let Some(initializer) = variable.initializer {
            self.put(" ");
            self.print_value(initializer);
        }
        self.print_string_property(", section ", global.section);
        self.print_string_property(", partition ", global.partition);
        if let Some(model) = variable.code_model {
            self.put(", code_model ");
            self.print_string(model.keyword().as_bytes());
        }
        for &sanitizer in Sanitizer::ALL.iter().filter(|&&sanitizer| variable.sanitizers[sanitizer as usize]) {
            self.put(", ");
            self.put(sanitizer.keyword());
        }
        self.print_comdat_reference(", ", global);
        self.print_alignment(", align ", global);
    }

    /// Prints a space and `conv`, unless it is the C calling convention.
    #[inline]
    pub fn print_calling_convention(&mut self, conv: CallingConv) {
        if conv == CallingConv::C {
            return;
        }
        self.put(" ");
        match conv.keyword() {
            Some(keyword) => self.put(keyword),
            None => {
                self.put("cc");
                self.print_number(conv.0);
            }
        }
        self.put_if(matches!(conv, CallingConv::AVR_INTR | CallingConv::AVR_SIGNAL), " ");
    }

    /// Prints the function `id`. `set_function` must have been called with its body.
    pub fn print_function(&mut self, id: GlobalId) {
        let (module, global) = (self.module, self.module.global(id));
        let (Some(header), Some(signature)) = (global.as_function(), module.as_function(global.value_type)) else {
            return;
        };
        let set_at = |slot| module.attr_set_at(global.attributes, slot);
        self.print_attribute_comment(set_at(AttrSlot::Function));
        self.put_if(global.intrinsic().is_none() && global.name().starts_with(b"llvm."), "; Unknown intrinsic\n");
        if self.body.is_some() {
            self.put("define ");
        } else {
            self.put("declare");
            self.print_attachments(" ", &global.attachments);
            self.put(" ");
        }
        self.print_prefix(global);
        // Each following item prints a leading space.
        self.out.pop();
        self.print_calling_convention(header.conv);
        self.print_value_attributes(set_at(AttrSlot::Result));
        self.put(" ");
        self.print_type(signature.result);
        self.put(" ");
        self.print_global_name(id);
        self.put("(");
        self.print_separated(", ", signature.params.iter().enumerate(), |writer, (index, &ty)| {
            writer.print_type(ty);
            writer.print_value_attributes(set_at(AttrSlot::Param(index)));
            if let Some(body) = writer.body {
                writer.put(" ");
                writer.print_value(body.arg(index));
            }
        });
        self.print_parameters_end(signature.variadic, signature.params.len());
        self.print_function_suffix(global, header);
        if let Some(body) = self.body {
            self.print_attachments(" ", &global.attachments);
            self.print_blocks(body);
        }
        self.put("\n");
    }

    fn print_function_suffix(&mut self, global: &Global, header: &FunctionHeader) {
        if let Some(unnamed) = global.unnamed_addr {
            self.put(" ");
            self.put(unnamed.keyword());
        }
        self.print_code_address_space(global.address_space);
        self.print_group_reference(self.module.attr_set_at(global.attributes, AttrSlot::Function));
        self.print_string_property(" section ", global.section);
        self.print_string_property(" partition ", global.partition);
        self.print_comdat_reference(" ", global);
        self.print_alignment(" align ", global);
        if let Some(align) = header.preferred_align {
            self.put(" prefalign(");
            self.print_number(align.bytes());
            self.put(")");
        }
        self.print_string_property(" gc ", header.gc);
        let operands =
            [(" prefix ", header.prefix), (" prologue ", header.prologue), (" personality ", header.personality)];
        for (keyword, operand) in operands {
            if let Some(operand) = operand {
                self.put(keyword);
                self.print_typed_value(operand);
            }
        }
    }
}
