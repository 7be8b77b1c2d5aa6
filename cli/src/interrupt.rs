//! Ends the tools and removes the temporary directory when the user interrupts the command.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Each running tool leads a process group, which holds what it has started.
static RUNNING: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

fn running() -> MutexGuard<'static, Vec<Pid>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn clean_up_on_signal(directory: PathBuf) -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        // The lock is never given back, so no tool starts and no failure of one is reported.
        let running = running();
        running.iter().for_each(|&group| _ = kill_process_group(group, Signal::KILL));
        // A tool may yet finish the call that makes a file.
        for _ in 0..20 {
            if std::fs::remove_dir_all(&directory).is_ok() || !directory.exists() {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        _ = signal_hook::low_level::emulate_default_handler(signal);
    });
    Ok(())
}

/// Runs a tool to its end, or to the command's.
pub fn output(command: &mut Command) -> io::Result<Output> {
    let mut list = running();
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn()?;
    let group = Pid::from_child(&child);
    list.push(group);
    drop(list);
    let output = child.wait_with_output();
    running().retain(|&other| other != group);
    output
}
