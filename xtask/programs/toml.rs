//! Parses generated configuration files with toml.

mod workload;

use toml::de::{DeTable, DeValue};
use workload::{Generator, parse_iteration_count, update_checksum};

fn generate_section(generator: &mut Generator, index: usize) -> String {
    let [name, key, text] = std::array::from_fn(|_| generator.generate_word());
    let [number, day] = [1 << 20, 28].map(|limit| generator.generate_number(limit) + 1);
    format!(
        r#"# Section {index}
[{name}.section-{index}]
{key}.size = {number}
ratio = {number}.5e-3
mask = 0x{number:x}
created = 2000-01-{day:02}T07:32:00Z
"quoted key" = "{text}\t\u00e9"
description = """
{text} \
  {name}"""
values = [{day}, 1_000, true, '{text}', {{ x = {index}, y = [-inf] }}]

[[{name}.section-{index}.items]]
enabled = false
"#
    )
}

fn hash_table(checksum: u64, table: &DeTable<'_>) -> u64 {
    table
        .iter()
        .fold(checksum, |checksum, (key, value)| hash_value(update_checksum(checksum, key.get_ref()), value.get_ref()))
}

fn hash_value(checksum: u64, value: &DeValue<'_>) -> u64 {
    match value {
        DeValue::String(text) => update_checksum(checksum, text),
        DeValue::Integer(integer) => update_checksum(checksum, integer.as_str()),
        DeValue::Float(float) => update_checksum(checksum, float.as_str()),
        DeValue::Boolean(boolean) => checksum ^ u64::from(*boolean),
        DeValue::Datetime(datetime) => update_checksum(checksum, &datetime.to_string()),
        DeValue::Array(array) => {
            array.iter().fold(checksum, |checksum, element| hash_value(checksum, element.get_ref()))
        }
        DeValue::Table(table) => hash_table(checksum, table),
    }
}

fn main() -> Result<(), toml::de::Error> {
    let mut generator = Generator::default();
    for _ in 0..parse_iteration_count() {
        let document: String = (0..500).map(|index| generate_section(&mut generator, index)).collect();
        println!("{:x}", hash_table(0, DeTable::parse(&document)?.get_ref()));
    }
    Ok(())
}
