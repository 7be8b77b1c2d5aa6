//! Keeps panics from unwinding into LLVM.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    /// `Some` while guarded code runs; the hook leaves its report here.
    static REPORT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `work`. A panic prints nothing, and comes back as its message and place.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let unguarded = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            REPORT.with_borrow_mut(|report| match report {
                Some(report) => *report = info.to_string().replace('\n', " "),
                None => unguarded(info),
            });
        }));
    });
    let outer = REPORT.replace(Some(String::new()));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    let report = REPORT.replace(outer);
    result.map_err(|_| report.unwrap_or_default())
}

/// The diagnostic for a panic in a pass.
pub fn internal_error(pass: &str, function: Option<&str>, report: &str) -> String {
    let place = function.map(|name| format!(" on function '{name}'")).unwrap_or_default();
    format!("internal error in {pass}{place}: {report}. SPACEFOLD_OPTIONS=no-auto turns the plugin off")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_message_with_the_pass_and_function() {
        let report = guarded(|| panic!("no operand {}", 3)).unwrap_err();
        let message = internal_error("spacefold-infer", Some("k"), &report);
        assert!(
            message.starts_with("internal error in spacefold-infer on function 'k': panicked at src/host/guard.rs")
        );
        assert!(message.contains("no operand 3"));
    }

    #[test]
    fn guards_nest() {
        let report = guarded(|| {
            assert_eq!(guarded(|| 7), Ok(7));
            panic!("outer")
        });
        assert!(report.unwrap_err().ends_with("outer"));
    }
}
