//! Clones blocks, within a function or into another one.

use ir_core::{Block, EntityRef, Function, GlobalId, InsertPoint, Inst, Type, Value};

use super::InstCloner;
use crate::ValueMapper;

/// Clones `blocks` of `source`, or of `destination` itself if `source` is `None`, and returns the clones. They are
/// placed after the block `after`, or at the start for `None`.
///
/// `mapper` receives the mapping of each block and instruction. An instruction that it already maps, such as a PHI
/// whose input is known, is not cloned. The caller adds the edges into the clones, and the PHI entries for the edges
/// that leave them. No `blockaddress` refers to a clone.
#[doc(alias = "CloneBasicBlock")]
pub fn clone_blocks(
    mapper: &mut ValueMapper<'_>,
    source: Option<&Function>,
    destination: &mut Function,
    blocks: &[Block],
    mut after: Option<Block>,
) -> Vec<Block> {
    let mut cloner = InstCloner { mapper, source };
    // Instruction indices are sequential, so all are known before the first forward reference.
    let mut next_index: usize = destination.inst_id_bound();
    let (mut clones, mut insts) = (Vec::<Block>::with_capacity(blocks.len()), Vec::<(Inst, Block, bool)>::new());
    for &block in blocks {
        let clone: Block = destination.create_block();
        destination.move_block_after(clone, after.replace(clone));
        cloner.copy_name(destination, block.into(), clone.into());
        cloner.mapper.insert(block, clone);
        clones.push(clone);
        for inst in source.unwrap_or(destination).insts(block) {
            let is_cloned: bool = cloner.mapper.get_local(inst).is_none();
            if is_cloned {
                cloner.mapper.insert(inst, Inst::new(next_index));
                next_index += 1;
            }
            insts.push((inst, clone, is_cloned));
        }
    }
    for (inst, block, is_cloned) in insts {
        cloner.clone_records(destination, inst, InsertPoint::End(block));
        if is_cloned {
            let operands = cloner.map_operands(destination, inst);
            cloner.insert_clone(destination, inst, &operands, InsertPoint::End(block));
        }
    }
    clones
}

/// A clone of `source` as the body of the function `id`. Its blocks have the block address IDs of their originals.
#[doc(alias = "CloneFunctionInto")]
pub fn clone_body(mapper: &mut ValueMapper<'_>, source: &Function, id: GlobalId) -> Function {
    let map_arg_type = |arg: ir_core::Arg| mapper.map_type(source.type_of(mapper.source(), arg.into()));
    let mut clone = Function::new(id, &source.args().map(map_arg_type).collect::<Vec<Type>>());
    source.args().for_each(|arg| clone.set_name(arg, source.name(arg)));
    clone_blocks(mapper, Some(source), &mut clone, &source.blocks().collect::<Vec<Block>>(), None);
    for (label, block) in source.block_addresses() {
        mapper
            .get_local(block)
            .and_then(Value::as_block)
            .into_iter()
            .for_each(|block| clone.bind_block_address(label, block));
    }
    clone
}
