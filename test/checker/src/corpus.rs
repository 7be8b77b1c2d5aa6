//! Launches of real kernels from the corpus, with the results that their source code promises.

use crate::abi;
use crate::job::{Data, Job, Launch, Region};
use crate::judge::{Judge, Reference, Verdict};
use crate::llvm::Context;
use anyhow::{Context as _, Result};
use half::f16;
use std::path::Path;

pub const PROCESSORS: [&str; 2] = ["sm_90", "gfx942"];

pub struct Case {
    pub unit: &'static str,
    /// Each launch names its kernel by a part of the mangled name.
    job: Job,
    /// The final bytes of the compared buffers.
    expected: Vec<Vec<u8>>,
}

fn bytes<T, const N: usize>(values: impl IntoIterator<Item = T>, encode: fn(T) -> [u8; N]) -> Vec<u8> {
    values.into_iter().flat_map(encode).collect()
}

fn ints(values: impl IntoIterator<Item = i32>) -> Data {
    Data::plain(bytes(values, i32::to_le_bytes))
}

fn floats(values: impl IntoIterator<Item = f32>) -> Data {
    Data::plain(bytes(values, f32::to_le_bytes))
}

fn input(name: &str, data: Data) -> Region {
    Region { name: name.into(), data, compare: false }
}

fn output(name: &str, size: usize) -> Region {
    Region { name: name.into(), data: Data::plain(vec![0; size]), compare: true }
}

/// One of ggml's copies. Each shape is three extents, then four strides in bytes. The destination
/// comes from a table in global memory, as it does in a CUDA graph.
fn copy_launch(
    kernel: &str,
    source: &str,
    destination: i32,
    count: i32,
    shapes: [[i32; 7]; 2],
    threads: u32,
) -> Launch {
    let mut arguments = vec![Data::address_of(source), Data::plain([0; 8]), ints([count])];
    arguments.extend(shapes.concat().into_iter().map(|number| ints([number])));
    arguments.extend([Data::address_of("destinations"), ints([destination])]);
    Launch { kernel: kernel.into(), grid: [2, 1, 1], block: [threads, 1, 1], shared_bytes: 0, arguments }
}

/// Transposes a matrix, and expands two blocks of 8-bit weights.
fn ggml_copy() -> Case {
    let (rows, columns, scale) = (4, 6, 0.5);
    let weight = |index: i32| (index * 7 - 100) as i8;
    let block = |first: i32| {
        [&f16::from_f32(scale).to_le_bytes()[..], &bytes((first..first + 32).map(weight), i8::to_le_bytes)].concat()
    };
    let by_rows = [columns, rows, 1, 4, 4 * columns, 96, 96];
    let by_columns = [columns, rows, 1, 4 * rows, 4, 96, 96];
    let job = Job {
        buffers: vec![
            input("matrix", floats((0..24).map(|index| index as f32))),
            input("weights", Data::plain([block(0), block(32)].concat())),
            input("destinations", Data::plain([0; 16]).with_pointer(0, "transposed", 0).with_pointer(8, "expanded", 0)),
            output("transposed", 96),
            output("expanded", 256),
        ],
        launches: vec![
            copy_launch("cpy_1_fltIff", "matrix", 0, 24, [by_rows, by_columns], 16),
            copy_launch(
                "cpy_blck_q8_0_f32",
                "weights",
                1,
                64,
                [[64, 1, 1, 34, 68, 68, 68], [64, 1, 1, 4, 256, 256, 256]],
                1,
            ),
        ],
        ..Job::default()
    };
    let transposed = floats((0..24).map(|index| (index % rows * columns + index / rows) as f32));
    let expanded = floats((0..64).map(|index| scale * f32::from(weight(index))));
    Case { unit: "ggml.cpy", job, expected: vec![transposed.bytes, expanded.bytes] }
}

/// Sums gradients into bins, with block atomics on shared memory and system atomics on global
/// memory. The values are whole numbers, so the order of the sums does not matter.
fn lightgbm_histogram() -> Case {
    const ROWS: i32 = 20;
    const COLUMNS: i32 = 3;
    const BINS: i32 = 4;
    let bin = |row: i32, column: i32| (row * (column + 1) + row / 3) % BINS;
    let leaf: Vec<_> = (0..ROWS).filter(|row| row % 3 != 1).collect();
    let mut histogram = vec![0.0; (2 * COLUMNS * BINS) as usize];
    for (row, column) in leaf.iter().flat_map(|&row| (0..COLUMNS).map(move |column| (row, column))) {
        let at = 2 * (column * BINS + bin(row, column)) as usize;
        histogram[at] += f64::from(row - 7);
        histogram[at + 1] += 1.0;
    }
    // `CUDALeafSplitsStruct`: the row count is at 32, and the two pointers at 56.
    let splits = ints((0..18).map(|word| if word == 8 { leaf.len() as i32 } else { 0 }));
    let mut buffers = vec![
        input("splits", splits.with_pointer(56, "leaf", 0).with_pointer(64, "histogram", 0)),
        input("gradients", floats((0..ROWS).map(|row| (row - 7) as f32))),
        input("hessians", floats((0..ROWS).map(|_| 1.0))),
        input(
            "bins",
            Data::plain(bytes((0..ROWS * COLUMNS).map(|at| bin(at / COLUMNS, at % COLUMNS) as u8), u8::to_le_bytes)),
        ),
        input("column_starts", ints((0..COLUMNS).map(|column| column * BINS))),
        input("partition_bins", ints([0, COLUMNS * BINS])),
        input("partition_columns", ints([0, COLUMNS])),
    ];
    let arguments = buffers.iter().map(|buffer| Data::address_of(&buffer.name)).chain([ints([ROWS])]).collect();
    buffers.extend([input("leaf", ints(leaf)), output("histogram", 8 * histogram.len())]);
    let kernel = "CUDAConstructHistogramDenseKernelIhd".into();
    let launches = vec![Launch { kernel, grid: [1, 2, 1], block: [4, 2, 1], shared_bytes: 0, arguments }];
    Case {
        unit: "lightgbm.histogram_constructor",
        job: Job { buffers, launches, ..Job::default() },
        expected: vec![bytes(histogram, f64::to_le_bytes)],
    }
}

pub fn cases() -> [Case; 2] {
    [ggml_copy(), lightgbm_histogram()]
}

impl Case {
    pub fn judge(&self, judge: &Judge, corpus: &Path, processor: &str) -> Result<Verdict> {
        let path = corpus.join("ir").join(format!("{processor}.{}.bc", self.unit));
        let source = std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let (context, mut job) = (Context::default(), self.job.clone());
        let module = context.parse(&source)?;
        for launch in &mut job.launches {
            let mut kernels =
                module.functions().filter(|&function| abi::is_kernel(function)).map(|kernel| kernel.name());
            let found = kernels.find(|name| name.contains(&launch.kernel));
            launch.kernel =
                found.with_context(|| format!("{} has no kernel like {}", path.display(), launch.kernel))?;
        }
        let reference = match Reference::new(&context, &module, &job) {
            Ok(reference) => reference,
            Err(stop) => return Ok(Verdict::without_reference(stop)),
        };
        for ((name, found), expected) in reference.outcome().memory.iter().zip(&self.expected) {
            if !found.iter().copied().eq(expected.iter().copied().map(Some)) {
                return Ok(Verdict::Invalid(format!("{name} is not what the kernel's source computes")));
            }
        }
        Ok(judge.program(&source, &job, None).verdict)
    }
}
