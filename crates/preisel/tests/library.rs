//! Tests of the public library API.

use preisel::ir::{
    AttrList, BinaryOp, Builder, Editor, FunctionPass, OptionKind, Pass, PassError, PassInfo, PassOption, Place,
    Report, Subtarget, Target, TargetLowering, Triple, Type,
};
use preisel::transforms::GenericAtomics;
use preisel::{Backend, Pipeline, Profile, Profiles, Registry, Threads, Verify};

const TWO_FUNCTIONS: &str = "define i32 @f(i32 %x) {\n  ret i32 %x\n}\ndefine i8 @g(i8 %x) {\n  ret i8 %x\n}\n";

/// Runs a closure just before the end of each function's first block.
struct AtEnd<F>(F);

impl<F: Fn(&mut Builder<'_>) -> Result<(), PassError> + Send + Sync> FunctionPass for AtEnd<F> {
    fn name(&self) -> &str {
        "at-end"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Report) -> Result<bool, PassError> {
        let end = function.terminator(function.entry().unwrap()).unwrap();
        self.0(&mut function.builder_before(end)).map(|()| true)
    }
}

#[test]
fn invalid_built_function_is_an_error_without_panic() {
    let invalid_builds: [fn(&mut Builder<'_>); 6] = [
        |_| {},
        |b| _ = b.ret(None),
        |b| {
            let sum = b.binary(BinaryOp::Add, b.arg(0), b.module.const_int(Type::I64, 1));
            b.ret(Some(sum));
        },
        |b| {
            let call = b.call_function(b.id(), &[]);
            b.ret(Some(call.into()));
        },
        |b| {
            let detached_block = b.create_block();
            b.jump(detached_block);
        },
        |b| _ = b.branch(b.arg(0), b.block(), b.block()),
    ];
    for (index, build) in invalid_builds.into_iter().enumerate() {
        let mut module = preisel::new_module("a", "x86_64");
        let id = module.add_function("f", Type::I32, &[Type::I32]);
        module.edit(id, |function| {
            let entry = function.append_block("entry");
            build(&mut function.builder_at_end(entry));
        });
        let error = Pipeline::new("call-combine,load-pre").unwrap().run(&mut module).expect_err(&index.to_string());
        assert!(
            matches!(error.place, Place::Global(global) | Place::Inst(global, _) if global == id),
            "{index}: {error}"
        );
    }
}

#[test]
fn the_pass_that_breaks_the_module_is_named() {
    let mut pipeline = Pipeline::new("").unwrap();
    pipeline.verify = Verify::AfterEachPass;
    pipeline.add_function_pass(AtEnd(|b: &mut Builder<'_>| Ok(_ = b.unreachable()))).add("dce").unwrap();
    let error = pipeline.run(&mut preisel::read("a.ll", TWO_FUNCTIONS).unwrap()).unwrap_err();
    assert!(error.message.starts_with("the IR is invalid after at-end: "), "{error}");
}

#[test]
fn the_error_of_a_pass_can_be_located() {
    let mut pipeline = Pipeline::new("").unwrap();
    pipeline.add_function_pass(AtEnd(|b: &mut Builder<'_>| match b.ty(b.arg(0)) {
        Type::I8 => Err(PassError::new(Place::Inst(b.id(), b.last_inst(b.block()).unwrap()), "too narrow")),
        _ => Ok(()),
    }));
    let error = pipeline.run(&mut pipeline.read("a.ll", TWO_FUNCTIONS).unwrap()).unwrap_err();
    let error = pipeline.reader("a.ll").locate(TWO_FUNCTIONS.as_bytes(), error);
    assert_eq!(error.to_string(), "a.ll:5:3: too narrow (in function 'g')");
}

#[test]
fn custom_pass_output_is_independent_of_thread_count() {
    let text: String = (0..40_000).map(|n| format!("define void @f{n}() {{\n  ret void\n}}\n")).collect();
    let trace = |b: &mut Builder<'_>| {
        let name = [b"trace.", &b.global().name()[1..2]].concat();
        let signature = b.module.function_type(Type::VOID, &[]);
        let hook = b.declare_function(name, signature, AttrList::EMPTY);
        Ok(_ = b.call_function(hook, &[]))
    };
    let [one, four] = [1, 4].map(|threads| {
        let mut pipeline = Pipeline::new("").unwrap();
        pipeline.threads = Threads::new(threads);
        pipeline.add_function_pass(AtEnd(trace));
        let mut module = pipeline.read("a.ll", &text).unwrap();
        let worker = std::thread::spawn(move || pipeline.run(&mut module).map(|_| module));
        preisel::to_text(&worker.join().unwrap().unwrap())
    });
    assert!(one == four && one.ends_with("declare void @trace.8()\n\ndeclare void @trace.9()\n"));
}

#[test]
fn rejected_run_leaves_the_module_unchanged() {
    let mut profile = Profile::default();
    (profile.triple, profile.cpu) = (Some("mips".into()), Some("mips32".into()));
    profile.passes = vec!["dce,atomic-expand".into()];
    let mut module = preisel::read("a.ll", "define void @f() {\n  %unused = add i8 1, 1\n  ret void\n}").unwrap();
    let before = preisel::to_text(&module);
    Pipeline::from_profile(&profile).unwrap().run(&mut module).unwrap_err();
    assert_eq!(preisel::to_text(&module), before);
}

struct CustomTarget;

const STEP: PassOption =
    PassOption { name: "outside-step", summary: "", kind: OptionKind::Number { default: 1, min: 0, max: 9 } };

impl Target for CustomTarget {
    fn name(&self) -> &str {
        "outside"
    }

    fn accepts(&self, triple: &Triple) -> bool {
        triple.arch_name() == "mine"
    }

    fn lowering(&self, _: &Subtarget) -> Box<dyn TargetLowering> {
        Box::new(GenericAtomics { max_bits: 0, min_cas_bits: 8, native_rmw: Vec::new(), fences: false })
    }

    fn passes(&self) -> &[PassInfo] {
        &[PassInfo {
            name: "outside-add",
            summary: "",
            needs_target: true,
            options: &[STEP],
            create: |_, options| {
                let step = options.number(&STEP).into();
                Pass::Function(Box::new(AtEnd(move |b: &mut Builder<'_>| {
                    Ok(_ = b.binary_imm(BinaryOp::Add, b.arg(0), step))
                })))
            },
        }]
    }

    fn default_pipeline(&self) -> &[&str] {
        &["atomic-expand", "outside-add"]
    }
}

#[test]
fn custom_backend_has_passes_options_and_profiles() {
    let profiles = Profiles::parse("t.toml", "[profile.p]\ntriple = 'mine'\noptions.outside-step = 7").unwrap();
    let profile = profiles.get("p").unwrap();
    let error = Pipeline::from_profile(profile).unwrap_err();
    assert!(error.to_string().starts_with("t.toml:3:9: unknown option 'outside-step'"), "{error}");

    let mut registry = Registry::default();
    registry.add(Backend::new(CustomTarget));
    let pipeline = Pipeline::with_registry(profile, registry).unwrap();
    let mut module = pipeline.read("a.ll", TWO_FUNCTIONS).unwrap();
    assert_eq!(pipeline.run(&mut module), Ok(true));
    assert!(preisel::to_text(&module).contains("add i8 %x, 7"));
}

#[test]
fn a_profile_can_name_a_registered_backend() {
    let profiles = Profiles::parse("t.toml", "[profile.p]\ntriple = 'mine'\nbackend = 'outside'").unwrap();
    let profile = profiles.get("p").unwrap();
    let error = Pipeline::from_profile(profile).unwrap_err();
    assert_eq!(error.to_string(), "t.toml:3:11: 'outside' is not a backend for 'mine' (choices: generic)");

    let mut registry = Registry::default();
    registry.add(Backend::new(CustomTarget));
    let pipeline = Pipeline::with_registry(profile, registry).unwrap();
    let mut module = pipeline.read("a.ll", TWO_FUNCTIONS).unwrap();
    pipeline.run(&mut module).unwrap();
    assert!(preisel::to_text(&module).contains("add i8 %x, 1"));
}

#[test]
#[cfg(feature = "arm")]
fn a_custom_pass_is_followed_by_the_guard_of_the_target() {
    let text = "target triple = \"armv7\"\ndefine void @f(ptr %p) {\n  cmpxchg ptr %p, i8 -1, i8 0 seq_cst seq_cst\n  ret void\n}";
    let mut pipeline = Pipeline::new("").unwrap();
    pipeline.add_function_pass(AtEnd(|b: &mut Builder<'_>| Ok(_ = b.arg(0))));
    let mut module = pipeline.read("a.ll", text).unwrap();
    pipeline.run(&mut module).unwrap();
    assert!(preisel::to_text(&module).contains(r#"call i8 asm "", "=r,0"(i8 -1)"#));
}

#[test]
fn a_shared_feature_list_is_resolved_once_for_each_module() {
    let base = Subtarget::new(Triple::new("mine"));
    for features in ["+first", "+second"] {
        let define = |index| {
            format!(
                "define void @f{index}(ptr dereferenceable({index}) %p) \"k\"=\"{}\" \"target-features\"=\"{features}\" {{ ret void }}\n",
                index % 2
            )
        };
        let module = preisel::read("a.ll", (1..10).map(define).collect::<String>()).unwrap();
        let mut call_count = 0;
        for body in module.bodies() {
            let actual = base.derive_cached(&module, body.id(), |subtarget| {
                call_count += 1;
                subtarget.features.clone()
            });
            assert_eq!(actual.trim_end_matches(','), features);
        }
        assert_eq!(call_count, 1);
    }
}
