//! Which calls are inlined. Sizes count the instructions that have been seen to run.

use std::rc::Rc;

use super::Builder;
use super::outline::Outline;
use crate::interpreter::instruction::Op;
use crate::interpreter::{BodyId, Pc};
use crate::jdk::known;
use crate::jit::Gear;
use crate::jit::ir::{Kind, Value};
use crate::runtime::{Hints, MethodId};

/// A method this small is no bigger than the call to it.
const TRIVIAL_SIZE: usize = 5;
const QUICK_SIZE: usize = 10;
/// In the full gear: how often a call must run for each entry into the code, and how big its callee may then be.
const FULL_SIZES: [(f32, usize); 3] = [(0.9, 110), (0.2, 50), (0.03, 16)];
/// A callee whose own code has grown beyond so many bytes would bring all that it inlines.
const LARGEST_REPEATED_CODE: u32 = 3000;
/// A body of so few words is inlined into itself twice over.
const TINY_RECURSIVE_WORDS: usize = 32;
const DEEPEST_INLINING: usize = 12;
const DEEPEST_FORCED_INLINING: usize = 48;
/// The number of nodes beyond which only trivial methods, and those that the library asks for, are inlined.
const NODE_BUDGET: usize = 1600;
const FORCED_NODE_BUDGET: usize = 8000;

fn is_asked_for(method: MethodId) -> bool {
    method.hints().intersects(Hints::FORCE_INLINE | Hints::LAMBDA_FORM) || method.is_native()
}

impl Builder<'_> {
    pub(super) fn body_to_inline(
        &mut self,
        method: MethodId,
        arguments: &[Value],
        kind: Kind,
    ) -> Option<(BodyId, Rc<Outline>)> {
        let limit = self.size_limit(method)?;
        let body = if method.is_native() { method.try_translate().ok()? } else { method.body.get()? };
        let is_intrinsic = body.instruction(Pc::ENTRY).op() == Op::Intrinsic;
        let expected = body.argument_types.iter().map(|&basic_type| Kind::from(basic_type));
        // Much of a body may never have run, but one many times the limit is not worth the look.
        let is_candidate = (is_intrinsic || body.size() <= limit * 10)
            && expected.eq(arguments.iter().map(|&value| self.kind(value)))
            && (kind == Kind::Void || kind == method.return_type().into());
        let trusts_counts = self.may_speculate;
        let outline = is_candidate.then(|| {
            self.outlines.entry(body).or_insert_with(|| Rc::new(Outline::new(body, Pc::ENTRY, trusts_counts)))
        })?;
        // Only a method's own loops count its heat.
        let hides_heat = self.gear == Gear::Quick && outline.has_loops();
        (is_intrinsic || outline.size <= limit && !hides_heat).then(|| (body, outline.clone()))
    }

    fn size_limit(&self, method: MethodId) -> Option<usize> {
        let (hints, nodes) = (method.hints(), self.graph().nodes.len());
        if hints.contains(Hints::DONT_INLINE)
            || self.activations.len() > DEEPEST_FORCED_INLINING
            || nodes > FORCED_NODE_BUDGET
        {
            return None;
        }
        let active = || self.activations.iter().map(|activation| activation.body.method);
        let recursions = active().filter(|&active| active == method).count();
        let is_tiny = method.body.get().is_some_and(|body| body.size() <= TINY_RECURSIVE_WORDS);
        let deepest_recursion = if self.gear == Gear::Full { 1 + usize::from(is_tiny) } else { 0 };
        if is_asked_for(method) && (recursions == 0 || hints.contains(Hints::LAMBDA_FORM)) {
            return Some(FORCED_NODE_BUDGET);
        }
        if recursions > deepest_recursion || method.class.is_subtype_of(known::THROWABLE.loaded()?) {
            return None;
        }
        let own_code = method.body.get().and_then(|body| body.compilation.code.get());
        let is_bulky = own_code.is_some_and(|code| code.gear == Gear::Full && code.size > LARGEST_REPEATED_CODE);
        let is_spent =
            nodes > NODE_BUDGET || active().filter(|&active| !is_asked_for(active)).count() > DEEPEST_INLINING;
        let earned = FULL_SIZES.iter().find(|(frequency, _)| self.frequency >= *frequency);
        Some(match self.gear {
            _ if is_spent || is_bulky => TRIVIAL_SIZE,
            Gear::Quick => QUICK_SIZE,
            Gear::Full => earned.map_or(TRIVIAL_SIZE, |&(_, size)| size),
        })
    }
}
