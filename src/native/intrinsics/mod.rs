//! Intrinsics: library methods that the VM runs as a leaf function, or that the compiler knows the meaning of.
//!
//! A leaf takes up to six arguments as registers hold them, the receiver first. It neither collects, blocks nor
//! throws. It may decline, before it has had any effect, and the method's own code then runs instead. That is slow for
//! compiled code, so a leaf declines only in rare cases, such as where the method throws.

pub mod arraycopy;
mod arrays;
mod big_integer;
mod ciphers;
pub mod copy;
mod digests;
mod leaf;
mod numbers;
mod objects;
mod raw_access;
mod search;
mod strings;

use super::registry::is_spelled;
use crate::classfile::BasicType;
use crate::jdk::ciphers::ROUND_KEYS;
use crate::jdk::{self, known};
use crate::jit::ir::{BinaryOp, UnaryOp};
use crate::runtime::MethodId;

pub type Leaf = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64) -> LeafResult;

#[repr(C)]
pub struct LeafResult {
    pub value: u64,
    /// Zero if the leaf declined.
    pub is_done: u64,
}

/// What the compiler may do in place of calling the leaf.
#[derive(Clone, Copy)]
pub enum Meaning {
    /// Nothing: it calls the leaf, which may touch any memory, and may decline.
    Opaque,
    /// It calls the leaf, which depends on its arguments alone and never declines.
    Pure,
    /// The operation on the arguments; where the CPU lacks it, as `Pure`.
    Unary(UnaryOp),
    Binary(BinaryOp),
    /// An `Unsafe` access. The arguments are the receiver, an object unless `is_absolute`, an offset, then any values.
    Access {
        access: Access,
        basic_type: BasicType,
        is_absolute: bool,
    },
    /// Keeps memory accesses in order; a full fence orders a store and a later load too.
    Fence {
        is_full: bool,
    },
    /// The leaf's job, for a `String` helper: a `char` of a `byte[]`, with no bounds check.
    GetChar,
    PutChar,
    GetClass,
    /// `Object.hashCode` and `System.identityHashCode`.
    IdentityHash,
    CurrentThread,
    IsInstance,
    /// `Reference.reachabilityFence`.
    KeepAlive,
    /// `Unsafe.allocateInstance` and `Array.newArray`, whose leaves always decline.
    AllocateInstance,
    NewArray,
    /// `MethodHandleImpl.isCompileConstant`.
    IsConstant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Get,
    GetVolatile,
    Put,
    /// A store that follows all earlier accesses: `putOrdered`.
    PutRelease,
    PutVolatile,
    CompareAndSet,
    CompareAndExchange,
    GetAndAdd,
    GetAndSet,
}

/// Names and descriptors list their spellings as the registry's do.
pub struct Intrinsic {
    pub name: &'static str,
    pub descriptor: &'static str,
    pub meaning: Meaning,
    pub leaf: Leaf,
}

pub struct IntrinsicClass {
    pub name: &'static str,
    pub intrinsics: &'static [Intrinsic],
    /// Whether the rows are right for a method of this library, where one signature has had several meanings.
    applies: fn(MethodId) -> bool,
}

/// The very first row is the `%` of doubles, which no method names.
static CLASSES: &[IntrinsicClass] = &[
    class("", numbers::OPERATORS),
    class("java/lang/Object", objects::OBJECT),
    class("java/lang/System", objects::SYSTEM),
    class("java/lang/Thread", objects::THREAD),
    class("java/lang/Class", objects::CLASS),
    class("java/lang/ref/Reference|java/lang/ref/PhantomReference", objects::REFERENCE),
    class("java/lang/reflect/Array", objects::ARRAY),
    class("java/lang/invoke/MethodHandleImpl", objects::METHOD_HANDLE_IMPL),
    class("java/lang/Float", numbers::FLOAT),
    class("java/lang/Double", numbers::DOUBLE),
    class("java/lang/Integer", numbers::INTEGER),
    class("java/lang/Long", numbers::LONG),
    class("java/lang/Math|java/lang/StrictMath", numbers::EXACT_MATH),
    class("java/lang/Math", numbers::APPROXIMATE_MATH),
    class(UNSAFE, raw_access::UNSAFE).only_if(|method| !known::is_unsafe_facade(method.class)),
    class(UNSAFE, raw_access::ACCESSES).only_if(|method| !known::is_unsafe_facade(method.class)),
    class("java/lang/String", strings::CHAR_STRING).only_if(|_| !jdk::strings::CODER.exists()),
    class("java/lang/StringLatin1", strings::LATIN1),
    class("java/lang/StringUTF16", strings::UTF16),
    class("java/lang/StringUTF16", strings::COUNTING_COMPRESS).only_if(jdk::strings::compress_counts),
    class("java/lang/StringUTF16", strings::WHOLE_COMPRESS),
    class("java/lang/StringCoding|sun/nio/cs/ISO_8859_1$Encoder", strings::CODING),
    class("java/util/Arrays", arrays::ARRAYS),
    class("jdk/internal/util/ArraysSupport", arrays::SUPPORT),
    class("java/math/BigInteger", big_integer::BIG_INTEGER).only_if(|method| method.is_static()),
    class("java/util/zip/CRC32", digests::CRC32),
    class("java/util/zip/CRC32C", digests::CRC32C),
    class("java/util/zip/Adler32", digests::ADLER32),
    class("sun/security/provider/MD5", digests::MD5),
    class("sun/security/provider/SHA", digests::SHA1),
    class("sun/security/provider/SHA2", digests::SHA256),
    class("sun/security/provider/SHA5", digests::SHA512),
    class("com/sun/crypto/provider/AESCrypt", ciphers::AES).only_if(|_| ciphers::is_supported() && ROUND_KEYS.exists()),
    class("com/sun/crypto/provider/CounterMode", ciphers::COUNTER_MODE)
        .only_if(|_| ciphers::is_supported() && ROUND_KEYS.exists()),
    class("com/sun/crypto/provider/GHASH", ciphers::GHASH).only_if(|_| ciphers::is_supported()),
];

const UNSAFE: &str = "sun/misc/Unsafe|jdk/internal/misc/Unsafe";

const fn class(name: &'static str, intrinsics: &'static [Intrinsic]) -> IntrinsicClass {
    assert!(intrinsics.len() <= 1 << u8::BITS);
    IntrinsicClass { name, intrinsics, applies: |_| true }
}

impl IntrinsicClass {
    const fn only_if(self, applies: fn(MethodId) -> bool) -> Self {
        Self { applies, ..self }
    }
}

/// The indices of a class and of its row, a byte each.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct IntrinsicId(pub u16);

impl IntrinsicId {
    pub const REMAINDER: Self = Self(0);

    #[inline]
    pub fn get(self) -> &'static Intrinsic {
        let [row, class] = self.0.to_le_bytes().map(usize::from);
        &CLASSES[class].intrinsics[row]
    }

    /// # Safety
    /// The thread is running, and the arguments suit the method's descriptor.
    #[inline]
    pub unsafe fn run(self, [a, b, c, d, e, f]: [u64; 6]) -> Option<u64> {
        // SAFETY: by the caller's contract.
        let result = unsafe { (self.get().leaf)(a, b, c, d, e, f) };
        (result.is_done != 0).then_some(result.value)
    }
}

pub fn find(method: MethodId) -> Option<IntrinsicId> {
    if !method.class.loader.is_boot() {
        return None;
    }
    let matches = |row: &Intrinsic| is_spelled(row.name, method.name) && is_spelled(row.descriptor, method.descriptor);
    let suits = |class: &IntrinsicClass| is_spelled(class.name, method.class.name) && (class.applies)(method);
    let mut named = CLASSES.iter().enumerate().filter(|(_, class)| suits(class));
    let (class, row) = named.find_map(|(index, class)| Some((index, class.intrinsics.iter().position(matches)?)))?;
    Some(IntrinsicId(u16::from_le_bytes([row as u8, class as u8])))
}
