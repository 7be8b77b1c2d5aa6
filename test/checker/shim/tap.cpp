// A pass plugin that shows the checker what the real clang does with a source file. It changes no
// IR. It saves the front end's module as SOURCE.front.bc, and where clang would start its back end,
// it writes that module as clang's output. Load it last, so that other plugins have had their turn.

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace {

void saveFrontEndModule(const Module &M) {
  std::error_code Failure;
  raw_fd_ostream File(M.getSourceFileName() + ".front.bc", Failure);
  if (Failure)
    M.getContext().emitError("cannot save the front end's module: " + Failure.message());
  else
    WriteBitcodeToFile(M, File);
}

void registerCallbacks(PassBuilder &Builder) {
  Builder.getPassInstrumentationCallbacks()->registerBeforeNonSkippedPassCallback(
      [Saved = false](StringRef /*Pass*/, const Any &Unit) mutable {
        // The first pass of every pipeline is a module pass.
        if (!std::exchange(Saved, true))
          saveFrontEndModule(*any_cast<const Module *>(Unit));
      });
}

bool writeBackEndInput(Module &M, TargetMachine & /*Machine*/, CodeGenFileType /*Type*/,
                       raw_pwrite_stream &Output) {
  WriteBitcodeToFile(M, Output, /*ShouldPreserveUseListOrder=*/true);
  return true;
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "tap", "1", registerCallbacks, writeBackEndInput};
}
