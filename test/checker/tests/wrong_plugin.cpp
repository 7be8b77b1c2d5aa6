// A plugin for the checker to catch: just before clang's back end, it erases every store.

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

namespace {

bool eraseStores(Module &M, TargetMachine & /*Machine*/, CodeGenFileType /*Type*/,
                 raw_pwrite_stream & /*Output*/) {
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (I.getOpcode() == Instruction::Store)
        I.eraseFromParent();
  return false;
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "wrong", "1", nullptr, eraseStores};
}
