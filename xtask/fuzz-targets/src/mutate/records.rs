//! Mutates one record of bitcode.

use fastrand::Rng;
use ir_bitcode::tree::{Item, read_blocks, write_blocks};

use super::{BOUNDARY_VALUES, pick, rearrange};

/// A record, with the id of its block and the path of indices to it.
struct RecordRef {
    kind: (u32, u32),
    path: Vec<usize>,
    fields: Vec<u64>,
}

fn find_records(id: u32, items: &[Item], path: &[usize], found: &mut Vec<RecordRef>) {
    for (index, item) in items.iter().enumerate() {
        let path = [path, &[index]].concat();
        match item {
            Item::Block(id, inner) => find_records(*id, inner, &path, found),
            Item::Record(code, fields, _) => found.push(RecordRef { kind: (id, *code), path, fields: fields.clone() }),
        }
    }
}

fn collect_records(blocks: &[Item]) -> Vec<RecordRef> {
    let mut found = Vec::new();
    find_records(0, blocks, &[], &mut found);
    found
}

/// Chooses one of `records`. Each kind of record is equally likely, regardless of its count.
fn pick_record<'a>(records: impl Iterator<Item = &'a RecordRef> + Clone, rng: &mut Rng) -> Option<&'a RecordRef> {
    let mut kinds: Vec<_> = records.clone().map(|record| record.kind).collect();
    kinds.sort_unstable();
    kinds.dedup();
    let kind = *pick(&kinds, rng)?;
    rng.choice(Vec::from_iter(records.filter(|record| record.kind == kind)))
}

pub(super) fn change(input: &[u8], donor: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut blocks = read_blocks(input)?;
    let (input_records, donor_records) =
        (collect_records(&blocks), collect_records(&read_blocks(donor).unwrap_or_default()));
    let chosen = pick_record(input_records.iter(), rng)?;
    let other =
        pick_record(donor_records.iter().filter(|record| record.kind.0 == chosen.kind.0), rng).unwrap_or(chosen);
    let (&index, outer) = chosen.path.split_last()?;
    let items = outer.iter().try_fold(&mut blocks, |items, &step| match &mut items[step] {
        Item::Block(_, inner) => Some(inner),
        Item::Record(..) => None,
    })?;
    let foreign = Item::Record(other.kind.1, other.fields.clone(), Vec::new());
    match (rng.u32(0..16), &mut items[index]) {
        (0, _) => rearrange(items, index, rng),
        (1, _) => items.insert(index, foreign),
        (2, item) => *item = foreign,
        (3, Item::Record(code, ..)) => *code = rng.u32(1..68),
        (4, Item::Record(_, fields, _)) => fields.push(rng.u64(0..4)),
        (5, Item::Record(_, fields, _)) => drop(fields.pop()),
        (_, Item::Record(_, fields, _)) => change_field(rng.choice(fields)?, rng),
        (_, Item::Block(..)) => return None,
    }
    Some(write_blocks(&blocks))
}

fn change_field(field: &mut u64, rng: &mut Rng) {
    *field = match rng.u32(0..8) {
        0 => BOUNDARY_VALUES[rng.usize(..BOUNDARY_VALUES.len())],
        1 => *field ^ 1 << rng.u32(0..34),
        2 => *field ^ 1 << rng.u32(0..4),
        3 | 4 => field.wrapping_add_signed(rng.i64(-3..=3)),
        5 => rng.u64(0..4),
        _ => rng.u64(0..24),
    };
}
