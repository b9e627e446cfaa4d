//! The beans of the runtime and of class loading.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use crate::jdk::known::STRING;
use crate::jdk::{loaders, management, threads};
use crate::jit;
use crate::native::natives;
use crate::os::clock;
use crate::runtime::{JResult, Loader, Obj, Thread, collections, strings, vm};

natives! {
    "sun/management/VMManagementImpl" {
        "getVersion0" "()Ljava/lang/String;" => |thread: &mut Thread| strings::from_str(thread, management::version());
        "initOptionalSupportFields" "()V" => management::declare_support;
        "getVerboseGC" "()Z" => |_: &mut Thread| collections::IS_VERBOSE.load(Relaxed);
        "getTotalCompileTime" "()J" => |_: &mut Thread| jit::time_compiling().as_millis() as i64;
        "getVerboseClass" "()Z" => |_: &mut Thread| loaders::IS_VERBOSE.load(Relaxed);
        "getTotalClassCount" "()J" =>
            |thread: &mut Thread| Loader::all().flat_map(|it| it.classes()).count() as i64 + unloaded_classes(thread);
        // Classes stay loaded.
        "getUnloadedClassCount" "()J" => unloaded_classes;
        "getVmArguments0" "()[Ljava/lang/String;" => arguments;
        "getProcessId" "()I" => |_: &mut Thread| std::process::id() as i32;
        "getAvailableProcessors" "()I" => |_: &mut Thread| vm().options.processors() as i32;
        "getUptime0" "()J" => |_: &mut Thread| vm().started.elapsed().as_millis() as i64;
        "getStartupTime" "()J" => start_time;
        "getTotalThreadCount" "()J" => |_: &mut Thread| threads::census().started as i64;
        "getLiveThreadCount" "()I" => |_: &mut Thread| threads::census().alive as i32;
        "getPeakThreadCount" "()I" => |_: &mut Thread| threads::census().peak as i32;
        "getDaemonThreadCount" "()I" => |_: &mut Thread| threads::census().daemons as i32;
    }
    "sun/management/ClassLoadingImpl" {
        "setVerboseClass" "(Z)V" => |_: &mut Thread, is_on: bool| loaders::IS_VERBOSE.store(is_on, Relaxed);
    }
}

fn arguments(thread: &mut Thread) -> JResult<Obj> {
    let class = STRING.load(thread)?;
    thread.new_object_array(class, &vm().options.vm_arguments, |thread, argument| {
        strings::from_str(thread, &argument.to_string_lossy()).map(Some)
    })
}

fn start_time(_: &mut Thread) -> i64 {
    static START: OnceLock<i64> = OnceLock::new();
    *START.get_or_init(|| clock::since_epoch().saturating_sub(vm().started.elapsed()).as_millis() as i64)
}

fn unloaded_classes(_: &mut Thread) -> i64 {
    vm().core.unloaded_classes.load(std::sync::atomic::Ordering::Relaxed) as i64
}
