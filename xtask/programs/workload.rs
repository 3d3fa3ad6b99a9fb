//! Deterministic input generation and checksums, for the drivers in Rust.

pub fn parse_iteration_count() -> usize {
    std::env::args().nth(1).and_then(|count| count.parse().ok()).expect("the argument must be an iteration count")
}

/// Returns the FNV-1a hash `checksum`, extended by `text`.
pub fn update_checksum(checksum: u64, text: &str) -> u64 {
    text.bytes().fold(checksum, |checksum, byte| (checksum ^ u64::from(byte)).wrapping_mul(1_099_511_628_211))
}

#[derive(Default)]
pub struct Generator {
    state: u64,
}

impl Generator {
    /// Returns a pseudorandom number below `limit`.
    pub fn generate_number(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (((self.state >> 32) * limit as u64) >> 32) as usize
    }

    pub fn generate_word(&mut self) -> String {
        const SYLLABLES: [&str; 12] = ["an", "ber", "co", "de", "ing", "ka", "lo", "mi", "ne", "pro", "st", "tion"];
        (0..=self.generate_number(4)).map(|_| SYLLABLES[self.generate_number(SYLLABLES.len())]).collect()
    }
}
