// Registers the passes with LLVM's pass manager, and forwards every decision to src/host/entry.rs.
#include "shim.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"

#if __has_include("llvm/Plugins/PassPlugin.h")
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

#include <cstdlib>
#include <memory>
#include <utility>

using namespace llvm;

// The spacefold command reads this from the library's .comment section, without loading it.
asm(".ident \"Spacefold for LLVM " LLVM_VERSION_STRING "\"");

// A pass with its options, owned by Rust.
struct OurPass;

extern "C" {
void spacefold_check_host(Text Version);
void spacefold_check_alone(bool IsAlone);
Text spacefold_pass_name(size_t Index);
bool spacefold_is_required(size_t Index);
OurPass *spacefold_parse(PassBuilder *, Text Name, bool InFunction);
OurPass *spacefold_extend(PassBuilder *, Point, bool BeforeLink);
size_t spacefold_index(const OurPass *);
bool spacefold_is_function_pass(const OurPass *);
Text spacefold_spelling(const OurPass *);
bool spacefold_run_module(const OurPass *, Module *, ModuleAnalysisManager *,
                          FunctionAnalysisManager *);
Change spacefold_run_function(const OurPass *, Function *, FunctionAnalysisManager *);
void spacefold_drop(OurPass *);
}

namespace {

// This runs before the options below are registered. That already depends on LLVM's layouts, and is
// fatal if another copy of the plugin has done it.
[[gnu::constructor(101)]] void checkHost() {
  spacefold_check_host(text(LLVM_VERSION_STRING));
  spacefold_check_alone(!cl::getRegisteredOptions().contains("spacefold-options"));
}

cl::list<std::string> Options("spacefold-options", cl::value_desc("option,..."),
                              cl::desc("Options for every Spacefold pass"));
cl::opt<std::string> DecisionsFile("spacefold-decisions-file", cl::value_desc("path"),
                                   cl::desc("The file that `spacefold tune` wrote"));

PreservedAnalyses preservedBy(Change Made) {
  if (Made == Change::Nothing)
    return PreservedAnalyses::all();
  if (Made == Change::Instructions)
    return PreservedAnalyses::allInSet<CFGAnalyses>();
  return PreservedAnalyses::none();
}

// LLVM names a pass by its type, so each row of Rust's pass table gets a type of its own.
constexpr size_t Rows = SPACEFOLD_MOST_PASSES;

template <size_t Row> struct Forwarder {
  std::shared_ptr<OurPass> Pass;

  static StringRef name() { return ref(spacefold_pass_name(Row)); }
  static bool isRequired() { return spacefold_is_required(Row); }

  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)> /*Names*/) {
    OS << ref(spacefold_spelling(Pass.get()));
  }

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) {
    return preservedBy(spacefold_run_function(Pass.get(), &F, &FAM));
  }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    auto &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    if (!spacefold_run_module(Pass.get(), &M, &MAM, &FAM))
      return PreservedAnalyses::all();
    // The pass has invalidated the analyses of just those functions that it changed.
    auto Kept = PreservedAnalyses::allInSet<AllAnalysesOn<Function>>();
    Kept.preserve<FunctionAnalysisManagerModuleProxy>();
    return Kept;
  }
};

template <typename Manager, size_t... Row>
void addRow(Manager &PM, OurPass *Pass, std::index_sequence<Row...> /*All*/) {
  const std::shared_ptr<OurPass> Owned(Pass, spacefold_drop);
  ((spacefold_index(Pass) == Row ? PM.addPass(Forwarder<Row>{Owned}) : void()), ...);
}

bool add(FunctionPassManager &FPM, OurPass *Pass) {
  if (Pass)
    addRow(FPM, Pass, std::make_index_sequence<Rows>());
  return Pass != nullptr;
}

bool add(ModulePassManager &MPM, OurPass *Pass) {
  if (!Pass)
    return false;
  if (spacefold_is_function_pass(Pass)) {
    FunctionPassManager FPM;
    add(FPM, Pass);
    MPM.addPass(createModuleToFunctionPassAdaptor(std::move(FPM)));
  } else {
    addRow(MPM, Pass, std::make_index_sequence<Rows>());
  }
  return true;
}

bool beforeLink() { return false; }
[[maybe_unused]] bool beforeLink(ThinOrFullLTOPhase Phase) {
  return Phase == ThinOrFullLTOPhase::ThinLTOPreLink || Phase == ThinOrFullLTOPhase::FullLTOPreLink;
}

auto extension(PassBuilder &PB, Point Where) {
  return [&PB, Where](ModulePassManager &MPM, OptimizationLevel Level, auto... Phase) {
    if (Level.getSpeedupLevel() != 0)
      add(MPM, spacefold_extend(&PB, Where, beforeLink(Phase...)));
  };
}

template <typename Manager> void registerParser(PassBuilder &PB) {
  PB.registerPipelineParsingCallback(
      [&PB](StringRef Name, Manager &PM, ArrayRef<PassBuilder::PipelineElement> Inner) {
        constexpr bool InFunction = std::is_same_v<Manager, FunctionPassManager>;
        return Inner.empty() && add(PM, spacefold_parse(&PB, text(Name), InFunction));
      });
}

void registerCallbacks(PassBuilder &PB) {
  if (auto *Callbacks = PB.getPassInstrumentationCallbacks())
    for (size_t Row = 0; Row < Rows; ++Row)
      if (const StringRef Name = ref(spacefold_pass_name(Row)); !Name.empty())
        Callbacks->addClassToPassName(Name, Name);
  registerParser<ModulePassManager>(PB);
  registerParser<FunctionPassManager>(PB);
  PB.registerPipelineStartEPCallback(extension(PB, Point::Start));
  PB.registerPipelineEarlySimplificationEPCallback(extension(PB, Point::Simplify));
  PB.registerOptimizerEarlyEPCallback(extension(PB, Point::Optimize));
  PB.registerOptimizerLastEPCallback(extension(PB, Point::Last));
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(extension(PB, Point::LinkStart));
  PB.registerFullLinkTimeOptimizationLastEPCallback(extension(PB, Point::LinkLast));
}

template <typename Manager> Manager *parse(PassBuilder &PB, Text Pipeline) {
  auto PM = std::make_unique<Manager>();
  return errorToBool(PB.parsePassPipeline(*PM, ref(Pipeline))) ? nullptr : PM.release();
}

} // namespace

extern "C" {

static_assert(sizeof(PassPluginLibraryInfo) == SPACEFOLD_INFO_WORDS * sizeof(void *),
              "see host::ffi::PluginInfo");
void sf_plugin_info(PassPluginLibraryInfo *Info, const char *Version) {
  *Info = {LLVM_PLUGIN_API_VERSION, "Spacefold", Version, registerCallbacks};
}

// Unoptimised, inkwell names this in code that never runs, and a statically linked host lacks it.
void LLVMDisposeExecutionEngine(void * /*Engine*/) { abort(); }

size_t sf_command_line_option_count() { return Options.size(); }
Text sf_command_line_option(size_t Index) {
  return text(Index < Options.size() ? StringRef(Options[Index]) : "");
}

Text sf_decisions_file() { return text(DecisionsFile.getValue()); }

Text sf_command_line_text(Text Name) {
  auto *Option = cl::getRegisteredOptions().lookup(ref(Name));
  return text(Option ? StringRef(static_cast<cl::opt<std::string> *>(Option)->getValue()) : "");
}

Text sf_source_file(Module *M) { return text(M->getSourceFileName()); }

// Calls a function of the host that takes nothing and returns a string.
Text sf_call_for_text(std::string (*Get)()) {
  static std::string Kept;
  Kept = Get();
  return text(Kept);
}

bool sf_command_line_flag(Text Name) {
  auto *Flag = cl::getRegisteredOptions().lookup(ref(Name));
  return Flag && static_cast<cl::opt<bool> *>(Flag)->getValue();
}

ModulePassManager *sf_module_pipeline(PassBuilder *PB, Text Pipeline) {
  return parse<ModulePassManager>(*PB, Pipeline);
}
FunctionPassManager *sf_function_pipeline(PassBuilder *PB, Text Pipeline) {
  return parse<FunctionPassManager>(*PB, Pipeline);
}
void sf_drop_module_pipeline(ModulePassManager *PM) { delete PM; }
void sf_drop_function_pipeline(FunctionPassManager *PM) { delete PM; }

bool sf_run_module_pipeline(ModulePassManager *PM, Module *M, ModuleAnalysisManager *MAM) {
  return !PM->run(*M, *MAM).areAllPreserved();
}
bool sf_run_function_pipeline(FunctionPassManager *PM, Function *F, FunctionAnalysisManager *FAM) {
  return !PM->run(*F, *FAM).areAllPreserved();
}

void sf_invalidate(FunctionAnalysisManager *FAM, Function *F, Change Made) {
  FAM->invalidate(*F, preservedBy(Made));
}
void sf_forget(FunctionAnalysisManager *FAM, Function *F) { FAM->clear(*F, F->getName()); }
}
