//! Functions with arbitrary control-flow graphs: irreducible cycles, unreachable blocks and multiple edges.

use super::writer::{Family, Variables, Writer};

/// Returns a module whose function `@f` has the blocks `entry`, `b0`, `b1` and so on. Only PHIs use a value of another
/// block, and each cycle calls a function that eventually exits.
pub fn generate_graph(seed: u64) -> String {
    let mut writer = Writer::new(Family::Graph, seed);
    let (ty, block_count) = (writer.ty.clone(), writer.rng.usize(2..9));
    let mut edges: Vec<(String, usize, Variables)> = vec![("entry".to_owned(), 0, ["%a", "%b", "0"].map(String::from))];
    let mut bodies: Vec<String> = Vec::new();
    for block in 0..block_count {
        writer.variables = std::array::from_fn(|index| format!("%b{block}.{index}"));
        writer.conditions.clear();
        for _ in 0..writer.rng.u8(..3) {
            let value: String = writer.emit_expression();
            writer.assign(value);
        }
        let target_count: usize =
            if block + 1 == block_count { 0 } else { writer.choose(&[0, 1, 1, 1, 2, 2, 2, 2, 2, 3]) };
        let targets: Vec<usize> = (0..target_count)
            .map(|_| if writer.rng.bool() { block + 1 } else { writer.rng.usize(..block_count) })
            .collect();
        let value: String = writer.choose_variable();
        if targets.iter().any(|&target| target <= block) || writer.is_one_in(3) {
            writer.emit(format!("call void @observe(i32 {block}, {ty} {value})"));
        }
        let terminator: String = match targets[..] {
            [] => format!("ret {ty} {value}"),
            [target] => format!("br label %b{target}"),
            [first, second] => {
                let condition: String = match writer.rng.u8(..8) {
                    0 => writer.rng.bool().to_string(),
                    1..4 => writer.emit_condition(),
                    _ => writer.define("call i1 @decide()"),
                };
                format!("br i1 {condition}, label %b{first}, label %b{second}")
            }
            _ => format!(
                "switch {ty} {value}, label %b{} [{ty} 0, label %b{} {ty} 1, label %b{}]",
                targets[0], targets[1], targets[2]
            ),
        };
        writer.emit(terminator);
        edges.extend(targets.iter().map(|&target| (format!("b{block}"), target, writer.variables.clone())));
        bodies.push(std::mem::take(&mut writer.text));
    }
    writer.text = format!(
        "declare void @observe(i32, {ty})\ndeclare i1 @decide()\ndefine {ty} @f({ty} %a, {ty} %b) {{\nentry:\n  br label %b0\n"
    );
    for (block, body) in bodies.iter().enumerate() {
        writer.start_block(&format!("b{block}"));
        for index in 0..3 {
            let incoming = edges.iter().filter(|edge| edge.1 == block);
            let entries: Vec<String> =
                incoming.map(|(source, _, values)| format!("[{}, %{source}]", values[index])).collect();
            let inst: String =
                if entries.is_empty() { format!("xor {ty} %a, 1") } else { format!("phi {ty} {}", entries.join(", ")) };
            writer.emit(format!("%b{block}.{index} = {inst}"));
        }
        writer.text += body;
    }
    writer.text + "}\n"
}
