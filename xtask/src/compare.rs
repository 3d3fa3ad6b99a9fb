//! Compares printed IR, ignoring insignificant differences.

use std::collections::HashMap;

use anyhow::{Context, Result};

use crate::process::ensure_same;

/// Compares two printed modules, ignoring their first lines, which name the files, and the order in `; preds =`.
pub fn ensure_same_module(expected: &[u8], actual: &[u8]) -> Result<()> {
    if skip_first_line(expected) == skip_first_line(actual) {
        return Ok(());
    }
    let [expected, actual] = [expected, actual].map(|text| {
        let mut result = String::from("\n");
        for line in String::from_utf8_lossy(skip_first_line(text)).lines() {
            let (label, list) =
                line.split_at(line.find("; preds = ").map_or(line.len(), |offset| offset + "; preds = ".len()));
            let mut predecessors: Vec<_> = list.split(", ").collect();
            predecessors.sort_unstable();
            result.extend([label, &predecessors.join(", "), "\n"]);
        }
        result
    });
    ensure_same(expected.as_bytes(), actual.as_bytes())
}

fn skip_first_line(text: &[u8]) -> &[u8] {
    text.splitn(2, |&byte| byte == b'\n').nth(1).unwrap_or_default()
}

/// Compares the functions of two printed modules, and returns the function count.
///
/// Ignores local names, the numbers of nodes and attribute groups, and the copies that `arm-isolate-cmpxchg` inserts.
/// On 32-bit PowerPC, the leading barrier of a `cmpxchg` may precede its reservation, as e500 requires, or follow it,
/// as in LLVM. The C ABI's extension attributes on atomic library calls are ignored, since LLVM omits them.
pub fn ensure_same_functions(expected: &[u8], actual: &[u8]) -> Result<usize> {
    let [expected, actual] = [expected, actual].map(String::from_utf8_lossy);
    let (expected_module, actual_module) = (PrintedModule::new(&expected), PrintedModule::new(&actual));
    anyhow::ensure!(
        expected_module.functions.len() == actual_module.functions.len(),
        "expected {} functions, found {}",
        expected_module.functions.len(),
        actual_module.functions.len()
    );
    for (expected_function, actual_function) in expected_module
        .functions
        .iter()
        .zip(&actual_module.functions)
        .filter(|(expected_function, actual_function)| expected_function != actual_function)
    {
        ensure_same(
            expected_module.normalize_function(expected_function).as_bytes(),
            actual_module.normalize_function(actual_function).as_bytes(),
        )
        .with_context(|| format!("in `define {}`", expected_function.lines().next().unwrap_or_default()))?;
    }
    Ok(expected_module.functions.len())
}

struct PrintedModule<'a> {
    functions: Vec<&'a str>,
    /// Maps each attribute group, such as `#1`, to its contents, and each type name to itself.
    substitutions: HashMap<&'a str, &'a str>,
    is_powerpc_32: bool,
}

impl<'a> PrintedModule<'a> {
    fn new(text: &'a str) -> Self {
        let functions = text.split("\ndefine ").skip(1).filter_map(|rest| Some(rest.split_once("\n}")?.0)).collect();
        let definition = |line: &'a str| match line.strip_prefix("attributes ") {
            Some(group) => group.split_once(" = "),
            None => line.strip_prefix('%').and(line.split_once(" = type ")).map(|(name, _)| (name, name)),
        };
        let is_powerpc_32 = text.contains("\ntarget triple = \"powerpc-");
        Self { functions, substitutions: text.lines().filter_map(definition).collect(), is_powerpc_32 }
    }

    fn normalize_function(&self, function: &str) -> String {
        let mut numbers = HashMap::new();
        let mut result = String::new();
        let function = &remove_isolating_copies(function);
        let lines = if self.is_powerpc_32 { sink_leading_barriers(function) } else { function.lines().collect() };
        for (index, line) in lines.into_iter().enumerate() {
            let is_label = index > 0 && !line.is_empty() && !line.starts_with(' ');
            let line = if is_label { format!("%{}", &line[..compute_name_length(line)]) } else { line.to_owned() };
            let line = remove_library_extensions(line);
            let mut rest = line.as_str();
            while let Some(offset) = rest.find(['%', '!', '#']) {
                let (name, after) = rest[offset..].split_at(1 + compute_name_length(&rest[offset + 1..]));
                result += &rest[..offset];
                if let Some(replacement) = self.substitutions.get(name) {
                    result += replacement;
                } else if name.starts_with('%') || name[1..].parse::<u32>().is_ok() {
                    let next = numbers.len();
                    result += &format!("{}{}", &name[..1], numbers.entry(name.to_owned()).or_insert(next));
                } else {
                    result += name;
                }
                rest = after;
            }
            result.extend([rest, "\n"]);
        }
        result
    }
}

/// Returns `function` without the copies of `arm-isolate-cmpxchg`. Each is used only by the instruction after it.
fn remove_isolating_copies(function: &str) -> String {
    let (mut lines, mut result) = (function.lines(), String::new());
    while let Some(line) = lines.next() {
        let copy = line.split_once(r#" asm "", "=r,0"("#).and_then(|(call, arguments)| {
            let source = arguments.split_once(')')?.0.split_once(' ')?.1;
            Some((call.split_whitespace().next()?, source))
        });
        match copy {
            Some((name, source)) => {
                result += &lines.next().unwrap_or_default().replace(&format!(" {name},"), &format!(" {source},"));
            }
            None => result += line,
        }
        result.push('\n');
    }
    result
}

fn remove_library_extensions(line: String) -> String {
    match line.contains("@__atomic_") || line.contains("@\"#__atomic_") {
        true => line.replace(" zeroext ", " ").replace(" signext ", " "),
        false => line,
    }
}

/// Returns the lines of `function`, with the PowerPC barriers that directly precede an expanded `cmpxchg` moved into
/// its block `cmpxchg.fencedstore`.
fn sink_leading_barriers(function: &str) -> Vec<&str> {
    let is_barrier = |line: &&&str| line.contains("@llvm.ppc.lwsync()") || line.contains("@llvm.ppc.sync()");
    let (mut lines, mut barriers) = (Vec::new(), Vec::new());
    for line in function.lines() {
        if line.starts_with("  br label %cmpxchg.start") {
            let barrier_count = lines.iter().rev().take_while(is_barrier).count();
            barriers.extend(lines.drain(lines.len() - barrier_count..));
        }
        lines.push(line);
        if line.starts_with("cmpxchg.fencedstore") {
            lines.append(&mut barriers);
        }
    }
    lines
}

fn compute_name_length(text: &str) -> usize {
    match text.strip_prefix('"') {
        Some(quoted) => quoted.find('"').map_or(text.len(), |end| end + 2),
        None => text.find(|next: char| !next.is_ascii_alphanumeric() && !"-$._".contains(next)).unwrap_or(text.len()),
    }
}

#[cfg(test)]
mod tests {
    use super::{ensure_same_functions, ensure_same_module};

    #[test]
    fn only_predecessor_order_is_ignored() {
        assert!(ensure_same_module(b"; a\nb: ; preds = %x, %y\n", b"; b\nb: ; preds = %y, %x\n").is_ok());
        assert!(ensure_same_module(b"; a\nb: ; preds = %x, %y\n", b"; a\nb: ; preds = %x, %z\n").is_err());
    }

    #[test]
    fn leading_barrier_may_move_only_on_32_bit_powerpc() {
        let barrier = "  call void @llvm.ppc.lwsync()\n";
        let create_module = |arch: &str, early: &str, late: &str| {
            let body = format!("{early}  br label %cmpxchg.start\ncmpxchg.fencedstore:\n{late}  ret void");
            format!("\ntarget triple = \"{arch}-linux\"\ndefine void @f() {{\n{body}\n}}\n").into_bytes()
        };
        let is_same = |arch, early| {
            ensure_same_functions(&create_module(arch, "", barrier), &create_module(arch, early, "")).is_ok()
        };
        assert!(is_same("powerpc", barrier));
        assert!(!is_same("powerpc", ""));
        assert!(!is_same("powerpc64", barrier));
    }

    #[test]
    fn isolating_copy_is_equivalent_to_its_operand() {
        let create_module = |body: &str| format!("\ndefine void @f(i8 %a, i8 %b) {{\n{body}\n}}\n").into_bytes();
        let expected = create_module("  cmpxchg ptr null, i8 %a, i8 0");
        let is_same = |source| {
            let copy = format!(r#"  %1 = call i8 asm "", "=r,0"(i8 {source}) #0"#);
            ensure_same_functions(&expected, &create_module(&(copy + "\n  cmpxchg ptr null, i8 %1, i8 0"))).is_ok()
        };
        assert!(is_same("%a"));
        assert!(!is_same("%b"));
    }

    #[test]
    fn only_names_are_ignored() {
        let module = |body: &str| format!("\ndefine i8 @f(i8 %a, i8 %b) {{\n{body}\n}}\n").into_bytes();
        let first = module("x:\n  %c = sub i8 %a, %b\n  br label %x");
        assert!(ensure_same_functions(&first, &module("0:\n  %\"d e\" = sub i8 %a, %b\n  br label %0")).is_ok());
        assert!(ensure_same_functions(&first, &module("x:\n  %c = sub i8 %b, %a\n  br label %x")).is_err());
    }
}
