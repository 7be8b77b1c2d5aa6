//! Turns IR into [`Function`]s, and evaluates constants.

use super::builtins::{self, Builtin, Signature};
use super::code::{Access, Edge, Function, Instruction, Op, Operand, Parameter, Promises, Scope, Update};
use super::compute::{Pure, Rule, Step};
use super::memory::{CONSTANT, Memory, Seat};
use super::needs::Survey;
use super::numbers::{Flags, Intrinsic, real_bits};
use super::value::{Shapes, Val};
use super::{Run, Stop, legal};
use crate::llvm::{Opcode::*, Ordering, Place, Type, TypeKind, Value, ValueKind::*};
use crate::{Target, abi};
use rustc_hash::FxHashMap;

pub struct Decoder<'m> {
    pub memory: Memory,
    pub shapes: Shapes<'m>,
    pub code_version: u64,
    /// Starts with the address of each variable and function.
    pub constants: FxHashMap<Value<'m>, Val>,
}

/// The names within one function.
#[derive(Default)]
struct Body<'m> {
    in_kernel: bool,
    registers: FxHashMap<Value<'m>, usize>,
    /// The first instruction after each block's phis, and the phis.
    blocks: FxHashMap<Value<'m>, (usize, Vec<Value<'m>>)>,
}

fn promises(holder: Value, place: Place, ty: Type) -> Promises {
    let mut promises = Promises { space: ty.space().unwrap_or(0), ..Promises::default() };
    for attribute in holder.attributes(place) {
        promises.nonnull |= attribute.is("nonnull");
        promises.noundef |= attribute.is("noundef");
        if attribute.is("align") {
            promises.align = attribute.number();
        } else if attribute.is("dereferenceable") {
            promises.dereferenceable = attribute.number();
        }
    }
    promises
}

/// The promises of a parameter. On `byval`, `align` describes the copy.
fn argument_promises(holder: Value, index: usize, ty: Type) -> Promises {
    let promises = promises(holder, Place::Parameter(index), ty);
    let copied = promises.align != 0 && holder.attribute(Place::Parameter(index), "byval").is_some();
    if copied { Promises { align: 0, ..promises } } else { promises }
}

fn flags(value: Value) -> Flags {
    let mut flags = Flags::default();
    match value.opcode().filter(|_| value.kind() == LLVMInstructionValueKind) {
        Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMTrunc) => {
            flags.no_signed_wrap = value.no_signed_wrap();
            flags.no_unsigned_wrap = value.no_unsigned_wrap();
        }
        Some(LLVMUDiv | LLVMSDiv | LLVMLShr | LLVMAShr) => flags.special = value.is_exact(),
        Some(LLVMOr) => flags.special = value.is_disjoint(),
        Some(LLVMZExt | LLVMUIToFP) => flags.special = value.non_negative(),
        Some(LLVMICmp) => flags.special = value.same_sign(),
        _ => {}
    }
    flags
}

impl<'m> Decoder<'m> {
    pub fn constant(&mut self, constant: Value<'m>) -> Run<Val> {
        if let Some(known) = self.constants.get(&constant) {
            return Ok(known.clone());
        }
        let shape = self.shapes.of(constant.ty())?;
        let unknown = || Stop::Unsupported(format!("the constant {}", constant.text()));
        let value = match constant.kind() {
            LLVMPoisonValueKind => shape.filled(&Val::Poison("the constant poison")),
            LLVMUndefValueValueKind => shape.filled(&Val::Bits(u128::from_le_bytes([self.memory.garbage; 16]))),
            LLVMConstantAggregateZeroValueKind | LLVMConstantPointerNullValueKind => shape.filled(&Val::Bits(0)),
            LLVMConstantExprValueKind => {
                let operands = constant.operands();
                let values: Vec<_> = operands.iter().map(|&operand| self.constant(operand)).collect::<Run<_>>()?;
                self.pure(constant, &operands)?.apply(&values, &self.memory, Seat::default())?
            }
            LLVMGlobalAliasValueKind => self.constant(constant.operands()[0])?,
            _ if !shape.members.is_empty() => {
                let members =
                    (0..shape.members.len() as u32).map(|at| self.constant(constant.element(at).ok_or_else(unknown)?));
                Val::List(members.collect::<Run<_>>()?)
            }
            LLVMConstantFPValueKind => Val::Bits(real_bits(constant.real(), &shape)),
            _ => shape.filled(&Val::Bits(constant.integer().ok_or_else(unknown)?)),
        };
        self.constants.insert(constant, value.clone());
        Ok(value)
    }

    pub fn function(&mut self, source: Value<'m>) -> Run<Function<'m>> {
        let mut body = Body { in_kernel: abi::is_kernel(source), ..Body::default() };
        let parameters = source.parameters();
        body.registers.extend(parameters.iter().copied().zip(0..));
        let mut listing = Vec::new();
        for block in source.blocks() {
            let instructions = block.instructions();
            let phis: Vec<_> = instructions.iter().copied().take_while(|i| i.opcode() == Some(LLVMPHI)).collect();
            body.blocks.insert(block, (listing.len() + phis.len(), phis));
            listing.extend(instructions.into_iter().map(|instruction| (block, instruction)));
        }
        body.registers.extend(listing.iter().map(|entry| entry.1).zip(parameters.len()..));

        let mut survey = Survey::new(source, self.code_version, self.memory.rules.lowered);
        let mut returned = Promises::default();
        let mut code = Vec::with_capacity(listing.len());
        for (block, instruction) in listing {
            let operands = instruction.operands();
            if self.memory.target == Target::Amdgpu {
                survey.see(instruction, &operands);
            }
            if let (Some(LLVMRet), [value]) = (instruction.opcode(), &operands[..]) {
                returned = promises(source, Place::Return, value.ty());
            }
            let (op, operands) = match self.instruction(&body, block, instruction, operands) {
                Ok(decoded) => decoded,
                Err(Stop::Unsupported(what)) => (Op::Unsupported(what), Vec::new()),
                Err(fault) => return Err(fault.at(source, instruction)),
            };
            code.push(Instruction { source: instruction, op, operands });
        }
        let parameters = parameters.iter().enumerate().map(|(index, value)| self.parameter(source, index, value.ty()));
        Ok(Function {
            source,
            parameters: parameters.collect(),
            returned,
            code,
            needs: survey.needs,
            denies: survey.denies,
        })
    }

    fn parameter(&self, function: Value, index: usize, ty: Type) -> Parameter {
        let attribute = |name| function.attribute(Place::Parameter(index), name);
        let layout = self.shapes.layout;
        let copied = attribute("byval").map(|byval| {
            let align = attribute("align").map_or(layout.align(byval.ty()), |align| align.number());
            (layout.size(byval.ty()), align)
        });
        Parameter { space: ty.space().unwrap_or(0), promises: argument_promises(function, index, ty), copied }
    }

    fn operand(&mut self, body: &Body<'m>, value: Value<'m>) -> Run<Operand> {
        match body.registers.get(&value) {
            Some(&register) => Ok(Operand::Register(register)),
            None => self.constant(value).map(Operand::Constant),
        }
    }

    fn instruction(
        &mut self,
        body: &Body<'m>,
        block: Value<'m>,
        it: Value<'m>,
        mut operands: Vec<Value<'m>>,
    ) -> Run<(Op, Vec<Operand>)> {
        let op = match it.opcode() {
            Some(LLVMPHI | LLVMFence) => Op::Nothing,
            Some(LLVMRet) => Op::Return,
            Some(LLVMUnreachable) => Op::Unreachable,
            Some(LLVMBr | LLVMSwitch) => {
                operands.retain(|operand| operand.kind() != LLVMBasicBlockValueKind);
                self.jump(body, block, it)?
            }
            Some(LLVMAlloca) => {
                let ty = it.allocated_type();
                if !ty.is_sized() {
                    return Err(Stop::Unsupported("an alloca of unknown size".into()));
                }
                let starts = |user: &Value| {
                    user.operands().last().is_some_and(|callee| callee.name().starts_with("llvm.lifetime.start"))
                };
                Op::Alloca {
                    size: self.shapes.layout.size(ty),
                    align: it.align(),
                    space: it.ty().space().unwrap_or(0),
                    starts_dead: it.users().iter().any(starts),
                }
            }
            Some(LLVMLoad) => {
                let mut access = self.access(it, operands[0], it.ty())?;
                access.unchanging = access.space == CONSTANT
                    || it.has_metadata("invariant.load")
                    || it.has_metadata("amdgpu.noclobber");
                let promises = Promises {
                    nonnull: it.has_metadata("nonnull"),
                    noundef: it.has_metadata("noundef"),
                    ..Promises::default()
                };
                Op::Load(access, promises)
            }
            Some(LLVMStore) => {
                operands.reverse();
                Op::Store(self.access(it, operands[0], operands[1].ty())?)
            }
            Some(LLVMAtomicRMW) => Op::Atomic(self.access(it, operands[0], it.ty())?, Update::Rmw(it.rmw_op())),
            Some(LLVMAtomicCmpXchg) => {
                Op::Atomic(self.access(it, operands[0], operands[1].ty())?, Update::CompareExchange)
            }
            Some(LLVMCall) => self.call(it, &mut operands)?,
            _ => Op::Pure(self.pure(it, &operands)?),
        };
        self.check_legal(&op, body.in_kernel)?;
        if matches!(op, Op::Nothing) {
            operands.clear();
        }
        Ok((op, operands.into_iter().map(|operand| self.operand(body, operand)).collect::<Run<_>>()?))
    }

    fn check_legal(&self, op: &Op, in_kernel: bool) -> Run<()> {
        let target = self.memory.target;
        match op {
            _ if self.memory.rules.lowered => Ok(()),
            Op::Load(access, _) => legal::access(target, access, in_kernel),
            Op::Store(access) | Op::Atomic(access, _) => {
                legal::write(access.space).and(legal::access(target, access, in_kernel))
            }
            Op::Builtin(Builtin::Fill { space, .. } | Builtin::Copy { spaces: [space, _], .. }) => legal::write(*space),
            _ => Ok(()),
        }
    }

    fn jump(&mut self, body: &Body<'m>, from: Value<'m>, it: Value<'m>) -> Run<Op> {
        let mut edges = Vec::new();
        for successor in it.successors() {
            let (to, phis) = &body.blocks[&successor];
            let mut moves = Vec::new();
            for phi in phis {
                let mut incoming = phi.incoming_blocks().into_iter().zip(phi.operands());
                let (_, value) = incoming.find(|(block, _)| *block == from).expect("the module is verified");
                moves.push((body.registers[phi], self.operand(body, value)?));
            }
            edges.push(Edge { to: *to, moves });
        }
        let values = match it.opcode() {
            Some(LLVMSwitch) => {
                it.case_values().into_iter().map(|case| self.constant(case)?.used()).collect::<Run<_>>()?
            }
            _ => vec![0],
        };
        Ok(Op::Jump { default: edges.remove(0), cases: values.into_iter().zip(edges).collect() })
    }

    fn access(&mut self, it: Value<'m>, pointer: Value<'m>, ty: Type<'m>) -> Run<Access> {
        let shape = self.shapes.of(ty)?;
        if !shape.members.is_empty() && shape.scalar().bits % 8 != 0 {
            return Err(Stop::Unsupported("packed lanes in memory".into()));
        }
        let is_atomic =
            it.opcode() == Some(LLVMAtomicCmpXchg) || it.ordering() != Ordering::LLVMAtomicOrderingNotAtomic;
        let atomic = is_atomic.then(|| self.scope(it));
        Ok(Access {
            space: pointer.ty().space().unwrap_or(0),
            shape,
            align: it.align(),
            volatile: it.is_volatile(),
            atomic,
            unchanging: false,
        })
    }

    fn scope(&self, it: Value) -> Scope {
        let named = [
            ("singlethread", Scope::Thread),
            ("block", Scope::Block),
            ("workgroup", Scope::Block),
            ("cluster", Scope::Cluster),
            ("device", Scope::Device),
            ("agent", Scope::Device),
        ];
        match named.into_iter().find(|(name, _)| it.has_scope(name)) {
            Some((_, scope)) => scope,
            // LLVM 22 prints a system-scope `atomicrmw` without `.sys`.
            None if self.memory.target == Target::Nvptx && it.opcode() == Some(LLVMAtomicRMW) => Scope::Device,
            None => Scope::System,
        }
    }

    fn call(&mut self, it: Value<'m>, operands: &mut Vec<Value<'m>>) -> Run<Op> {
        let (&callee, arguments) = operands.split_last().expect("a call has a callee");
        let is_assembly = callee.kind() == LLVMInlineAsmValueKind;
        let is_declared = callee.kind() == LLVMFunctionValueKind && callee.is_declaration();
        let promised = arguments.iter().enumerate().map(|(index, value)| argument_promises(it, index, value.ty()));
        if !is_assembly && !is_declared {
            return Ok(Op::Call {
                arguments: promised.collect(),
                returned: promises(it, Place::Return, it.ty()),
                convention: it.call_convention(),
            });
        }
        let name = callee.name();
        if builtins::is_inert(&name) {
            return Ok(Op::Nothing);
        }
        if let (true, [to, from, length, ..]) = (name.starts_with("llvm.memmove."), arguments) {
            let spaces = [to, from].map(|pointer| pointer.ty().space().unwrap_or(0));
            legal::memmove(self.memory.target, spaces, length.integer())?;
        }
        let signature = Signature {
            aligns: promised.map(|promises| promises.align.max(1)).collect(),
            result: self.shapes.of(it.ty())?,
            arguments: arguments.iter().map(|argument| self.shapes.of(argument.ty())).collect::<Run<_>>()?,
        };
        operands.pop();
        if is_assembly {
            builtins::assembly(&callee.assembly(), &signature)
        } else {
            builtins::declared(&name, &signature)
        }
    }

    fn pure(&mut self, it: Value<'m>, operands: &[Value<'m>]) -> Run<Pure> {
        let opcode = it.opcode().expect("only instructions and expressions are computed");
        let wrapping = self.memory.rules.wrapping;
        let flags = |it| if wrapping { Flags::default() } else { flags(it) };
        let rule = match opcode {
            LLVMAdd | LLVMSub | LLVMMul | LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem => Rule::Binary(opcode, flags(it)),
            LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr | LLVMXor => Rule::Binary(opcode, flags(it)),
            LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem => Rule::Binary(opcode, flags(it)),
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMBitCast | LLVMPtrToInt | LLVMPtrToAddr | LLVMIntToPtr => {
                Rule::Cast(opcode, flags(it))
            }
            LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP | LLVMFPTrunc | LLVMFPExt => {
                Rule::Cast(opcode, flags(it))
            }
            LLVMAddrSpaceCast => {
                let space = |value: Value| value.ty().space().unwrap_or(0);
                legal::cast(self.memory.target, space(operands[0]), space(it))?;
                Rule::Cast(opcode, Flags::default())
            }
            LLVMFNeg => Rule::Intrinsic(Intrinsic::Negate),
            LLVMICmp => Rule::CompareIntegers(it.int_predicate(), flags(it)),
            LLVMFCmp => Rule::CompareReals(it.real_predicate()),
            LLVMGetElementPtr => {
                let steps = self.steps(it.indexed_type(), &operands[1..])?;
                Rule::Offset { steps, flags: if wrapping { 0 } else { it.gep_flags() } }
            }
            LLVMSelect => Rule::Select,
            LLVMFreeze => Rule::Freeze,
            LLVMExtractValue => Rule::Extract(it.indices()),
            LLVMInsertValue => Rule::Insert(it.indices()),
            LLVMExtractElement => Rule::ExtractLane,
            LLVMInsertElement => Rule::InsertLane,
            LLVMShuffleVector if it.kind() == LLVMInstructionValueKind => Rule::Shuffle(it.shuffle_mask()),
            other => return Err(Stop::Unsupported(format!("the instruction {other:?}"))),
        };
        Ok(Pure { rule, from: self.shapes.of(operands[0].ty())?, to: self.shapes.of(it.ty())? })
    }

    fn steps(&mut self, mut ty: Type<'m>, indices: &[Value<'m>]) -> Run<Vec<Step>> {
        if !ty.is_sized() {
            return Err(Stop::Unsupported("an index into a type of unknown size".into()));
        }
        let layout = self.shapes.layout;
        let mut steps = Vec::new();
        for &index in indices {
            if !steps.is_empty() && ty.kind() == TypeKind::LLVMStructTypeKind {
                let field = self.constant(index)?.lane(0).used()? as u32;
                steps.push(Step::Field(layout.field_offset(ty, field)));
                ty = ty.member(field);
                continue;
            }
            if !steps.is_empty() {
                ty = ty.member(0);
            }
            steps.push(Step::Scaled { scale: layout.size(ty), index_bits: self.shapes.of(index.ty())?.scalar().bits });
        }
        Ok(steps)
    }
}
