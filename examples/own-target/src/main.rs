//! Lowers a small module with the backend of this crate.

use preisel::{Error, Pipeline, Profile, Registry};

const MODULE: &str = r#"
target triple = "hexagon-unknown-linux-musl"

define i32 @bump(ptr %counter, i32 %step) {
  %amount = call i32 @llvm.hexagon.A2.add(i32 %step, i32 1)
  %old = atomicrmw add ptr %counter, i32 %amount seq_cst
  ret i32 %old
}
"#;

fn lower(text: &str) -> Result<String, Error> {
    let mut registry = Registry::default();
    registry.add(own_target::backend());
    let mut pipeline = Pipeline::with_registry(&Profile::default(), registry)?;
    pipeline.add("default")?;

    let mut module = pipeline.read("bump.ll", text)?;
    pipeline.run(&mut module)?;
    Ok(preisel::to_text(&module))
}

fn main() -> Result<(), Error> {
    print!("{}", lower(MODULE)?);
    Ok(())
}
