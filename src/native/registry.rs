//! The table of the natives that are written in Rust, and the conversion of their arguments.
//!
//! A native is a plain function of the thread and of as many of its arguments as it cares for, the receiver first:
//!
//! ```text
//! fn notify(thread: &mut Thread, this: Obj) -> JResult<()> { thread.notify(this, 1) }
//! natives! { "java/lang/Object" { "notify" "()V" => notify; } }
//! ```

use crate::runtime::{ClassId, JResult, MethodId, Obj, Symbol, Thread, Value};

/// A row of the registry. Where releases differ, a name or descriptor lists its spellings with `|` between them.
pub struct Native {
    pub name: &'static str,
    pub descriptor: &'static str,
    pub function: fn(&mut Thread, &[Value]) -> JResult<Value>,
}

pub struct NativeClass {
    pub name: &'static str,
    pub natives: &'static [Native],
}

/// Declares `pub static NATIVES`.
macro_rules! natives {
    ($($class:literal { $($name:literal $descriptor:literal => $function:expr;)* })*) => {
        pub static NATIVES: &[$crate::native::NativeClass] = &[$($crate::native::NativeClass {
            name: $class,
            natives: &[$($crate::native::Native {
                name: $name,
                descriptor: $descriptor,
                function: |thread, arguments| $crate::native::NativeFunction::run($function, thread, arguments),
            }),*],
        }),*];
    };
}
pub(crate) use natives;

/// A native that asks for something which this VM has no need to do.
pub fn nothing(_: &mut Thread) {}

pub fn yes(_: &mut Thread) -> bool {
    true
}

pub fn no(_: &mut Thread) -> bool {
    false
}

pub fn null(_: &mut Thread) -> Value {
    Value::NULL
}

pub(super) fn is_spelled(spellings: &str, symbol: Symbol) -> bool {
    spellings.as_bytes().split(|&byte| byte == b'|').any(|spelling| spelling == symbol.bytes())
}

/// The binding of a method: one more than its package's, class's and row's indices, a byte each.
pub(super) fn find(packages: &[&[NativeClass]], method: MethodId) -> Option<u32> {
    if !method.class.loader.is_boot() {
        return None;
    }
    let matches = |native: &Native| {
        is_spelled(native.name, method.name)
            && (is_spelled(native.descriptor, method.descriptor) || method.polymorphic().is_some())
    };
    packages.iter().enumerate().find_map(|(package, classes)| {
        let mut named = classes.iter().enumerate().filter(|(_, class)| is_spelled(class.name, method.class.name));
        let (class, row) = named.find_map(|(index, class)| Some((index, class.natives.iter().position(matches)?)))?;
        Some(u32::from_le_bytes([row as u8, class as u8, package as u8, 0]) + 1)
    })
}

#[inline]
pub(super) fn bound(packages: &[&'static [NativeClass]], binding: u32) -> &'static Native {
    let [row, class, package, _] = (binding - 1).to_le_bytes().map(usize::from);
    &packages[package][class].natives[row]
}

/// A type that a native can take an argument as. `Obj` and `ClassId` throw `NullPointerException` for null.
pub trait Argument: Sized {
    fn convert(thread: &mut Thread, value: Value) -> JResult<Self>;
}

macro_rules! arguments {
    ($($type:ty => |$thread:pat_param, $value:ident| $conversion:expr,)*) => {
        $(impl Argument for $type {
            #[inline]
            fn convert($thread: &mut Thread, $value: Value) -> JResult<Self> {
                Ok($conversion)
            }
        })*
    };
}

arguments! {
    Value => |_, value| value,
    bool => |_, value| value.int() != 0,
    i32 => |_, value| value.int(),
    i64 => |_, value| value.bits() as i64,
    Option<Obj> => |_, value| value.object(),
    Obj => |thread, value| thread.non_null(value.object())?,
    Option<ClassId> => |_, value| value.object().map(Obj::mirrored),
    ClassId => |thread, value| thread.non_null(value.object())?.mirrored(),
}

/// What a native can return: a value, or a result with one.
pub trait Outcome {
    fn into_result(self) -> JResult<Value>;
}

impl<T: Into<Value>> Outcome for T {
    #[inline]
    fn into_result(self) -> JResult<Value> {
        Ok(self.into())
    }
}

impl<T: Into<Value>> Outcome for JResult<T> {
    #[inline]
    fn into_result(self) -> JResult<Value> {
        self.map(Into::into)
    }
}

pub trait NativeFunction<Arguments> {
    fn run(self, thread: &mut Thread, arguments: &[Value]) -> JResult<Value>;
}

/// A native whose number of arguments differs between releases takes them as a slice.
impl<Function: FnOnce(&mut Thread, &[Value]) -> JResult<Value>> NativeFunction<[Value; 0]> for Function {
    fn run(self, thread: &mut Thread, arguments: &[Value]) -> JResult<Value> {
        self(thread, arguments)
    }
}

macro_rules! native_functions {
    ($(($($type:ident $index:literal)*))*) => {
        $(impl<Function, Returned, $($type: Argument),*> NativeFunction<($($type,)*)> for Function
        where
            Function: FnOnce(&mut Thread, $($type),*) -> Returned,
            Returned: Outcome,
        {
            #[inline]
            #[allow(non_snake_case, unused_variables)]
            fn run(self, thread: &mut Thread, arguments: &[Value]) -> JResult<Value> {
                $(let $type = $type::convert(thread, arguments[$index])?;)*
                self(thread, $($type),*).into_result()
            }
        })*
    };
}

native_functions! {
    () (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9)
}
