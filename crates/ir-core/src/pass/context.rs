//! The state that the pass manager lends to a function pass.

use std::any::{Any, TypeId, type_name};

use crate::{AttrList, Function, GlobalId};

/// The argument of [`FunctionPass::run_with_context`](crate::FunctionPass::run_with_context).
pub struct PassContext<'a> {
    /// The cached analyses and the scratch tables of this worker thread.
    pub state: &'a mut WorkerState,
    /// The functions that the pass may read.
    pub callees: &'a dyn CalleeProvider,
}

impl<'a> PassContext<'a> {
    /// A context with `state`, in which no callee is readable.
    pub fn new(state: &'a mut WorkerState) -> PassContext<'a> {
        PassContext { state, callees: &() }
    }
}

/// One value of each type, shared by all passes and functions on one worker thread. Which functions a worker gets
/// depends on timing, so the result of a pass must not depend on what an earlier run left here.
#[derive(Default)]
pub struct WorkerState {
    values: Vec<(TypeId, Box<dyn Any>)>,
}

impl WorkerState {
    /// The value of type `T`, which is created on first use.
    pub fn get<T: Default + 'static>(&mut self) -> &mut T {
        let index: usize = self.find_or_insert::<T>();
        downcast(&mut self.values[index])
    }

    /// The values of the types `A` and `B`.
    ///
    /// # Panics
    /// If `A` and `B` are the same type.
    pub fn get_pair<A: Default + 'static, B: Default + 'static>(&mut self) -> (&mut A, &mut B) {
        let indices: [usize; 2] = [self.find_or_insert::<A>(), self.find_or_insert::<B>()];
        let Ok([first, second]) = self.values.get_disjoint_mut(indices) else {
            panic!("the state {} is requested twice", type_name::<A>())
        };
        (downcast(first), downcast(second))
    }

    fn find_or_insert<T: Default + 'static>(&mut self) -> usize {
        self.values.iter().position(|entry| entry.0 == TypeId::of::<T>()).unwrap_or_else(|| {
            self.values.push((TypeId::of::<T>(), Box::new(T::default())));
            self.values.len() - 1
        })
    }
}

fn downcast<T: 'static>(entry: &mut (TypeId, Box<dyn Any>)) -> &mut T {
    entry.1.downcast_mut().expect("an entry has the type of its key")
}

/// A function on which a bottom-up sequence of passes has finished.
#[derive(Clone, Copy)]
pub struct Callee<'a> {
    /// The final body.
    pub body: &'a Function,
    /// The attributes, including those from [`Editor::set_function_attributes`](crate::Editor::set_function_attributes).
    pub attributes: AttrList,
    /// The number of references to it when the sequence started.
    pub use_count: usize,
}

/// The source of finished functions during a [bottom-up](crate::Scheduling::BottomUp) sequence.
pub trait CalleeProvider {
    /// The function `id`, if the initial call graph orders it before the current function. That holds for the
    /// functions that the current one references, except along the back edge of a cycle, and for the functions that
    /// a callee which was already returned could read and still references. The result does not depend on timing.
    fn get_callee(&self, id: GlobalId) -> Option<Callee<'_>>;
}

/// Provides no function.
impl CalleeProvider for () {
    fn get_callee(&self, _: GlobalId) -> Option<Callee<'_>> {
        None
    }
}
