//! Editors that several passes share.

mod access;
mod choice;
mod implicit_inputs;
pub mod memmove;
mod narrow;
mod opaque;
pub mod pin;
pub mod seal;
mod specialise;
pub mod transfer;
mod web;

pub use access::{forget_the_object, keep_vector_load, set_address};
pub use choice::{access_on_each_path, as_select};
pub use implicit_inputs::{note_shared_variables, recheck_apertures};
pub use narrow::{Facts, Left, Plan, Rest};
pub use opaque::{Purpose, hidden, hidden_by, hide_numbered_addresses, hide_operand, hide_result, holds_pointers};
pub use specialise::{
    Replacement, append_parameters, can_be_made_plain, can_change_signature, can_renumber, can_retype, fit_attributes,
    make_plain, name_as_private, private_copy, replace_parameters, retype_parameters,
};
pub use web::Web;
