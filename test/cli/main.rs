//! Uses the command, the plugin and the install scripts as a user would, with the real compilers.

mod builds;
mod count;
mod errors;
mod install;
mod outputs;
mod project;
mod report;
mod support;
