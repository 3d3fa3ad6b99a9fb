//! What can be observed of one run, and when one run refines another.

use std::fmt;
use std::rc::Rc;

use crate::memory::Byte;
use crate::value::{RuntimeValue, Stop};

/// The contents of objects, by a label that is the same in the source and the target.
pub(crate) type Snapshot = Vec<(u64, Rc<Vec<Byte>>)>;

/// A call of an external function, a volatile access, or the return from the checked function.
pub(crate) struct Event {
    pub(crate) name: String,
    pub(crate) values: Vec<RuntimeValue>,
    /// The memory that the event can read.
    pub(crate) memory: Snapshot,
    pub(crate) may_exit: bool,
}

pub(crate) struct Behavior {
    pub(crate) events: Vec<Event>,
    /// `None` if the function returned.
    pub(crate) stop: Option<Stop>,
}

impl Event {
    fn find_difference(&self, refined: &Event) -> Option<Difference> {
        let has_same_signature: bool = self.name == refined.name && self.values.len() == refined.values.len();
        if !has_same_signature || self.values.iter().zip(&refined.values).any(|(old, new)| !old.allows(new)) {
            return Some(Difference::Values);
        }
        self.memory.iter().enumerate().find_map(|(object, (label, bytes))| {
            let Some((_, new_bytes)) = refined.memory.iter().find(|(other, _)| other == label) else {
                return Some(Difference::MissingObject(object));
            };
            let offset: usize = (0..bytes.len()).find(|&i| new_bytes.get(i).is_none_or(|new| !bytes[i].allows(new)))?;
            Some(Difference::Byte(object, offset, bytes[offset].clone(), new_bytes.get(offset).cloned()))
        })
    }
}

/// The first part of an event that is no refinement.
pub(crate) enum Difference {
    Values,
    End,
    MissingObject(usize),
    /// The index of the object in the snapshot, the offset, the expected and the actual byte.
    Byte(usize, usize, Byte, Option<Byte>),
}

impl Behavior {
    pub(crate) fn is_undefined(&self) -> bool {
        matches!(self.stop, Some(Stop::Undefined(_)))
    }

    /// Why `refined` is not allowed in place of this run, with the index of the event.
    pub(crate) fn find_difference(&self, refined: &Behavior) -> Option<(usize, Difference)> {
        // Undefined behaviour may start early, but not before a call that may never return.
        let required_count: usize = match self.is_undefined() {
            true => self.events.iter().rposition(|event| event.may_exit).map_or(0, |index| index + 1),
            false => self.events.len(),
        };
        let difference = self.events[..required_count].iter().enumerate().find_map(|(index, event)| {
            Some((index, refined.events.get(index).map_or(Some(Difference::End), |new| event.find_difference(new))?))
        });
        let has_same_end: bool = self.stop == refined.stop && refined.events.len() == required_count;
        difference.or((!self.is_undefined() && !has_same_end).then_some((required_count, Difference::End)))
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Difference::Values => f.write_str("the callee or the values differ"),
            Difference::End => f.write_str("the runs end differently"),
            Difference::MissingObject(object) => write!(f, "the visible object {object} is missing"),
            Difference::Byte(object, offset, expected, actual) => {
                write!(f, "byte {offset} of the visible object {object} is {actual:?}, expected {expected:?}")
            }
        }
    }
}

impl fmt::Display for Behavior {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.events.iter().try_for_each(|event| write!(f, "{}{:?} ", event.name, event.values))?;
        self.stop.iter().try_for_each(|stop| write!(f, "{stop:?}"))
    }
}
