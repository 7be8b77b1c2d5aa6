// What LLVM's C API lacks: pass plugins, and the names of remarks.

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace {

// Passes text back to Rust.
struct Sink {
  void *State;
  void (*Write)(void *State, const char *Text, size_t Length);

  void operator()(StringRef Text) const { Write(State, Text.data(), Text.size()); }
};

struct Listener : DiagnosticHandler {
  Sink Remarks;
  Sink Errors;

  Listener(Sink Remarks, Sink Errors) : Remarks(Remarks), Errors(Errors) {}

  [[nodiscard]] bool isAnyRemarkEnabled() const override { return true; }

  [[nodiscard]] bool isPassedOptRemarkEnabled(StringRef Pass) const override {
    return Pass.starts_with("spacefold");
  }

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (const auto *Remark = dyn_cast<OptimizationRemark>(&Info)) {
      if (isPassedOptRemarkEnabled(Remark->getPassName()))
        Remarks((Remark->getPassName() + " " + Remark->getRemarkName()).str());
    } else if (Info.getSeverity() == DS_Error) {
      std::string Text;
      raw_string_ostream Stream(Text);
      DiagnosticPrinterRawOStream Printer(Stream);
      Info.print(Printer);
      Errors(Text);
    }
    return true;
  }
};

// Routes a context's diagnostics to the sinks, for no longer than they live.
class Listening {
  LLVMContext &Context;

public:
  Listening(Module &M, Sink Remarks, Sink Errors) : Context(M.getContext()) {
    Context.setDiagnosticHandler(std::make_unique<Listener>(Remarks, Errors));
  }
  Listening(const Listening &) = delete;
  Listening &operator=(const Listening &) = delete;
  ~Listening() { Context.setDiagnosticHandler(std::make_unique<DiagnosticHandler>()); }
};

} // namespace

extern "C" {

void checker_register_targets() {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  LLVMInitializeAMDGPUAsmParser();
  // This machine pass merges allocas in the IR too, which the checker reads after code generation.
  cl::getRegisteredOptions().lookup("no-stack-coloring")->addOccurrence(0, "", "true");
}

TargetMachine *checker_new_machine(const char *Name, const char *Processor, const char *Features,
                                   int Level, Sink Errors) {
  const Triple Parsed(Name);
  std::string Error;
  const Target *Found = TargetRegistry::lookupTarget(Parsed, Error);
  if (Found == nullptr) {
    Errors(Error);
    return nullptr;
  }
  return Found->createTargetMachine(Parsed, Processor, Features, {}, {}, {},
                                    CodeGenOpt::getLevel(Level).value_or(CodeGenOptLevel::Default));
}

void checker_free_machine(TargetMachine *Machine) { delete Machine; }

PassPlugin *checker_load_plugin(const char *Path, Sink Errors) {
  Expected<PassPlugin> Plugin = PassPlugin::Load(Path);
  if (!Plugin) {
    Errors(toString(Plugin.takeError()));
    return nullptr;
  }
  return new PassPlugin(*Plugin);
}

void checker_free_plugin(PassPlugin *Plugin) { delete Plugin; }

// Without a module, it only parses the pipeline.
void checker_run_passes(Module *M, TargetMachine *Machine, const PassPlugin *Plugin,
                        const char *Pipeline, Sink Remarks, Sink Errors) {
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PassInstrumentationCallbacks Callbacks;
  PassBuilder Builder(Machine, PipelineTuningOptions(), std::nullopt, &Callbacks);
  if (Plugin != nullptr)
    Plugin->registerPassBuilderCallbacks(Builder);
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(Components);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  ModulePassManager Passes;
  if (Error Failure = Builder.parsePassPipeline(Passes, Pipeline)) {
    Errors(toString(std::move(Failure)));
    return;
  }
  if (M != nullptr) {
    const Listening Guard(*M, Remarks, Errors);
    Passes.run(*M, Modules);
  }
}

void checker_compile(Module *M, TargetMachine *Machine, bool Object, Sink Assembly, Sink Remarks,
                     Sink Errors) {
  const Listening Guard(*M, Remarks, Errors);
  SmallString<0> Text;
  raw_svector_ostream Stream(Text);
  {
    legacy::PassManager Passes;
    Passes.add(new TargetLibraryInfoWrapperPass(M->getTargetTriple()));
    const auto Type = Object ? CodeGenFileType::ObjectFile : CodeGenFileType::AssemblyFile;
    if (Machine->addPassesToEmitFile(Passes, Stream, nullptr, Type)) {
      Errors("the target cannot write that kind of file");
      return;
    }
    Passes.run(*M);
  }
  if (!Object)
    Assembly(Text);
}
}
