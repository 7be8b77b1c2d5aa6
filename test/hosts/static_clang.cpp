// Clang's front end, to be linked with LLVM's static libraries as LLVM's own releases are.
#include "clang/Basic/DiagnosticOptions.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/FrontendTool/Utils.h"
#include "llvm/Support/TargetSelect.h"

using namespace clang;

int main(int Count, const char **Arguments) {
  llvm::InitializeAllTargets();
  llvm::InitializeAllTargetMCs();
  llvm::InitializeAllAsmPrinters();
  llvm::InitializeAllAsmParsers();
  DiagnosticOptions Options;
  TextDiagnosticPrinter Printer(llvm::errs(), Options);
  DiagnosticsEngine Diagnostics(DiagnosticIDs::create(), Options, &Printer, false);
  CompilerInstance Clang;
  const llvm::ArrayRef<const char *> Flags(Arguments + 1, Arguments + Count);
  if (!CompilerInvocation::CreateFromArgs(Clang.getInvocation(), Flags, Diagnostics))
    return 1;
  Clang.createVirtualFileSystem();
  Clang.createDiagnostics();
  return ExecuteCompilerInvocation(&Clang) ? 0 : 1;
}
