// Forwards questions to a function's TargetTransformInfo and to LLVM's analyses.
#include "shim.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/UniformityAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/LowerMemIntrinsics.h"

using namespace llvm;

struct Analyses {
  FunctionAnalysisManager *Manager;
  Function *F;
};

struct Bits {
  uint64_t Zero, One;
};

struct Bounds {
  int64_t Min, Max;
};

namespace {

template <typename Analysis> typename Analysis::Result &get(Analyses A) {
  return A.Manager->getResult<Analysis>(*A.F);
}

Loop *loop(Analyses A, BasicBlock *Block) { return get<LoopAnalysis>(A).getLoopFor(Block); }

Bounds bounds(const ConstantRange &Range) {
  return {Range.getSignedMin().getSExtValue(), Range.getSignedMax().getSExtValue()};
}

} // namespace

extern "C" {

unsigned sf_flat_space(Analyses A) { return get<TargetIRAnalysis>(A).getFlatAddressSpace(); }

bool sf_is_valid_cast(Analyses A, unsigned From, unsigned To) {
  return get<TargetIRAnalysis>(A).isValidAddrSpaceCast(From, To);
}

bool sf_is_noop_cast(Analyses A, unsigned From, unsigned To) {
  return get<TargetIRAnalysis>(A).isNoopAddrSpaceCast(From, To);
}

bool sf_has_volatile_variant(Analyses A, Instruction *I, unsigned Space) {
  return get<TargetIRAnalysis>(A).hasVolatileVariant(I, Space);
}

unsigned sf_assumed_space(Analyses A, Value *V) {
  return get<TargetIRAnalysis>(A).getAssumedAddrSpace(V);
}

const Value *sf_predicated_space(Analyses A, Value *Condition, unsigned *Space) {
  auto [Pointer, Found] = get<TargetIRAnalysis>(A).getPredicatedAddrSpace(Condition);
  *Space = Found;
  return Pointer;
}

uint64_t sf_flat_operands(Analyses A, CallBase *Call) {
  SmallVector<int, 2> Indices;
  get<TargetIRAnalysis>(A).collectFlatAddressOperands(Indices, Call->getIntrinsicID());
  uint64_t Mask = 0;
  for (const int Index : Indices)
    Mask |= uint64_t{1} << Index;
  return Mask;
}

Value *sf_rewrite_intrinsic(Analyses A, CallBase *Call, Value *Old, Value *New) {
  auto *II = dyn_cast<IntrinsicInst>(Call);
  return II ? get<TargetIRAnalysis>(A).rewriteIntrinsicWithAddressSpace(II, Old, New) : nullptr;
}

bool sf_expand_transfer(Analyses A, MemTransferInst *Call) {
  const TargetTransformInfo &TTI = get<TargetIRAnalysis>(A);
  if (auto *Move = dyn_cast<MemMoveInst>(Call))
    return expandMemMoveAsLoop(Move, TTI);
  expandMemCpyAsLoop(cast<MemCpyInst>(Call), TTI);
  return true;
}

bool sf_is_uniform(Analyses A, Value *V) { return get<UniformityInfoAnalysis>(A).isUniform(V); }

bool sf_dominates(Analyses A, Instruction *First, Instruction *Second) {
  return get<DominatorTreeAnalysis>(A).dominates(First, Second);
}

bool sf_block_dominates(Analyses A, BasicBlock *First, BasicBlock *Second) {
  return get<DominatorTreeAnalysis>(A).dominates(First, Second);
}

BasicBlock *sf_immediate_dominator(Analyses A, BasicBlock *Block) {
  const DomTreeNode *Node = get<DominatorTreeAnalysis>(A).getNode(Block);
  return Node && Node->getIDom() ? Node->getIDom()->getBlock() : nullptr;
}

BasicBlock *sf_loop_header(Analyses A, BasicBlock *Block) {
  const Loop *L = loop(A, Block);
  return L ? L->getHeader() : nullptr;
}

unsigned sf_trip_count(Analyses A, BasicBlock *Header) {
  const Loop *L = loop(A, Header);
  return L ? get<ScalarEvolutionAnalysis>(A).getSmallConstantTripCount(L) : 0;
}

uint64_t sf_loop_size(Analyses A, BasicBlock *Header) {
  uint64_t Size = 0;
  if (const Loop *L = loop(A, Header))
    for (const BasicBlock *Block : L->blocks())
      Size += Block->size();
  return Size;
}

bool sf_has_unroll_hint(Analyses A, BasicBlock *Header) {
  const Loop *L = loop(A, Header);
  return L && hasUnrollTransformation(L) != TM_Unspecified;
}

bool sf_loop_has(Analyses A, BasicBlock *Header, Text Name) {
  const Loop *L = loop(A, Header);
  return L && getBooleanLoopAttribute(L, ref(Name));
}

void sf_mark_loop(Analyses A, BasicBlock *Header, Text Name) {
  if (Loop *L = loop(A, Header))
    addStringMetadataToLoop(L, ref(Name).str().c_str(), 1);
}

bool sf_assume_holds_at(Analyses A, Instruction *Assume, Instruction *At) {
  return isValidAssumeForContext(Assume, At, &get<DominatorTreeAnalysis>(A));
}

void sf_move_debug_uses(Analyses A, Instruction *From, Value *To) {
  replaceAllDbgUsesWith(*From, *To, *From, get<DominatorTreeAnalysis>(A));
}

Bits sf_known_bits(Analyses A, Value *V) {
  const KnownBits Known = computeKnownBits(V, A.F->getParent()->getDataLayout());
  return {Known.Zero.getZExtValue(), Known.One.getZExtValue()};
}

Bounds sf_value_range(Value *V) { return bounds(computeConstantRange(V, /*ForSigned=*/true)); }

Bounds sf_evolution_range(Analyses A, Value *V) {
  ScalarEvolution &SE = get<ScalarEvolutionAnalysis>(A);
  return bounds(SE.getSignedRange(SE.getSCEV(V)));
}
}
