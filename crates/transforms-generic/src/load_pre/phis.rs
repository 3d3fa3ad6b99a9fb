//! SSA construction for the value that replaces a load.

use ir_core::{InsertPoint, Inst, Value};
use ir_transform_utils::IncomingValue;
use smallvec::SmallVec;

use super::LoadPreContext;
use super::coerce::materialize;
use super::paths::{Link, ROOT, State};

impl LoadPreContext<'_, '_> {
    /// Returns the value of `load` at the start of its block. It must be available on every path.
    pub(super) fn construct_ssa(&mut self, load: Inst) -> Value {
        let (paths, root) = (&mut *self.paths, self.editor.block_of(load));
        self.ssa_updater.reset(self.editor.result_type(load), None);
        let value: Value = self.ssa_updater.construct_ssa(self.editor, root, |editor, block, incoming| {
            let node: usize = if block == root { ROOT } else { paths.get_node_index(block) };
            incoming.extend(paths.edges[paths.nodes[node].edges.clone()].iter().map(|edge| {
                let state: &mut State = match edge.link {
                    Link::Node(source) => &mut paths.nodes[source].state,
                    Link::Loaded(new_load) => return (edge.from, IncomingValue::Available(new_load.into())),
                    Link::Dead | Link::Missing => return (edge.from, IncomingValue::Unreachable),
                };
                if let State::Available(source) = *state {
                    let end = InsertPoint::Before(editor.last_inst(edge.from).expect("a block has a terminator"));
                    *state = State::Materialized(materialize(editor, load, source, end));
                }
                let value: IncomingValue = match *state {
                    State::Materialized(value) if value == load.into() => IncomingValue::BlockStart(root),
                    State::Materialized(value) => IncomingValue::Available(value),
                    State::Transparent => IncomingValue::BlockStart(edge.from),
                    _ => unreachable!("the value of {load} is unavailable in {}", edge.from),
                };
                (edge.from, value)
            }));
        });
        let (name, location) = (SmallVec::<u8, 32>::from(self.editor.name(load)), self.editor.location(load));
        for &phi in self.ssa_updater.inserted_phis() {
            if value == phi.into() {
                self.editor.set_location(phi, location);
                self.root_phi = Some(phi);
            } else if !name.is_empty() {
                self.editor.set_name(phi, &name);
            }
        }
        value
    }
}
