//! The interpreter's inner loop.
//!
//! It runs the common case of each instruction, and calls and returns between interpreted methods, without
//! allocating, blocking or recursing. For anything else it stops before the instruction has had any effect.
//!
//! All of it trusts the body: registers are within the frame and hold what the instruction expects, and a linked
//! instruction's data is what `link` wrote. References are raw, which is sound because the loop has no safepoint.

use std::sync::atomic::{AtomicU32, Ordering, fence};

use super::instruction::Op;
use super::{BodyId, profile};
use crate::classfile::{BasicType, CpIndex};
use crate::heap::{ARRAY_DATA_OFFSET, ARRAY_LENGTH_OFFSET, Ref};
use crate::jit::{CALL_HEAT, CompiledId, LOOP_HEAT};
use crate::native::intrinsics::IntrinsicId;
use crate::runtime::arena::Id;
use crate::runtime::object::{self, class_of};
use crate::runtime::roots::RootCell;
use crate::runtime::{Class, Field, MethodId, Thread, polymorphic, resolve};

/// Why the loop stopped. The thread's newest frame is up to date.
pub(super) enum Stop {
    /// The current instruction needs the slow path.
    Slow,
    /// The frame is at its entry or has just jumped back, and is hot, or too deep, or must poll.
    Checkpoint,
    /// The current call is to this method, which has no body yet.
    Translate(MethodId),
    /// The current call is to compiled code; its arguments are in the thread.
    Call(CompiledId),
    /// The frame that started the run has returned this.
    Return(u64),
}

/// A value as a register holds it.
trait Bits: Copy {
    fn bits(self) -> u64;
}

macro_rules! bits {
    ($($type:ty => |$value:ident| $bits:expr,)*) => {
        $(impl Bits for $type {
            #[inline(always)]
            fn bits(self) -> u64 {
                let $value = self;
                $bits
            }
        })*
    };
}

bits! {
    i8 => |value| (value as u32).into(),
    i16 => |value| (value as u32).into(),
    u16 => |value| value.into(),
    i32 => |value| (value as u32).into(),
    u32 => |value| value.into(),
    i64 => |value| value as u64,
    u64 => |value| value,
    f32 => |value| value.to_bits().into(),
    f64 => |value| value.to_bits(),
}

#[inline(always)]
fn compare<T: PartialOrd>(left: T, right: T, unordered: i32) -> i32 {
    left.partial_cmp(&right).map_or(unordered, |order| order as i32)
}

/// Spends heat, and says whether the body is still cool. Threads may lose each other's updates.
#[inline(always)]
pub(super) fn stays_cool(body: BodyId, spent: i32) -> bool {
    let heat = body.heat.load(Ordering::Relaxed).wrapping_sub(spent);
    body.heat.store(heat, Ordering::Relaxed);
    heat >= 0
}

/// Runs the thread's newest frame from its current instruction.
///
/// # Safety
/// The thread is running, and its newest frame is an interpreted one whose registers suit its instruction.
#[rustfmt::skip]
pub(super) unsafe fn execute(thread: &mut Thread) -> Stop {
    let mut frame = thread.top_frame;
    let mut pc = frame.header().address as usize as *const u64;

    // SAFETY: see the module's documentation.
    let stop = unsafe { 'run: loop {
        macro_rules! operand {
            (a) => { pc.cast::<u16>().add(2).read() as usize };
            (b) => { pc.cast::<u16>().add(3).read() as usize };
            (c) => { pc.byte_add(1).cast::<u16>().read_unaligned() as usize };
        }
        macro_rules! immediate { () => { pc.cast::<i32>().read() >> 8 }; }
        macro_rules! get { ($operand:ident: $type:ty) => { frame.0.add(operand!($operand)).cast::<$type>().read() }; }
        macro_rules! data { ($type:ty, $half:literal) => {
            Id::<$type>::from_bits_unchecked(pc.cast::<u32>().add(2 + $half).read())
        }; }
        macro_rules! next { ($words:expr) => {{ pc = pc.add($words); continue 'run; }}; }
        macro_rules! slow { () => { break 'run Stop::Slow }; }
        // Writes the result, and goes on to the next instruction.
        macro_rules! set { ($value:expr) => { set!($value, 1) }; ($value:expr, $words:expr) => {{
            let bits = Bits::bits($value);
            frame.0.add(operand!(a)).write(bits);
            next!($words)
        }}; }
        macro_rules! binary { ($type:ty, $operation:expr) => { set!($operation(get!(b: $type), get!(c: $type))) }; }
        macro_rules! shift { ($type:ty, $operation:ident, $count:expr) => { set!(get!(b: $type).$operation($count as u32)) }; }
        macro_rules! divide { ($type:ty, $operation:ident) => {
            match get!(c: $type) { 0 => slow!(), divisor => set!(get!(b: $type).$operation(divisor)) }
        }; }
        macro_rules! jump { ($words:expr) => {{
            let words = $words as isize;
            pc = pc.offset(words);
            if words <= 0 && !(stays_cool(frame.body(), LOOP_HEAT) && frame.address() <= thread.frame_limit.load(Ordering::Relaxed)) {
                break 'run Stop::Checkpoint;
            }
            continue 'run;
        }}; }
        macro_rules! count { ($half:literal) => {{
            let count = AtomicU32::from_ptr(pc.cast::<u32>().add(2 + $half).cast_mut());
            count.store(count.load(Ordering::Relaxed).wrapping_add(1), Ordering::Relaxed);
        }}; }
        macro_rules! branch {
            ($operator:tt b) => { branch!(if get!(a: i32) $operator get!(b: i32)) };
            ($operator:tt) => { branch!(if get!(a: i32) $operator i32::from(operand!(b) as i16)) };
            (if $holds:expr) => { if $holds { count!(1); jump!(immediate!()) } else { count!(0); next!(2) } };
        }
        macro_rules! non_null { ($object:expr) => {{ let object: Ref = $object; if object.is_null() { slow!() } object }}; }
        // The array, and the offset in it of the element.
        macro_rules! element { ($type:ty) => {{
            let (array, index) = (non_null!(get!(b: Ref)), get!(c: u32));
            if index >= array.array_length() { slow!() }
            (array, ARRAY_DATA_OFFSET + index as usize * size_of::<$type>())
        }}; }
        macro_rules! field { () => { (non_null!(get!(b: Ref)), immediate!() as usize) }; }
        macro_rules! static_field { () => { (data!(RootCell, 1).raw(), immediate!() as usize) }; }
        macro_rules! load { ($place:expr, $type:ty, $words:literal) => {{
            let (object, offset) = $place;
            set!(object.read::<$type>(offset), $words)
        }}; }
        macro_rules! store {
            ($place:expr, Ref, $words:literal) => {{ let (object, offset) = $place; object.write_ref(offset, get!(a: Ref)); next!($words) }};
            ($place:expr, $type:ty, $words:literal) => {{ let (object, offset) = $place; object.write(offset, get!(a: $type)); next!($words) }};
        }
        macro_rules! store_any { ($object:expr, $field:expr, $words:literal) => {{
            object::store($object, $field.offset as usize, $field.basic_type, get!(a: u64));
            if $field.is_volatile() { fence(Ordering::SeqCst); }
            next!($words)
        }}; }
        macro_rules! allocate { ($class:expr, $bytes:expr) => {{
            let Some(address) = thread.tlab.bump($bytes) else { slow!() };
            let object = Ref::from_address(address);
            object.write(0, $class.bits());
            object
        }}; }
        macro_rules! argument { ($index:expr) => { frame.0.add(pc.cast::<u16>().add(8 + $index).read().into()).read() }; }
        macro_rules! receiver { () => { non_null!(Ref::from_bits(argument!(0) as u32)) }; }
        macro_rules! call_words { () => { 2 + operand!(b).div_ceil(4) }; }
        macro_rules! profiled_receiver { () => {{
            let class = class_of(receiver!());
            profile::note_receiver(pc as usize, class);
            class
        }}; }
        macro_rules! found { ($method:expr) => { match $method { Some(method) => method, None => slow!() } }; }
        macro_rules! member { () => { found!(polymorphic::member_target(Ref::from_bits(argument!(operand!(b) - 1) as u32))) }; }
        // `$appendix` is one more argument; a callee ignores any that it does not expect.
        macro_rules! invoke { ($method:expr $(, $appendix:expr)?) => {{
            let method: MethodId = $method;
            let Some(body) = method.body.get() else { break 'run Stop::Translate(method) };
            let compiled = body.compilation.code.get();
            let (count, to) = (operand!(b), if compiled.is_some() { thread.arguments.as_mut_ptr() } else { frame.above().0 });
            // Copying four at a time saves branches; the spare ones name register 0.
            let mut copied = 0;
            while copied < count {
                for index in copied..copied + 4 { to.add(index).write(argument!(index)); }
                copied += 4;
            }
            $(to.add(count).write($appendix);)?
            if let Some(compiled) = compiled { break 'run Stop::Call(compiled) }
            frame.header().address = pc as usize as u32;
            frame = frame.push(body, 0);
            pc = body.words.as_ptr().cast();
            if !(stays_cool(body, CALL_HEAT) && frame.address() <= thread.frame_limit.load(Ordering::Relaxed)) {
                break 'run Stop::Checkpoint;
            }
        }}; }
        macro_rules! leave { ($result:expr) => {{
            let (result, starts_run) = ($result, frame.starts_run());
            frame = frame.caller();
            if starts_run {
                thread.top_frame = frame;
                return Stop::Return(result);
            }
            pc = frame.header().address as usize as *const u64;
            set!(result, call_words!())
        }}; }

        match pc.cast::<Op>().read_volatile() {
            Op::Move => set!(get!(b: u64)),
            Op::Const => set!(immediate!()),
            Op::ConstWide => set!(pc.add(1).read(), 2),
            Op::ConstObject => set!(data!(RootCell, 0).raw().bits(), 2),

            Op::IAdd => binary!(i32, i32::wrapping_add),
            Op::ISub => binary!(i32, i32::wrapping_sub),
            Op::IMul => binary!(i32, i32::wrapping_mul),
            Op::IDiv => divide!(i32, wrapping_div),
            Op::IRem => divide!(i32, wrapping_rem),
            Op::IAnd => set!(get!(b: i32) & get!(c: i32)),
            Op::IOr => set!(get!(b: i32) | get!(c: i32)),
            Op::IXor => set!(get!(b: i32) ^ get!(c: i32)),
            Op::IShl => shift!(i32, wrapping_shl, get!(c: i32)),
            Op::IShr => shift!(i32, wrapping_shr, get!(c: i32)),
            Op::IUshr => shift!(u32, wrapping_shr, get!(c: i32)),
            Op::IAddImm => set!(get!(b: i32).wrapping_add(immediate!())),
            Op::IMulImm => set!(get!(b: i32).wrapping_mul(immediate!())),
            Op::IAndImm => set!(get!(b: i32) & immediate!()),
            Op::IShlImm => shift!(i32, wrapping_shl, immediate!()),
            Op::IShrImm => shift!(i32, wrapping_shr, immediate!()),
            Op::IUshrImm => shift!(u32, wrapping_shr, immediate!()),
            Op::INeg => set!(get!(b: i32).wrapping_neg()),

            Op::LAdd => binary!(i64, i64::wrapping_add),
            Op::LSub => binary!(i64, i64::wrapping_sub),
            Op::LMul => binary!(i64, i64::wrapping_mul),
            Op::LDiv => divide!(i64, wrapping_div),
            Op::LRem => divide!(i64, wrapping_rem),
            Op::LAnd => set!(get!(b: i64) & get!(c: i64)),
            Op::LOr => set!(get!(b: i64) | get!(c: i64)),
            Op::LXor => set!(get!(b: i64) ^ get!(c: i64)),
            Op::LShl => shift!(i64, wrapping_shl, get!(c: i32)),
            Op::LShr => shift!(i64, wrapping_shr, get!(c: i32)),
            Op::LUshr => shift!(u64, wrapping_shr, get!(c: i32)),
            Op::LAddImm => set!(get!(b: i64).wrapping_add(immediate!().into())),
            Op::LMulImm => set!(get!(b: i64).wrapping_mul(immediate!().into())),
            Op::LAndImm => set!(get!(b: i64) & i64::from(immediate!())),
            Op::LShlImm => shift!(i64, wrapping_shl, immediate!()),
            Op::LShrImm => shift!(i64, wrapping_shr, immediate!()),
            Op::LUshrImm => shift!(u64, wrapping_shr, immediate!()),
            Op::LNeg => set!(get!(b: i64).wrapping_neg()),
            Op::LCmp => set!(get!(b: i64).cmp(&get!(c: i64)) as i32),

            Op::FAdd => set!(get!(b: f32) + get!(c: f32)),
            Op::FSub => set!(get!(b: f32) - get!(c: f32)),
            Op::FMul => set!(get!(b: f32) * get!(c: f32)),
            Op::FDiv => set!(get!(b: f32) / get!(c: f32)),
            Op::FRem => set!(get!(b: f32) % get!(c: f32)),
            Op::FNeg => set!(-get!(b: f32)),
            Op::FCmpL => set!(compare(get!(b: f32), get!(c: f32), -1)),
            Op::FCmpG => set!(compare(get!(b: f32), get!(c: f32), 1)),
            Op::DAdd => set!(get!(b: f64) + get!(c: f64)),
            Op::DSub => set!(get!(b: f64) - get!(c: f64)),
            Op::DMul => set!(get!(b: f64) * get!(c: f64)),
            Op::DDiv => set!(get!(b: f64) / get!(c: f64)),
            Op::DRem => set!(get!(b: f64) % get!(c: f64)),
            Op::DNeg => set!(-get!(b: f64)),
            Op::DCmpL => set!(compare(get!(b: f64), get!(c: f64), -1)),
            Op::DCmpG => set!(compare(get!(b: f64), get!(c: f64), 1)),

            Op::I2L => set!(i64::from(get!(b: i32))),
            Op::I2F => set!(get!(b: i32) as f32),
            Op::I2D => set!(f64::from(get!(b: i32))),
            Op::L2I => set!(get!(b: i32)),
            Op::L2F => set!(get!(b: i64) as f32),
            Op::L2D => set!(get!(b: i64) as f64),
            Op::F2I => set!(get!(b: f32) as i32),
            Op::F2L => set!(get!(b: f32) as i64),
            Op::F2D => set!(f64::from(get!(b: f32))),
            Op::D2I => set!(get!(b: f64) as i32),
            Op::D2L => set!(get!(b: f64) as i64),
            Op::D2F => set!(get!(b: f64) as f32),
            Op::I2B => set!(get!(b: i8)),
            Op::I2C => set!(get!(b: u16)),
            Op::I2S => set!(get!(b: i16)),

            Op::IfEq => branch!(== b),
            Op::IfNe => branch!(!= b),
            Op::IfLt => branch!(< b),
            Op::IfGe => branch!(>= b),
            Op::IfGt => branch!(> b),
            Op::IfLe => branch!(<= b),
            Op::IfEqImm => branch!(==),
            Op::IfNeImm => branch!(!=),
            Op::IfLtImm => branch!(<),
            Op::IfGeImm => branch!(>=),
            Op::IfGtImm => branch!(>),
            Op::IfLeImm => branch!(<=),
            Op::Goto => jump!(immediate!()),
            op @ (Op::TableSwitch | Op::LookupSwitch) => {
                let (key, cases) = (get!(a: i32), std::slice::from_raw_parts(pc.add(2).cast::<[i32; 2]>(), pc.add(1).read() as usize));
                let index = match op {
                    Op::TableSwitch => cases.first().map(|[lowest, _]| key.wrapping_sub(*lowest) as u32 as usize),
                    _ => cases.binary_search_by_key(&key, |[key, _]| *key).ok(),
                };
                jump!(index.and_then(|index| cases.get(index)).map_or(immediate!(), |[_, words]| *words))
            }
            Op::Return => leave!(get!(a: u64)),
            Op::ReturnVoid => leave!(0u64),

            Op::ArrayLength => set!(non_null!(get!(b: Ref)).array_length()),
            Op::LoadByte => load!(element!(i8), i8, 1),
            Op::LoadChar => load!(element!(u16), u16, 1),
            Op::LoadShort => load!(element!(i16), i16, 1),
            Op::Load32 => load!(element!(u32), u32, 1),
            Op::Load64 => load!(element!(u64), u64, 1),
            Op::StoreByte => {
                let (array, offset) = element!(u8);
                let mask = if class_of(array).element_type == BasicType::Boolean { 1 } else { 0xff };
                array.write(offset, get!(a: u8) & mask);
                next!(1)
            }
            Op::Store16 => store!(element!(u16), u16, 1),
            Op::Store32 => store!(element!(u32), u32, 1),
            Op::Store64 => store!(element!(u64), u64, 1),
            Op::StoreObject => {
                let ((array, offset), value) = (element!(Ref), get!(a: Ref));
                if !value.is_null() && !class_of(value).is_subtype_of(class_of(array).component.unwrap_unchecked()) { slow!() }
                store!((array, offset), Ref, 1)
            }

            Op::GetByte => load!(field!(), i8, 1),
            Op::GetChar => load!(field!(), u16, 1),
            Op::GetShort => load!(field!(), i16, 1),
            Op::Get32 => load!(field!(), u32, 1),
            Op::Get64 => load!(field!(), u64, 1),
            Op::Put8 => store!(field!(), u8, 1),
            Op::Put16 => store!(field!(), u16, 1),
            Op::Put32 => store!(field!(), u32, 1),
            Op::Put64 => store!(field!(), u64, 1),
            Op::PutObject => store!(field!(), Ref, 1),
            Op::PutAny => {
                let field = resolve::known_field(frame.body().source.class, CpIndex(operand!(c) as u16));
                store_any!(non_null!(get!(b: Ref)), field, 1)
            }
            Op::GetStatic32 => load!(static_field!(), u32, 2),
            Op::GetStatic64 => load!(static_field!(), u64, 2),
            Op::PutStatic32 => store!(static_field!(), u32, 2),
            Op::PutStatic64 => store!(static_field!(), u64, 2),
            Op::PutStaticObject => store!(static_field!(), Ref, 2),
            op @ (Op::GetStaticAny | Op::PutStaticAny) => {
                let (field, (mirror, offset)) = (data!(Field, 0), static_field!());
                if !field.class.is_usable_by(thread) || field.class.is_initialized() && super::link::quick_static_op(op, field) != op { slow!() }
                if op == Op::GetStaticAny { set!(object::load(mirror, offset, field.basic_type), 2) }
                store_any!(mirror, field, 2)
            }

            Op::New => {
                let class = data!(Class, 0);
                set!(allocate!(class, class.layout.instance_size as usize).bits(), 2)
            }
            Op::NewArray => {
                let (class, length) = (data!(Class, 0), get!(b: u32));
                let array = allocate!(class, class.layout.array_size(length));
                array.write(ARRAY_LENGTH_OFFSET, length);
                set!(array.bits(), 2)
            }
            Op::InstanceOf => {
                let object = get!(b: Ref);
                set!(i32::from(!object.is_null() && class_of(object).is_subtype_of(data!(Class, 0))), 2)
            }
            Op::CheckCast => {
                let object = get!(a: Ref);
                if object.is_null() || class_of(object).is_subtype_of(data!(Class, 0)) { next!(2) } else { slow!() }
            }
            Op::InstanceOfNull => if get!(b: Ref).is_null() { set!(0, 2) } else { slow!() },
            Op::CheckCastNull => if get!(a: Ref).is_null() { next!(2) } else { slow!() },
            Op::MonitorEnter => if thread.try_lock(non_null!(get!(b: Ref))) { next!(1) } else { slow!() },
            Op::MonitorExit => if thread.try_unlock(get!(a: Ref)) { next!(1) } else { slow!() },

            Op::InvokeStatic => invoke!(data!(_, 0)),
            Op::InvokeStaticAny => {
                let method: MethodId = data!(_, 0);
                if method.class.is_initialized() || !method.class.is_usable_by(thread) { slow!() }
                invoke!(method)
            }
            Op::InvokeEmpty => next!(3),
            Op::InvokeDirect => {
                receiver!();
                invoke!(data!(_, 0))
            }
            Op::InvokeVirtual => {
                let resolved: MethodId = data!(_, 0);
                invoke!(*profiled_receiver!().vtable().get_unchecked(resolved.vtable_index as usize))
            }
            Op::InvokeInterface => invoke!(found!(profiled_receiver!().known_implementation(data!(_, 0)))),
            Op::InvokeAdapter => invoke!(data!(_, 0), data!(RootCell, 1).raw().bits().into()),
            Op::InvokeBasic => invoke!(found!(polymorphic::handle_target(receiver!()))),
            Op::LinkToStatic => invoke!(member!()),
            Op::LinkToSpecial => {
                receiver!();
                invoke!(member!())
            }
            Op::LinkToVirtual => invoke!(found!(class_of(receiver!()).select(member!()).ok())),
            Op::Intrinsic => match IntrinsicId(operand!(c) as u16).run(frame.0.cast::<[u64; 6]>().read()) {
                Some(result) => leave!(result),
                None => next!(call_words!()),
            },

            Op::UnlinkedGet | Op::UnlinkedPut | Op::UnlinkedLoad | Op::UnlinkedUse | Op::UnlinkedUnary | Op::UnlinkedCall
            | Op::NewAny | Op::NewMultiArray | Op::Throw | Op::CallNative => slow!(),
        }
    } };
    frame.header().address = pc as usize as u32;
    thread.top_frame = frame;
    stop
}
