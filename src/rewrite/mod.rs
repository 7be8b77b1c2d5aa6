//! Editors that several passes share.

pub mod access;
pub mod implicit_inputs;
pub mod memmove;
pub mod narrow;
pub mod opaque;
pub mod pin;
pub mod seal;
pub mod specialise;
pub mod web;
