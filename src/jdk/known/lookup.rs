//! Library classes and members that the VM names, each looked up once per process, on first use.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::runtime::arena::{Id, Link};
use crate::runtime::{
    Class, ClassId, JResult, Loader, Method, MethodId, Obj, Primitive, Symbol, Thread, Value, fatal, vm,
};

/// A class of the bootstrap loader.
pub struct KnownClass {
    name: &'static str,
    class: Link<Class>,
}

impl KnownClass {
    pub const fn new(name: &'static str) -> Self {
        Self { name, class: Link::new() }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    #[inline]
    pub fn loaded(&self) -> Option<ClassId> {
        self.class.get().or_else(|| Some(self.class.set_once(Loader::boot().find_loaded(Symbol::find(self.name)?)?)))
    }

    pub fn load(&self, thread: &mut Thread) -> JResult<ClassId> {
        self.loaded().map_or_else(|| Loader::boot().load(thread, Symbol::intern(self.name)), Ok)
    }

    pub fn initialized(&self, thread: &mut Thread) -> JResult<ClassId> {
        let class = self.load(thread)?;
        class.initialize(thread).map(|()| class)
    }
}

/// A field of type `T`: a primitive, [`Obj`], or a handle into the method area. Its class is loaded before it is used.
/// The holder of a static field is its class's mirror.
pub struct KnownField<T> {
    class: &'static KnownClass,
    name: &'static str,
    offset: AtomicU32,
    content: PhantomData<fn() -> T>,
}

const ABSENT: u32 = u32::MAX;

impl<T> KnownField<T> {
    pub const fn new(class: &'static KnownClass, name: &'static str) -> Self {
        Self { class, name, offset: AtomicU32::new(0), content: PhantomData }
    }

    #[inline]
    fn find(&self) -> u32 {
        match self.offset.load(Ordering::Relaxed) {
            0 => self.look_up(),
            offset => offset,
        }
    }

    #[cold]
    fn look_up(&self) -> u32 {
        let Some(class) = self.class.loaded() else { return ABSENT };
        let offset = class.fields.iter().find(|field| field.name.is(self.name)).map_or(ABSENT, |field| field.offset);
        self.offset.store(offset, Ordering::Relaxed);
        offset
    }

    /// Whether this JDK's class has the field.
    #[inline]
    pub fn exists(&self) -> bool {
        self.find() != ABSENT
    }

    #[inline]
    pub fn offset(&self) -> u32 {
        match self.find() {
            ABSENT => fatal(format_args!("{} lacks the field {}.{}", vm().jdk, self.class.name, self.name)),
            offset => offset,
        }
    }
}

impl<T: Primitive> KnownField<T> {
    #[inline]
    pub fn get(&self, holder: Obj) -> T {
        holder.get(self.offset())
    }

    #[inline]
    pub fn set(&self, holder: Obj, value: T) {
        holder.set(self.offset(), value);
    }
}

impl KnownField<Obj> {
    #[inline]
    pub fn get(&self, thread: &Thread, holder: Obj) -> Option<Obj> {
        holder.get_object(thread, self.offset())
    }

    #[inline]
    pub fn set(&self, holder: Obj, value: Option<Obj>) {
        holder.set_object(self.offset(), value);
    }
}

impl<T> KnownField<Id<T>> {
    #[inline]
    pub fn get(&self, holder: Obj) -> Option<Id<T>> {
        // SAFETY: the field is injected, so only `set` writes it.
        unsafe { Id::from_bits(holder.get(self.offset())) }
    }

    #[inline]
    pub fn set(&self, holder: Obj, value: Option<Id<T>>) {
        holder.set(self.offset(), value.map_or(0, Id::bits));
    }
}

pub struct KnownMethod {
    class: &'static KnownClass,
    name: &'static str,
    descriptor: &'static str,
    method: Link<Method>,
}

impl KnownMethod {
    pub const fn new(class: &'static KnownClass, name: &'static str, descriptor: &'static str) -> Self {
        Self { class, name, descriptor, method: Link::new() }
    }

    /// Whether this JDK's class has the method.
    pub fn exists(&self, thread: &mut Thread) -> bool {
        let declares = |class: ClassId| class.find_method(Symbol::find(self.name)?, Symbol::find(self.descriptor)?);
        self.method.get().is_some()
            || self.class.load(thread).map_err(|e| thread.discard(e)).ok().and_then(declares).is_some()
    }

    pub fn resolve(&self, thread: &mut Thread) -> JResult<MethodId> {
        if let Some(method) = self.method.get() {
            return Ok(method);
        }
        let class = self.class.load(thread)?;
        Ok(self.method.set_once(thread.method_named(class, self.name, self.descriptor)?))
    }

    /// Calls the method as Java code would: statically after initialising its class, or by its receiver.
    pub fn call(&self, thread: &mut Thread, arguments: &[Value]) -> JResult<Value> {
        let method = self.resolve(thread)?;
        if !method.is_static() {
            return thread.call_virtual(method, arguments);
        }
        method.class.initialize(thread)?;
        thread.call(method, arguments)
    }
}

/// Declares rows of `NAME = "internal/Name";`.
macro_rules! known_classes {
    ($($name:ident = $class:literal;)*) => {
        $(pub static $name: $crate::jdk::known::KnownClass = $crate::jdk::known::KnownClass::new($class);)*
    };
}

/// Declares rows of `NAME: Type = CLASS."field";`.
macro_rules! known_fields {
    ($($name:ident: $type:ty = $class:ident.$field:literal;)*) => {
        $(pub static $name: $crate::jdk::known::KnownField<$type> = $crate::jdk::known::KnownField::new(&$class, $field);)*
    };
}

/// Declares rows of `NAME = CLASS."method" "descriptor";`.
macro_rules! known_methods {
    ($($name:ident = $class:ident.$method:literal $descriptor:literal;)*) => {
        $(pub static $name: $crate::jdk::known::KnownMethod =
            $crate::jdk::known::KnownMethod::new(&$class, $method, $descriptor);)*
    };
}

pub(crate) use {known_classes, known_fields, known_methods};
