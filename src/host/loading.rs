//! Refuses a host that the plugin was not built for, and a second copy of the plugin.
//!
//! This runs as the library is loaded. Under another LLVM even the answer to `llvmGetPassPluginInfo` may not fit, so
//! the only safe way to refuse is to end the process.

use std::ffi::{CStr, c_uint, c_void};
use std::io::Write;

use crate::ir::ffi::Text;

/// A statically linked clang or lld lacks `LLVMGetVersion`. These return its banner, after the words beside them.
const BANNERS: [(&CStr, &str); 2] =
    [(c"_ZN5clang19getClangFullVersionB5cxx11Ev", "clang version "), (c"_ZN3lld13getLLDVersionB5cxx11Ev", "LLD ")];

// SAFETY: this is the shim's signature.
unsafe extern "C" {
    fn sf_call_for_text(get: *mut c_void) -> Text<'static>;
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_check_host(built_for: Text) {
    let built_for = String::from_utf8_lossy(built_for.bytes());
    // A vendor's x.0 is a snapshot from months before x.1, with other layouts.
    let release = |version: &str| version.split('.').take(2).collect::<Vec<_>>().join(".");
    let fault = match host_version() {
        Some(host) if release(&host) == release(&built_for) => return,
        Some(host) => format!("LLVM {host} is loading it. Use a plugin that was built with that LLVM's headers"),
        None => "its host does not say which LLVM it is".to_owned(),
    };
    let ours = release(&built_for);
    refuse(&format!("this plugin was built for LLVM {ours}, but {fault}; Spacefold supports 19 to 22."));
}

#[unsafe(no_mangle)]
extern "C" fn spacefold_check_alone(is_alone: bool) {
    if !is_alone {
        refuse("two copies of the plugin are being loaded; remove one from the command line.");
    }
}

fn refuse(message: &str) -> ! {
    _ = writeln!(std::io::stderr(), "spacefold: error: {message}");
    // `exit` would have lld wait for its threads, which may be waiting for the dynamic loader's lock that we hold.
    // SAFETY: it takes any status.
    unsafe { libc::_exit(1) }
}

fn host_version() -> Option<String> {
    type GetVersion = unsafe extern "C" fn(&mut c_uint, &mut c_uint, &mut c_uint);
    // SAFETY: a C string.
    let find = |name: &CStr| Some(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }).filter(|it| !it.is_null());
    if let Some(symbol) = find(c"LLVMGetVersion") {
        let (mut major, mut minor, mut patch) = (0, 0, 0);
        // SAFETY: the symbol has that type, and is given three places to write to.
        unsafe { std::mem::transmute::<*mut c_void, GetVersion>(symbol)(&mut major, &mut minor, &mut patch) };
        return Some(format!("{major}.{minor}.{patch}"));
    }
    BANNERS.into_iter().find_map(|(name, label)| {
        // SAFETY: the symbol's name says that it takes nothing and returns libstdc++'s string.
        let banner = String::from_utf8_lossy(unsafe { sf_call_for_text(find(name)?) }.bytes());
        Some(banner.split_once(label)?.1.split_whitespace().next()?.to_owned())
    })
}
