// Forwards remarks, errors and the bisection gate.
#include "shim.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Instruction.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"

using namespace llvm;

namespace {

template <typename Remark> void emit(const char *Pass, Text Name, Value *At, Text Message) {
  auto *I = dyn_cast<Instruction>(At);
  Remark R = I ? Remark(Pass, ref(Name), I) : Remark(Pass, ref(Name), cast<Function>(At));
  R << ref(Message);
  At->getContext().diagnose(R);
}

} // namespace

extern "C" {

bool sf_remarks_enabled(Module *M, const char *Pass) {
  LLVMContext &Context = M->getContext();
  return Context.getLLVMRemarkStreamer() || Context.getDiagHandlerPtr()->isAnyRemarkEnabled(Pass);
}

void sf_remark(const char *Pass, bool Missed, Text Name, Value *At, Text Message) {
  if (Missed)
    emit<OptimizationRemarkMissed>(Pass, Name, At, Message);
  else
    emit<OptimizationRemark>(Pass, Name, At, Message);
}

void sf_error(Module *M, Text Message) { M->getContext().emitError(ref(Message)); }

bool sf_gate_enabled(Module *M) { return M->getContext().getOptPassGate().isEnabled(); }

bool sf_gate_permits(Module *M, Text Step, Text Subject) {
  return M->getContext().getOptPassGate().shouldRunPass(ref(Step), ref(Subject));
}
}
