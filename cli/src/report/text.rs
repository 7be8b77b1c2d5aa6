//! The report as text.

use indexmap::IndexMap;

use super::measure::{Kernel, Measured};
use crate::assembly::Cost;

type Figure = fn(&Cost) -> Option<u64>;

const GENERIC: Figure = |cost| Some(cost.generic_accesses);
const STACK: Figure = |cost| Some(cost.stack_bytes);
const COLUMNS: [(&str, Figure); 4] = [
    ("generic accesses", GENERIC),
    ("stack bytes", STACK),
    ("hidden arguments", |cost| cost.hidden_arguments),
    ("registers", |cost| cost.registers),
];

/// In a file with more kernels than this, those with nothing to show share one line.
const MANY_KERNELS: usize = 20;

/// The width that advice is wrapped to.
const WIDTH: usize = 100;

pub fn render(units: &[Measured]) -> String {
    let mut paragraphs = Vec::new();
    for unit in units {
        let notes = unit.notes.iter().map(|note| wrap(&format!("note: {note}"), "  "));
        paragraphs.push([format!("{} ({})", unit.file, unit.arch)].into_iter().chain(notes).collect());
        paragraphs.push(kernel_lines(&unit.kernels));
        if !unit.remaining.is_empty() {
            paragraphs.push(remaining(unit));
        }
    }
    let entries = units.iter().flat_map(|unit| &unit.remaining);
    let advice: IndexMap<_, _> = entries.filter_map(|entry| Some((&entry.cause, entry.advice?))).collect();
    if !advice.is_empty() {
        let lines = advice.iter().map(|(cause, advice)| wrap(&format!("[{cause}] {advice}"), "  "));
        paragraphs.push(["What you could change:".to_owned()].into_iter().chain(lines).collect());
    }
    let kernels: Vec<_> = units.iter().flat_map(|unit| &unit.kernels).collect();
    if kernels.len() > 1 {
        let (generic, stack) = (change(&kernels, GENERIC), change(&kernels, STACK));
        paragraphs.push(vec![format!("{} kernels: generic accesses {generic}, stack bytes {stack}", kernels.len())]);
    }
    paragraphs.iter().map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

fn kernel_lines(kernels: &[Kernel]) -> Vec<String> {
    let is_quiet = |kernel: &&Kernel| {
        let Cost { generic_accesses, stack_bytes, .. } = kernel.after;
        kernels.len() > MANY_KERNELS && generic_accesses + stack_bytes == 0 && kernel.before == Some(kernel.after)
    };
    let (quiet, shown): (Vec<_>, Vec<_>) = kernels.iter().partition(is_quiet);
    let mut lines = if shown.is_empty() { Vec::new() } else { table(&shown) };
    if kernels.is_empty() {
        lines.push("  no kernels".to_owned());
    } else if !quiet.is_empty() {
        lines.push(format!(
            "  {} of {} kernels: unchanged, with no generic access and no stack",
            quiet.len(),
            kernels.len()
        ));
    }
    lines
}

/// The name comes last, as a template's can fill many lines.
fn table(kernels: &[&Kernel]) -> Vec<String> {
    let mut lines = vec![String::new(); kernels.len() + 1];
    for (heading, figure) in COLUMNS.into_iter().filter(|(_, figure)| figure(&kernels[0].after).is_some()) {
        let cells = kernels.iter().map(|kernel| change(&[kernel], figure));
        let cells: Vec<_> = [heading.to_owned()].into_iter().chain(cells).collect();
        let width = cells.iter().map(String::len).max().unwrap_or(0);
        for (line, cell) in lines.iter_mut().zip(cells) {
            line.push_str(&format!("  {cell:>width$}"));
        }
    }
    let names = ["kernel"].into_iter().chain(kernels.iter().map(|kernel| kernel.name.as_str()));
    lines.iter().zip(names).map(|(line, name)| format!("{line}  {name}")).collect()
}

/// The sum of a figure over some kernels, before and after.
fn change(kernels: &[&Kernel], figure: Figure) -> String {
    let before = kernels.iter().map(|kernel| figure(&kernel.before?)).sum();
    let after = kernels.iter().map(|kernel| figure(&kernel.after)).sum();
    let show = |sum: Option<u64>| sum.map_or("?".to_owned(), |sum| sum.to_string());
    format!("{} -> {}", show(before), show(after))
}

fn remaining(unit: &Measured) -> Vec<String> {
    let mut lines = vec!["  What remains:".to_owned()];
    lines.extend(unit.remaining.iter().map(|entry| {
        let place = match &entry.location {
            Some(at) => format!("{}:{}:{}", at.file, at.line, at.column),
            None => format!("in {}", entry.function),
        };
        format!("    {place}: {} [{}]", entry.message, entry.cause)
    }));
    // A line that was inlined into several functions needs saying once.
    let lines: indexmap::IndexSet<_> = lines.into_iter().collect();
    lines.into_iter().collect()
}

fn wrap(text: &str, indent: &str) -> String {
    let hanging = format!("{indent}  ");
    textwrap::fill(
        text,
        textwrap::Options::new(WIDTH)
            .initial_indent(indent)
            .subsequent_indent(&hanging)
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation),
    )
}
