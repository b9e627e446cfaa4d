//! Handing a compiled frame over to the interpreter.

use smallvec::SmallVec;

use super::ir::Slot;
use super::sites::{CompiledFrame, Dissolved, Location, Scope};
use crate::runtime::{JResult, Obj, Thread, Value};

/// Turns the thread's newest frame, a compiled one, into a trampoline frame and a run of interpreted frames.
///
/// If the heap has no room for the objects that the code did without, the frames hold null, and the error is pending.
pub fn deoptimize(thread: &mut Thread, frame: CompiledFrame) -> JResult<()> {
    let objects = materialize(thread, frame);
    let scopes: SmallVec<[Scope; 8]> =
        std::iter::successors(Some(frame.site().scope()), |scope| scope.caller()).collect();
    let run_end = thread.top_frame;
    for scope in scopes.iter().rev() {
        thread.top_frame = thread.top_frame.push_at(scope.body, scope.pc, thread.top_frame == run_end);
        for (register, location) in scope.registers() {
            thread.top_frame.set(register, read(frame, objects.as_deref().unwrap_or_default(), location));
        }
    }
    frame.callee.caller().set_run_end(run_end);
    objects.map(drop)
}

fn read(frame: CompiledFrame, objects: &[Obj], location: Location) -> u64 {
    match location {
        Location::Dissolved(position) => Value::from(objects.get(position as usize).copied()).bits(),
        _ => frame.get(location),
    }
}

/// Makes the frame's dissolved objects, while the collector still sees it as compiled.
fn materialize(thread: &mut Thread, frame: CompiledFrame) -> JResult<Vec<Obj>> {
    let dissolved: Vec<Dissolved> = frame.site().dissolved().collect();
    if dissolved.is_empty() {
        return Ok(Vec::new());
    }
    let pending = thread.check_exception().err().map(|thrown| thread.take_exception(thrown));
    let allocate = |&Dissolved { class, length, .. }: &Dissolved| match class.is_array() {
        true => thread.new_array(class, length),
        false => thread.allocate(class),
    };
    let objects: Vec<Obj> = dissolved.iter().map(allocate).collect::<JResult<_>>()?;
    for (&object, Dissolved { slots, .. }) in objects.iter().zip(&dissolved) {
        for &(slot, location) in slots {
            let bits = read(frame, &objects, location);
            match slot {
                Slot::At(offset, basic_type) => {
                    object.set_value(offset, basic_type, Value::from_bits(thread, basic_type, bits))
                }
                Slot::Locks => (0..bits as u32).for_each(|_| thread.lock(object)),
            }
        }
    }
    thread.exception = Obj::raw_or_null(pending);
    Ok(objects)
}
