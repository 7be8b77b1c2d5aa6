//! Running other passes from one of ours, through LLVM's pass manager so that its instrumentation sees them.

use super::context::{CHANGED, Context};
use super::ffi;
use crate::Set;
use crate::ir::{self, Function};

/// LLVM's parser of pipelines. It is lent only while a pipeline is being built.
pub struct Parser(pub(super) ffi::PassBuilder);

pub struct ModulePipeline(ffi::ModulePasses);

pub struct FunctionPipeline(ffi::FunctionPasses);

impl Parser {
    pub fn module_pipeline(&self, text: &str) -> Result<ModulePipeline, String> {
        ffi::sf_module_pipeline(self.0, text.into()).map(ModulePipeline).ok_or_else(|| refusal(text))
    }

    pub fn function_pipeline(&self, text: &str) -> Result<FunctionPipeline, String> {
        ffi::sf_function_pipeline(self.0, text.into()).map(FunctionPipeline).ok_or_else(|| refusal(text))
    }
}

fn refusal(text: &str) -> String {
    format!("this LLVM cannot build the pipeline '{text}'")
}

impl Drop for ModulePipeline {
    fn drop(&mut self) {
        // SAFETY: this is the only owner.
        unsafe { ffi::sf_drop_module_pipeline(self.0) }
    }
}

impl Drop for FunctionPipeline {
    fn drop(&mut self) {
        // SAFETY: this is the only owner.
        unsafe { ffi::sf_drop_function_pipeline(self.0) }
    }
}

/// A pass that runs other passes. Those free IR, so a stage hands out handles only for a [step](Self::step).
pub struct Stage<'a> {
    context: &'a Context<'a>,
    analyses: ffi::ModuleAnalyses,
    /// What the stage that runs this one has yet to clean up.
    outer: Option<Set<Function>>,
}

impl<'a> Stage<'a> {
    pub(super) fn new(context: &'a Context<'a>, analyses: ffi::ModuleAnalyses) -> Self {
        Self { context, analyses, outer: CHANGED.replace(Some(Set::default())) }
    }

    /// Runs code of ours between other passes. What `work` keeps may name functions, but nothing in their bodies.
    pub fn step<T>(&self, work: impl FnOnce(&Context) -> T) -> T {
        let result = work(self.context);
        self.context.current.set(None);
        // SAFETY: the step is over, and with it every handle to what it erased.
        unsafe { ir::free_erased() };
        result
    }

    pub fn architecture(&self) -> String {
        self.context.module.architecture()
    }

    /// Clang sets this flag before it runs a pipeline with `-flto` or `-foffload-lto`.
    pub fn is_marked_for_link(&self) -> bool {
        self.context.module.flag("EnableSplitLTOUnit").is_some()
    }

    /// Runs module passes. Stock passes that delete functions must come after a [clean-up](Self::clean_up).
    pub fn run(&self, pipeline: &ModulePipeline) {
        // SAFETY: the module and its analysis manager; no handle into the module is held.
        if unsafe { ffi::sf_run_module_pipeline(pipeline.0, self.context.module, self.analyses) } {
            self.context.changed_module();
        }
    }

    /// Spares the functions that have been changed so far the next clean-up.
    pub fn skip_clean_up(&self) {
        CHANGED.set(Some(Set::default()));
    }

    /// Runs function passes on each function that our passes have changed since the last clean-up.
    pub fn clean_up(&self, pipeline: &FunctionPipeline) {
        let changed = CHANGED.replace(Some(Set::default())).unwrap_or_default();
        if changed.is_empty() {
            return;
        }
        for function in self.context.module.definitions().filter(|function| changed.contains(function)) {
            // SAFETY: a defined function and its analysis manager. Function passes delete no other function.
            unsafe { ffi::sf_run_function_pipeline(pipeline.0, function, self.context.manager) };
        }
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        CHANGED.set(self.outer.take());
    }
}
