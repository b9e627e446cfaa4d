//! The library's private questions to the VM: `VM`, `Signal`, `Perf`, `CDS` and the like.

use crate::classfile::BasicType;
use crate::jdk::known::{self, errors, known_classes, known_methods};
use crate::jdk::properties::platform_string;
use crate::native::{natives, no, nothing, null, yes};
use crate::os::clock;
use crate::os::signals::{self, Disposition};
use crate::runtime::{JResult, Obj, Thread, Value, collections, strings, vm};

const NANOS_PER_SECOND: i64 = 1_000_000_000;

known_classes! {
    BYTE_BUFFER = "java/nio/ByteBuffer";
}

known_methods! {
    WRAP = BYTE_BUFFER."wrap" "([B)Ljava/nio/ByteBuffer;";
}

natives! {
    "jdk/internal/misc/VM|sun/misc/VM" {
        "initialize" "()V" => nothing;
        "initializeFromArchive" "(Ljava/lang/Class;)V" => nothing;
        "getNanoTimeAdjustment" "(J)J" => nanos_since;
        "getRuntimeArguments" "()[Ljava/lang/String;" => runtime_arguments;
    }
    "jdk/internal/misc/Signal|sun/misc/Signal" {
        "findSignal0|findSignal" "(Ljava/lang/String;)I" =>
            |thread: &mut Thread, name: Obj| signals::number(&name.to_rust_string(thread)).unwrap_or(-1);
        "handle0" "(IJ)J" => handle_signal;
        "raise0" "(I)V" => |_: &mut Thread, signal: i32| signals::raise(signal);
    }
    // Counters are private to the process, as with HotSpot's -XX:-UsePerfData.
    "jdk/internal/perf/Perf|sun/misc/Perf" {
        "registerNatives" "()V" => nothing;
        "createLong" "(Ljava/lang/String;IIJ)Ljava/nio/ByteBuffer;" =>
            |thread: &mut Thread, _: Obj, _: Obj, _: i32, _: i32, value: i64| counter(thread, &value.to_ne_bytes());
        "createByteArray" "(Ljava/lang/String;II[BI)Ljava/nio/ByteBuffer;" => text_counter;
        "attach|attach0" "(Ljava/lang/String;II)Ljava/nio/ByteBuffer;|(I)Ljava/nio/ByteBuffer;" => attach_counters;
        "detach" "(Ljava/nio/ByteBuffer;)V" => nothing;
        "highResCounter" "()J" => |_: &mut Thread| vm().started.elapsed().as_nanos() as i64;
        "highResFrequency" "()J" => |_: &mut Thread| NANOS_PER_SECOND;
    }
    // The JDK's class data archives are HotSpot's, so none is ever in use.
    "jdk/internal/misc/CDS" {
        "isDumpingClassList0|isDumpingArchive0|isSharingEnabled0" "()Z" => no;
        "needsClassInitBarrier0" "(Ljava/lang/Class;)Z" => no;
        "getCDSConfigStatus" "()I" => |_: &mut Thread| 0;
        "getRandomSeedForDumping" "()J" => |_: &mut Thread| 0i64;
        "initializeFromArchive" "(Ljava/lang/Class;)V" => nothing;
    }
    "sun/misc/GC|sun/rmi/transport/GC" {
        "maxObjectInspectionAge" "()J" => |_: &mut Thread| collections::since_full().as_millis() as i64;
    }
    "sun/misc/URLClassPath" {
        "getLookupCacheURLs" "(Ljava/lang/ClassLoader;)[Ljava/net/URL;" => null;
    }
    // The VM has no mapping of the image to share, so the library maps it itself.
    "jdk/internal/jimage/NativeImageBuffer" {
        "getNativeMap" "(Ljava/lang/String;)Ljava/nio/ByteBuffer;" => null;
    }
    "jdk/internal/misc/ScopedMemoryAccess" {
        "registerNatives" "()V" => nothing;
    }
    "jdk/internal/misc/PreviewFeatures" {
        "isPreviewEnabled" "()Z" => |_: &mut Thread| vm().options.enable_preview;
    }
    // JDK 10's management beans expect this very error from a VM without Graal.
    "jdk/vm/ci/runtime/JVMCI" {
        "initializeRuntime" "()Ljdk/vm/ci/runtime/JVMCIRuntime;" =>
            |thread: &mut Thread| Err::<(), _>(thread.throw(&errors::INTERNAL, "JVMCI is not enabled"));
    }
    // The library then works on its vectors lane by lane.
    "jdk/internal/vm/vector/VectorSupport" {
        "registerNatives" "()I" => |_: &mut Thread| 0;
        "getMaxLaneCount" "(Ljava/lang/Class;)I" => |_: &mut Thread| -1;
        "getCPUFeatures" "()Ljava/lang/String;" => |thread: &mut Thread| strings::from_str(thread, "");
    }
    "jdk/internal/vm/VMSupport|sun/misc/VMSupport" {
        "getVMTemporaryDirectory" "()Ljava/lang/String;" => |thread: &mut Thread| strings::from_str(thread, "/tmp");
    }
    // The library then reads the VM's version from `java.vm.version`.
    "sun/misc/Version" {
        "getJvmVersionInfo" "()Z" => no;
    }
    "java/util/concurrent/atomic/AtomicLong" {
        "VMSupportsCS8" "()Z" => yes;
    }
}

/// The time since a second of the epoch, or -1 if that second is more than 2^32 seconds away.
fn nanos_since(_: &mut Thread, second: i64) -> i64 {
    let now = clock::since_epoch().as_nanos() as i64;
    match (now / NANOS_PER_SECOND).checked_sub(second).filter(|seconds| seconds.unsigned_abs() < 1 << 32) {
        Some(seconds) => seconds * NANOS_PER_SECOND + now % NANOS_PER_SECOND,
        None => -1,
    }
}

fn runtime_arguments(thread: &mut Thread) -> JResult<Obj> {
    let string = known::STRING.load(thread)?;
    thread.new_object_array(string, &vm().options.vm_arguments, |thread, word| platform_string(thread, word).map(Some))
}

fn handle_signal(_: &mut Thread, signal: i32, handler: i64) -> i64 {
    if vm().options.flags.reduces_signals && signals::TERMINATING.contains(&signal) {
        return -1;
    }
    let disposition = [Disposition::Default, Disposition::Ignore, Disposition::Catch].get(handler as usize);
    disposition.and_then(|&disposition| signals::dispose(signal, disposition)).map_or(-1, |old| old as i64)
}

fn counter(thread: &mut Thread, bytes: &[u8]) -> JResult<Value> {
    let array = thread.new_primitive_array(BasicType::Byte, bytes)?;
    WRAP.call(thread, &[array.into()])
}

fn text_counter(thread: &mut Thread, _: Obj, _: Obj, _: i32, _: i32, value: Obj, length: i32) -> JResult<Value> {
    let mut bytes = value.elements::<u8>(thread).to_vec();
    bytes.resize(length.max(0) as usize, 0);
    counter(thread, &bytes)
}

fn attach_counters(thread: &mut Thread) -> JResult<()> {
    Err(thread.throw(&errors::ILLEGAL_ARGUMENT, "rjvm cannot attach to shared performance counters"))
}
