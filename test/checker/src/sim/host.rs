//! The host's part of a run: load the module, fill memory, launch kernels, read the results.

use super::code::{Function, function_address};
use super::decode::Decoder;
use super::machine::Machine;
use super::memory::{Arena, CONSTANT, GENERIC, GLOBAL, Memory, PARAMETER, SHARED, Seat};
use super::value::{Byte, Shapes, Val};
use super::{Effects, Outcome, Rules, Run, Stop, fault, legal, needs};
use crate::job::{Data, Job, Launch};
use crate::llvm::{Module, Value};
use crate::{Target, abi};
use fastrand::Rng;
use std::collections::BTreeMap;

/// What `cudaMalloc` and `hipMalloc` guarantee.
const BUFFER_ALIGN: u64 = 256;
const STEPS_PER_THREAD: u64 = 200_000;
const MOST_THREADS: u64 = 1 << 16;
const LARGEST_VARIABLE: u64 = 1 << 26;

fn to_bytes(bytes: &[u8]) -> Vec<Byte> {
    bytes.iter().map(|&bits| bits.into()).collect()
}

fn read_only(arena: &mut Arena, what: &'static str, bytes: Vec<Byte>, align: u64) -> u64 {
    let object = arena.add(what, bytes, align);
    object.writable = false;
    object.start
}

/// The address that AMDGPU's back end has given a shared variable.
fn pinned_address(variable: &Value) -> Option<u64> {
    variable.metadata_number("absolute_symbol")
}

pub struct Host<'a, 'm> {
    job: &'a Job,
    decoder: Decoder<'m>,
    functions: Vec<Function<'m>>,
    buffers: BTreeMap<&'a str, u64>,
    /// Each variable's space and address.
    variables: BTreeMap<String, (u32, u64)>,
    /// Shared memory as every block first finds it.
    shared: Arena,
    dynamic_shared: u64,
    effects: Effects,
    schedule: Rng,
}

impl<'a, 'm> Host<'a, 'm> {
    pub fn load(module: &'m Module, target: Target, rules: Rules, job: &'a Job, seed: u64) -> Run<Self> {
        let mut schedule = Rng::with_seed(seed);
        let decoder = Decoder {
            memory: Memory::new(target, rules, schedule.u8(0x80..0xff)),
            shapes: Shapes::new(module.layout()),
            code_version: module.flag("amdhsa_code_object_version").unwrap_or(600) / 100,
            constants: module.functions().enumerate().map(|(index, f)| (f, function_address(index).into())).collect(),
        };
        let mut host = Self {
            job,
            decoder,
            functions: Vec::new(),
            buffers: BTreeMap::new(),
            variables: BTreeMap::new(),
            shared: Arena::default(),
            dynamic_shared: 0,
            effects: Effects::default(),
            schedule,
        };
        // Buffers come first, so that their addresses are the same whatever the module holds.
        for buffer in &job.buffers {
            let object = host.decoder.memory.global.add("a buffer", to_bytes(&buffer.data.bytes), BUFFER_ALIGN);
            host.buffers.insert(&buffer.name, object.start);
        }
        host.place_variables(module);
        host.initialise(module)?;
        host.shared = host.decoder.memory.shared[0].clone();
        host.functions = module.functions().map(|function| host.decoder.function(function)).collect::<Run<_>>()?;
        Ok(host)
    }

    fn place_variables(&mut self, module: &'m Module) {
        let layout = module.layout();
        let (mut dynamic, mut dynamic_align) = (Vec::new(), 16);
        for variable in module.variables().filter(|variable| variable.value_type().is_sized()) {
            let (ty, space) = (variable.value_type(), variable.ty().space().unwrap_or(GENERIC));
            let align = Some(variable.variable_align()).filter(|&align| align > 0).unwrap_or(layout.align(ty));
            if space == SHARED && variable.is_declaration() {
                dynamic.push(variable);
                dynamic_align = align.max(dynamic_align);
                continue;
            }
            if layout.size(ty) > LARGEST_VARIABLE || !matches!(space, GENERIC | GLOBAL | SHARED | CONSTANT) {
                continue;
            }
            let memory = &mut self.decoder.memory;
            let bytes = memory.fresh(layout.size(ty));
            let arena = memory.arena_mut(Seat::default(), space);
            let object = match pinned_address(&variable) {
                Some(pinned) => arena.add_like(pinned, "a variable", bytes),
                None => arena.add("a variable", bytes, align),
            };
            object.writable = space != CONSTANT && !variable.is_constant_variable();
            self.variables.insert(variable.name(), (space, object.start));
            self.decoder.constants.insert(variable, object.start.into());
        }
        let memory = &mut self.decoder.memory;
        let bytes = memory.fresh(self.job.launches.iter().map(|launch| launch.shared_bytes).max().unwrap_or(0));
        self.dynamic_shared = match dynamic.iter().find_map(pinned_address) {
            Some(pinned) => memory.shared[0].add_like(pinned, "dynamic shared memory", bytes).start,
            None => memory.shared[0].add("dynamic shared memory", bytes, dynamic_align).start,
        };
        self.decoder.constants.extend(dynamic.into_iter().map(|variable| (variable, self.dynamic_shared.into())));
    }

    fn initialise(&mut self, module: &'m Module) -> Run<()> {
        for variable in module.variables() {
            let space = variable.ty().space().unwrap_or(GENERIC);
            if let Some(initializer) = variable.initializer().filter(|_| space != SHARED) {
                let (shape, value) = (self.decoder.shapes.of(initializer.ty())?, self.decoder.constant(initializer)?);
                let address = self.decoder.constant(variable)?.address()?;
                let bytes = self.bytes_at(space, address);
                bytes.fill(0.into());
                shape.write(&value, bytes);
            }
        }
        for buffer in &self.job.buffers {
            *self.bytes_at(GLOBAL, self.buffers[buffer.name.as_str()]) = self.patched(&buffer.data)?;
        }
        for variable in &self.job.variables {
            let (space, address) = self.variable(&variable.name)?;
            let (new, old) = (self.patched(&variable.data)?, self.bytes_at(space, address));
            if new.len() != old.len() {
                return fault(format!("bad launch: the variable {} has {} bytes", variable.name, old.len()));
            }
            *old = new;
        }
        Ok(())
    }

    fn variable(&self, name: &str) -> Run<(u32, u64)> {
        self.variables
            .get(name)
            .copied()
            .ok_or_else(|| Stop::Fault(format!("bad launch: the module has no variable {name}")))
    }

    /// The bytes of an object that the host placed.
    fn bytes_at(&mut self, space: u32, address: u64) -> &mut Vec<Byte> {
        let at = self.decoder.memory.locate(Seat::default(), space, address);
        &mut self.decoder.memory.object_mut(at).expect("the host placed it").bytes
    }

    fn patched(&self, data: &Data) -> Run<Vec<Byte>> {
        let mut bytes = data.bytes.clone();
        for pointer in &data.pointers {
            let place = bytes.get_mut(pointer.offset..).and_then(|rest| rest.first_chunk_mut());
            let (Some(place), Some(start)) = (place, self.buffers.get(pointer.buffer.as_str())) else {
                return fault(format!(
                    "bad launch: no address of {} can go at offset {}",
                    pointer.buffer, pointer.offset
                ));
            };
            *place = start.wrapping_add(pointer.addend).to_le_bytes();
        }
        Ok(to_bytes(&bytes))
    }

    /// The kernel's arguments, with `byval` ones still in parameter memory.
    fn arguments(&mut self, kernel: Value<'m>, launch: &Launch) -> Run<Vec<Val>> {
        let target = self.decoder.memory.target;
        let slots = abi::slots(target, self.decoder.shapes.layout, kernel);
        if !slots.iter().map(|slot| slot.size).eq(launch.arguments.iter().map(|data| data.bytes.len() as u64)) {
            return fault(format!("bad launch: the arguments do not fit the parameters of {}", launch.kernel));
        }
        let mut arguments = Vec::new();
        for (index, parameter) in kernel.parameters().into_iter().enumerate() {
            let (bytes, align) = (self.patched(&launch.arguments[index])?, slots[index].align);
            let shape = self.decoder.shapes.of(parameter.ty())?;
            let memory = &mut self.decoder.memory;
            arguments.push(match (abi::indirect_type(kernel, index), target) {
                (None, _) if shape.space() == SHARED => (self.dynamic_shared + shape.read(&bytes).address()?).into(),
                (None, _) => shape.read(&bytes),
                (Some(_), Target::Amdgpu) => read_only(&mut memory.global, "a kernel parameter", bytes, align).into(),
                (Some(_), Target::Nvptx) => {
                    let start = read_only(&mut memory.parameters, "a kernel parameter", bytes, align);
                    memory.cast(start, PARAMETER, shape.space())
                }
            });
        }
        Ok(arguments)
    }

    /// The address of all arguments in one block, from which AMDGPU's back end loads them in whole words.
    fn argument_segment(&mut self, kernel: Value<'m>, launch: &Launch) -> Run<u64> {
        let mut bytes = Vec::new();
        let slots = abi::slots(self.decoder.memory.target, self.decoder.shapes.layout, kernel);
        for (slot, data) in slots.iter().zip(&launch.arguments) {
            bytes.resize(slot.offset as usize, Byte::default());
            bytes.extend(self.patched(data)?);
        }
        // The back end calls the hidden arguments, which follow, dereferenceable through this pointer too.
        bytes.resize(bytes.len().next_multiple_of(8) + 256, Byte::default());
        let align = slots.iter().map(|slot| slot.align).fold(16, u64::max);
        Ok(read_only(&mut self.decoder.memory.global, "the kernel's arguments", bytes, align))
    }

    pub fn launch(&mut self, launch: &Launch) -> Run<()> {
        let named = |function: &Function| abi::is_kernel(function.source) && function.source.name() == launch.kernel;
        let Some(index) = self.functions.iter().position(named) else {
            return fault(format!("bad launch: the module has no kernel {}", launch.kernel));
        };
        let count = |sizes: [u32; 3]| sizes.into_iter().fold(1u64, |count, size| count.saturating_mul(size.into()));
        let (blocks, threads) = (count(launch.grid), count(launch.grid).saturating_mul(count(launch.block)));
        if !(1..=MOST_THREADS).contains(&threads) {
            return fault(format!("bad launch: it must have 1 to {MOST_THREADS} threads"));
        }
        let kernel = self.functions[index].source;
        self.decoder.memory.parameters.objects.clear();
        let arguments = self.arguments(kernel, launch)?;
        let argument_segment = self.argument_segment(kernel, launch)?;

        let memory = &mut self.decoder.memory;
        memory.shared = vec![self.shared.clone(); blocks as usize];
        memory.stacks = vec![memory.empty_stack(); threads as usize];
        memory.global.objects.iter_mut().flat_map(|object| &mut object.bytes).for_each(|byte| byte.written = false);
        let (hidden, absent) = needs::hidden_arguments(kernel, launch, self.decoder.code_version);
        let object = memory.global.add("the hidden arguments", to_bytes(&hidden), 8);
        (object.writable, object.absent) = (false, absent);
        let hidden_arguments = object.start;
        let dispatch_packet =
            read_only(&mut memory.global, "the dispatch packet", to_bytes(&needs::dispatch_packet(launch)), 64);

        let parameters = self.functions[index].parameters.iter().enumerate();
        let is_copied = |at| !memory.rules.lowered && !legal::stays_in_place(kernel, at);
        let copies: Vec<_> = parameters.map(|(at, p)| p.copied.filter(|_| is_copied(at))).collect();
        let thread_arguments = |machine: &mut Machine, seat| {
            let own = arguments.iter().zip(&copies).map(|(value, copy)| match *copy {
                Some((size, align)) => machine.copy_to_stack(value.address()?, GENERIC, size, align, seat),
                None => Ok(value.clone()),
            });
            own.collect()
        };
        let mut machine = Machine {
            functions: &self.functions,
            memory,
            effects: &mut self.effects,
            launch,
            hidden_arguments,
            dispatch_packet,
            argument_segment,
            kernel_number: kernel.metadata_number("llvm.amdgcn.lds.kernel.id"),
        };
        machine.run(index, thread_arguments, &mut self.schedule, STEPS_PER_THREAD * threads)
    }

    pub fn results(mut self) -> Run<Outcome> {
        let mut places = Vec::new();
        for buffer in self.job.buffers.iter().filter(|buffer| buffer.compare) {
            places.push((&buffer.name, (GLOBAL, self.buffers[buffer.name.as_str()])));
        }
        for variable in self.job.variables.iter().filter(|variable| variable.compare) {
            places.push((&variable.name, self.variable(&variable.name)?));
        }
        let mut memory = Vec::new();
        for (name, (space, address)) in places {
            let bytes = self.bytes_at(space, address).iter().map(|byte| (!byte.poison).then_some(byte.bits));
            memory.push((name.clone(), bytes.collect()));
        }
        let in_buffer = |address: u64| {
            let holds = |name: &str, length: usize| address.wrapping_sub(self.buffers[name]) < length as u64;
            self.job.buffers.iter().any(|buffer| holds(&buffer.name, buffer.data.bytes.len()))
        };
        self.effects.scopes.retain(|&address, _| in_buffer(address));
        self.effects.printed.sort();
        Ok(Outcome { memory, effects: self.effects })
    }
}
