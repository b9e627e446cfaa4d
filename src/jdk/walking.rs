//! The frame objects of `StackWalker`. Each names its method by a `MemberName`, or from JDK 22 more cheaply.

use super::invoke::member_name;
use super::known::{CLASS, MEMBER_TARGET, known_classes, known_fields, known_methods};
use crate::runtime::frames::JavaFrame;
use crate::runtime::{JResult, MethodId, Obj, Thread, strings};

known_classes! {
    WALKER = "java/lang/StackWalker";
    TRAVERSAL = "java/lang/StackStreamFactory$AbstractStackWalker";
    FRAME_INFO = "java/lang/StackFrameInfo";
    CLASS_INFO = "java/lang/ClassFrameInfo";
    RESOLVED_METHOD = "java/lang/invoke/ResolvedMethodName";
}

known_fields! {
    MEMBER: Obj = FRAME_INFO."memberName";
    // A `short` in some releases, and in the others an `int` whose upper half stays zero.
    BCI: u16 = FRAME_INFO."bci";
    NAME: Obj = FRAME_INFO."name";
    TYPE: Obj = FRAME_INFO."type";
    SUBJECT: Obj = CLASS_INFO."classOrMemberName";
    FLAGS: i32 = CLASS_INFO."flags";
    RESOLVED_HOLDER: Obj = RESOLVED_METHOD."vmholder";
    RESOLVED_TARGET: MethodId = RESOLVED_METHOD."vmMethod";
}

known_methods! {
    CONSUME = TRAVERSAL."doStackWalk" "(JIIII)Ljava/lang/Object;";
}

/// The bits of a frame's flags that describe its method.
const METHOD_FLAGS: i32 = 0x00ff_ffff;

/// Whether a walk is told its buffer's size and answers with a count, rather than the other way round.
pub fn counts_frames() -> bool {
    SUBJECT.exists()
}

/// Stores a frame in a walk's buffer, which holds classes or frame objects.
pub fn store(thread: &mut Thread, buffer: Obj, index: usize, frame: JavaFrame) -> JResult<()> {
    let method = frame.method();
    if buffer.class().component == CLASS.loaded() {
        buffer.set_element(index, method.class);
        return Ok(());
    }
    let info = thread.non_null(buffer.element(thread, index))?;
    let has_method = Some(info.class()) != CLASS_INFO.loaded();
    if has_method {
        BCI.set(info, frame.bci());
    }
    if !SUBJECT.exists() {
        return thread.non_null(MEMBER.get(thread, info)).map(|member| member_name::set_method(member, method));
    }
    FLAGS.set(info, FLAGS.get(info) & !METHOD_FLAGS | member_name::method_flags(method));
    let subject = if has_method { new_resolved_method(thread, method)? } else { method.class.mirror() };
    SUBJECT.set(info, Some(subject));
    Ok(())
}

fn new_resolved_method(thread: &mut Thread, method: MethodId) -> JResult<Obj> {
    let class = RESOLVED_METHOD.load(thread)?;
    let resolved = thread.new_instance(class)?;
    RESOLVED_HOLDER.set(resolved, Some(method.class.mirror()));
    RESOLVED_TARGET.set(resolved, Some(method));
    Ok(resolved)
}

/// The method and bytecode index that [`store`] recorded.
pub fn recorded(thread: &Thread, info: Obj) -> Option<(MethodId, u16)> {
    let method = match SUBJECT.exists() {
        true => RESOLVED_TARGET.get(SUBJECT.get(thread, info)?),
        false => MEMBER_TARGET.get(MEMBER.get(thread, info)?),
    };
    Some((method?, BCI.get(info)))
}

/// Fills in a frame's method name and descriptor.
pub fn expand(thread: &mut Thread, info: Obj) -> JResult<()> {
    let Some((method, _)) = recorded(thread, info) else { return Ok(()) };
    for (part, text) in [(&NAME, method.name), (&TYPE, method.descriptor)] {
        if part.get(thread, info).is_none() {
            part.set(info, Some(strings::intern_modified_utf8(thread, text.bytes())?));
        }
    }
    Ok(())
}
