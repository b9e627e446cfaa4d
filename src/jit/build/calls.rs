//! Calls, inlining, returns and exceptions.

use std::mem::offset_of;
use std::sync::atomic::Ordering;

use super::{Builder, Ended, Flow};
use crate::classfile::{BasicType, descriptor};
use crate::interpreter::instruction::{Instruction, Op};
use crate::interpreter::{BodyId, Pc};
use crate::jdk::known;
use crate::jit::Gear;
use crate::jit::code::Dependency;
use crate::jit::ir::{self, Callee, Exit, Kind, OnThrow, Place, Reason, Relation, StateId, Value};
use crate::native::intrinsics::IntrinsicId;
use crate::runtime::{ClassId, Method, MethodId, Thread, polymorphic, resolve};

const EXCEPTION: Place = Place::Thread(offset_of!(Thread, exception) as i32);

type Returned = Flow<Option<Value>>;

impl Builder<'_> {
    pub(super) fn add_call(&mut self, at: Instruction, kind: Kind) -> Returned {
        let mut arguments: Vec<Value> = at.arguments().map(|register| self.get_any(register)).collect();
        if matches!(
            at.op(),
            Op::InvokeDirect
                | Op::InvokeVirtual
                | Op::InvokeInterface
                | Op::InvokeBasic
                | Op::LinkToSpecial
                | Op::LinkToVirtual
        ) {
            self.check_non_null(arguments[0])?;
        }
        match at.op() {
            Op::InvokeEmpty => Ok(None),
            Op::NewMultiArray => Ok(Some(self.new_slowly(&arguments))),
            Op::Intrinsic => self.add_intrinsic(IntrinsicId(at.word.c() as u16), &arguments).map(|()| None),
            Op::CallNative => self.call(Callee::Native(self.current().body.method), &arguments, kind),
            Op::InvokeVirtual | Op::InvokeInterface => {
                self.call_virtual(at.method(), &at.receivers().unwrap_or_default(), &arguments, kind)
            }
            Op::InvokeDirect => self.call_bound(at.method(), &arguments, kind),
            Op::InvokeStatic | Op::InvokeStaticAny => {
                self.ensure_initialized(at.method().class);
                self.call_bound(at.method(), &arguments, kind)
            }
            Op::InvokeAdapter => {
                self.assume(Dependency::ThisRun);
                arguments.extend(at.appendix().object().map(|_| self.rooted(at.appendix())));
                self.call_bound(at.method(), &arguments, kind)
            }
            Op::InvokeBasic => self.call_handle(arguments, kind),
            op => self.call_member(op == Op::LinkToVirtual, arguments, kind),
        }
    }

    fn call_handle(&mut self, mut arguments: Vec<Value>, kind: Kind) -> Returned {
        // SAFETY: the receiver of `invokeBasic` is a method handle.
        let target =
            self.object_in(arguments[0]).and_then(|handle| unsafe { polymorphic::handle_target(handle.raw()) });
        if let Some(target) = target {
            return self.call_bound(target, &arguments, kind);
        }
        let mut follow =
            |holder, offset| self.load_afresh(Place::Object(offset as i32), BasicType::Reference, &[holder]);
        let form = follow(arguments[0], known::HANDLE_FORM.offset());
        arguments.push(follow(form, known::FORM_ENTRY.offset()));
        self.call_member(false, arguments, kind)
    }

    /// Calls the method of the `MemberName` that is the last argument.
    fn call_member(&mut self, is_virtual: bool, mut arguments: Vec<Value>, kind: Kind) -> Returned {
        let member = arguments.pop().unwrap_or_else(|| self.malformed(Kind::Object));
        match self.object_in(member).and_then(|member| known::MEMBER_TARGET.get(member)) {
            Some(method) if is_virtual => self.call_virtual(method, &[], &arguments, kind),
            Some(method) => self.call_bound(method, &arguments, kind),
            None => {
                arguments.push(self.load_afresh(
                    Place::Object(known::MEMBER_TARGET.offset() as i32),
                    BasicType::Int,
                    &[member],
                ));
                self.call(if is_virtual { Callee::ComputedVirtual } else { Callee::Computed }, &arguments, kind)
            }
        }
    }

    fn call_virtual(&mut self, resolved: MethodId, seen: &[ClassId], arguments: &[Value], kind: Kind) -> Returned {
        let receiver = self.type_of(arguments[0]);
        let class = receiver.class.filter(|class| !class.is_interface() && class.is_subtype_of(resolved.class));
        let selected = class.and_then(|class| class.select(resolved).ok());
        if let Some(selected) = selected.filter(|_| receiver.is_exact) {
            return self.call_bound(selected, arguments, kind);
        }
        let method = selected.filter(|selected| selected.vtable_index != Method::NOT_VIRTUAL).unwrap_or(resolved);
        let is_in_vtable = method.vtable_index != Method::NOT_VIRTUAL;
        if method.is_statically_bound() {
            return self.call_bound(method, arguments, kind);
        }
        if is_in_vtable && !method.is_abstract() && !method.is_overridden.load(Ordering::Relaxed) {
            self.assume(Dependency::NotOverridden(method));
            return self.call_bound(method, arguments, kind);
        }
        self.assume(Dependency::Layout(method.class));
        let callee = if is_in_vtable { Callee::Virtual(method) } else { Callee::Interface(method) };
        let possible =
            seen.iter().filter(|seen| self.gear == Gear::Full && class.is_none_or(|class| seen.is_subtype_of(class)));
        let guesses: Vec<_> = possible.filter_map(|&seen| Some((seen, seen.select(resolved).ok()?))).collect();
        // Telling classes apart costs as much as a call by the vtable, so it must gain more than a direct call.
        let is_gain = guesses.iter().any(|&(_, target)| self.body_to_inline(target, arguments, kind).is_some());
        if !is_gain && (is_in_vtable || guesses.is_empty()) {
            return self.call(callee, arguments, kind);
        }
        self.call_by_guesses(&guesses, callee, arguments, kind)
    }

    /// Tests for each class in turn, and calls its method.
    fn call_by_guesses(
        &mut self,
        guesses: &[(ClassId, MethodId)],
        callee: Callee,
        arguments: &[Value],
        kind: Kind,
    ) -> Returned {
        let Some((&(class, target), others)) = guesses.split_first() else { return self.call(callee, arguments, kind) };
        let (actual, expected) = (self.class_of(arguments[0]), self.class_constant(class));
        let is_as_seen = self.compare(Relation::Eq, actual, expected);
        if others.is_empty() && self.may_speculate {
            self.guard(is_as_seen, Reason::Speculation)?;
            return self.call_bound(target, arguments, kind);
        }
        self.choose(
            (is_as_seen, if others.is_empty() { 0.9 } else { 0.5 }),
            |then| then.call_bound(target, arguments, kind),
            |otherwise| otherwise.call_by_guesses(others, callee, arguments, kind),
        )
    }

    fn call_bound(&mut self, method: MethodId, arguments: &[Value], kind: Kind) -> Returned {
        let Some((body, outline)) = self.body_to_inline(method, arguments, kind) else {
            // Quick code must find its successor, and code for a loop has no entry for calls.
            let is_own =
                self.gear == Gear::Full && self.is_for_calls && method.body.get() == Some(self.activations[0].body);
            let result = self.call(if is_own { Callee::Itself } else { Callee::Direct(method) }, arguments, kind)?;
            let declared = || super::Type::declared(method.class, descriptor::return_type(method.descriptor.bytes()));
            return Ok(result.inspect(|&result| {
                if is_own {
                    self.learn_type(result, declared())
                }
            }));
        };
        self.assume(Dependency::Inlined(method));
        let caller = self.state_in_call();
        self.activate(body, outline, Pc::ENTRY, arguments.iter().copied().map(Some).collect(), Some(caller));
        let returns = self.run_activation(Pc::ENTRY);
        Ok(self.join(returns)?.pop().filter(|_| kind != Kind::Void))
    }

    fn call(&mut self, callee: Callee, inputs: &[Value], kind: Kind) -> Returned {
        let has_handler = |body: BodyId, pc| body.handlers_at(pc).next().is_some();
        let catcher =
            self.activations.iter().rfind(|activation| has_handler(activation.body, activation.instruction.pc));
        let on_throw = match catcher.map(|activation| activation.body.compilation.has_seen_exception()) {
            None => OnThrow::Unwind,
            Some(false) => OnThrow::Deoptimize,
            Some(true) => OnThrow::Catch,
        };
        let state = self.state_in_call();
        let result = self.append(ir::Op::Call(callee, on_throw), kind, inputs, Some(state));
        self.forget_memory();
        self.path.unpublished = None;
        if on_throw == OnThrow::Catch {
            let (returned, threw) = (self.fork(), self.fork());
            let _: Flow = self.end(Exit::Catch { returned: returned.block, threw: threw.block });
            self.built.graph[threw.block].is_cold = true;
            self.built.graph[threw.block].frequency = 0.0;
            self.follow(threw);
            let (exception, null) =
                (self.load_acquiring(EXCEPTION, BasicType::Reference, &[]), self.number(Kind::Object, 0));
            self.store_raw(EXCEPTION, BasicType::Reference, &[], null);
            self.learn_type(exception, super::Type::NON_NULL);
            let _ = self.throw(exception, state);
            self.follow(returned);
        }
        Ok((kind != Kind::Void).then_some(result))
    }

    pub(super) fn leave(&mut self, result: Option<Value>) -> Flow {
        if self.activations.len() == 1 {
            return self.end(Exit::Return(result));
        }
        let edge = self.edge(result.into_iter().collect());
        self.current_mut().returns.push(edge);
        Err(Ended)
    }

    /// Sends a non-null exception from the current instruction, whose state is given, to its handler.
    pub(super) fn throw(&mut self, exception: Value, state: StateId) -> Flow {
        for level in (0..self.activations.len()).rev() {
            let (body, pc) = (self.activations[level].body, self.activations[level].instruction.pc);
            for handler in body.handlers_at(pc) {
                let class = handler.catch_type.map(|index| resolve::class_if_resolved(body.source.class, index));
                if class == Some(None) || !body.compilation.has_seen_exception() {
                    self.store_raw(EXCEPTION, BasicType::Reference, &[], exception);
                    return self.end(Exit::Deoptimize(Reason::Unreached, state));
                }
                let class = class.flatten().map(|class| self.class_constant(class));
                let question = class.map(|class| self.instance_test(exception, class, false));
                match question.map(|question| (question, self.answer(question))) {
                    Some((_, Some(false))) => {}
                    Some((question, None)) => {
                        let [caught, onward] = self.branch(question, 0.5);
                        self.path = caught;
                        self.go_to(level, handler.target, Some(exception));
                        self.follow(onward);
                    }
                    _ => {
                        self.go_to(level, handler.target, Some(exception));
                        return Err(Ended);
                    }
                }
            }
        }
        self.store_raw(EXCEPTION, BasicType::Reference, &[], exception);
        self.end(Exit::Unwind)
    }
}
