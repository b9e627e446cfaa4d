//! The bytecode verifier (JVMS 4.10), as strict as `java`'s and no stricter.
//!
//! After the static checks (`code`), a method is either checked against its stack maps (`check`) or, in an old class,
//! has its types inferred (`infer`). Both apply the same rule for each instruction (`step`).
//!
//! The verdict depends on nothing but the class file and the answers of a [`Hierarchy`]. That is asked only where
//! `java` would load a class, so a program runs without the classes that it can do without there.

mod assign;
mod check;
mod class;
mod code;
mod error;
mod frame;
mod infer;
mod members;
mod step;
#[cfg(test)]
mod tests;
mod types;

pub use error::{Rejection, Unloadable};
pub use step::stack_effect;

use self::class::Class;
use self::code::Method;
use self::error::Outcome;
use self::frame::Frame;
use crate::classfile::ClassFile;
use crate::classfile::version::JAVA_6;

/// All that the verifier asks about classes. Names are internal ones, as the loader of the verified class sees them.
pub trait Hierarchy<'a> {
    fn is_interface(&mut self, class: &[u8]) -> Result<bool, Unloadable>;

    /// Whether `class` is `ancestor` or extends it.
    fn is_subclass(&mut self, class: &[u8], ancestor: &[u8]) -> Result<bool, Unloadable>;

    /// The nearest class that both are or extend.
    fn common_superclass(&mut self, first: &[u8], second: &[u8]) -> Result<&'a [u8], Unloadable>;

    /// Whether `class` is a superclass of the verified class, and the member that it has by this name and descriptor
    /// is a protected one from another run-time package.
    fn is_protected(&mut self, class: &[u8], name: &[u8], descriptor: &[u8]) -> bool;
}

/// How the types at a jump's target are known.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rules {
    StackMaps,
    Inference,
}

/// The state of the verification of one class. Its buffers serve one method after another.
struct Verifier<'a, 'h> {
    class: Class<'a, 'h>,
    method: Method<'a>,
    /// The types before the current instruction, or after it once it has been stepped over.
    frame: Frame,
}

/// Verifies a class that has passed the format checks. Questions call it `own_name`, which for a hidden class is one
/// that no descriptor can spell.
pub fn verify<'a>(
    file: &'a ClassFile<'a>,
    own_name: &'a [u8],
    hierarchy: &mut dyn Hierarchy<'a>,
) -> Result<(), Rejection> {
    let mut verify_by = |rules| {
        let class = Class::new(file, own_name, hierarchy, rules);
        Verifier { class, method: Method::default(), frame: Frame::default() }.methods().map_err(|error| *error)
    };
    match file.major {
        ..JAVA_6 => verify_by(Rules::Inference),
        JAVA_6 => match verify_by(Rules::StackMaps) {
            Err(Rejection::Unsafe(_)) => verify_by(Rules::Inference),
            verdict => verdict,
        },
        _ => verify_by(Rules::StackMaps),
    }
}

impl Verifier<'_, '_> {
    fn methods(&mut self) -> Outcome {
        let mut maps = check::StackMaps::default();
        for member in &self.class.file.methods {
            let Some(code) = member.attributes.code(self.class.pool) else { continue };
            let verdict = self.begin_method(member, &code).and_then(|()| match self.class.rules {
                Rules::StackMaps => self.check_types(&code, &mut maps),
                Rules::Inference => self.infer_types(),
            });
            verdict.map_err(|rejection| rejection.located(&self.location(member)))?;
        }
        Ok(())
    }
}
