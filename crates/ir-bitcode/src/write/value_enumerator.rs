//! Assigns the module-level IDs of types, attributes, values and metadata.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use ir_core::{
    AttrList, AttrSet, Attribute, BlockAddressId, Function, GlobalId, MdKind, Module, Str, Threads, Type, Value,
};

use super::constant_form::{get_encoded_form, get_explicit_type};
use super::metadata_ids::MetadataIds;
use super::type_table::TypeTable;
use super::unique_vector::UniqueVector;
use super::usage::{Usage, UsageFinder};

pub(super) struct ValueEnumerator<'a> {
    pub module: &'a Module,
    pub types: Vec<Type>,
    /// The ID of each type, plus one.
    type_numbers: TypeTable,
    /// All lists except the empty one, which has the ID zero and no record.
    pub attribute_lists: Vec<AttrList>,
    attribute_list_ids: Vec<u32>,
    /// The attribute sets of the lists, each with its slot index.
    pub attribute_groups: UniqueVector<(usize, AttrSet)>,
    pub md_kinds: UniqueVector<MdKind>,
    pub bundle_tags: UniqueVector<Str>,
    pub sync_scopes: UniqueVector<Str>,
    /// Value IDs are assigned to the globals, then to these constants.
    pub constants: UniqueVector<Value>,
    globals: SecondaryMap<GlobalId, Option<u32>>,
    global_count: usize,
    pub metadata: MetadataIds<'a>,
    /// The index of each address-taken block in its function.
    pub block_address_indices: HashMap<(GlobalId, BlockAddressId), u64>,
    /// Maps a function to the other functions that take the address of its blocks.
    pub block_address_users: HashMap<GlobalId, Vec<GlobalId>>,
}

impl<'a> ValueEnumerator<'a> {
    pub fn new(module: &'a Module, batches: &[&[&Function]], threads: Threads) -> ValueEnumerator<'a> {
        let labels = compute_block_address_indices(module);
        let finder = || UsageFinder::new(module, !labels.is_empty());
        // Metadata enumeration is serial, so it runs on a dedicated thread.
        let scan_threads = Threads::new(threads.count() - 1);
        let (metadata, usage) = threads.join(
            || MetadataIds::new(module),
            || scan_threads.map(batches.iter().copied(), finder, UsageFinder::scan_batch),
        );
        let mut ids = ValueEnumerator {
            module,
            types: Vec::new(),
            type_numbers: TypeTable::default(),
            attribute_lists: Vec::new(),
            attribute_list_ids: vec![0; module.attr_list_count()],
            attribute_groups: UniqueVector::default(),
            md_kinds: UniqueVector::default(),
            bundle_tags: UniqueVector::default(),
            sync_scopes: UniqueVector::default(),
            constants: UniqueVector::default(),
            globals: SecondaryMap::with_capacity(module.global_count()),
            global_count: 0,
            metadata,
            block_address_indices: labels,
            block_address_users: HashMap::new(),
        };
        // These have fixed IDs.
        ids.sync_scopes.add(Str::SINGLE_THREAD);
        ids.sync_scopes.add(Str::EMPTY);
        ids.md_kinds.add(MdKind::DBG);
        usage.into_iter().flatten().for_each(|usage| ids.add_usage(usage));
        ids.add_globals();
        ids.constants.reserve(ids.metadata.constants.keys.len());
        for index in 0..ids.metadata.constants.keys.len() {
            module.md_as_constant(ids.metadata.constants.keys[index]).into_iter().for_each(|v| ids.add_constant(v));
        }
        ids.constants.sort_by_key(|value| ids.type_numbers.get(module.type_of(value)));
        // A reader sorts attachments of custom kinds by the order of the kind records.
        ids.md_kinds.sort_by_key(|kind| module.md_kind_order(kind));
        ids
    }

    fn add_usage(&mut self, usage: Usage) {
        match usage {
            Usage::Type(ty) => self.add_type(ty),
            Usage::Attributes(list) => self.add_attributes(list),
            Usage::MdKind(kind) => _ = self.md_kinds.add(kind),
            Usage::BundleTag(tag) => _ = self.bundle_tags.add(tag),
            Usage::SyncScope(scope) => _ = self.sync_scopes.add(scope),
            Usage::BlockAddress(function, user) if function == user => {}
            Usage::BlockAddress(function, user) => self.block_address_users.entry(function).or_default().push(user),
        }
    }

    fn add_globals(&mut self) {
        for (id, global) in self.module.globals() {
            self.globals[id] = Some(self.global_count as u32);
            self.global_count += 1;
            self.add_type(global.value_type);
            self.add_type(Type::ptr(global.address_space));
            self.add_attributes(global.attributes);
            global.operands().for_each(|operand| self.add_constant(operand));
            global.attachments.iter().for_each(|attachment| _ = self.md_kinds.add(attachment.kind));
        }
    }

    /// Assigns an ID to `ty`, after the types that it contains.
    fn add_type(&mut self, ty: Type) {
        if self.type_numbers.get(ty) == 0 {
            self.module.contained_types(ty).for_each(|contained| self.add_type(contained));
            self.types.push(ty);
            self.type_numbers.set(ty, self.types.len() as u32);
        }
    }

    fn add_attributes(&mut self, list: AttrList) {
        if list == AttrList::EMPTY || self.attribute_list_ids[list.index()] != 0 {
            return;
        }
        self.attribute_lists.push(list);
        self.attribute_list_ids[list.index()] = self.attribute_lists.len() as u32;
        for (position, &set) in self.module.attr_sets(list).iter().enumerate() {
            if set != AttrSet::EMPTY && self.attribute_groups.add((position, set)) {
                for attribute in self.module.attributes(set).keywords() {
                    if let Attribute::Type(_, ty) = *attribute {
                        self.add_type(ty);
                    }
                }
            }
        }
    }

    fn add_constant(&mut self, value: Value) {
        if value.as_global().is_none() && self.constants.add(value) {
            let (module, constant) = (self.module, get_encoded_form(self.module, value));
            self.add_type(module.type_of(value));
            get_explicit_type(&constant).into_iter().for_each(|ty| self.add_type(ty));
            constant.operands().iter().for_each(|&contained| self.add_constant(contained));
        }
    }

    #[inline(always)]
    pub fn type_id(&self, ty: Type) -> u64 {
        self.type_numbers.get(ty).checked_sub(1).expect("every used type must have been enumerated").into()
    }

    /// Returns the number of module-level value IDs.
    pub fn value_count(&self) -> usize {
        self.global_count + self.constants.keys.len()
    }

    #[inline]
    pub fn global_id(&self, id: GlobalId) -> u64 {
        self.globals[id].expect("every used global must be in the module").into()
    }

    pub fn module_value_id(&self, value: Value) -> u64 {
        value.as_global().map_or_else(|| self.global_count as u64 + self.constants.id(value), |id| self.global_id(id))
    }

    #[inline]
    pub fn attribute_list_id(&self, list: AttrList) -> u64 {
        self.attribute_list_ids[list.index()].into()
    }
}

fn compute_block_address_indices(module: &Module) -> HashMap<(GlobalId, BlockAddressId), u64> {
    let mut labels = HashMap::new();
    for body in module.bodies().filter(|body| body.block_addresses().next().is_some()) {
        let positions: HashMap<_, _> = body.blocks().zip(0..).collect();
        labels.extend(
            body.block_addresses().filter_map(|(label, block)| Some(((body.id(), label), *positions.get(&block)?))),
        );
    }
    labels
}
