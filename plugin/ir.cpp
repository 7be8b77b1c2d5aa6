// Forwards the IR operations that LLVM's C interface lacks.
#include "shim.h"

#include "llvm-c/Core.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

// The twin of ir::ffi::Effects.
struct Effects {
  bool Any, ReadsArguments, WritesArguments, WritesOther;
};

extern "C" {

// Values

unsigned sf_use_index(Use *U) { return U->getOperandNo(); }
unsigned sf_argument_index(Argument *A) { return A->getArgNo(); }
void sf_take_name(Value *To, Value *From) { To->takeName(From); }
bool sf_is_swift_error(Value *V) { return V->isSwiftError(); }

// Types

bool sf_is_scalable(Type *Ty) { return Ty->isScalableTy(); }
unsigned sf_index_bits(DataLayout *DL, unsigned Space) { return DL->getIndexSizeInBits(Space); }
bool sf_is_non_integral(DataLayout *DL, unsigned Space) {
  return DL->isNonIntegralAddressSpace(Space);
}

// Constants and globals

Constant *sf_constant_with_operands(ConstantExpr *C, Constant *const *Operands, Type *Ty) {
  return C->getWithOperands(ArrayRef(Operands, C->getNumOperands()), Ty);
}
Constant *sf_fold_load(Module *M, Constant *Bytes, Type *Ty, int64_t Offset) {
  return ConstantFoldLoadFromConst(Bytes, Ty, APInt(64, Offset, true), M->getDataLayout());
}
void sf_remove_dead_constant_users(Constant *C) { C->removeDeadConstantUsers(); }
bool sf_is_interposable(GlobalValue *G) { return G->isInterposable(); }
bool sf_has_definitive_initializer(GlobalVariable *G) { return G->hasDefinitiveInitializer(); }
bool sf_can_raise_alignment(GlobalVariable *G) { return G->canIncreaseAlignment(); }
size_t sf_comdat_size(GlobalObject *G) {
  return G->hasComdat() ? G->getComdat()->getUsers().size() : 0;
}
bool sf_has_metadata(Value *V, Text Kind) {
  if (auto *G = dyn_cast<GlobalObject>(V))
    return G->hasMetadata(ref(Kind));
  return isa<Instruction>(V) && cast<Instruction>(V)->hasMetadata(ref(Kind));
}
GlobalVariable *sf_twin_variable(GlobalVariable *G, unsigned Space) {
  auto *New =
      new GlobalVariable(*G->getParent(), G->getValueType(), G->isConstant(), G->getLinkage(),
                         G->getInitializer(), "", G, G->getThreadLocalMode(), Space);
  New->copyAttributesFrom(G);
  New->copyMetadata(G, 0);
  return New;
}
void sf_list_as_used(Module *M, GlobalValue *const *Globals, size_t Count) {
  appendToCompilerUsed(*M, ArrayRef(Globals, Count));
}
void sf_detach_global(GlobalValue *G) {
  G->removeDeadConstantUsers();
  G->replaceAllUsesWith(PoisonValue::get(G->getType()));
  if (auto *Object = dyn_cast<GlobalObject>(G))
    Object->setComdat(nullptr);
  if (auto *F = dyn_cast<Function>(G))
    for (BasicBlock &Block : *F)
      Block.dropAllReferences();
  else if (auto *Variable = dyn_cast<GlobalVariable>(G))
    Variable->dropAllReferences();
  G->removeFromParent();
}

// Instructions

bool sf_is_trivially_dead(Instruction *I) { return isInstructionTriviallyDead(I); }
bool sf_may_read_memory(Instruction *I) { return I->mayReadFromMemory(); }
bool sf_may_write_memory(Instruction *I) { return I->mayWriteToMemory(); }
bool sf_has_debug_uses(Instruction *I) { return I->isUsedByMetadata(); }
bool sf_is_volatile(Instruction *I) { return I->isVolatile(); }
bool sf_is_atomic(Instruction *I) { return I->isAtomic(); }
Text sf_atomic_operation(AtomicRMWInst *I) {
  return text(AtomicRMWInst::getOperationName(I->getOperation()));
}
void sf_mutate_type(Instruction *I, Type *Ty) { I->mutateType(Ty); }
void sf_copy_load_metadata(LoadInst *To, LoadInst *From) { copyMetadataForLoad(*To, *From); }
void sf_drop_poison_flags(Instruction *I) { I->dropPoisonGeneratingFlags(); }
void sf_insert_before(Instruction *I, Instruction *At) {
  I->insertBefore(*At->getParent(), At->getIterator());
}
BasicBlock *sf_split_block(Instruction *At, Text Name) {
  return At->getParent()->splitBasicBlock(At, ref(Name));
}
BasicBlock *sf_split_predecessors(BasicBlock *Block, BasicBlock *const *From, size_t Count,
                                  const char *Suffix) {
  return SplitBlockPredecessors(Block, ArrayRef(From, Count), Suffix);
}
bool sf_is_same_operation(Instruction *I, Instruction *Other) {
  return I->isSameOperationAs(Other);
}
void sf_stand_for(Instruction *I, Instruction *Other) {
  I->andIRFlags(Other);
  combineMetadataForCSE(I, Other, true);
  I->applyMergedLocation(I->getDebugLoc(), Other->getDebugLoc());
}
Instruction *sf_first_insertion_point(BasicBlock *Block) {
  const auto At = Block->getFirstInsertionPt();
  return At == Block->end() ? nullptr : &*At;
}
void sf_detach_instruction(Instruction *I) {
  if (I->isUsedByMetadata())
    salvageDebugInfo(*I);
  if ((!I->use_empty() || I->isUsedByMetadata()) && !I->getType()->isTokenTy())
    I->replaceAllUsesWith(PoisonValue::get(I->getType()));
  I->dropAllReferences();
  I->removeFromParent();
}
void sf_free(Value *V) {
  if (auto *F = dyn_cast<Function>(V))
    delete F;
  else if (auto *Variable = dyn_cast<GlobalVariable>(V))
    delete Variable;
  else
    V->deleteValue();
}
void sf_set_sync_scope(Instruction *I, Text Name) {
  const SyncScope::ID Scope = I->getContext().getOrInsertSyncScopeID(ref(Name));
  if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(I))
    Exchange->setSyncScopeID(Scope);
  else
    cast<AtomicRMWInst>(I)->setSyncScopeID(Scope);
}

// Calls and functions

Text sf_intrinsic_name(Function *F) {
  const Intrinsic::ID ID = F->getIntrinsicID();
  return text(ID == Intrinsic::not_intrinsic ? "" : Intrinsic::getBaseName(ID));
}
bool sf_is_listed_as(Function *F, Text List, Text Name) {
  const NamedMDNode *All = F->getParent()->getNamedMetadata(ref(List));
  if (!All || !F->isUsedByMetadata())
    return false;
  for (const MDNode *Entry : All->operands()) {
    const unsigned Size = Entry->getNumOperands();
    if (Size == 0 || mdconst::dyn_extract_or_null<Function>(Entry->getOperand(0)) != F)
      continue;
    for (unsigned Key = 1; Key + 1 < Size; Key += 2)
      if (Entry->getOperand(Key).equalsStr(ref(Name))) {
        const auto *Flag = mdconst::dyn_extract_or_null<ConstantInt>(Entry->getOperand(Key + 1));
        return Flag && Flag->isOne();
      }
  }
  return false;
}
Effects sf_call_effects(CallBase *Call) {
  const MemoryEffects All = Call->getMemoryEffects();
  const MemoryEffects Other =
      All.getWithoutLoc(IRMemLocation::ArgMem).getWithoutLoc(IRMemLocation::InaccessibleMem);
  const ModRefInfo Arguments = All.getModRef(IRMemLocation::ArgMem);
  return {!All.doesNotAccessMemory(), isRefSet(Arguments), isModSet(Arguments),
          !Other.onlyReadsMemory()};
}
void sf_limit_to_argument_memory(CallBase *Call) { Call->setOnlyAccessesArgMemory(); }
void sf_allow_hidden_effects(Function *F) {
  if (F->hasFnAttribute(Attribute::Memory))
    F->setMemoryEffects(F->getMemoryEffects() | MemoryEffects::inaccessibleMemOnly());
}
void sf_allow_argument_effects(Function *F) {
  if (F->hasFnAttribute(Attribute::Memory))
    F->setMemoryEffects(F->getMemoryEffects() | MemoryEffects::argMemOnly());
}
bool sf_does_not_capture(CallBase *Call, unsigned Index) { return Call->doesNotCapture(Index); }
bool sf_only_reads(CallBase *Call, unsigned Index) { return Call->onlyReadsMemory(Index); }
void sf_set_callee(CallBase *Call, Function *F) { Call->setCalledFunction(F); }
void sf_set_assembly(CallBase *Call, FunctionType *Ty, Text Code, Text Constraints, bool Effects) {
  Call->setCalledFunction(Ty, InlineAsm::get(Ty, ref(Code), ref(Constraints), Effects));
}
bool sf_redeclare_intrinsic(CallBase *Call, FunctionType *Ty) {
  SmallVector<Type *> Overloads;
  const Intrinsic::ID ID = Call->getIntrinsicID();
  if (ID == Intrinsic::not_intrinsic || !Intrinsic::getIntrinsicSignature(ID, Ty, Overloads))
    return false;
  LLVMValueRef Declaration = LLVMGetIntrinsicDeclaration(
      wrap(Call->getModule()), ID, reinterpret_cast<LLVMTypeRef *>(Overloads.data()),
      Overloads.size());
  Call->setCalledFunction(unwrap<Function>(Declaration));
  return true;
}
CallInst *sf_rebuild_call(CallInst *Call, Function *Callee, Value *const *Arguments) {
  auto *New = CallInst::Create(Callee, ArrayRef(Arguments, Callee->arg_size()));
  sf_insert_before(New, Call);
  New->setCallingConv(Call->getCallingConv());
  New->setTailCallKind(Call->getTailCallKind());
  New->setAttributes(Call->getAttributes());
  New->copyIRFlags(Call);
  New->copyMetadata(*Call);
  return New;
}
void sf_reorder_parameter_attributes(Value *Owner, const unsigned *From, size_t Count) {
  auto Reorder = [&](auto *Holder) {
    const AttributeList Old = Holder->getAttributes();
    SmallVector<AttributeSet> Parameters;
    for (const unsigned Index : ArrayRef(From, Count))
      Parameters.push_back(Index == ~0U ? AttributeSet() : Old.getParamAttrs(Index));
    Holder->setAttributes(
        AttributeList::get(Owner->getContext(), Old.getFnAttrs(), Old.getRetAttrs(), Parameters));
  };
  if (auto *F = dyn_cast<Function>(Owner))
    Reorder(F);
  else
    Reorder(cast<CallBase>(Owner));
}
Function *sf_clone_function(Function *F) {
  ValueToValueMapTy Map;
  return CloneFunction(F, Map);
}
void sf_clone_blocks(BasicBlock **Blocks, size_t Count) {
  ValueToValueMapTy Map;
  for (BasicBlock *&Block : MutableArrayRef(Blocks, Count)) {
    BasicBlock *Copy = CloneBasicBlock(Block, Map, ".other", Block->getParent());
    Map[Block] = Copy;
    Block = Copy;
  }
  remapInstructionsInBlocks(ArrayRef(Blocks, Count), Map);
}
void sf_swap_bodies(Function *F, Function *Copy) {
  const auto First = Copy->begin();
  Copy->splice(First, F);
  F->splice(F->end(), Copy, First, Copy->end());
  F->setAttributes(Copy->getAttributes());
  F->setSubprogram(Copy->getSubprogram());
  Copy->setSubprogram(nullptr);
}
Function *sf_move_body(Function *F, FunctionType *Ty) {
  Function *New = Function::Create(Ty, F->getLinkage(), F->getAddressSpace());
  F->getParent()->getFunctionList().insert(F->getIterator(), New);
  New->copyAttributesFrom(F);
  New->setComdat(F->getComdat());
  New->copyMetadata(F, 0);
  F->clearMetadata();
  New->takeName(F);
  New->splice(New->begin(), F);
  return New;
}
}
