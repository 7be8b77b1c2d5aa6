//! A kernel that stores through a loaded pointer. It does without `core`, so that no target need be installed.
#![feature(abi_ptx, lang_items, no_core)]
#![allow(internal_features)]
#![no_core]

#[lang = "pointee_sized"]
pub trait PointeeSized {}
#[lang = "meta_sized"]
pub trait MetaSized: PointeeSized {}
#[lang = "sized"]
pub trait Sized: MetaSized {}
#[lang = "copy"]
pub trait Copy {}
impl Copy for u32 {}

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn follow(table: *mut *mut u32, value: u32) {
    // SAFETY: the launch gives a table of valid pointers.
    unsafe { **table = value }
}
