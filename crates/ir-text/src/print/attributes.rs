//! Prints attributes.

use ir_core::{
    AllocKind, AttrKind, AttrSet, Attribute, CaptureParts, Captures, Constant, DenormalFpEnv, DenormalMode, FpClasses,
    LlvmVersion, MemoryEffects, MemoryLocation, ModRef,
};
use smallvec::SmallVec;

use super::Writer;
use super::out::Out;

/// Iterates over the keywords in `table` that make up `bits`. An entry suppresses the later entries whose bits it
/// covers.
pub(super) fn get_flag_keywords<T: bitflags::Flags + Copy>(
    table: &'static [(&'static str, T)],
    mut bits: T,
) -> impl Iterator<Item = &'static str> {
    table.iter().filter_map(move |&(keyword, flag)| bits.contains(flag).then(|| bits.remove(flag)).and(Some(keyword)))
}

impl Writer<'_> {
    /// Prints the parameter or result attributes `set`, each preceded by a space.
    #[inline(always)]
    pub fn print_value_attributes(&mut self, set: AttrSet) {
        if set != AttrSet::EMPTY {
            self.print_attribute_set(set);
        }
    }

    fn print_attribute_set(&mut self, set: AttrSet) {
        let print_all = |writer: &mut Self| writer.print_attributes(writer.module.attributes(set).all, false);
        self.print_cached(|writer| (&mut writer.attribute_sets, &mut writer.out), set.index(), print_all);
    }

    /// Prints the `; Function Attrs:` comment for `set`, which omits string attributes.
    pub fn print_attribute_comment(&mut self, set: AttrSet) {
        let attributes = self.module.attributes(set);
        if attributes.kind_mask() != 0 {
            self.print_cached(
                |writer| (&mut writer.attribute_comments, &mut writer.out),
                set.index(),
                |writer| {
                    writer.put("; Function Attrs:");
                    writer.print_attributes(attributes.keywords(), false);
                    writer.put("\n");
                },
            );
        }
    }

    /// Prints ` #N`, unless `set` is empty.
    #[inline]
    pub fn print_group_reference(&mut self, set: AttrSet) {
        if let Some(number) = self.slot_tracker.group_number(set) {
            self.put(" #");
            self.print_number(number);
        }
    }

    pub fn print_attribute_group(&mut self, number: usize) {
        self.put("attributes #");
        self.print_number(number as u64);
        self.put(" = {");
        self.print_attributes(self.module.attributes(self.slot_tracker.groups[number]).all, true);
        self.put(" }");
    }

    #[inline(never)]
    fn print_attributes(&mut self, attributes: &[Attribute], in_group: bool) {
        let mut attributes = SmallVec::<Attribute, 16>::from(attributes);
        if self.module.llvm_version() < LlvmVersion::V23
            && let Some(index) = attributes.iter().position(|&attribute| attribute == Attribute::DEAD_ON_RETURN)
        {
            // LLVM 22 sorts it among the attributes without a payload.
            let precedes = |attribute: &Attribute| {
                attribute.kind().is_some_and(|kind| (kind as u8) < AttrKind::DeadOnUnwind as u8)
            };
            let first = attributes.partition_point(precedes);
            attributes[first..=index].rotate_right(1);
        }
        for attribute in attributes {
            self.put(" ");
            self.put(attribute.kind().map_or("", AttrKind::keyword));
            match attribute {
                Attribute::Flag(_) | Attribute::Int(AttrKind::UwTable, 2) | Attribute::DEAD_ON_RETURN => {}
                Attribute::String(key, value) => {
                    self.print_raw_string(self.module.bytes(key));
                    if !value.is_empty() {
                        self.put("=");
                        self.print_string(self.module.bytes(value));
                    }
                }
                Attribute::Int(kind @ (AttrKind::Align | AttrKind::AlignStack), bytes)
                    if in_group || kind == AttrKind::Align =>
                {
                    self.put(if in_group { "=" } else { " " });
                    self.print_number(bytes);
                }
                _ => {
                    self.put("(");
                    self.print_payload(attribute);
                    self.put(")");
                }
            }
        }
    }

    fn print_payload(&mut self, attribute: Attribute) {
        match attribute {
            Attribute::Type(_, ty) => self.print_type(ty),
            Attribute::Int(AttrKind::UwTable, _) => self.put("sync"),
            Attribute::Int(kind @ (AttrKind::AllocSize | AttrKind::VScaleRange), packed) => {
                self.print_number(packed >> 32);
                if kind == AttrKind::VScaleRange || packed as u32 != u32::MAX {
                    self.put(",");
                    self.print_number(packed as u32);
                }
            }
            Attribute::Int(AttrKind::AllocKind, bits) => {
                self.put("\"");
                self.print_separated(
                    ",",
                    get_flag_keywords(AllocKind::KEYWORDS, AllocKind::from_bits_truncate(bits as u8)),
                    Self::put,
                );
                self.put("\"");
            }
            Attribute::Int(AttrKind::NoFpClass, bits) => self.print_float_classes(bits),
            Attribute::Int(AttrKind::DenormalFpEnv, bits) => self.print_denormal_env(DenormalFpEnv::from_bits(bits)),
            Attribute::Int(AttrKind::Memory, bits) => self.print_memory_effects(MemoryEffects::from_bits(bits)),
            Attribute::Int(AttrKind::Captures, bits) => self.print_captures(Captures::from_bits(bits)),
            Attribute::Int(_, number) => self.print_number(number),
            Attribute::Range(low, high) => {
                self.print_type(self.module.type_of(low));
                self.put(" ");
                self.print_separated(", ", [low, high], |writer, bound| writer.print_integer(bound, true));
            }
            Attribute::Initializes(bounds) => {
                let Some(Constant::Data(bytes)) = self.module.constant(bounds) else { return };
                self.print_separated(", ", bytes.as_chunks::<8>().0.chunks(2), |writer, range| {
                    writer.put("(");
                    writer
                        .print_separated(", ", range, |writer, &bound| writer.print_signed(i64::from_le_bytes(bound)));
                    writer.put(")");
                });
            }
            Attribute::Flag(_) | Attribute::String(..) => {}
        }
    }

    /// Prints the names of the floating-point classes in the mask `bits`.
    pub fn print_float_classes(&mut self, bits: u64) {
        self.print_separated(
            " ",
            get_flag_keywords(FpClasses::KEYWORDS, FpClasses::from_bits_truncate(bits as u16)),
            Self::put,
        );
    }

    fn print_denormal_env(&mut self, DenormalFpEnv { default, float }: DenormalFpEnv) {
        let modes =
            [(default == float || default != DenormalMode::IEEE, "", default), (default != float, "float: ", float)];
        self.print_separated(", ", modes.into_iter().filter(|mode| mode.0), |writer, (_, label, mode)| {
            writer.put(label);
            writer.put(mode.output.keyword());
            if mode.input != mode.output {
                writer.put("|");
                writer.put(mode.input.keyword());
            }
        });
    }

    fn print_memory_effects(&mut self, effects: MemoryEffects) {
        let other = effects.at(MemoryLocation::Other);
        let is_target_memory_merged = self.module.llvm_version() >= LlvmVersion::V23
            && effects.at(MemoryLocation::Target0) == effects.at(MemoryLocation::Target1);
        let unlabelled = (other != ModRef::None || effects == MemoryEffects::NONE).then_some(MemoryLocation::Other);
        let labelled = MemoryLocation::ALL.iter().copied().filter(|&location| {
            effects.at(location) != other && !(is_target_memory_merged && location == MemoryLocation::Target1)
        });
        self.print_separated(", ", unlabelled.into_iter().chain(labelled), |writer, location| {
            if location != MemoryLocation::Other {
                let is_merged = is_target_memory_merged && location == MemoryLocation::Target0;
                writer.put(if is_merged { "target_mem" } else { location.keyword() });
                writer.put(": ");
            }
            writer.put(effects.at(location).keyword());
        });
    }

    fn print_captures(&mut self, Captures { other, result }: Captures) {
        let sides = [(!other.is_empty() || other == result, "", other), (other != result, "ret: ", result)];
        self.print_separated(", ", sides.into_iter().filter(|side| side.0), |writer, (_, label, parts)| {
            writer.put(label);
            writer.put_if(parts.is_empty(), "none");
            writer.print_separated(", ", get_flag_keywords(CaptureParts::KEYWORDS, parts), Self::put);
        });
    }
}
