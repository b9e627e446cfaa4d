//! `System`, `Runtime`, `Shutdown` and the properties.

use crate::heap::Request;
use crate::jdk::{boot, known, properties, references};
use crate::native::{natives, no, nothing, null};
use crate::runtime::{JResult, Obj, Thread, vm};

natives! {
    "java/lang/System" {
        "registerNatives" "()V" => nothing;
    }
    "jdk/internal/util/SystemProps$Raw" {
        "vmProperties" "()[Ljava/lang/String;" => vm_properties;
    }
    "java/lang/Runtime" {
        "availableProcessors" "()I" => |_: &mut Thread| vm().options.processors() as i32;
        "freeMemory" "()J" => |_: &mut Thread| vm().heap.committed_bytes().saturating_sub(vm().heap.used_bytes()) as i64;
        "totalMemory" "()J" => |_: &mut Thread| vm().heap.committed_bytes() as i64;
        "maxMemory" "()J" => |_: &mut Thread| vm().heap.max_bytes() as i64;
        "gc" "()V" => collect;
        "traceInstructions|traceMethodCalls" "(Z)V" => nothing;
    }
    "java/lang/Shutdown" {
        "beforeHalt" "()V" => nothing;
        "halt0" "(I)V" => halt;
    }
    "java/lang/Compiler" {
        "registerNatives|initialize|enable|disable" "()V" => nothing;
        "compileClass|compileClasses" "(Ljava/lang/Class;)Z|(Ljava/lang/String;)Z" => no;
        "command" "(Ljava/lang/Object;)Ljava/lang/Object;" => null;
    }
}

/// Names and values by turns.
fn vm_properties(thread: &mut Thread) -> JResult<Obj> {
    let words: Vec<_> = properties::of_vm().into_iter().flat_map(<[_; 2]>::from).collect();
    let string = known::STRING.load(thread)?;
    thread.new_object_array(string, words, |thread, word| properties::platform_string(thread, &word).map(Some))
}

fn collect(thread: &mut Thread) -> JResult<()> {
    if !vm().options.flags.ignores_explicit_gc {
        thread.collect(Request::Full);
    }
    references::hand_over(thread)
}

fn halt(_: &mut Thread, status: i32) {
    boot::halt(status)
}
