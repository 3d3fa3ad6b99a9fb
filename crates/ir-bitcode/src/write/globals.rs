//! Writes the records of the module block: the target, comdats and globals.

use cranelift_entity::SecondaryMap;
use ir_core::{ComdatId, Global, GlobalId, GlobalKind, Str, Value};

use super::unique_vector::UniqueVector;
use super::value_enumerator::ValueEnumerator;
use crate::bits::{BitstreamWriter, BlockWriter};
use crate::format::codes::module as code;
use crate::format::{Numbered, encode_align};

struct GlobalWriter<'a> {
    ids: &'a ValueEnumerator<'a>,
    string_table: &'a mut BitstreamWriter,
    sections: UniqueVector<Str>,
    gc_names: UniqueVector<Str>,
    /// The one-based ID and the name offset of each comdat whose record has been written.
    comdats: SecondaryMap<ComdatId, (u64, u64)>,
    comdat_count: u64,
    fields: Vec<u64>,
}

pub(super) fn write_globals(out: &mut BlockWriter<'_>, ids: &ValueEnumerator<'_>, string_table: &mut BitstreamWriter) {
    let module = ids.module;
    let texts = [(code::TRIPLE, module.triple.as_bytes()), (code::DATA_LAYOUT, module.layout().as_str().as_bytes())];
    texts
        .iter()
        .filter(|text| !text.1.is_empty())
        .for_each(|&(code, text)| out.write_record_with_text(code, &[], text));
    for (text, properties) in module.inline_asm_fragments() {
        for (name, value) in properties.iter() {
            out.write_record_with_text(code::ASM_PROPERTY, &[], &[name.as_bytes(), &[0], module.bytes(value)].concat());
        }
        out.write_record_with_text(code::ASM, &[], text);
    }
    out.write_record_with_text(code::SOURCE_FILENAME, &[], &module.source_filename);
    let mut writer = GlobalWriter {
        ids,
        string_table,
        sections: UniqueVector::default(),
        gc_names: UniqueVector::default(),
        comdats: SecondaryMap::new(),
        comdat_count: 0,
        fields: Vec::new(),
    };
    module.globals().for_each(|(id, global)| writer.write_global(out, id, global));
}

impl GlobalWriter<'_> {
    /// Appends `text` to the string table, and returns its offset and its length.
    fn add_string(&mut self, text: &[u8]) -> [u64; 2] {
        let offset = if text.is_empty() { 0 } else { self.string_table.len() };
        self.string_table.write_bytes(text);
        [offset as u64, text.len() as u64]
    }

    /// Returns the one-based ID of the section or GC `name`, and writes its record, with `code`, on first use.
    fn get_or_write_name(&mut self, out: &mut BlockWriter<'_>, code: u32, name: Str) -> u64 {
        let names = if code == code::SECTION_NAME { &mut self.sections } else { &mut self.gc_names };
        if name.is_empty() {
            return 0;
        }
        if names.add(name) {
            out.write_record_with_text(code, &[], self.ids.module.bytes(name));
        }
        names.id(name) + 1
    }

    fn get_or_write_comdat(&mut self, out: &mut BlockWriter<'_>, id: ComdatId) -> u64 {
        if self.comdats[id].0 == 0 {
            let comdat = self.ids.module.comdat(id);
            let [offset, len] = self.add_string(&comdat.name);
            out.write_record(code::COMDAT, &[offset, len, comdat.kind.number()]);
            self.comdat_count += 1;
            self.comdats[id] = (self.comdat_count, offset);
        }
        self.comdats[id].0
    }

    fn write_global(&mut self, out: &mut BlockWriter<'_>, id: GlobalId, global: &Global) {
        let (ids, module) = (self.ids, self.ids.module);
        let comdat = global.comdat.map_or(0, |comdat| self.get_or_write_comdat(out, comdat));
        let section = self.get_or_write_name(out, code::SECTION_NAME, global.section);
        let [offset, len] = match global.comdat.filter(|&comdat| *module.comdat(comdat).name == *global.name()) {
            Some(same_name_comdat) => [self.comdats[same_name_comdat].1, global.name().len() as u64],
            None => self.add_string(global.name()),
        };
        let partition = self.add_string(module.bytes(global.partition));
        let optional = |value: Option<Value>| value.map_or(0, |value| ids.module_value_id(value) + 1);
        let (linkage, visibility) = (global.linkage.number(), global.visibility.number());
        let (dll, tls, unnamed) =
            (global.dll_storage.number(), global.thread_local.number(), global.unnamed_addr.number());
        let (align, attributes) = (encode_align(global.align), ids.attribute_list_id(global.attributes));
        let (space, dso_local) = (u64::from(global.address_space), u64::from(global.dso_local));
        let mut fields = std::mem::take(&mut self.fields);
        fields.clear();
        fields.extend([offset, len, ids.type_id(global.value_type)]);
        let code = match &global.kind {
            GlobalKind::Variable(variable) => {
                let flags = space << 2 | 2 | u64::from(variable.is_constant);
                fields.extend([
                    flags,
                    optional(variable.initializer),
                    linkage,
                    align,
                    section,
                    visibility,
                    tls,
                    unnamed,
                ]);
                fields.extend([variable.externally_initialized.into(), dll, comdat, attributes, dso_local]);
                fields.extend(partition);
                fields.push(variable.sanitizers.iter().rev().fold(0, |bits, &is_set| bits << 1 | u64::from(is_set)));
                fields.push(variable.code_model.number());
                code::VARIABLE
            }
            GlobalKind::Function(header) => {
                let (is_declaration, gc) =
                    (module.body(id).is_none(), self.get_or_write_name(out, code::GC_NAME, header.gc));
                fields.extend([header.conv.0.into(), is_declaration.into(), linkage, attributes, align, section]);
                fields.extend([visibility, gc, unnamed, optional(header.prologue), dll, comdat]);
                fields.extend([optional(header.prefix), optional(header.personality), dso_local, space]);
                fields.extend(partition);
                fields.extend(header.preferred_align.map(|align| encode_align(Some(align))));
                code::FUNCTION
            }
            &GlobalKind::Alias(target) => {
                fields.extend([space, ids.module_value_id(target), linkage, visibility, dll, tls, unnamed, dso_local]);
                fields.extend(partition);
                code::ALIAS
            }
            &GlobalKind::IFunc(resolver) => {
                fields.extend([space, ids.module_value_id(resolver), linkage, visibility, dso_local]);
                fields.extend(partition);
                code::IFUNC
            }
        };
        out.write_record(code, &fields);
        self.fields = fields;
    }
}
