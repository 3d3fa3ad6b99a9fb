//! Compiles patterns with regex-lite, and searches and rewrites a generated log.

mod workload;

use regex_lite::Regex;
use workload::{Generator, parse_iteration_count, update_checksum};

const PATTERNS: [&str; 5] = [
    r"(?<user>[a-z]+)@(?<domain>[a-z]+)\.example",
    r"\b(\d{1,3})\.(\d{1,3})\.\d{1,3}\.\d{1,3}\b",
    r"(?i)\b(PRO|de)\w*?(tion|ing)\b",
    r"(?m)^(\d{4})-(\d\d)-\d\d (?:error|warning)",
    r#""([^"]*)"\s+(\S+)"#,
];

fn generate_line(generator: &mut Generator) -> String {
    let [month, day, host, level] = [12, 28, 256, 3].map(|limit| generator.generate_number(limit));
    let [user, domain, subject, object] = std::array::from_fn(|_| generator.generate_word());
    let level = ["info", "warning", "error"][level];
    format!(
        "2000-{:02}-{:02} {level} 192.0.2.{host} {user}@{domain}.example \"{subject}\" {object}\n",
        month + 1,
        day + 1
    )
}

fn main() -> Result<(), regex_lite::Error> {
    let mut generator = Generator::default();
    for _ in 0..parse_iteration_count() {
        let log: String = (0..200).map(|_| generate_line(&mut generator)).collect();
        for pattern in PATTERNS {
            let regex = Regex::new(pattern)?;
            println!("{} {:x}", regex.find_iter(&log).count(), update_checksum(0, &regex.replace_all(&log, "$2/$1")));
        }
    }
    Ok(())
}
