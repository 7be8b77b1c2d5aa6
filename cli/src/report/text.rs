//! The report as text.

use indexmap::IndexMap;

use super::Summary;
use super::measure::{Kernel, Measured};
use crate::assembly::Cost;
use crate::names::{short, short_sentence};
use crate::verdict::Verdict;

type Figure = fn(&Cost) -> Option<u64>;

const GENERIC: Figure = |cost| Some(cost.generic_accesses);
const STACK: Figure = |cost| Some(cost.stack_bytes);
const SPILLS: Figure = |cost| cost.spill_bytes;
const REGISTERS: Figure = |cost| cost.registers;

/// When a column is there, if its figure is known.
enum Shown {
    Always,
    UnlessZero,
    IfChanged,
}

/// What decides speed comes first.
const COLUMNS: [(&str, Figure, Shown); 10] = [
    ("occupancy", |cost| cost.occupancy, Shown::Always),
    ("widest launch", |cost| cost.widest_launch.filter(|_| cost.registers.is_some()), Shown::IfChanged),
    ("registers", REGISTERS, Shown::Always),
    ("spill bytes", SPILLS, Shown::Always),
    ("stack bytes", STACK, Shown::Always),
    ("generic in loops", |cost| Some(cost.in_loops.generic_in_loops), Shown::UnlessZero),
    ("stack in loops", |cost| Some(cost.in_loops.stack_in_loops), Shown::UnlessZero),
    ("loads in loops", |cost| Some(cost.in_loops.loads_in_loops), Shown::IfChanged),
    ("generic accesses", GENERIC, Shown::Always),
    ("hidden arguments", |cost| cost.hidden_arguments, Shown::IfChanged),
];

/// In a file with more kernels than this, those with nothing to show share one line.
const MANY_KERNELS: usize = 20;

/// The width that advice is wrapped to.
const WIDTH: usize = 100;

pub fn render(units: &[Measured], summary: &Summary) -> String {
    let mut paragraphs = Vec::new();
    let mut worst_first: Vec<_> = units.iter().collect();
    worst_first.sort_by_key(|unit| unit.kernels.iter().map(|it| it.verdict).min().unwrap_or(Verdict::Same));
    for unit in worst_first {
        let link = match &unit.linked_with[..] {
            [] => String::new(),
            [other] => format!(", linked with {other}"),
            others => format!(", linked with {} files", others.len()),
        };
        let gaps = unit.kernels.iter().filter_map(uncounted);
        let notes = unit.notes.iter().cloned().chain(gaps).map(|note| wrap(&format!("note: {note}"), "  "));
        paragraphs.push([format!("{} ({}{link})", unit.file, unit.arch)].into_iter().chain(notes).collect());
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
    if !kernels.is_empty() {
        paragraphs.push(summary_lines(&kernels, summary));
    }
    paragraphs.iter().map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

fn uncounted(kernel: &Kernel) -> Option<String> {
    let (first, others) = kernel.uncounted.split_first()?;
    let more = if others.is_empty() { String::new() } else { format!("; --json lists {} more", others.len()) };
    Some(short_sentence(&format!("not all of {} is counted: {first}", short(&kernel.name))) + &more)
}

fn summary_lines(kernels: &[&Kernel], summary: &Summary) -> Vec<String> {
    let Summary { kernels: count, worse, mixed, better, same, losing } = summary;
    let sums = [("spill bytes", SPILLS), ("stack bytes", STACK), ("generic accesses", GENERIC)].into_iter();
    let known = sums.filter(|(_, figure)| kernels.iter().all(|kernel| figure(&kernel.after).is_some()));
    let sums: Vec<_> = known.map(|(name, figure)| format!("{name} {}", change(kernels, figure))).collect();
    let plural = if *count == 1 { "" } else { "s" };
    let mut lines = vec![
        format!("{count} kernel{plural}: {worse} worse, {mixed} mixed, {better} better, {same} the same"),
        format!("In all: {}", sums.join(", ")),
    ];
    if *losing > 0 {
        lines.push(format!(
            "Occupancy, the widest launch or spills are worse in {losing}; `spacefold tune` mends that."
        ));
    }
    if kernels.iter().any(|kernel| kernel.after.registers.is_none()) {
        lines.push("Without ptxas, a verdict knows nothing of occupancy and spills.".to_owned());
    }
    lines
}

fn kernel_lines(kernels: &[Kernel]) -> Vec<String> {
    let is_quiet = |kernel: &&Kernel| {
        let Cost { generic_accesses, stack_bytes, .. } = kernel.after;
        kernels.len() > MANY_KERNELS && generic_accesses + stack_bytes == 0 && kernel.before == Some(kernel.after)
    };
    let (quiet, mut shown): (Vec<_>, Vec<_>) = kernels.iter().partition(is_quiet);
    shown.sort_by_key(|kernel| kernel.verdict);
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

/// The name comes last, as it is the longest.
fn table(kernels: &[&Kernel]) -> Vec<String> {
    let mut lines = vec![String::new(); kernels.len() + 1];
    let mut add = |heading: &str, cell: &dyn Fn(&Kernel) -> String| {
        let cells: Vec<_> = [heading.to_owned()].into_iter().chain(kernels.iter().map(|kernel| cell(kernel))).collect();
        let width = cells.iter().map(String::len).max().unwrap_or(0);
        lines.iter_mut().zip(cells).for_each(|(line, cell)| line.push_str(&format!("  {cell:>width$}")));
    };
    add("verdict", &|kernel| kernel.verdict.word().to_owned());
    for (heading, figure, shown) in COLUMNS {
        let is_telling = |kernel: &&Kernel| match (kernel.before.as_ref().and_then(figure), figure(&kernel.after)) {
            (_, None) => false,
            (before, Some(after)) => match shown {
                Shown::Always => true,
                Shown::UnlessZero => before.unwrap_or(0) + after > 0,
                Shown::IfChanged => before.is_some_and(|before| before != after),
            },
        };
        if kernels.iter().any(is_telling) {
            add(heading, &|kernel| change(&[kernel], figure));
        }
    }
    if kernels.iter().any(|kernel| kernel.nvcc.is_some()) {
        let figures =
            |kernel: &Kernel| [REGISTERS, SPILLS, STACK, GENERIC].map(|it| show(kernel.nvcc.as_ref().and_then(it)));
        add("nvcc: registers/spill/stack/generic", &|kernel| figures(kernel).join("/"));
    }
    let names = ["kernel".to_owned()].into_iter().chain(kernels.iter().map(|kernel| short(&kernel.name)));
    lines.iter().zip(names).map(|(line, name)| format!("{line}  {name}")).collect()
}

fn show(figure: Option<u64>) -> String {
    figure.map_or("?".to_owned(), |figure| figure.to_string())
}

/// The sum of a figure over some kernels, before and after.
fn change(kernels: &[&Kernel], figure: Figure) -> String {
    let before = kernels.iter().map(|kernel| figure(&kernel.before?)).sum();
    let after = kernels.iter().map(|kernel| figure(&kernel.after)).sum();
    if before == after { show(after) } else { format!("{} -> {}", show(before), show(after)) }
}

fn remaining(unit: &Measured) -> Vec<String> {
    let mut lines = vec!["  What remains:".to_owned()];
    lines.extend(unit.remaining.iter().map(|entry| {
        let place = match &entry.location {
            Some(at) => format!("{}:{}:{}", at.file, at.line, at.column),
            None => format!("in {}", short(&entry.function)),
        };
        format!("    {place}: {} [{}]", short_sentence(&entry.message), entry.cause)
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
