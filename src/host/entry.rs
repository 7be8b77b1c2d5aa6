//! The functions that LLVM and the shim call. None lets a panic through.

use std::cell::{Cell, RefCell};
use std::ffi::CStr;

use super::guard::{guarded, internal_error};
use super::{Change, Context, Point, Registry, Stage, ffi};
use crate::ir::ffi::Text;
use crate::ir::{self, Function, Module};
use crate::options::Options;
use crate::passes::{self, Body, Instance};

const VERSION: &CStr = match CStr::from_bytes_with_nul(concat!(env!("CARGO_PKG_VERSION"), "\0").as_bytes()) {
    Ok(version) => version,
    Err(_) => panic!("the version holds a zero byte"),
};

// The shim has that many pass types.
const _: () = assert!(passes::PASSES.len() <= 24);

/// Runs as the library is loaded. Under another LLVM even the answer to `llvmGetPassPluginInfo` may not fit, so the
/// only safe way to refuse is to end the process.
#[unsafe(no_mangle)]
extern "C" fn spacefold_check_host() {
    const BUILT_FOR: &str = env!("SPACEFOLD_LLVM_MAJOR");
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    // SAFETY: three places to write to.
    unsafe { inkwell::llvm_sys::core::LLVMGetVersion(&mut major, &mut minor, &mut patch) };
    if major.to_string() != BUILT_FOR {
        eprintln!(
            "spacefold: error: this plugin was built for LLVM {BUILT_FOR}, but LLVM {major}.{minor}.{patch} is loading it. \
             Use a plugin that was built for LLVM {major}; Spacefold supports 19 to 22."
        );
        std::process::exit(1);
    }
}

#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> ffi::PluginInfo {
    let mut info = ffi::PluginInfo(Default::default());
    // SAFETY: room for the struct, and a static C string.
    unsafe { ffi::sf_plugin_info(&mut info, VERSION.as_ptr()) };
    info
}

/// The options that every pass starts from: the environment's, and over them the command line's.
fn ambient_options() -> Result<Options, String> {
    let mut options = Options::default();
    let environment = std::env::var_os("SPACEFOLD_OPTIONS").unwrap_or_default();
    options.apply(&environment.to_string_lossy()).map_err(|error| format!("SPACEFOLD_OPTIONS: {error}"))?;
    for index in 0..ffi::sf_command_line_option_count() {
        let list = String::from_utf8_lossy(ffi::sf_command_line_option(index).bytes());
        options.apply(&list).map_err(|error| format!("-spacefold-options: {error}"))?;
    }
    Ok(options)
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
    passes::PASSES.get(index).map_or("", |pass| pass.name()).into()
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_is_required(index: usize) -> bool {
    passes::PASSES.get(index).is_some_and(|pass| pass.is_required())
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_parse(builder: ffi::PassBuilder, name: Text, in_function: bool) -> Option<Box<Instance>> {
    let name = String::from_utf8_lossy(name.bytes());
    let parsed = guarded(|| passes::parse(&Registry(builder), &name, in_function, ambient_options));
    parsed.and_then(|parsed| parsed).map_err(complain).ok()?.map(Box::new)
}

thread_local! {
    /// Whether the pipeline that was built last has reported its failure. Each of its stages would repeat it.
    static REPORTED: Cell<bool> = const { Cell::new(false) };
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_extend(builder: ffi::PassBuilder, point: Point, before_link: bool) -> Option<Box<Instance>> {
    REPORTED.set(false);
    let built = guarded(|| passes::extend(&Registry(builder), point, before_link, ambient_options));
    built.and_then(|built| built).unwrap_or_else(|error| Some(Instance::failing(error))).map(Box::new)
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_index(pass: &Instance) -> usize {
    pass.index
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_is_function_pass(pass: &Instance) -> bool {
    matches!(pass.body, Body::Function(_))
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_spelling(pass: &Instance) -> Text<'_> {
    pass.spelling.as_str().into()
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_drop(pass: Box<Instance>) {
    drop(pass);
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_run_module(
    pass: &Instance,
    module: Module,
    module_analyses: ffi::ModuleAnalyses,
    function_analyses: ffi::FunctionAnalyses,
) -> bool {
    let change = run(pass, module, function_analyses, |context| match &pass.body {
        Body::Module(body) => body(context),
        Body::Stage(steps) => steps.run(&Stage::new(context, module_analyses)),
        Body::Failing(_) if REPORTED.replace(true) => {}
        Body::Failing(message) => ffi::sf_error(module, format!("spacefold: {message}").as_str().into()),
        Body::Function(_) => unreachable!("the shim wraps function passes"),
    });
    change != Change::Nothing
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_run_function(pass: &Instance, function: Function, analyses: ffi::FunctionAnalyses) -> Change {
    run(pass, function.module(), analyses, |context| {
        let Body::Function(body) = pass.body else { unreachable!("only function passes parse in a function pipeline") };
        context.current.set(Some(function));
        if context.may_change(function) {
            body(context, function);
        }
    })
}

fn run(pass: &Instance, module: Module, analyses: ffi::FunctionAnalyses, body: impl FnOnce(&Context)) -> Change {
    let row = &passes::PASSES[pass.index];
    let context = Context::new(row.c_name, module, &pass.options, analyses);
    if let Err(report) = guarded(|| body(&context)) {
        let function = context.current.get().map(|function| function.name());
        ffi::sf_error(module, internal_error(row.name(), function.as_deref(), &report).as_str().into());
        return Change::ControlFlow;
    }
    // SAFETY: the pass is over, and with it every handle that it made.
    unsafe { ir::bury() };
    context.change.get()
}
