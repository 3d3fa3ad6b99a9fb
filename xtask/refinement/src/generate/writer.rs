//! The text and the variables of the function that is being generated.

use fastrand::Rng;

/// Which constructs a generated function has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// One block of arithmetic.
    StraightLine,
    /// Diamonds and switches.
    Branches,
    /// Counted and conditional loops, with some memory accesses.
    Loops,
    /// Allocas, globals and pointer arguments, with partial accesses and memory intrinsics.
    Memory,
    /// Internal callees and external calls, with all other constructs.
    Calls,
    /// An arbitrary control-flow graph.
    Graph,
}

impl Family {
    /// All families.
    pub const ALL: [Family; 6] =
        [Family::StraightLine, Family::Branches, Family::Loops, Family::Memory, Family::Calls, Family::Graph];
}

/// The SSA value that each variable has.
pub(super) type Variables = [String; 3];

pub(super) struct Writer {
    pub(super) family: Family,
    pub(super) rng: Rng,
    pub(super) width: u32,
    /// The type of the variables.
    pub(super) ty: String,
    pub(super) text: String,
    pub(super) block: String,
    pub(super) variables: Variables,
    /// The conditions and the induction variables that dominate the current position.
    pub(super) conditions: Vec<String>,
    pub(super) counters: Vec<String>,
    pub(super) callee_count: usize,
    /// Whether memory may be copied in the size of an integer. LLVM turns such a copy into a load and a store, which
    /// spreads poison between bytes, so the function then stores no poison in arrays.
    pub(super) has_integer_sized_copies: bool,
    name_count: usize,
}

impl Writer {
    pub(super) fn new(family: Family, seed: u64) -> Writer {
        let mut rng = Rng::with_seed(seed);
        let (width, has_integer_sized_copies) = ([1, 2, 3, 3, 3, 4][rng.usize(..6)], rng.bool());
        let (text, block, variables, conditions, counters) = Default::default();
        let ty: String = format!("i{width}");
        Writer {
            family,
            rng,
            width,
            ty,
            text,
            block,
            variables,
            conditions,
            counters,
            callee_count: 0,
            has_integer_sized_copies,
            name_count: 0,
        }
    }

    pub(super) fn choose<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    pub(super) fn is_one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub(super) fn create_name(&mut self, prefix: &str) -> String {
        self.name_count += 1;
        format!("{prefix}{}", self.name_count)
    }

    pub(super) fn emit(&mut self, line: impl AsRef<str>) {
        self.text.extend(["  ", line.as_ref(), "\n"]);
    }

    /// Emits `inst`, and returns the name of its result.
    pub(super) fn define(&mut self, inst: impl AsRef<str>) -> String {
        let name: String = self.create_name("%v");
        self.emit(format!("{name} = {}", inst.as_ref()));
        name
    }

    pub(super) fn start_block(&mut self, label: &str) {
        self.text.extend([label, ":\n"]);
        self.block = label.to_owned();
    }

    pub(super) fn assign(&mut self, value: String) {
        self.variables[self.rng.usize(..3)] = value;
    }
}
