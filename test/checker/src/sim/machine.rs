//! Runs the threads of one launch, a few instructions at a time, in a seeded order.

use super::code::{Edge, Function, Instruction, Op, Operand, Promises, Scope, function_at};
use super::memory::{Memory, STACK, Seat};
use super::needs::Needs;
use super::value::Val;
use super::{Effects, Run, Stop, fault};
use crate::job::Launch;
use fastrand::Rng;

const DEEPEST_CALL: usize = 1000;
const LONGEST_TURN: u64 = 48;

struct Frame {
    function: usize,
    next: usize,
    registers: Vec<Val>,
    /// How many stack objects the callers own.
    stack_height: usize,
    /// What this function and its callers do without.
    denied: Needs,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Running,
    Waiting(Scope),
    Done,
}

struct Thread {
    seat: Seat,
    frames: Vec<Frame>,
    state: State,
}

pub struct Machine<'a, 'm> {
    pub functions: &'a [Function<'m>],
    pub memory: &'a mut Memory,
    pub effects: &'a mut Effects,
    pub launch: &'a Launch,
    pub hidden_arguments: u64,
    pub dispatch_packet: u64,
    pub argument_segment: u64,
    /// The kernel's row in the table that AMDGPU's back end makes of shared variables.
    pub kernel_number: Option<u64>,
}

impl Frame {
    fn get(&self, operand: &Operand) -> Val {
        match operand {
            Operand::Register(index) => self.registers[*index].clone(),
            Operand::Constant(value) => value.clone(),
        }
    }

    fn take(&mut self, edge: &Edge) {
        let values: Vec<_> = edge.moves.iter().map(|(_, operand)| self.get(operand)).collect();
        for ((register, _), value) in edge.moves.iter().zip(values) {
            self.registers[*register] = value;
        }
        self.next = edge.to;
    }
}

/// Lets waiting threads go once all live threads of their block, or of the grid, have arrived.
fn release_barriers(threads: &mut [Thread], block_size: usize) {
    let release = |group: &mut [Thread], scope| {
        if group.iter().all(|thread| thread.state == State::Done || thread.state == State::Waiting(scope)) {
            for thread in group.iter_mut().filter(|thread| thread.state != State::Done) {
                thread.state = State::Running;
            }
        }
    };
    threads.chunks_mut(block_size).for_each(|block| release(block, Scope::Block));
    release(threads, Scope::Cluster);
}

impl Machine<'_, '_> {
    pub fn block_size(&self) -> usize {
        self.memory.stacks.len() / self.memory.shared.len()
    }

    /// `arguments` gives each thread the kernel's arguments.
    pub fn run(
        &mut self,
        kernel: usize,
        mut arguments: impl FnMut(&mut Self, Seat) -> Run<Vec<Val>>,
        schedule: &mut Rng,
        mut steps: u64,
    ) -> Run<()> {
        let mut threads = Vec::new();
        for thread in 0..self.memory.stacks.len() {
            let seat = Seat { block: thread / self.block_size(), thread };
            let arguments = arguments(self, seat)?;
            let frame = self.enter(kernel, arguments, 0, Needs::default(), seat)?;
            threads.push(Thread { seat, frames: vec![frame], state: State::Running });
        }
        let mut scratch = Vec::new();
        loop {
            let first = schedule.usize(..threads.len());
            let mut order = (first..threads.len()).chain(0..first);
            let Some(chosen) = order.find(|&index| threads[index].state == State::Running) else {
                let all_done = threads.iter().all(|thread| thread.state == State::Done);
                return if all_done { Ok(()) } else { fault("deadlock: threads wait at different barriers") };
            };
            let thread = &mut threads[chosen];
            for _ in 0..schedule.u64(1..=LONGEST_TURN) {
                steps =
                    steps.checked_sub(1).ok_or_else(|| Stop::Fault("no end: the launch ran out of steps".into()))?;
                self.step(thread, &mut scratch)?;
                if thread.state != State::Running {
                    release_barriers(&mut threads, self.block_size());
                    break;
                }
            }
        }
    }

    fn step(&mut self, thread: &mut Thread, operands: &mut Vec<Val>) -> Run<()> {
        let frame = thread.frames.last_mut().expect("a running thread has a frame");
        let function = &self.functions[frame.function];
        let instruction = &function.code[frame.next];
        frame.next += 1;
        operands.clear();
        operands.extend(instruction.operands.iter().map(|operand| frame.get(operand)));
        self.execute(thread, instruction, operands).map_err(|stop| stop.at(function.source, instruction.source))
    }

    fn execute(&mut self, thread: &mut Thread, instruction: &Instruction, operands: &[Val]) -> Run<()> {
        let seat = thread.seat;
        let frame = thread.frames.last_mut().expect("a running thread has a frame");
        let result = match &instruction.op {
            Op::Nothing => Val::Bits(0),
            Op::Pure(pure) => pure.apply(operands, self.memory, seat)?,
            Op::Alloca { size, align, space, starts_dead } => {
                let bytes = self.memory.fresh(size * operands[0].address()?);
                let object = self.memory.stacks[seat.thread].add("a stack object", bytes, *align);
                if *starts_dead {
                    object.kill();
                }
                let start = object.start;
                self.memory.cast(start, STACK, *space)
            }
            Op::Load(access, promises) => {
                let value = self.load(access, &operands[0], seat)?;
                self.keep(promises, value, seat)?
            }
            Op::Store(access) => return self.store(access, &operands[0], &operands[1], seat),
            Op::Atomic(access, update) => self.update(access, *update, operands, seat)?,
            Op::Builtin(builtin) => self.builtin(builtin, operands, seat, &mut thread.state)?,
            Op::Jump { default, cases } => {
                let value = operands.first().map(Val::used).transpose()?;
                frame.take(cases.iter().find(|case| Some(case.0) == value).map_or(default, |case| &case.1));
                return Ok(());
            }
            Op::Call { arguments, convention, .. } => return self.call(thread, arguments, *convention, operands),
            Op::Return => return self.leave(thread, operands.first().cloned().unwrap_or(Val::Bits(0))),
            Op::Unreachable => return fault("unreachable code was reached"),
            Op::Unsupported(what) => return Err(Stop::Unsupported(what.clone())),
        };
        self.finish(frame, result);
        Ok(())
    }

    /// Gives its result to the instruction that `frame` last began.
    fn finish(&self, frame: &mut Frame, result: Val) {
        frame.registers[self.functions[frame.function].parameters.len() + frame.next - 1] = result;
    }

    fn call(&mut self, thread: &mut Thread, promises: &[Promises], convention: u32, operands: &[Val]) -> Run<()> {
        let seat = thread.seat;
        let address = operands[promises.len()].address()?;
        let Some(index) = function_at(address).filter(|&index| index < self.functions.len()) else {
            return fault(format!("bad call: no function is at {address:#x}"));
        };
        let callee = &self.functions[index];
        if callee.code.is_empty() {
            return Err(Stop::Unsupported(format!("an indirect call to {}", callee.source.name())));
        }
        let same_spaces = callee.parameters.iter().map(|p| p.space).eq(promises.iter().map(|p| p.space));
        if !same_spaces || callee.source.convention() != convention {
            return fault(format!("bad call: it does not match the signature of {}", callee.source.name()));
        }
        if thread.frames.len() >= DEEPEST_CALL {
            return fault("no end: the stack overflows");
        }
        let height = self.memory.stacks[seat.thread].objects.len();
        let mut arguments = Vec::with_capacity(callee.parameters.len() + callee.code.len());
        for ((value, promises), parameter) in operands.iter().zip(promises).zip(&callee.parameters) {
            let value = self.keep(promises, value.clone(), seat)?;
            arguments.push(match parameter.copied {
                Some((size, align)) => self.copy_to_stack(value.address()?, parameter.space, size, align, seat)?,
                None => value,
            });
        }
        let denied = thread.frames.last().map_or_else(Needs::default, |caller| caller.denied);
        thread.frames.push(self.enter(index, arguments, height, denied, seat)?);
        Ok(())
    }

    fn enter(
        &mut self,
        index: usize,
        mut registers: Vec<Val>,
        stack_height: usize,
        denied: Needs,
        seat: Seat,
    ) -> Run<Frame> {
        let function = &self.functions[index];
        let denied = Needs(denied.0 | function.denies.0);
        if let Some(input) = function.needs.conflict(denied) {
            let name = function.source.name();
            return fault(format!("stale attribute: {name} needs what amdgpu-no-{input} denies, on it or a caller"));
        }
        for (value, parameter) in registers.iter_mut().zip(&function.parameters) {
            *value = self.keep(&parameter.promises, value.clone(), seat)?;
        }
        registers.resize(function.parameters.len() + function.code.len(), Val::Bits(0));
        Ok(Frame { function: index, next: 0, registers, stack_height, denied })
    }

    fn leave(&mut self, thread: &mut Thread, result: Val) -> Run<()> {
        let frame = thread.frames.pop().expect("a running thread has a frame");
        let mut result = self.keep(&self.functions[frame.function].returned, result, thread.seat)?;
        self.memory.stacks[thread.seat.thread].objects.truncate(frame.stack_height);
        let Some(caller) = thread.frames.last_mut() else {
            thread.state = State::Done;
            return Ok(());
        };
        if let Op::Call { returned, .. } = &self.functions[caller.function].code[caller.next - 1].op {
            result = self.keep(returned, result, thread.seat)?;
        }
        self.finish(caller, result);
        Ok(())
    }

    /// Holds a value to its attributes.
    fn keep(&mut self, promises: &Promises, value: Val, seat: Seat) -> Run<Val> {
        let value = match value {
            Val::Bits(0) if promises.nonnull => Val::Poison("a nonnull pointer that is 0"),
            Val::Bits(bits) if promises.align > 1 && !(bits as u64).is_multiple_of(promises.align) => {
                Val::Poison("a pointer with less alignment than its attribute")
            }
            other => other,
        };
        if promises.noundef && matches!(value, Val::Poison(_)) {
            value.used()?;
        }
        if promises.dereferenceable > 0 {
            let at = self.memory.locate(seat, promises.space, value.address()?);
            if !self.memory.stays_in_bounds(at, promises.dereferenceable.into()) {
                return fault("out of bounds: a pointer is less dereferenceable than its attribute");
            }
        }
        Ok(value)
    }
}
