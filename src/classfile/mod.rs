//! The class file format, versions 45 to 69.
//!
//! Everything here is a view over a class's bytes: [`ClassFile::parse`] finds where the pieces lie and checks
//! them, and the accessors decode a piece each time it is asked for. No accessor panics, whatever the bytes:
//! a malformed piece reads as an absent one. Names and descriptors stay in modified UTF-8.

mod annotations;
mod attributes;
mod basic_type;
mod check;
mod code;
pub mod descriptor;
mod error;
mod flags;
mod instruction;
mod module;
pub mod mutf8;
pub mod opcode;
mod parser;
mod pool;
mod reader;
mod stack_map;
#[cfg(test)]
pub(crate) mod tests;
pub mod version;

pub use attributes::{Attributes, BootstrapMethod, EnclosingMethod, InnerClass, MethodParameter, RecordComponent};
pub use basic_type::BasicType;
pub use code::{Code, ExceptionHandler, LineNumber, LocalVariable};
pub use error::FormatError;
pub use flags::AccessFlags;
pub use instruction::{BytecodeError, Instruction, Operand, Switch, decode};
pub use module::{Module, PackageGrant, Provides, Requires};
pub use opcode::Opcode;
pub use parser::{ClassFile, Member, ParseOptions};
pub use pool::{Constant, ConstantPool, CpIndex, MemberRef, RefKind};
pub use reader::Table;
pub use stack_map::{FrameKind, StackMapError, StackMapFrame, StackMapFrames, VerificationType};
