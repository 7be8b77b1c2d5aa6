//! Uses the command, the plugin and the install scripts as a user would, with the real compilers.

mod builds;
mod count;
mod errors;
mod gates;
mod install;
mod launch;
mod links;
mod outputs;
mod project;
mod report;
mod support;
mod tune;
