//! Many calls through one trampoline take linear time.

use std::time::{Duration, Instant};

use ir_core::Report;
use preisel_transforms_generic::CallCombine;

use crate::parse;

/// Returns the shortest of three runs of `call-combine` on `call_count` calls, which each adjust the same trampoline.
fn measure_time(call_count: usize) -> Duration {
    let format_call = |index| format!("%f{index} = call ptr @llvm.adjust.trampoline(ptr %t)\ncall void %f{index}()\n");
    let calls: String = (0..call_count).map(format_call).collect();
    let text = format!(
        "declare void @nested(ptr nest)
         define void @f(ptr %chain) {{
           %t = alloca [32 x i8]
           call void @llvm.init.trampoline(ptr %t, ptr @nested, ptr %chain)
           {calls}
           ret void
         }}"
    );
    let run_once = |_| {
        let mut module = parse(&text);
        let start = Instant::now();
        crate::run_pass(&mut module, &CallCombine::default(), &mut Report::default());
        start.elapsed()
    };
    (0..3).map(run_once).min().unwrap()
}

#[test]
fn time_is_linear_in_the_number_of_calls() {
    // With 32 times the calls, quadratic time would be 1,024 times as long.
    let (short_time, long_time) = (measure_time(300), measure_time(32 * 300));
    assert!(long_time < 300 * short_time, "{short_time:?} grew to {long_time:?}");
}
