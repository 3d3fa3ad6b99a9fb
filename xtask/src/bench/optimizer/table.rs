//! Prints measurements and their ratios as a Markdown table, with geometric means and the worst ratios.

use super::programs::Program;
use crate::bench::compute_geometric_mean;

/// One value of a row. In every column a lower value is better.
pub struct Cell {
    heading: String,
    value: f64,
    is_ratio: bool,
}

impl Cell {
    pub fn from_measurement(heading: impl Into<String>, value: f64) -> Cell {
        Cell { heading: heading.into(), value, is_ratio: false }
    }

    pub fn from_ratio(heading: impl Into<String>, value: f64) -> Cell {
        Cell { heading: heading.into(), value, is_ratio: true }
    }

    fn format_value(&self, value: f64) -> String {
        format!("{value:.*}", if self.is_ratio { 3 } else { 0 })
    }
}

pub struct Table {
    title: &'static str,
    rows: Vec<(&'static Program, Vec<Cell>)>,
}

impl Table {
    pub fn new(title: &'static str) -> Table {
        Table { title, rows: Vec::new() }
    }

    /// Prints and records a row. All rows must have the same columns.
    pub fn print_row(&mut self, program: &'static Program, cells: Vec<Cell>) {
        if self.rows.is_empty() {
            println!("\n### {}\n", self.title);
            print_line("Program", cells.iter().map(|cell| cell.heading.clone()));
            println!("|---|{}", "--:|".repeat(cells.len()));
        }
        let name = format!("{}{}", if program.is_untuned { "untuned/" } else { "" }, program.name);
        print_line(&name, cells.iter().map(|cell| cell.format_value(cell.value)));
        self.rows.push((program, cells));
    }

    /// Prints the geometric means and the worst ratios of all rows, and of the untuned ones.
    pub fn print_summary(&self) {
        let all: Vec<_> = self.rows.iter().collect();
        let untuned: Vec<_> = self.rows.iter().filter(|(program, _)| program.is_untuned).collect();
        let is_mixed = untuned.len() < all.len();
        for (suffix, rows) in [("", all)].into_iter().chain(is_mixed.then_some((", untuned only", untuned))) {
            let [(_, columns), _, ..] = rows[..] else { continue };
            let means = columns.iter().enumerate().map(|(index, column)| {
                column.format_value(compute_geometric_mean(&rows, |(_, cells)| cells[index].value))
            });
            print_line(&format!("**Geometric mean{suffix}**"), means);
            let maxima = columns.iter().enumerate().map(|(index, column)| {
                let maximum = rows.iter().map(|(_, cells)| cells[index].value).fold(0.0, f64::max);
                if column.is_ratio { column.format_value(maximum) } else { String::new() }
            });
            print_line(&format!("**Worst{suffix}**"), maxima);
        }
    }
}

fn print_line(name: &str, cells: impl Iterator<Item = String>) {
    println!("| {name} | {} |", cells.collect::<Vec<_>>().join(" | "));
}
