//! The class under verification: the types that its constants stand for, each worked out once.

use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::error::{Outcome, require, unsafe_code};
use super::types::{KNOWN_NAMES, Kind, Type};
use super::{Hierarchy, Rules};
use crate::classfile::{BasicType, ClassFile, Constant, ConstantPool, CpIndex, descriptor, mutf8};

/// The steps that one method may take, at about one for each pair of slots compared. Compilers' methods of the largest
/// size need a small part of this.
const STEPS_PER_METHOD: usize = 1 << 29;
/// What it costs to store a slot, which bounds memory.
const STEPS_PER_STORED_SLOT: usize = 32;

/// A descriptor. A field's has no parameters.
#[derive(Clone)]
pub struct Signature {
    /// Slots, as a range of [`Class::parameters`].
    pub parameters: Range<usize>,
    pub result: Type,
}

/// A reference to a field, a method or a call site, which has no class.
pub struct Reference<'a> {
    pub index: CpIndex,
    pub class: Type,
    pub name: &'a [u8],
    pub descriptor: CpIndex,
}

/// What has been found out about a constant.
#[derive(Clone, Copy)]
enum Known {
    Nothing,
    Class(Type),
    /// An index into `signatures`.
    Signature(u32),
    IsProtected(bool),
}

pub struct Class<'a, 'h> {
    pub file: &'a ClassFile<'a>,
    pub pool: ConstantPool<'a, 'a>,
    pub hierarchy: &'h mut dyn Hierarchy<'a>,
    pub rules: Rules,
    pub this: Type,
    pub parameters: Vec<Type>,
    /// The pairs of a value's and a target's types that the hierarchy has allowed.
    pub assignable: FxHashSet<(Type, Type)>,
    names: Vec<&'a [u8]>,
    numbers: FxHashMap<&'a [u8], u32>,
    known: Vec<Known>,
    signatures: Vec<Signature>,
    steps: usize,
}

impl<'a, 'h> Class<'a, 'h> {
    pub fn new(file: &'a ClassFile<'a>, name: &'a [u8], hierarchy: &'h mut dyn Hierarchy<'a>, rules: Rules) -> Self {
        let (pool, expected) = (file.pool(), KNOWN_NAMES.len() + file.pool_offsets.len() / 8);
        let mut class = Self {
            file,
            pool,
            hierarchy,
            rules,
            this: Type::TOP,
            parameters: Vec::with_capacity(expected),
            assignable: FxHashSet::default(),
            names: Vec::with_capacity(expected),
            numbers: FxHashMap::with_capacity_and_hasher(expected, FxBuildHasher),
            known: vec![Known::Nothing; pool.len()],
            signatures: Vec::with_capacity(expected),
            steps: 0,
        };
        KNOWN_NAMES.into_iter().for_each(|name| _ = class.named(name));
        class.this = class.named(name);
        class
    }

    pub fn reset_steps(&mut self) {
        self.steps = 0;
    }

    /// Accounts for work that is not bounded by the size of an instruction.
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Outcome {
        self.steps += steps;
        require!(self.steps <= STEPS_PER_METHOD, "Method is too complex to verify");
        Ok(())
    }

    pub fn spend_on_storing(&mut self, slots: usize) -> Outcome {
        self.spend(slots * STEPS_PER_STORED_SLOT)
    }

    pub fn named(&mut self, name: &'a [u8]) -> Type {
        let number = self.numbers.entry(name).or_insert_with(|| {
            self.names.push(name);
            self.names.len() as u32 - 1
        });
        Type::new(Kind::Class, *number)
    }

    /// The name of a type of [`Kind::Class`], without its dimensions.
    pub fn name(&self, class: Type) -> &'a [u8] {
        self.names[class.index as usize]
    }

    pub fn text(&self, index: CpIndex) -> &'a [u8] {
        self.pool.utf8(index).unwrap_or_default()
    }

    fn of_descriptor(&mut self, field: &'a [u8]) -> Type {
        let (brackets, element) = field.split_at(descriptor::dimensions(field));
        let element = match descriptor::class_name(element) {
            Some(name) => self.named(name),
            None if brackets.is_empty() => Type::primitive(BasicType::of_descriptor(element)),
            None => Type::primitive_array(BasicType::of_descriptor(element)),
        };
        element.with_dimensions(brackets.len() as u16)
    }

    /// The type that a `Class` constant names.
    #[inline]
    pub fn class_at(&mut self, index: CpIndex) -> Outcome<Type> {
        match self.known.get(usize::from(index.0)) {
            Some(&Known::Class(class)) => Ok(class),
            _ => self.learn_class(index),
        }
    }

    fn learn_class(&mut self, index: CpIndex) -> Outcome<Type> {
        let class = match self.pool.class_name(index) {
            None => return self.wrong_constant(index),
            name if name == self.pool.class_name(self.file.this_class) => self.this,
            Some(name @ [b'[', ..]) => self.of_descriptor(name),
            Some(name) => self.named(name),
        };
        self.known[usize::from(index.0)] = Known::Class(class);
        Ok(class)
    }

    pub fn wrong_constant<T>(&self, index: CpIndex) -> Outcome<T> {
        Err(unsafe_code(format_args!("Illegal type at constant pool entry {index}")))
    }

    /// Takes the index of a descriptor that the format checks have passed.
    #[inline]
    pub fn signature(&mut self, index: CpIndex) -> Signature {
        match self.known.get(usize::from(index.0)) {
            Some(&Known::Signature(number)) => self.signatures[number as usize].clone(),
            _ => self.learn_signature(index),
        }
    }

    fn learn_signature(&mut self, index: CpIndex) -> Signature {
        let (mut rest, first) = (self.text(index), self.parameters.len());
        if rest.starts_with(b"(") {
            let mut length = "()".len();
            for parameter in descriptor::parameters(rest) {
                let parameter_type = self.of_descriptor(parameter);
                self.parameters.extend(parameter_type.slots());
                length += parameter.len();
            }
            rest = rest.get(length..).unwrap_or_default();
        }
        let signature = Signature { parameters: first..self.parameters.len(), result: self.of_descriptor(rest) };
        self.known[usize::from(index.0)] = Known::Signature(self.signatures.len() as u32);
        self.signatures.push(signature.clone());
        signature
    }

    #[inline]
    pub fn reference(&mut self, index: CpIndex) -> Outcome<Reference<'a>> {
        let (class, name_and_type) = match self.pool.get(index) {
            Some(
                Constant::FieldRef { class, name_and_type }
                | Constant::MethodRef { class, name_and_type }
                | Constant::InterfaceMethodRef { class, name_and_type },
            ) => (self.class_at(class)?, name_and_type),
            Some(Constant::InvokeDynamic { name_and_type, .. } | Constant::Dynamic { name_and_type, .. }) => {
                (Type::TOP, name_and_type)
            }
            _ => return self.wrong_constant(index),
        };
        let Some(Constant::NameAndType { name, descriptor }) = self.pool.get(name_and_type) else {
            return self.wrong_constant(name_and_type);
        };
        Ok(Reference { index, class, name: self.text(name), descriptor })
    }

    /// The type of what `ldc` pushes.
    pub fn loadable(&mut self, index: CpIndex) -> Outcome<Type> {
        Ok(match self.pool.get(index) {
            Some(Constant::Integer(_)) => Type::INT,
            Some(Constant::Float(_)) => Type::FLOAT,
            Some(Constant::Long(_)) => Type::LONG,
            Some(Constant::Double(_)) => Type::DOUBLE,
            Some(Constant::String(_)) => Type::STRING,
            Some(Constant::Class(_)) => Type::CLASS,
            Some(Constant::MethodHandle { .. }) => Type::METHOD_HANDLE,
            Some(Constant::MethodType(_)) => Type::METHOD_TYPE,
            Some(Constant::Dynamic { .. }) => {
                let descriptor = self.reference(index)?.descriptor;
                self.signature(descriptor).result
            }
            _ => return self.wrong_constant(index),
        })
    }

    /// Whether the member may be used only on instances of the verified class.
    pub fn is_protected(&mut self, member: &Reference) -> bool {
        if let Known::IsProtected(answer) = self.known[usize::from(member.index.0)] {
            return answer;
        }
        let answer = member.class != self.this
            && !member.class.is_array()
            && self.hierarchy.is_protected(self.name(member.class), member.name, self.text(member.descriptor));
        self.known[usize::from(member.index.0)] = Known::IsProtected(answer);
        answer
    }

    pub fn is_direct_superclass(&mut self, class: Type) -> Outcome<bool> {
        self.file.super_class.map_or(Ok(false), |index| Ok(self.class_at(index)? == class))
    }

    /// A type as `java`'s messages spell it.
    pub fn describe(&self, described: Type) -> String {
        let brackets = "[".repeat(described.dimensions.into());
        match described.kind {
            Kind::Top => "top".into(),
            Kind::Int => "integer".into(),
            Kind::Float => "float".into(),
            Kind::Long => "long".into(),
            Kind::Double => "double".into(),
            Kind::SecondHalf => "long_2nd or double_2nd".into(),
            Kind::UninitializedThis => "uninitializedThis".into(),
            Kind::Uninitialized => format!("uninitialized {}", described.index),
            Kind::ReturnAddress => "returnAddress".into(),
            Kind::Null => "null".into(),
            Kind::Class if brackets.is_empty() => format!("'{}'", mutf8::to_string(self.name(described))),
            Kind::Class => format!("'{brackets}L{};'", mutf8::to_string(self.name(described))),
            Kind::PrimitiveArray => {
                let element = BasicType::from_array_code(described.index as u8).unwrap_or(BasicType::Void);
                format!("'{brackets}{}'", char::from(element.descriptor_char()))
            }
        }
    }
}
