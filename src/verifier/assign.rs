//! Which types may stand for which, and what two types have in common.
//!
//! Any class may stand for an interface, because `invokeinterface` checks its receiver when it runs.

use super::Rules;
use super::class::Class;
use super::error::{Outcome, require};
use super::types::{Kind, Type};

/// An array of primitives as the array of objects, or the object, that it also is.
fn promoted(array: Type) -> Type {
    if array.kind == Kind::PrimitiveArray { Type::OBJECT.with_dimensions(array.dimensions - 1) } else { array }
}

impl Class<'_, '_> {
    #[inline]
    pub fn is_assignable(&mut self, value: Type, target: Type) -> Outcome<bool> {
        if value == target || target == Type::TOP {
            return Ok(true);
        }
        self.is_subtype(value, target)
    }

    /// Rejects the class, and names the `problem`, unless a value may stand for the target.
    #[inline]
    pub fn require_assignable(&mut self, value: Type, target: Type, problem: &str) -> Outcome {
        require!(
            self.is_assignable(value, target)?,
            "{problem}\nType {} is not assignable to {}",
            self.describe(value),
            self.describe(target)
        );
        Ok(())
    }

    fn is_subtype(&mut self, value: Type, target: Type) -> Outcome<bool> {
        if !value.is_object() || !target.is_object() || target == Type::NULL {
            return Ok(false);
        }
        if value == Type::NULL || target == Type::OBJECT || self.assignable.contains(&(value, target)) {
            return Ok(true);
        }
        let answer = self.ask_hierarchy(value, target)?;
        if answer {
            self.assignable.insert((value, target));
        }
        Ok(answer)
    }

    fn ask_hierarchy(&mut self, mut value: Type, target: Type) -> Outcome<bool> {
        if self.rules == Rules::Inference {
            value = promoted(value);
        }
        if target.kind != Kind::Class || promoted(value).dimensions < target.dimensions {
            return Ok(false);
        }
        let (value, target) = (value.with_dimensions(value.dimensions - target.dimensions), target.with_dimensions(0));
        if value == target || target == Type::OBJECT || target.is_interface_of_arrays() {
            return Ok(true);
        }
        if value.is_array() {
            return Ok(false);
        }
        let (value, target) = (self.name(value), self.name(target));
        Ok(self.hierarchy.is_interface(target)? || self.hierarchy.is_subclass(value, target)?)
    }

    /// The type of a slot that holds `incoming` on one path and `known` on the others.
    pub fn merge(&mut self, incoming: Type, known: Type) -> Outcome<Type> {
        Ok(match (incoming, known) {
            _ if incoming == known => known,
            _ if !incoming.is_object() || !known.is_object() => Type::TOP,
            (Type::NULL, other) | (other, Type::NULL) => other,
            _ => self.merge_objects(promoted(incoming), promoted(known))?,
        })
    }

    fn merge_objects(&mut self, incoming: Type, known: Type) -> Outcome<Type> {
        let (first, second) = (incoming.with_dimensions(0), known.with_dimensions(0));
        let dimensions = incoming.dimensions.min(known.dimensions);
        let element = if incoming.dimensions != known.dimensions {
            let shallower = if incoming.dimensions < known.dimensions { first } else { second };
            if shallower.is_interface_of_arrays() { shallower } else { Type::OBJECT }
        } else if first == second {
            first
        } else if first == Type::OBJECT || second == Type::OBJECT || self.hierarchy.is_interface(self.name(second))? {
            Type::OBJECT
        } else {
            let common = self.hierarchy.common_superclass(self.name(first), self.name(second))?;
            self.named(common)
        };
        Ok(element.with_dimensions(dimensions))
    }
}
