//! Prints, parses and compares generated documents with serde_json.

mod workload;

use serde_json::{Value, json};
use workload::{Generator, parse_iteration_count, update_checksum};

fn generate_value(generator: &mut Generator, depth: usize) -> Value {
    match generator.generate_number(if depth == 0 { 5 } else { 9 }) {
        0 => json!([null, generator.generate_number(2) == 0]),
        1 => json!(generator.generate_number(1 << 30) as i64 - 1000),
        2 => json!(generator.generate_number(1 << 20) as f64 / 64.0),
        3 => json!(generator.generate_word()),
        4 => json!(format!("\"{}\"\n\té\u{1}", generator.generate_word())),
        5 | 6 => (0..generator.generate_number(9)).map(|_| generate_value(generator, depth - 1)).collect(),
        _ => (0..generator.generate_number(9))
            .map(|_| (generator.generate_word(), generate_value(generator, depth - 1)))
            .collect(),
    }
}

fn main() -> serde_json::Result<()> {
    let mut generator = Generator::default();
    for _ in 0..parse_iteration_count() {
        let document: Value = (0..300).map(|_| generate_value(&mut generator, 4)).collect();
        let (compact, pretty) = (serde_json::to_string(&document)?, serde_json::to_string_pretty(&document)?);
        for text in [&compact, &pretty] {
            assert!(serde_json::from_str::<Value>(text)? == document, "the parsed document differs from the original");
        }
        let error = serde_json::from_str::<Value>(&pretty[..pretty.floor_char_boundary(pretty.len() / 2)]).err();
        println!("{} {:x} {error:?}", pretty.len(), update_checksum(0, &compact));
    }
    Ok(())
}
