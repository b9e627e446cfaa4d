//! The rules for the instructions that use fields and methods.

use super::class::Reference;
use super::error::{Outcome, require};
use super::types::{Kind, Type};
use super::{Rules, Verifier};
use crate::classfile::{Constant, CpIndex, Opcode, Operand, decode};

impl Verifier<'_, '_> {
    pub(super) fn access_field(&mut self, opcode: Opcode, index: CpIndex) -> Outcome {
        let field = self.class.reference(index)?;
        let value = self.class.signature(field.descriptor).result;
        let is_store = matches!(opcode, Opcode::Putstatic | Opcode::Putfield);
        if is_store {
            self.pop(value)?;
        }
        if matches!(opcode, Opcode::Getfield | Opcode::Putfield) {
            let holder = self.pop_slot()?;
            // A constructor may set its own class's fields before it calls another.
            if !(is_store && holder == Type::UNINITIALIZED_THIS && self.is_declared_here(&field)?) {
                self.class.require_assignable(holder, field.class, "Bad type on operand stack")?;
                self.check_protected(&field, holder)?;
            }
        }
        if is_store { Ok(()) } else { self.push(value) }
    }

    fn is_declared_here(&mut self, field: &Reference) -> Outcome<bool> {
        self.class.spend(self.class.file.fields.len())?;
        let (class, descriptor) = (&self.class, self.class.text(field.descriptor));
        let mut fields = class.file.fields.iter().map(|own| (class.text(own.name), class.text(own.descriptor)));
        Ok(field.class == class.this && fields.any(|own| own == (field.name, descriptor)))
    }

    /// A protected member from another package may be used only on instances of the class that uses it.
    fn check_protected(&mut self, member: &Reference, holder: Type) -> Outcome {
        let this = self.class.this;
        let is_array_clone = holder.is_array() && member.class == Type::OBJECT && member.name == b"clone";
        if holder == this || is_array_clone || !self.class.is_protected(member) {
            return Ok(());
        }
        let is_any_object = holder == Type::OBJECT && self.class.rules == Rules::StackMaps;
        require!(!is_any_object, "Bad access to protected data\nThe object may be of any class");
        self.class.require_assignable(holder, this, "Bad access to protected data")
    }

    pub(super) fn invoke(&mut self, opcode: Opcode, index: CpIndex) -> Outcome {
        let method = self.class.reference(index)?;
        let signature = self.class.signature(method.descriptor);
        self.check_callee(opcode, &method)?;
        for parameter in signature.parameters.rev() {
            self.pop_slot_as(self.class.parameters[parameter])?;
        }
        match opcode {
            _ if method.name == b"<init>" => self.construct(&method)?,
            Opcode::Invokespecial => _ = self.pop(self.class.this)?,
            Opcode::Invokevirtual => {
                self.pop(method.class).and_then(|receiver| self.check_protected(&method, receiver))?
            }
            Opcode::Invokeinterface => _ = self.pop(method.class)?,
            _ => {}
        }
        self.push(signature.result)
    }

    #[inline]
    pub(super) fn check_callee(&mut self, opcode: Opcode, method: &Reference) -> Outcome {
        if method.name.starts_with(b"<") {
            require!(opcode == Opcode::Invokespecial && method.name == b"<init>", "Illegal call to internal method");
        } else if opcode == Opcode::Invokespecial {
            self.check_special_call(method)?;
        }
        Ok(())
    }

    /// `invokespecial` names the class itself, a superclass or a direct superinterface.
    fn check_special_call(&mut self, method: &Reference) -> Outcome {
        let class = &mut self.class;
        if method.class == class.this || class.is_direct_superclass(method.class)? {
            return Ok(());
        }
        let is_legal = if class.rules == Rules::Inference {
            !method.class.is_array() && class.hierarchy.is_subclass(class.name(class.this), class.name(method.class))?
        } else {
            class.spend(class.file.interfaces.len())?;
            class.file.interfaces.iter().any(|&interface| class.class_at(interface) == Ok(method.class))
                || class.is_assignable(class.this, method.class)?
                    && matches!(class.pool.get(method.index), Some(Constant::MethodRef { .. }))
        };
        require!(
            is_legal,
            "Bad invokespecial instruction\n{} is not a supertype that it may name",
            class.describe(method.class)
        );
        Ok(())
    }

    fn construct(&mut self, constructor: &Reference) -> Outcome {
        let receiver = self.pop_if("an uninitialised object", |it| it.is_reference() && !it.is_object())?;
        let made = if receiver.kind == Kind::UninitializedThis {
            let is_legal =
                constructor.class == self.class.this || self.class.is_direct_superclass(constructor.class)?;
            require!(is_legal, "Bad <init> method call\nThe constructor is not this class's or its superclass's");
            self.frame.is_unconstructed = false;
            self.class.this
        } else {
            let is_own = match decode(self.method.bytecode, receiver.index)?.operand {
                Operand::Pool(index) => self.class.class_at(index)? == constructor.class,
                _ => false,
            };
            require!(is_own, "Call to wrong <init> method");
            self.check_protected(constructor, constructor.class)?;
            constructor.class
        };
        self.class.spend(self.frame.size())?;
        self.frame.replace(receiver, made);
        Ok(())
    }
}
