//! Seeded, race-free CUDA and HIP programs in the style of real code.
//!
//! A [`Pointer`] names one `Row` of initialised words, which belongs to the running thread or never changes. A
//! *source* makes one, a *route* makes one from another, a *use* reads or writes through one, and a *call* hands
//! some to a function whose body is made in the same way. Every value read goes into a sum that the kernel stores.
//!
//! Each function has `sum`, and a number `x` below 2^20 that the compiler cannot know.

/// Adds a line to the function being written.
macro_rules! line {
    ($writer:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $writer.line(&text)
    }};
}

mod branches;
mod calls;
mod frames;
mod launches;
mod routes;
mod scratch;
mod sources;
mod unions;
mod uses;
mod writer;

use super::Build;
use crate::job::{Data, Job};
use fastrand::Rng;
use writer::{ALL_THREADS, Pointer, Writer, when};

pub struct Program {
    /// Each file's name and text.
    pub files: Vec<(&'static str, String)>,
    pub job: Job,
    /// It moves a pointer out of its object, which is undefined but common.
    pub leaves_objects: bool,
}

pub fn program(build: Build, rng: Rng) -> Program {
    let mut writer = Writer::new(build, rng);
    writer.kernel(|writer| {
        let results = writer.buffer(Data::plain([0; 4 * ALL_THREADS]), true);
        let results = writer.parameter("unsigned *", Data::address_of(&results));
        loop {
            let origin = writer.source();
            writer.exercise(std::slice::from_ref(&origin));
            if origin.writable && writer.chance(60) {
                writer.read(&origin);
            }
            if writer.budget == 0 || writer.chance(40) {
                break;
            }
        }
        line!(writer, "{results}[ME] = sum;");
    });
    writer.finish()
}

impl Writer {
    /// Uses each of `pointers`, or something that comes of it.
    fn exercise(&mut self, pointers: &[Pointer]) {
        for origin in pointers {
            let mut pointer = origin.clone();
            for _ in 0..self.pick(&[(5, 0), (5, 1), (1, 2)]) {
                if self.spend() {
                    pointer = self.route(&pointer, pointers);
                }
            }
            for _ in 0..self.pick(&[(3, 1), (2, 2)]) {
                // A copy must keep its contents when the original changes.
                if origin.writable && origin.name != pointer.name && self.chance(15) {
                    self.write(origin);
                }
                let calls = if self.body.depth == 0 { 55 } else { 20 };
                if self.chance(calls) && self.spend() {
                    self.call(&pointer);
                } else {
                    self.use_pointer(&pointer);
                }
            }
        }
    }

    /// Another pointer to go with one that is at hand.
    fn companion(&mut self, known: &[Pointer]) -> Pointer {
        if self.pick(&[(when(known.len() > 1, 3), true), (2, false)]) {
            return known[self.rng.usize(..known.len())].clone();
        }
        self.source()
    }
}
