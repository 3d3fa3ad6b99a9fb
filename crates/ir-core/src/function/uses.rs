//! Use lists: doubly linked through the operand slots, newest first. They are built on demand, and maintained from then
//! on. Constants and globals have none.

use cranelift_entity::EntityRef;

use super::funclets::FuncletColors;
use super::salvage::RecordIndex;
use super::undo::Undo;
use super::{Function, Span};
use crate::{Block, Inst, Value, ValueKind};

/// One operand of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    /// The instruction.
    pub user: Inst,
    /// The operand index.
    pub index: usize,
}

const NONE: u32 = u32::MAX;

#[derive(Clone, Default)]
pub(super) struct UseLists {
    links: Vec<Link>,
    /// For instructions, arguments and blocks: the first slot of a real use, and of a use by metadata.
    heads: [Vec<[u32; 2]>; 3],
    /// By instruction index, whether it is as it was at [`Function::mark_insts_unchanged`].
    is_unchanged: Vec<bool>,
    caches: Caches,
}

/// The tables that are derived on demand from the use lists, and are dropped with them.
#[derive(Clone, Default)]
pub(super) struct Caches {
    pub(super) funclet_colors: FuncletColors,
    pub(super) record_index: RecordIndex,
}

#[derive(Clone, Copy)]
struct Link {
    previous: u32,
    next: u32,
    /// An instruction's index, or `NONE` for metadata.
    user: u32,
}

#[inline(always)]
fn get_list_key(value: Value) -> Option<(usize, usize)> {
    match value.kind() {
        ValueKind::Inst(inst) => Some((0, inst.index())),
        ValueKind::Arg(arg) => Some((1, arg.index())),
        ValueKind::Block(block) => Some((2, block.index())),
        _ => None,
    }
}

impl UseLists {
    #[inline(always)]
    fn head(&mut self, value: Value, user: u32) -> Option<&mut u32> {
        let (table, index) = get_list_key(value)?;
        let heads = &mut self.heads[table];
        if index >= heads.len() {
            heads.resize(index + 1, [NONE; 2]);
        }
        Some(&mut heads[index][usize::from(user == NONE)])
    }

    /// Adds the use of `value` by `user` in `slot`, which must be within `links`.
    #[inline(always)]
    fn add(&mut self, slot: usize, value: Value, user: u32) {
        let next = self.head(value, user).map_or(NONE, |head| std::mem::replace(head, slot as u32));
        self.links[slot] = Link { previous: NONE, next, user };
        if let Some(next) = self.links.get_mut(next as usize) {
            next.previous = slot as u32;
        }
    }

    #[inline(always)]
    fn record_change(&mut self, inst_index: u32) {
        if let Some(is_unchanged) = self.is_unchanged.get_mut(inst_index as usize) {
            *is_unchanged = false;
        }
    }

    fn remove(&mut self, slot: usize, value: Value) {
        let Link { previous, next, user } = self.links[slot];
        if user != NONE {
            self.record_change(user);
            self.record_change(value.as_inst().map_or(NONE, Inst::as_u32));
        }
        if let Some(previous) = self.links.get_mut(previous as usize) {
            previous.next = next;
        } else if let Some(head) = self.head(value, user) {
            *head = next;
        }
        if let Some(next) = self.links.get_mut(next as usize) {
            next.previous = previous;
        }
    }

    fn add_span(&mut self, operands: &[Value], span: Span, user: Option<Inst>) {
        if self.links.len() < operands.len() {
            self.links.resize(operands.len(), Link { previous: NONE, next: NONE, user: NONE });
        }
        let user: u32 = user.map_or(NONE, Inst::as_u32);
        self.record_change(user);
        span.range().for_each(|slot| self.add(slot, operands[slot], user));
    }
}

impl Function {
    fn use_lists(&self) -> &UseLists {
        self.use_lists.get_or_init(|| {
            let mut lists = UseLists::default();
            lists.links.reserve(self.operands.capacity());
            lists.heads[0].resize(self.insts.len(), [NONE; 2]);
            lists.heads[2].resize(self.blocks.len(), [NONE; 2]);
            self.insts_since(0).for_each(|inst| lists.add_span(&self.operands, self.insts[inst].operands, Some(inst)));
            self.wrapped.values().for_each(|wrapped| lists.add_span(&self.operands, wrapped.values, None));
            Box::new(lists)
        })
    }

    pub(super) fn caches(&mut self) -> &mut Caches {
        self.use_lists();
        &mut self.use_lists.get_mut().expect("`use_lists` must have built the use lists").caches
    }

    pub(super) fn use_slots(&self, value: Value, by_metadata: bool) -> impl Iterator<Item = usize> + Clone {
        let lists = self.use_lists();
        let heads = get_list_key(value).and_then(|(table, index)| lists.heads[table].get(index));
        let slot = |slot: u32| (slot != NONE).then_some(slot as usize);
        let first = heads.and_then(|heads| slot(heads[usize::from(by_metadata)]));
        std::iter::successors(first, move |&current| slot(lists.links[current].next))
    }

    /// Returns the operands that are `value`, newest first. Debug records and other metadata do not count. A constant
    /// or global has no use list, so the function is scanned for it.
    #[inline]
    pub fn uses(&self, value: impl Into<Value>) -> impl Iterator<Item = Use> + Clone {
        let value: Value = value.into();
        let (mut slots, links) = (self.use_slots(value, false), &self.use_lists().links);
        let mut scan_end: Option<Use> =
            value.is_constant().then(|| Use { user: Inst::new(self.insts.len()), index: 0 });
        std::iter::from_fn(move || match slots.next() {
            Some(slot) => {
                let user = Inst::from_u32(links[slot].user);
                Some(Use { user, index: slot - self.insts[user].operands.start as usize })
            }
            None => {
                scan_end = self.find_previous_use(value, scan_end?);
                scan_end
            }
        })
    }

    /// Returns the last operand before `end`, in the order of instruction indices, that is `constant`.
    #[cold]
    fn find_previous_use(&self, constant: Value, end: Use) -> Option<Use> {
        let users = (0..self.insts.len().min(end.user.index() + 1)).rev().map(Inst::new);
        users.filter(|&user| !self.is_erased(user)).find_map(|user| {
            let operands = if user == end.user { &self.operands(user)[..end.index] } else { self.operands(user) };
            Some(Use { user, index: operands.iter().rposition(|&operand| operand == constant)? })
        })
    }

    /// Returns the user of each use of `value`.
    pub fn users(&self, value: impl Into<Value>) -> impl Iterator<Item = Inst> + Clone {
        self.uses(value).map(|used| used.user)
    }

    /// Returns whether `value` is an operand of an instruction.
    pub fn is_used(&self, value: impl Into<Value>) -> bool {
        self.uses(value).next().is_some()
    }

    /// Returns the use of `value`, if there is exactly one.
    pub fn only_use(&self, value: impl Into<Value>) -> Option<Use> {
        let mut uses = self.uses(value);
        uses.next().filter(|_| uses.next().is_none())
    }

    /// Returns whether a debug record or a `metadata` operand may refer to `value`.
    pub fn is_used_by_metadata(&self, value: impl Into<Value>) -> bool {
        self.use_slots(value.into(), true).next().is_some()
    }

    /// Returns the source of each edge into `block`, newest first.
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        let is_edge =
            |used: &Use| self.op(used.user).is_terminator() && used.index >= self.get_first_target_index(used.user);
        self.uses(block).filter(is_edge).map(|used| self.block_of(used.user))
    }

    /// Starts to track changes for [`Function::is_inst_changed`], until the use lists are dropped.
    pub fn mark_insts_unchanged(&mut self) {
        self.use_lists();
        if let Some(lists) = self.use_lists.get_mut() {
            lists.is_unchanged.clear();
            lists.is_unchanged.resize(self.insts.len(), true);
        }
    }

    /// Returns whether `inst` is new, was edited or has lost a use since [`Function::mark_insts_unchanged`]. Without such
    /// a mark, the result is true. Moves, attachments and uses by metadata do not count.
    #[inline]
    pub fn is_inst_changed(&self, inst: Inst) -> bool {
        self.use_lists.get().is_none_or(|lists| lists.is_unchanged.get(inst.index()) != Some(&true))
    }

    #[inline]
    pub(super) fn attach(&mut self, span: Span, user: Option<Inst>) {
        if let Some(lists) = self.use_lists.get_mut() {
            lists.add_span(&self.operands, span, user);
        }
    }

    pub(super) fn detach(&mut self, span: Span) {
        if let Some(lists) = self.use_lists.get_mut() {
            span.range().for_each(|slot| lists.remove(slot, self.operands[slot]));
        }
    }

    /// Changes an operand of a live instruction, or of metadata.
    pub(super) fn write_slot(&mut self, slot: usize, value: Value) {
        let old = std::mem::replace(&mut self.operands[slot], value);
        self.log(Undo::Slot(slot, old));
        if old != value && (old.as_block().is_some() || value.as_block().is_some()) {
            self.record_cfg_change();
        }
        if let Some(lists) = self.use_lists.get_mut() {
            lists.remove(slot, old);
            lists.add(slot, value, lists.links[slot].user);
        }
    }
}
