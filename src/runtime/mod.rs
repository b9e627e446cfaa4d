//! The run-time state of the VM: the method area, threads, and what the JVM specification asks of them.
//!
//! Classes come in through `loader` and `define`, are verified by `link`, are resolved lazily by `resolve` and `select`,
//! and are set up by `initialize`.
//!
//! Rust code holds objects through [`Obj`] handles; anything that takes `&mut Thread` may collect.

pub mod access;
mod allocate;
pub mod arena;
mod boxing;
mod call;
pub mod class;
mod collect;
pub mod collections;
mod constraints;
pub mod continuation;
mod define;
mod exception;
pub mod frames;
pub mod free_list;
mod heap_full;
mod initialize;
mod layout;
mod link;
mod loader;
mod member;
pub mod mirror;
mod module;
pub mod monitor;
pub mod null_pointer;
pub mod object;
pub mod park;
pub mod polymorphic;
pub mod redefine;
mod requests;
pub mod resolve;
pub mod roots;
pub mod safepoint;
pub mod select;
pub mod snapshot;
pub mod strings;
pub mod symbol;
pub mod table;
pub mod tally;
pub mod thread;
pub mod unload;
mod unmounting;
mod vm;
mod vtable;

pub use class::{Class, ClassId};
pub use define::{Definition, Hidden, array_class, define_class};
pub use exception::{JResult, Thrown};
pub use loader::{Loader, LoaderId};
pub use member::{Field, FieldId, Hints, Method, MethodId, signature};
pub use module::{Grantee, Module, ModuleId, Package, PackageId, package_name};
pub use object::{Obj, Primitive, Value};
pub use roots::Root;
pub use symbol::Symbol;
pub use thread::Thread;
pub use vm::{Origin, StartError, Vm, fatal, vm};
