//! `-time-passes`: the wall time of each phase, one after another.

use std::time::{Duration, Instant};

use crate::diagnostics;

pub struct Timer {
    /// The start time of the current phase; `None` if timing is disabled.
    start: Option<Instant>,
    phases: Vec<(String, Duration)>,
}

impl Timer {
    pub fn new(enabled: bool) -> Timer {
        Timer { start: enabled.then(Instant::now), phases: Vec::new() }
    }

    /// Ends the current phase, and adds its time to the total for `name`.
    pub fn lap(&mut self, name: &str) {
        let Some(start) = &mut self.start else { return };
        let time = start.elapsed();
        *start += time;
        match self.phases.iter_mut().find(|phase| phase.0 == name) {
            Some(phase) => phase.1 += time,
            None => self.phases.push((name.to_owned(), time)),
        }
    }

    pub fn print(&self) {
        if self.start.is_some() {
            let total: Duration = self.phases.iter().map(|phase| phase.1).sum();
            let row = |name: &str, time: Duration| {
                format!("{:12.3} ms {:5.1}%  {name}\n", time.as_secs_f64() * 1e3, 100.0 * time.div_duration_f64(total))
            };
            let rows: String = self.phases.iter().map(|(name, time)| row(name, *time)).collect();
            diagnostics::print(format!("Wall time:\n{rows}{}", row("total", total)));
        }
    }
}
