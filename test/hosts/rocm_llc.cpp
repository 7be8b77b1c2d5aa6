// rocm_llc IR [PLUGIN]...: optimises for gfx942 and prints the assembly, with whichever LLVM it is
// linked to. That library's own loader judges each plugin.
#include "llvm-c/Core.h"
#include "llvm-c/IRReader.h"
#include "llvm-c/TargetMachine.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"

#if __has_include("llvm/Passes/PassPlugin.h")
#include "llvm/Passes/PassPlugin.h"
#else
#include "llvm/Plugins/PassPlugin.h"
#endif

using namespace llvm;

int main(int Count, char **Arguments) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  const ExitOnError Check("error: ");
  char *Message = nullptr;
  auto Must = [&](LLVMBool Failed) {
    Check(Failed ? createStringError(Message) : Error::success());
  };

  LLVMMemoryBufferRef Text = nullptr;
  LLVMModuleRef Code = nullptr;
  LLVMTargetRef Target = nullptr;
  Must(LLVMCreateMemoryBufferWithContentsOfFile(Arguments[1], &Text, &Message));
  Must(LLVMParseIRInContext(LLVMContextCreate(), Text, &Code, &Message));
  Must(LLVMGetTargetFromTriple(LLVMGetTarget(Code), &Target, &Message));
  LLVMTargetMachineRef Machine =
      LLVMCreateTargetMachine(Target, LLVMGetTarget(Code), "gfx942", "", LLVMCodeGenLevelAggressive,
                              LLVMRelocPIC, LLVMCodeModelDefault);

  PassBuilder Builder(reinterpret_cast<TargetMachine *>(Machine));
  for (const char *Path : ArrayRef(Arguments + 2, Arguments + Count))
    Check(PassPlugin::Load(Path)).registerPassBuilderCallbacks(Builder);
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(Components);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  Builder.buildPerModuleDefaultPipeline(OptimizationLevel::O3).run(*unwrap(Code), Modules);
  Must(LLVMTargetMachineEmitToFile(Machine, Code, "-", LLVMAssemblyFile, &Message));
}
