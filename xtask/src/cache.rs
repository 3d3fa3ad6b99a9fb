//! Build results that are reused between runs. A stamp file beside each records what it was built from.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::Path;

use anyhow::{Context, Result};

/// Returns whether the file `stamp_path` contains `stamp`, and all `outputs` exist.
pub fn is_current(stamp_path: &Path, stamp: &str, outputs: &[&Path]) -> bool {
    fs::read_to_string(stamp_path).is_ok_and(|actual| actual == stamp) && outputs.iter().all(|output| output.exists())
}

/// Calls `build`, which must write `outputs`, unless they are [current](is_current).
pub fn build_if_outdated(
    stamp_path: &Path,
    stamp: &str,
    outputs: &[&Path],
    build: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if is_current(stamp_path, stamp, outputs) {
        return Ok(());
    }
    let directory = stamp_path.parent().with_context(|| format!("{} has no parent directory", stamp_path.display()))?;
    fs::create_dir_all(directory)?;
    // The stamp is written last, so an interrupted build leaves none.
    if stamp_path.exists() {
        fs::remove_file(stamp_path)?;
    }
    build()?;
    Ok(fs::write(stamp_path, stamp)?)
}

/// Like [`build_if_outdated`] for the single file `output`, whose stamp file is `output` with `.stamp` appended.
pub fn build_file(output: &Path, stamp: &str, build: impl FnOnce() -> Result<()>) -> Result<()> {
    build_if_outdated(&output.with_added_extension("stamp"), stamp, &[output], build)
}

/// Returns the result of `compute`, which is cached in the file `output`.
pub fn get_or_compute(output: &Path, stamp: &str, compute: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    build_file(output, stamp, || Ok(fs::write(output, compute()?)?))?;
    Ok(fs::read(output)?)
}

/// Returns a hash of the contents of `files`, for use in a stamp.
pub fn compute_digest(files: impl IntoIterator<Item: AsRef<Path>>) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    for file in files {
        hasher.write(&fs::read(&file).with_context(|| format!("cannot read {}", file.as_ref().display()))?);
    }
    Ok(format!("{:016x}", hasher.finish()))
}
