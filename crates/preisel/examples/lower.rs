//! Lowers a file with a profile of `./targets.toml`, and prints it.
//!
//!     cargo run --example lower -- firmware samples/tally.ll

use std::error::Error;
use std::{env, fs, io};

use preisel::{Pipeline, Profiles, Threads};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, profile, path] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: lower PROFILE FILE".into());
    };
    let profiles = Profiles::parse("targets.toml", fs::read("targets.toml")?)?;
    let pipeline = Pipeline::from_profile(profiles.get(profile)?)?;
    let mut module = pipeline.read(path, fs::read(path)?)?;
    pipeline.run(&mut module)?;
    preisel::write_text(&module, Threads::all(), &mut io::stdout())?;
    Ok(())
}
