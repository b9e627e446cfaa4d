//! Stack traces. Capturing one stores a word for each frame; names and lines are worked out when they are asked for.

use smallvec::SmallVec;

use super::known::{CLASS_LOADER, OBJECT, THROWABLE, THROWABLE_CAUSE, THROWABLE_MESSAGE, known_classes, known_fields};
use crate::classfile::BasicType;
use crate::runtime::frames::{JavaFrame, java_frames};
use crate::runtime::{JResult, LoaderId, MethodId, Obj, Symbol, Thread, strings, vm};

const NATIVE_LINE: i32 = -2;
const UNKNOWN_LINE: i32 = -1;

known_classes! {
    ELEMENT = "java/lang/StackTraceElement";
}

known_fields! {
    BACKTRACE: Obj = THROWABLE."backtrace";
    // What keeps the methods of the trace loaded.
    OWNERS: Obj = THROWABLE."vmOwners";
    ORIGIN_IS_HIDDEN: bool = THROWABLE."vmOriginIsHidden";
    DEPTH: i32 = THROWABLE."depth";
    CLASS_OBJECT: Obj = ELEMENT."declaringClassObject";
    LOADER_NAME: Obj = ELEMENT."classLoaderName";
    MODULE_NAME: Obj = ELEMENT."moduleName";
    MODULE_VERSION: Obj = ELEMENT."moduleVersion";
    CLASS_NAME: Obj = ELEMENT."declaringClass";
    METHOD_NAME: Obj = ELEMENT."methodName";
    FILE_NAME: Obj = ELEMENT."fileName";
    LINE: i32 = ELEMENT."lineNumber";
    NAME_OF_LOADER: Obj = CLASS_LOADER."name";
}

/// The frames that a trace shows.
pub fn shown(frames: impl Iterator<Item = JavaFrame>) -> impl Iterator<Item = JavaFrame> {
    let deepest = usize::try_from(vm().options.flags.deepest_trace).ok().filter(|&depth| depth > 0);
    frames.filter(|frame| !frame.method().is_hidden()).take(deepest.unwrap_or(usize::MAX))
}

/// Records the calling thread's frames in `throwable`, from the one that made it.
pub fn capture(thread: &mut Thread, throwable: Obj) -> JResult<()> {
    let class = throwable.class();
    let is_own = |frame: &JavaFrame, name| class.is_subtype_of(frame.method().class) && frame.method().name.is(name);
    let frames = java_frames(thread).skip_while(|frame| is_own(frame, "fillInStackTrace"));
    let mut frames = frames.skip_while(|frame| is_own(frame, "<init>")).peekable();
    ORIGIN_IS_HIDDEN.set(throwable, frames.peek().is_some_and(|frame| frame.method().is_hidden()));
    let mut owners = SmallVec::<[LoaderId; 8]>::new();
    let note_owner = |frame: &JavaFrame| {
        let owner = frame.method().class.owner;
        if owner.can_be_unloaded() && !owners.contains(&owner) {
            owners.push(owner);
        }
    };
    let words: SmallVec<[u64; 128]> = shown(frames).inspect(note_owner).map(JavaFrame::to_bits).collect();
    if !owners.is_empty() {
        let object = OBJECT.load(thread)?;
        OWNERS.set(throwable, Some(thread.new_object_array(object, owners, |_, owner| Ok(owner.object()))?));
    }
    BACKTRACE.set(throwable, Some(thread.new_primitive_array(BasicType::Long, &words)?));
    if DEPTH.exists() {
        DEPTH.set(throwable, words.len() as i32);
    }
    Ok(())
}

pub fn copy(thread: &Thread, from: Obj, to: Obj) {
    BACKTRACE.set(to, BACKTRACE.get(thread, from));
    if DEPTH.exists() {
        DEPTH.set(to, DEPTH.get(from));
    }
}

/// The record that [`capture`] made, which is found in a throwable or passed on its own.
pub fn backtrace(thread: &Thread, holder: Obj) -> Option<Obj> {
    if holder.class().is_array() { Some(holder) } else { BACKTRACE.get(thread, holder) }
}

pub fn frame_at(thread: &Thread, backtrace: Obj, index: usize) -> Option<JavaFrame> {
    // SAFETY: only `capture` fills a backtrace, and reflection does not show the field.
    backtrace.elements(thread).get(index).map(|&bits| unsafe { JavaFrame::from_bits(bits) })
}

/// The frame in which a throwable was made, if its trace shows that.
pub fn origin(thread: &Thread, throwable: Obj) -> Option<JavaFrame> {
    frame_at(thread, backtrace(thread, throwable).filter(|_| !ORIGIN_IS_HIDDEN.get(throwable))?, 0)
}

pub fn new_element(thread: &mut Thread, frame: JavaFrame) -> JResult<Obj> {
    let class = ELEMENT.load(thread)?;
    let element = thread.new_instance(class)?;
    describe(thread, element, frame.body.source, frame.bci()).map(|()| element)
}

pub fn new_elements(thread: &mut Thread, frames: Vec<JavaFrame>) -> JResult<Obj> {
    let class = ELEMENT.load(thread)?;
    thread.new_object_array(class, frames, |thread, frame| new_element(thread, frame).map(Some))
}

/// Fills in a `StackTraceElement`.
pub fn describe(thread: &mut Thread, element: Obj, method: MethodId, bci: u16) -> JResult<()> {
    let class = method.class;
    let mut text = |text: Option<&[u8]>| text.map(|text| strings::intern_modified_utf8(thread, text)).transpose();
    CLASS_NAME.set(element, text(Some(&class.binary_name()))?);
    METHOD_NAME.set(element, text(Some(method.name.bytes()))?);
    FILE_NAME.set(element, text(class.attributes().source_file(class.pool()))?);
    let line = if method.is_native() { NATIVE_LINE } else { method.line_number(bci).map_or(UNKNOWN_LINE, i32::from) };
    LINE.set(element, line);
    if CLASS_OBJECT.exists() {
        let (module, bytes) = (class.package.module(), |symbol: Symbol| symbol.bytes());
        MODULE_NAME.set(element, text(module.and_then(|module| module.name).map(bytes))?);
        MODULE_VERSION.set(element, text(module.and_then(|module| module.version).map(bytes))?);
        LOADER_NAME.set(element, class.loader.object().and_then(|loader| NAME_OF_LOADER.get(thread, loader)));
        CLASS_OBJECT.set(element, Some(class.mirror()));
    }
    Ok(())
}

/// An exception's class and message.
pub fn summary(thread: &Thread, exception: Obj) -> String {
    let message = THROWABLE_MESSAGE.get(thread, exception).map(|text| format!(": {}", text.to_rust_string(thread)));
    format!("{}{}", exception.class(), message.unwrap_or_default())
}

/// An exception with its frames and causes, for when the library is in no state to print it.
pub fn to_text(thread: &Thread, exception: Obj) -> String {
    let mut text = summary(thread, exception);
    let backtrace = backtrace(thread, exception);
    for frame in (0..).map_while(|index| frame_at(thread, backtrace?, index)) {
        let method = frame.body.source;
        let line = method.line_number(frame.bci()).map_or("no line".into(), |line| format!("line {line}"));
        text += &format!("\n\tat {}.{}({line})", method.class, method.name);
    }
    match THROWABLE_CAUSE.get(thread, exception).filter(|cause| !cause.is(exception)) {
        Some(cause) => format!("{text}\nCaused by: {}", to_text(thread, cause)),
        None => text,
    }
}
