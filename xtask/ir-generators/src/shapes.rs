//! Generates modules that scale in one dimension. They have no triple, and exercise every pass.

/// A family of modules.
pub struct Shape {
    /// The dimension that scales.
    pub name: &'static str,
    /// A count that produces several hundred kilobytes.
    pub count: usize,
    write: fn(usize) -> String,
}

impl Shape {
    /// Generates the module of size `count`.
    pub fn generate_module(&self, count: usize) -> String {
        let text = (self.write)(count);
        // A data layout must precede every global.
        if text.contains("target datalayout") { text + DECLARATIONS } else { format!("{DECLARATIONS}{text}") }
    }
}

/// Returns the shape `name`. Panics if there is none.
pub fn get_shape(name: &str) -> &'static Shape {
    ALL.iter().find(|shape| shape.name == name).unwrap_or_else(|| panic!("no shape is named '{name}'"))
}

/// Every shape.
pub const ALL: &[Shape] = &[
    Shape { name: "functions", count: 4_000, write: write_functions },
    Shape { name: "instructions", count: 4_000, write: write_instructions },
    Shape { name: "blocks", count: 10_000, write: write_blocks },
    Shape { name: "diamonds", count: 3_000, write: write_diamonds },
    Shape { name: "early-exits", count: 5_000, write: write_early_exits },
    Shape { name: "loops", count: 3_000, write: write_loops },
    Shape { name: "nested-loops", count: 3_000, write: write_nested_loops },
    // Even at a tenth of this count, the nest must exceed load-pre's search depth; below it, cost grows with depth.
    Shape { name: "divergent-nest", count: 20_000, write: write_divergent_nest },
    Shape { name: "entries-of-a-nest", count: 3_000, write: write_entries_of_a_nest },
    Shape { name: "convergence-tokens", count: 3_000, write: write_convergence_tokens },
    Shape { name: "cases", count: 10_000, write: write_cases },
    Shape { name: "edges-to-one-block", count: 20_000, write: write_edges_to_one_block },
    Shape { name: "phis", count: 8_000, write: write_phis },
    Shape { name: "uses", count: 8_000, write: write_uses },
    Shape { name: "operands-in-a-chain", count: 8_000, write: write_operands_in_a_chain },
    Shape { name: "insertions", count: 3_000, write: write_insertions },
    Shape { name: "arguments", count: 20_000, write: write_arguments },
    Shape { name: "allocations", count: 3_000, write: write_allocations },
    Shape { name: "assumptions", count: 5_000, write: write_assumptions },
    Shape { name: "assumed-bundles", count: 5_000, write: write_assumed_bundles },
    Shape { name: "atomics", count: 300, write: write_atomics },
    Shape { name: "atomics-in-one-block", count: 4_000, write: write_atomics_in_one_block },
    Shape { name: "thread-locals", count: 4_000, write: write_thread_locals },
    Shape { name: "globals", count: 20_000, write: write_globals },
    Shape { name: "data", count: 100_000, write: write_data },
    Shape { name: "types", count: 10_000, write: write_types },
    Shape { name: "attachments", count: 20_000, write: write_attachments },
    Shape { name: "shared-lists", count: 2_000, write: write_shared_lists },
    Shape { name: "linked-nodes", count: 50_000, write: write_linked_nodes },
    Shape { name: "nodes-in-a-cycle", count: 50_000, write: write_nodes_in_a_cycle },
    Shape { name: "inlined-locations", count: 5_000, write: write_inlined_locations },
    Shape { name: "variables-in-nested-scopes", count: 5_000, write: write_variables_in_nested_scopes },
    Shape { name: "intrinsics-on-unnamed-structs", count: 5_000, write: write_intrinsics_on_unnamed_structs },
    Shape { name: "shared-attribute-group", count: 3_000, write: write_shared_attribute_group },
    Shape { name: "shared-feature-string", count: 3_000, write: write_shared_feature_string },
    Shape { name: "long-data-layout", count: 5_000, write: write_long_data_layout },
];

const DECLARATIONS: &str = "@local = thread_local global i32 0
declare void @sink(...)
declare noalias ptr @malloc(i64) allockind(\"alloc,uninitialized\") allocsize(0) \"alloc-family\"=\"malloc\"
declare void @free(ptr allocptr) allockind(\"free\") \"alloc-family\"=\"malloc\"
";

/// The only `alloca` pointer type that AMDGPU accepts. The other targets accept it too.
const STACK_POINTER: &str = "ptr addrspace(5)";

/// Joins `item(i, i + 1)` for each `i` below `count`.
fn concat_indexed(count: usize, item: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|i| item(i, i + 1)).collect()
}

fn wrap_in_function(body: &str) -> String {
    format!("define i32 @f(ptr %p, ptr noalias %q, i32 %x0, i1 %c, <4 x i8> %v0) {{\nentry:\n{body}}}\n")
}

fn write_functions(count: usize) -> String {
    concat_indexed(count, |i, j| {
        format!(
            "define i32 @f{i}(ptr %p) {{\n  %a = load atomic i32, ptr %p acquire, align 4
  %b = call i32 @f{}(ptr %p)\n  %c = add i32 %a, %b\n  ret i32 %c\n}}\n",
            j % count
        )
    })
}

fn write_instructions(count: usize) -> String {
    let body = concat_indexed(count, |i, j| {
        format!(
            "  %p{i} = getelementptr i32, ptr %p, i32 {i}\n  %a{i} = load i32, ptr %p{i}
  %b{i} = call i32 @llvm.smax.i32(i32 %a{i}, i32 %x{i})\n  store i32 %b{i}, ptr %p{i}
  %c{i} = load i32, ptr %p{i}\n  %x{j} = add i32 %c{i}, {i}\n"
        )
    });
    wrap_in_function(&format!("{body}  ret i32 %x{count}\n"))
}

fn write_blocks(count: usize) -> String {
    let body = concat_indexed(count, |i, j| {
        format!("  br label %b{i}\nb{i}:\n  %a{i} = load i32, ptr %p\n  %x{j} = mul i32 %a{i}, %x{i}\n")
    });
    wrap_in_function(&format!("{body}  ret i32 %x{count}\n"))
}

fn write_diamonds(count: usize) -> String {
    let body = concat_indexed(count, |i, j| {
        format!(
            "  %c{i} = icmp ult i32 %x{i}, {j}\n  br i1 %c{i}, label %l{i}, label %r{i}
l{i}:\n  store i32 %x{i}, ptr %p\n  %w{i} = add <4 x i8> %v{i}, %v0\n  br label %m{i}\nr{i}:\n  br label %m{i}
m{i}:\n  %p{i} = phi ptr [ %p, %l{i} ], [ %q, %r{i} ]\n  %v{j} = phi <4 x i8> [ %w{i}, %l{i} ], [ %v{i}, %r{i} ]
  %x{j} = load i32, ptr %p{i}\n"
        )
    });
    wrap_in_function(&format!("{body}  store <4 x i8> %v{count}, ptr %q\n  ret i32 %x{count}\n"))
}

fn write_early_exits(count: usize) -> String {
    let body = concat_indexed(count, |i, _| {
        format!(
            "  br label %b{i}\nb{i}:\n  %a{i} = load i32, ptr %p\n  %c{i} = icmp eq i32 %a{i}, {i}
  br i1 %c{i}, label %exit, label %n{i}\nn{i}:\n  store i32 %a{i}, ptr %q\n"
        )
    });
    let entries = concat_indexed(count, |i, _| format!(", [ %a{i}, %b{i} ]"));
    wrap_in_function(&format!(
        "{body}  br label %exit\nexit:\n  %r = phi i32 [ 0, %n{} ]{entries}\n  ret i32 %r\n",
        count - 1
    ))
}

fn write_loops(count: usize) -> String {
    let body = concat_indexed(count, |i, j| {
        format!(
            "b{i}:\n  br label %l{i}\nl{i}:\n  %i{i} = phi i32 [ %x{i}, %b{i} ], [ %x{j}, %l{i} ]
  %a{i} = load i32, ptr %p\n  %x{j} = add i32 %i{i}, %a{i}\n  store i32 %x{j}, ptr %q
  %c{i} = icmp ult i32 %x{j}, {i}\n  br i1 %c{i}, label %l{i}, label %b{j}\n"
        )
    });
    wrap_in_function(&format!("  br label %b0\n{body}b{count}:\n  ret i32 %x{count}\n"))
}

fn write_nested_loops(count: usize) -> String {
    let heads = concat_indexed(count, |i, j| {
        format!("  br label %h{i}\nh{i}:\n  %a{i} = load i32, ptr %p\n  %x{j} = add i32 %a{i}, %x{i}\n")
    });
    let latches = concat_indexed(count, |i, _| {
        format!("  store i32 %x{}, ptr %q\n  br i1 %c, label %h{}, label %e{i}\ne{i}:\n", count - i, count - 1 - i)
    });
    wrap_in_function(&format!("{heads}{latches}  ret i32 %x{count}\n"))
}

/// A loop nest with divergent exits, all of whose values are used after the outermost loop.
fn write_divergent_nest(count: usize) -> String {
    let depth = count.div_ceil(20);
    let heads = concat_indexed(depth, |i, _| format!("  br label %h{i}\nh{i}:\n"));
    let body = concat_indexed(count, |i, _| format!("  %a{i} = load i8, ptr addrspace(4) null\n"));
    let latches = concat_indexed(depth, |i, j| format!("  br i1 %c, label %h{}, label %e{i}\ne{i}:\n", depth - j));
    let uses = concat_indexed(count, |i, _| format!("  store i8 %a{i}, ptr %p\n"));
    wrap_in_function(&format!("{heads}{body}{latches}{uses}  ret i32 0\n"))
}

/// An irreducible nest: each block branches to both neighbours, and is an entry.
fn write_entries_of_a_nest(count: usize) -> String {
    let table = concat_indexed(count, |i, _| format!("    i32 {i}, label %b{i}\n"));
    let body = concat_indexed(count, |i, j| {
        format!(
            "b{i}:\n  %a{i} = load i8, ptr addrspace(4) null\n  store i8 %a{i}, ptr %p\n  br i1 %c, label %b{j}, label %b{}\n",
            i.saturating_sub(1)
        )
    });
    wrap_in_function(&format!("  switch i32 %x0, label %b0 [\n{table}  ]\n{body}b{count}:\n  ret i32 0\n"))
}

fn write_convergence_tokens(count: usize) -> String {
    let body = concat_indexed(count, |i, _| {
        format!(
            "  %t{i} = call token @llvm.experimental.convergence.anchor()
  call void (...) @sink() convergent [ \"convergencectrl\"(token %t{i}) ]\n  br i1 %c, label %b{i}, label %exit\nb{i}:\n"
        )
    });
    wrap_in_function(&format!("{body}  br label %exit\nexit:\n  ret i32 0\n"))
}

fn write_cases(count: usize) -> String {
    let table = concat_indexed(count, |i, _| format!("    i32 {i}, label %b{i}\n"));
    let arms = concat_indexed(count, |i, _| format!("b{i}:\n  store i32 {i}, ptr %p\n  br label %exit\n"));
    let entries = concat_indexed(count, |i, _| format!(", [ %p, %b{i} ]"));
    wrap_in_function(&format!(
        "  switch i32 %x0, label %exit [\n{table}  ]\n{arms}exit:\n  %r = phi ptr [ %q, %entry ]{entries}
  %x = load i32, ptr %r\n  ret i32 %x\n"
    ))
}

fn write_edges_to_one_block(count: usize) -> String {
    let table = concat_indexed(count, |i, _| format!("    i32 {i}, label %exit\n"));
    let entries = ", [ %a, %entry ]".repeat(count);
    wrap_in_function(&format!(
        "  %a = atomicrmw nand ptr %p, i32 1 seq_cst\n  switch i32 %x0, label %other [\n{table}  ]
other:\n  store i32 1, ptr %q\n  br label %exit\nexit:\n  %r = phi i32 [ 0, %other ]{entries}
  %b = load i32, ptr %q\n  %x = add i32 %r, %b\n  ret i32 %x\n"
    ))
}

fn write_phis(count: usize) -> String {
    let body = concat_indexed(count, |i, j| {
        format!("  %v{j} = phi <4 x i8> [ %v0, %entry ], [ %v{}, %loop ]\n", (i + count - 1) % count + 1)
    });
    wrap_in_function(&format!(
        "  br label %loop\nloop:\n{body}  store <4 x i8> %v{count}, ptr %p\n  br i1 %c, label %loop, label %exit
exit:\n  ret i32 0\n"
    ))
}

fn write_uses(count: usize) -> String {
    let body = concat_indexed(count, |i, j| {
        format!(
            "  call void @llvm.memcpy.p5.p0.i32({STACK_POINTER} %a, ptr %p, i32 4, i1 false)\n  %a{i} = load i32, {STACK_POINTER} %a
  store i32 %a{i}, ptr @local\n  %x{j} = xor i32 %x{i}, %a{i}\n"
        )
    });
    wrap_in_function(&format!("  %a = alloca i32, addrspace(5)\n{body}  ret i32 %x{count}\n"))
}

fn write_operands_in_a_chain(count: usize) -> String {
    let body = concat_indexed(count, |i, j| {
        format!(
            "  %x{j} = call i32 @llvm.bswap.i32(i32 %x{i})\n  %p{j} = getelementptr inbounds i8, ptr %p{i}, i32 4
  store i32 %x{j}, ptr %p{j}\n  %dead{j} = add i32 %dead{i}, %x{j}\n"
        )
    });
    wrap_in_function(&format!("  %p0 = load ptr, ptr %p\n  %dead0 = load i32, ptr %p0\n{body}  ret i32 %x{count}\n"))
}

/// Folding each step would make a new constant of the whole length.
fn write_insertions(count: usize) -> String {
    let (array, vector) = (format!("[{} x i32]", 4 * count), format!("<{} x i32>", 4 * count));
    let body = concat_indexed(count, |i, j| {
        format!(
            "  %a{j} = insertvalue {array} %a{i}, i32 {i}, {j}\n  %b{j} = insertelement {vector} %b{i}, i32 {i}, i32 {j}\n"
        )
    });
    wrap_in_function(&format!(
        "  %a0 = insertvalue {array} poison, i32 0, 0\n  %b0 = insertelement {vector} poison, i32 0, i32 0
{body}  store {array} %a{count}, ptr %p\n  store {vector} %b{count}, ptr %q\n  ret i32 0\n"
    ))
}

fn write_arguments(count: usize) -> String {
    let list = concat_indexed(count, |i, _| format!(", ptr noundef %a{i}"));
    format!("define void @f(i32 %x{list}) {{\n  call void (...) @sink(i32 %x{list})\n  ret void\n}}\n")
}

fn write_allocations(count: usize) -> String {
    let body = concat_indexed(count, |i, _| {
        format!(
            "  %s{i} = call {STACK_POINTER} @llvm.stacksave.p5()\n  %a{i} = alloca i32, addrspace(5)
  call void @llvm.lifetime.start.p5({STACK_POINTER} %a{i})
  %m{i} = call ptr @malloc(i64 4)\n  store i32 {i}, ptr %m{i}\n  call void @free(ptr %m{i})
  call void @llvm.lifetime.end.p5({STACK_POINTER} %a{i})\n  call void @llvm.stackrestore.p5({STACK_POINTER} %s{i})\n"
        )
    });
    wrap_in_function(&format!("{body}  ret i32 0\n"))
}

fn write_assumptions(count: usize) -> String {
    let body = concat_indexed(count, |i, j| {
        format!(
            "  %c{i} = icmp ne i32 %x0, {j}\n  call void @llvm.assume(i1 %c{i})
  %a{i} = call i32 @llvm.ctlz.i32(i32 %x0, i1 false)\n  call void (...) @sink(i32 %a{i}, ptr %p)\n"
        )
    });
    wrap_in_function(&format!("{body}  ret i32 0\n"))
}

fn write_assumed_bundles(count: usize) -> String {
    let loads = concat_indexed(count, |i, _| format!("  %a{i} = load volatile ptr, ptr %p\n"));
    let bundles = concat_indexed(count, |i, _| format!(", \"nonnull\"(ptr %a{i})"));
    let tests = concat_indexed(count, |i, _| format!("  %c{i} = icmp eq ptr %a{i}, null\n  store i1 %c{i}, ptr %q\n"));
    wrap_in_function(&format!(
        "{loads}  call void @llvm.assume(i1 true) [ \"nonnull\"(ptr %p){bundles} ]\n{tests}  ret i32 0\n"
    ))
}

fn write_atomics(count: usize) -> String {
    let group = concat_indexed(4, |i, _| {
        let ty = ["i8", "i16", "i32", "i64"][i];
        format!(
            "  %a{i} = atomicrmw nand ptr %p, {ty} 3 seq_cst\n  %b{i} = atomicrmw umax ptr %p, {ty} %a{i} acq_rel
  %c{i} = cmpxchg ptr %p, {ty} %a{i}, {ty} %b{i} seq_cst acquire\n  %d{i} = atomicrmw fadd ptr %p, float 1.0 monotonic
  store atomic {ty} %b{i}, ptr %p release, align 8\n"
        )
    });
    concat_indexed(count, |i, _| format!("define void @f{i}(ptr %p) {{\n{group}  ret void\n}}\n"))
}

fn write_atomics_in_one_block(count: usize) -> String {
    let body = concat_indexed(count, |i, j| format!("  %x{j} = atomicrmw nand ptr %p, i32 %x{i} seq_cst\n"));
    wrap_in_function(&format!("{body}  ret i32 %x{count}\n"))
}

fn write_thread_locals(count: usize) -> String {
    concat_indexed(count, |i, _| {
        format!(
            "@t{i} = thread_local global i32 {i}\ndefine i32 @f{i}() {{\n  %a = load i32, ptr @t{i}
  store i32 %a, ptr @local\n  ret i32 %a\n}}\n"
        )
    })
}

fn write_globals(count: usize) -> String {
    concat_indexed(count, |i, j| format!("@g{i} = global {{ ptr, i32 }} {{ ptr @g{}, i32 {i} }}\n", j % count))
}

fn write_data(count: usize) -> String {
    let scattered = |i: usize| (i as u32).wrapping_mul(2_654_435_761);
    let words = concat_indexed(count, |i, _| format!(", i32 {}", scattered(i) as i32));
    let floats = concat_indexed(count / 8, |i, _| format!(", double {}.5", scattered(i) >> 12));
    let bytes = concat_indexed(count, |i, _| format!("a\\{:02X}", scattered(i) >> 24));
    format!(
        "@words = constant [{} x i32] [i32 1{words}]\n@floats = constant [{} x double] [double 1.0{floats}]
@bytes = constant [{} x i8] c\"{bytes}\"\n",
        count + 1,
        count / 8 + 1,
        2 * count
    )
}

fn write_types(count: usize) -> String {
    concat_indexed(count, |i, j| format!("%t{i} = type {{ i32, [{j} x i8] }}\n@g{i} = global %t{i} zeroinitializer\n"))
}

fn write_attachments(count: usize) -> String {
    let list = concat_indexed(count, |i, _| format!(", !kind{i} !0"));
    wrap_in_function(&format!("  %a = load i32, ptr %p{list}\n  ret i32 %a\n")) + "!0 = !{}\n"
}

/// Every access references the same long lists of ranges and alias scopes.
fn write_shared_lists(count: usize) -> String {
    let body = concat_indexed(count, |i, _| {
        format!(
            "  %a{i} = load i32, ptr %p, !range !0, !alias.scope !1\n  %b{i} = call i32 @llvm.abs.i32(i32 %a{i}, i1 false)
  store i32 %b{i}, ptr @local, !noalias !1\n"
        )
    });
    let ranges = concat_indexed(count, |_, j| format!(", i32 {}, i32 {}", 4 * j, 4 * j + 1));
    let scopes = concat_indexed(count, |i, _| format!(", !{{!\"s{i}\", !2}}"));
    wrap_in_function(&format!("{body}  ret i32 0\n"))
        + &format!("!0 = !{{i32 0, i32 1{ranges}}}\n!1 = !{{!{{!\"s\", !2}}{scopes}}}\n!2 = !{{!\"domain\"}}\n")
}

fn write_linked_nodes(count: usize) -> String {
    format!("!list = !{{!0}}\n{}!{count} = !{{}}\n", concat_indexed(count, |i, j| format!("!{i} = !{{!{j}}}\n")))
}

fn write_nodes_in_a_cycle(count: usize) -> String {
    format!("!list = !{{!0}}\n{}", concat_indexed(count, |i, j| format!("!{i} = !{{!{}, i32 {i}}}\n", j % count)))
}

/// Each location is inlined at the one before it, and each block is nested in the one before it.
fn write_inlined_locations(count: usize) -> String {
    let body = concat_indexed(count, |i, j| format!("  %x{j} = add i32 %x{i}, 1, !dbg !{}\n", 2 * i + 7));
    let nodes = concat_indexed(count, |i, _| {
        let (block, location) = (2 * i + 4, 2 * i + 5);
        format!(
            "!{0} = distinct !DILexicalBlock(scope: !{block}, file: !2, line: {i})
!{1} = distinct !DILocation(line: {i}, scope: !{0}, inlinedAt: !{location})\n",
            block + 2,
            location + 2
        )
    });
    wrap_with_debug_info(&format!("{body}  ret i32 %x{count}\n"), "", &nodes)
}

/// The debug info that rustc emits for a long sequence of `let` statements.
fn write_variables_in_nested_scopes(count: usize) -> String {
    let variables = concat_indexed(count, |i, _| format!(", !DILocalVariable(name: \"v\", scope: !{})", 2 * i + 6));
    let blocks =
        concat_indexed(count, |i, _| format!("!{} = distinct !DILexicalBlock(scope: !{})\n", 2 * i + 6, 2 * i + 4));
    wrap_with_debug_info("  ret i32 0\n", variables.trim_start_matches(','), &blocks)
}

/// Returns a function whose subprogram is `!4`, and in which `!5` is a location.
fn wrap_with_debug_info(body: &str, retained: &str, nodes: &str) -> String {
    format!(
        "define i32 @f(i32 %x0) !dbg !4 {{\n{body}}}
!llvm.module.flags = !{{!0}}\n!llvm.dbg.cu = !{{!1}}\n!0 = !{{i32 2, !\"Debug Info Version\", i32 3}}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: \"a.c\", directory: \"\")\n!3 = !DISubroutineType(types: !{{}})
!4 = distinct !DISubprogram(name: \"f\", file: !2, type: !3, spFlags: DISPFlagDefinition, unit: !1, retainedNodes: !{{{retained}}})
!5 = !DILocation(line: 1, scope: !4)\n{nodes}"
    )
}

/// The suffixes are in reverse order, so the reader renames every declaration.
fn write_intrinsics_on_unnamed_structs(count: usize) -> String {
    concat_indexed(count, |i, _| {
        format!("%{i} = type {{ i8 }}\ndeclare %{i} @llvm.ssa.copy.s_s.{}(%{i})\n", 2 * count - i)
    })
}

/// Returns functions and calls that share `attributes` and differ in their types and other attributes.
fn write_users_of_group(count: usize, attributes: &str) -> String {
    let functions = concat_indexed(count, |i, j| {
        format!(
            "define void @f{i}(ptr dereferenceable({j}) %p, i{j} %x) nounwind #0 align 4 {{
  call void @f{i}(ptr dereferenceable({j}) %p, i{j} %x) cold #0\n  ret void\n}}\n"
        )
    });
    format!("{functions}attributes #0 = {{ {attributes} }}\n")
}

fn write_shared_attribute_group(count: usize) -> String {
    let strings = concat_indexed(count, |i, _| format!(" \"key{i}\""));
    write_users_of_group(count, &format!("\"modular-format\"=\"printf,1,0,a,b\"{strings}"))
}

fn write_shared_feature_string(count: usize) -> String {
    write_users_of_group(count, &format!("\"target-features\"=\"+a{}\"", ",+a,-a".repeat(4 * count)))
}

fn write_long_data_layout(count: usize) -> String {
    let layout = concat_indexed(count, |i, j| format!("-p{j}(space{j}):64:64-i{0}:64-v{0}:64", 64 + count - i));
    let variables = concat_indexed(count, |_, j| format!("@g{j} = addrspace(\"space{j}\") global i8 0\n"));
    let loads = concat_indexed(count, |_, j| {
        format!("  load ptr addrspace({j}), ptr %p\n  load i{}, ptr %p\n  load <{j} x i1>, ptr %p\n", 64 + j)
    });
    format!("\ntarget datalayout = \"e-A5{layout}\"\n{variables}{}", wrap_in_function(&format!("{loads}  ret i32 0\n")))
}
