// Forwards the questions that every pass asks of every instruction. LLVM's C interface has them
// too, but takes several calls into the shared library for each, which was most of the time that a
// pass spent.
#include "shim.h"

#include "llvm-c/Core.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace {

unsigned spaceOf(Type *Ty) {
  auto *Pointer = dyn_cast<PointerType>(Ty->getScalarType());
  return Pointer ? Pointer->getAddressSpace() : ~0U;
}

} // namespace

extern "C" {

// The LLVMOpcode of an instruction or constant expression, or zero.
unsigned sf_opcode(Value *V) {
  switch (Operator::getOpcode(V)) {
#define HANDLE_INST(Number, Name, Class)                                                           \
  case Number:                                                                                     \
    return (Number) == Instruction::UserOp1 ? 0 : LLVM##Name;
#include "llvm/IR/Instruction.def"
  default:
    return 0;
  }
}

bool sf_is_instruction(Value *V) { return isa<Instruction>(V); }
bool sf_is_call(Value *V) { return isa<CallBase>(V); }
bool sf_is_constant(Value *V) { return isa<Constant>(V); }
Type *sf_type(Value *V) { return V->getType(); }
unsigned sf_space(Value *V) { return spaceOf(V->getType()); }
unsigned sf_type_space(Type *Ty) { return spaceOf(Ty); }

unsigned sf_operand_count(Value *V) { return isa<User>(V) ? cast<User>(V)->getNumOperands() : 0; }
Value *sf_operand(Value *V, size_t Index) {
  return Index < sf_operand_count(V) ? cast<User>(V)->getOperand(Index) : nullptr;
}

size_t sf_block_count(Function *F) { return F->size(); }
Instruction *sf_terminator(BasicBlock *Block) { return Block->getTerminator(); }
unsigned sf_successor_count(BasicBlock *Block) { return succ_size(Block); }
BasicBlock *sf_successor(BasicBlock *Block, unsigned Index) {
  return Block->getTerminator()->getSuccessor(Index);
}

BasicBlock *sf_parent(Instruction *I) { return I->getParent(); }
Instruction *sf_next(Instruction *I) { return I->getParent() ? I->getNextNode() : nullptr; }
}
