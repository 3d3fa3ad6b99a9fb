//! All functions of two instructions on `i3`, in which the second uses the first.

use super::expressions::{BINARY_OPERATIONS, PREDICATES};

const CONSTANTS: [&str; 5] = ["0", "1", "-1", "2", "-4"];

/// Returns each function as its result type and its body. The parameters are `i3 %a` and `i3 %b`.
pub fn enumerate_instruction_pairs() -> impl Iterator<Item = (&'static str, String)> {
    let add_flags = |(op, flags): (&str, &[&str])| {
        [""].iter().chain(flags).map(|flag| format!("{op} {flag}")).collect::<Vec<String>>()
    };
    let binary = BINARY_OPERATIONS.into_iter().flat_map(add_flags).map(|op| (op, "i3"));
    let comparisons =
        PREDICATES.iter().flat_map(|name| ["", "samesign "].map(|flag| (format!("icmp {flag}{name}"), "i1")));
    let operations: Vec<(String, &'static str)> = binary.chain(comparisons).collect();
    let list_insts = |operand: &str, others: &[&str]| -> Vec<(String, &'static str)> {
        let pairs = others.iter().chain(&CONSTANTS).flat_map(|&other| [[operand, other], [other, operand]]);
        let mut pairs: Vec<[&str; 2]> = pairs.collect();
        pairs.dedup();
        let format_all = |(op, ty): &(String, &'static str)| -> Vec<(String, &'static str)> {
            pairs.iter().map(|[left, right]| (format!("{op} i3 {left}, {right}"), *ty)).collect()
        };
        operations.iter().flat_map(format_all).collect()
    };
    let (firsts, integer_users) = (list_insts("%a", &["%b"]), list_insts("%first", &["%a", "%b", "%first"]));
    let arms = || ["%a", "%b"].into_iter().chain(CONSTANTS);
    let selects = arms().flat_map(|left| arms().map(move |right| format!("select i1 %first, i3 {left}, i3 {right}")));
    let extensions = ["zext", "sext"].map(|op| format!("{op} i1 %first to i3"));
    let boolean_users: Vec<(String, &'static str)> = selects.chain(extensions).map(|inst| (inst, "i3")).collect();
    firsts.into_iter().flat_map(move |(first, first_type)| {
        let users: &[(String, &'static str)] = if first_type == "i1" { &boolean_users } else { &integer_users };
        let format_body = |(second, ty): &(String, &'static str)| {
            (*ty, format!("  %first = {first}\n  %second = {second}\n  ret {ty} %second\n"))
        };
        users.iter().map(format_body).collect::<Vec<(&'static str, String)>>()
    })
}
