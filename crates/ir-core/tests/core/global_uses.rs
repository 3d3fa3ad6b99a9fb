//! A global has no use list, but its uses in a function can be found and replaced.

use preisel_ir_core::{Access, Align, Editor, Inst, Module, Type, Use, Value};

/// Calls `test` with three globals, and with the stores `a -> a`, `b -> a` and `{c} -> b`.
fn with_stores(test: impl FnOnce(&mut Editor<'_>, [Value; 3], [Inst; 3])) {
    let mut module = Module::new("");
    let [a, b, c] = ["a", "b", "c"].map(|name| Value::from(module.add_variable(name, Value::TRUE)));
    let id = module.add_function("f", Type::VOID, &[Type::PTR]);
    module.edit(id, |editor| {
        let (entry, nested) = (editor.append_block(""), wrap_in_struct(editor.module, c));
        let mut builder = editor.builder_at_end(entry);
        let access = Access::plain(Align::at_least(1));
        let stores = [(a, a), (b, a), (nested, b)].map(|(value, address)| builder.store(value, address, access));
        builder.ret(None);
        test(editor, [a, b, c], stores);
    });
}

fn wrap_in_struct(module: &Module, pointer: Value) -> Value {
    module.const_aggregate(module.struct_type(&[Type::PTR]), &[pointer])
}

#[test]
fn the_uses_of_a_global_are_listed_newest_first() {
    with_stores(|editor, [a, b, c], stores| {
        let expected = [(1, 1), (0, 1), (0, 0)].map(|(store, index)| Use { user: stores[store], index });
        assert_eq!(Vec::from_iter(editor.uses(a)), expected);
        assert!(editor.is_used(c) && editor.uses(c).next().is_none());
        editor.erase(stores[2]);
        assert_eq!(editor.only_use(b), Some(Use { user: stores[1], index: 0 }));
        assert!(!editor.is_used(c));
    });
}

#[test]
fn a_global_is_replaced_inside_constants_until_a_roll_back() {
    with_stores(|editor, [a, b, c], stores| {
        let (mark, argument) = (editor.mark(), editor.arg(0));
        editor.replace_all_uses_with(a, argument);
        editor.replace_all_uses_with(c, b);
        assert_eq!((editor.uses(argument).count(), editor.is_used(a), editor.is_used(c)), (3, false, false));
        assert_eq!(editor.operand(stores[2], 0), wrap_in_struct(editor.module, b));
        editor.roll_back(mark);
        assert_eq!((editor.uses(a).count(), editor.is_used(argument), editor.is_used(c)), (3, false, true));
    });
}
