//! What a running pass has: the module, the options, LLVM's analyses and a way to report.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::rc::Rc;

use super::ffi::{self, Analyses, Change, FunctionAnalyses};
use crate::ir::{Function, Module, Value};
use crate::options::Options;
use crate::{Map, Set};

/// The function attribute, or `annotate` string, that keeps every pass out of a function.
pub const OPT_OUT: &str = "spacefold-off";

thread_local! {
    /// The functions that our passes have changed since the last clean-up, while a stage runs.
    pub(super) static CHANGED: RefCell<Option<Set<Function>>> = const { RefCell::new(None) };
}

pub struct Context<'a> {
    pub module: Module,
    pub options: &'a Options,
    pass: &'static CStr,
    pub(super) manager: FunctionAnalyses,
    pub(super) change: Cell<Change>,
    /// The function last worked on, to name in an internal error.
    pub(super) current: Cell<Option<Function>>,
    /// Which definitions passes must keep out of. Finding that out walks a function's uses.
    opted_out: RefCell<Map<Function, bool>>,
    facts: RefCell<Map<TypeId, Rc<dyn Any>>>,
    remarks: bool,
}

impl<'a> Context<'a> {
    pub(super) fn new(pass: &'static CStr, module: Module, options: &'a Options, manager: FunctionAnalyses) -> Self {
        // SAFETY: a C string.
        let remarks = unsafe { ffi::sf_remarks_enabled(module, pass.as_ptr()) };
        let (change, current, opted_out, facts) = Default::default();
        Self { module, options, pass, manager, change, current, opted_out, facts, remarks }
    }

    /// LLVM's analyses of a defined function, which also becomes the one that an internal error names.
    pub fn analyses(&self, function: Function) -> Analyses {
        assert!(!function.is_declaration());
        self.current.set(Some(function));
        Analyses { manager: self.manager, function }
    }

    /// A fact about the module that no pass of ours changes. It is found when a pass first asks for its type.
    pub fn fact<T: Any>(&self, find: impl FnOnce(Module) -> T) -> Rc<T> {
        let known = self.facts.borrow().get(&TypeId::of::<T>()).cloned();
        let fact = known.unwrap_or_else(|| Rc::new(find(self.module)));
        self.facts.borrow_mut().insert(TypeId::of::<T>(), Rc::clone(&fact));
        fact.downcast().expect("each fact is filed under its type")
    }

    /// Whether a pass may edit the function: it has a body, and is not `optnone`, `naked` or opted out.
    pub fn may_change(&self, function: Function) -> bool {
        let has_opted_out = || {
            ["optnone", "naked", OPT_OUT].iter().any(|name| function.has(name))
                || is_annotated(function.value(), OPT_OUT)
        };
        !function.is_declaration() && !*self.opted_out.borrow_mut().entry(function).or_insert_with(has_opted_out)
    }

    /// The definitions that a pass [may change](Self::may_change).
    pub fn editable(&self) -> impl Iterator<Item = Function> {
        self.module.definitions().filter(|&function| self.may_change(function))
    }

    /// Records an edit, and drops the analyses that it outdates. Every edit must be followed by this.
    pub fn changed(&self, function: Function, change: Change) {
        if change != Change::Nothing {
            self.change.set(self.change.get().max(change));
            ffi::sf_invalidate(self.manager, function, change);
            CHANGED.with_borrow_mut(|changed| changed.as_mut().map(|changed| changed.insert(function)));
        }
    }

    /// Records an edit outside function bodies: to variables, linkage or the attributes that no analysis reads.
    pub fn changed_module(&self) {
        self.change.set(self.change.get().max(Change::Instructions));
    }

    /// Removes a function. Any uses that are left become poison.
    pub fn erase_function(&self, function: Function) {
        ffi::sf_forget(self.manager, function);
        CHANGED.with_borrow_mut(|changed| changed.as_mut().map(|changed| changed.remove(&function)));
        function.detach();
        self.changed_module();
    }

    /// Asks whether to make one rewrite, at an instruction or function. Each is a step of `-opt-bisect-limit`, so the
    /// IR must be right whichever are refused.
    pub fn permits(&self, rewrite: &str, at: impl Into<Value>) -> bool {
        if !ffi::sf_gate_enabled(self.module) {
            return true;
        }
        let at: Value = at.into();
        let subject = match at.as_inst() {
            Some(inst) => {
                let name = Some(inst.name()).filter(|name| !name.is_empty()).map(|name| format!(" %{name}"));
                format!("{:?}{} {}", inst.opcode(), name.unwrap_or_default(), inst.whereabouts())
            }
            None => at.name(),
        };
        let step = format!("{}/{rewrite}", self.pass.to_string_lossy());
        ffi::sf_gate_permits(self.module, step.as_str().into(), subject.as_str().into())
    }

    /// Reports an error in the user's input, which fails the compilation.
    pub fn fail(&self, message: &str) {
        ffi::sf_error(self.module, format!("spacefold: {message}").as_str().into());
    }

    /// Whether anyone reads remarks. Work that only serves them can be skipped otherwise.
    pub fn wants_remarks(&self) -> bool {
        self.remarks
    }

    /// Reports a rewrite, at an instruction or function that is still in the module. `name` is in CamelCase.
    pub fn applied(&self, name: &str, at: impl Into<Value>, message: impl FnOnce() -> String) {
        self.remark(false, name, at.into(), message);
    }

    /// Reports what was left as it is, and why.
    pub fn missed(&self, name: &str, at: impl Into<Value>, message: impl FnOnce() -> String) {
        self.remark(true, name, at.into(), message);
    }

    fn remark(&self, missed: bool, name: &str, at: Value, message: impl FnOnce() -> String) {
        if self.remarks {
            let function = at.as_inst().map(|inst| inst.function()).or(at.as_function());
            assert!(function.is_some_and(|function| !function.is_declaration()), "a remark needs a place in a body");
            // SAFETY: a static C string, and an instruction in a function or a defined function.
            unsafe { ffi::sf_remark(self.pass.as_ptr(), missed, name.into(), at, message().as_str().into()) }
        }
    }
}

/// Whether `llvm.global.annotations` has an entry `{global, text, ...}`. Clang may cast either to another space.
fn is_annotated(global: Value, text: &str) -> bool {
    let uncast = |value: Value| if value.is_constant_expression() { value.operand(0) } else { value };
    let says_text = |entry: Value| {
        let bytes = uncast(entry.constant_member(1)?).as_variable()?.initializer()?.as_bytes()?;
        Some(bytes.strip_suffix(&[0])? == text.as_bytes())
    };
    let users = global.users();
    let users = users.flat_map(|user| {
        if user.is_constant_expression() { user.uses().iter().map(|at| at.user).collect() } else { vec![user] }
    });
    users.filter(|user| user.is_constant_aggregate()).any(|entry| says_text(entry) == Some(true))
}
