//! The functions that LLVM and the shim call. None lets a panic through.

use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::sync::OnceLock;

use super::context::Context;
use super::ffi::{self, Change, FunctionAnalyses, ModuleAnalyses, PluginInfo, Point};
use super::guard::{guarded, internal_error};
use super::pipeline::{Parser, Stage};
use crate::ir::ffi::Text;
use crate::ir::{self, Function, Module};
use crate::options::Options;

/// What the layers above decide.
pub trait Driver: Sync {
    /// The name of a pass, and whether bisection must run it.
    fn row(&self, index: usize) -> Option<(&'static CStr, bool)>;
    /// Builds the pass that `text` names, such as `spacefold-infer<volatile>`. Any other pass is `None`.
    fn parse(&self, parser: &Parser, text: &str, in_function: bool) -> Result<Option<Pass>, String>;
    /// Builds the stage that joins a default pipeline at `point`.
    fn extend(&self, parser: &Parser, point: Point, before_link: bool) -> Result<Option<Pass>, String>;
}

/// A pass with its options, in a pipeline.
pub struct Pass {
    /// Its [row](Driver::row).
    pub index: usize,
    pub options: Options,
    /// The text that parses to this pass.
    pub spelling: String,
    pub run: Run,
}

pub enum Run {
    Function(fn(&Context, Function)),
    Module(fn(&Context)),
    Stage(Box<dyn Fn(&Stage)>),
    /// Reports an error when it runs, as nothing can be reported while a default pipeline is built.
    Failing(String),
}

pub const MOST_PASSES: Result<usize, std::num::ParseIntError> =
    usize::from_str_radix(env!("SPACEFOLD_MOST_PASSES"), 10);

static DRIVER: OnceLock<&dyn Driver> = OnceLock::new();

/// Defines the symbol by which LLVM finds a driver that has so many passes.
macro_rules! export_plugin {
    ($driver:expr, $passes:expr) => {
const _: () = assert!(matches!($crate::host::MOST_PASSES, Ok(most) if $passes <= most), "see build.rs");

        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        extern "C" fn llvmGetPassPluginInfo() -> $crate::host::PluginInfo {
            $crate::host::plugin_info(&$driver)
        }
    };
}
pub(crate) use export_plugin;

pub fn plugin_info(driver: &'static dyn Driver) -> PluginInfo {
    DRIVER.get_or_init(|| driver);
    let mut info = PluginInfo(Default::default());
    // SAFETY: room for the struct, and a static C string.
    unsafe { ffi::sf_plugin_info(&mut info, concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()) };
    info
}

/// Prints why a pass cannot be built. LLVM tries a name at several levels, and its parser takes no message.
fn complain(message: String) {
    thread_local!(static LAST: RefCell<String> = const { RefCell::new(String::new()) });
    if LAST.replace(message.clone()) != message {
        eprintln!("spacefold: error: {message}");
    }
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_pass_name(index: usize) -> Text<'static> {
    DRIVER.wait().row(index).and_then(|row| row.0.to_str().ok()).unwrap_or_default().into()
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_is_required(index: usize) -> bool {
    DRIVER.wait().row(index).is_some_and(|row| row.1)
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_parse(builder: ffi::PassBuilder, name: Text, in_function: bool) -> Option<Box<Pass>> {
    let name = String::from_utf8_lossy(name.bytes());
    let parsed = guarded(|| DRIVER.wait().parse(&Parser(builder), &name, in_function));
    parsed.and_then(|parsed| parsed).map_err(complain).ok()?.map(Box::new)
}

thread_local! {
    /// Whether the pipeline that was built last has reported its failure. Each of its stages would repeat it.
    static REPORTED: Cell<bool> = const { Cell::new(false) };
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_extend(builder: ffi::PassBuilder, point: Point, before_link: bool) -> Option<Box<Pass>> {
    REPORTED.set(false);
    let built = guarded(|| DRIVER.wait().extend(&Parser(builder), point, before_link));
    built
        .and_then(|built| built)
        .unwrap_or_else(|error| {
            Some(Pass { index: 0, options: Options::default(), spelling: "spacefold".into(), run: Run::Failing(error) })
        })
        .map(Box::new)
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_index(pass: &Pass) -> usize {
    pass.index
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_is_function_pass(pass: &Pass) -> bool {
    matches!(pass.run, Run::Function(_))
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_spelling(pass: &Pass) -> Text<'_> {
    pass.spelling.as_str().into()
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_drop(pass: Box<Pass>) {
    drop(pass);
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_run_module(pass: &Pass, module: Module, own: ModuleAnalyses, inner: FunctionAnalyses) -> bool {
    let change = run(pass, module, inner, |context| match &pass.run {
        Run::Module(body) => body(context),
        Run::Stage(steps) => steps(&Stage::new(context, own)),
        Run::Failing(_) if REPORTED.replace(true) => {}
        Run::Failing(message) => context.fail(message),
        Run::Function(_) => unreachable!("the shim wraps function passes"),
    });
    change != Change::Nothing
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_run_function(pass: &Pass, function: Function, analyses: FunctionAnalyses) -> Change {
    run(pass, function.module(), analyses, |context| {
        let Run::Function(body) = pass.run else { unreachable!("only function passes parse in a function pipeline") };
        context.current.set(Some(function));
        if context.may_change(function) {
            body(context, function);
        }
    })
}

fn run(pass: &Pass, module: Module, analyses: FunctionAnalyses, body: impl FnOnce(&Context)) -> Change {
    let (name, _) = DRIVER.wait().row(pass.index).unwrap_or_default();
    let context = Context::new(name, module, &pass.options, analyses);
    if let Err(report) = guarded(|| body(&context)) {
        let function = context.current.get().map(|function| function.name());
        ffi::sf_error(module, internal_error(&name.to_string_lossy(), function.as_deref(), &report).as_str().into());
        return Change::ControlFlow;
    }
    // SAFETY: the pass is over, and with it every handle that it made.
    unsafe { ir::free_erased() };
    context.change.get()
}
