//! The VM's flags, as `HotSpotDiagnosticMXBean` shows them. None can be changed once the VM runs.

use crate::classfile::BasicType;
use crate::jdk::known::{STRING, known_classes, known_fields};
use crate::native::{natives, nothing};
use crate::options::flags::{Flag, Value};
use crate::runtime::{ClassId, JResult, Obj, Thread, strings, vm};

known_classes! {
    ORIGIN = "com/sun/management/VMOption$Origin";
}

known_fields! {
    DEFAULT: Obj = ORIGIN."DEFAULT";
    GIVEN: Obj = ORIGIN."VM_CREATION";
}

natives! {
    "sun/management/Flag|com/sun/management/internal/Flag" {
        "initialize" "()V" => nothing;
        "getInternalFlagCount" "()I" => |_: &mut Thread| vm().options.flags.report().len() as i32;
        "getAllFlagNames" "()[Ljava/lang/String;" => names;
        "getFlags"
            "([Ljava/lang/String;[Lsun/management/Flag;I)I|([Ljava/lang/String;[Lcom/sun/management/internal/Flag;I)I"
            => fill;
    }
}

fn names(thread: &mut Thread) -> JResult<Obj> {
    let class = STRING.load(thread)?;
    thread
        .new_object_array(class, vm().options.flags.report(), |thread, it| strings::from_str(thread, it.name).map(Some))
}

/// Stores the flags that have one of the names, or all, and says how many there are.
fn fill(thread: &mut Thread, names: Option<Obj>, results: Obj) -> JResult<i32> {
    let mut flags = vm().options.flags.report();
    if let Some(names) = names {
        let name = |index| thread.non_null(names.element(thread, index)).map(|name| name.to_rust_string(thread));
        let names: Vec<String> = (0..names.length()).map(name).collect::<JResult<_>>()?;
        flags.retain(|flag| names.iter().any(|name| name == flag.name));
    }
    let class = results.class().innermost();
    let mut places = (0..results.length()).zip(flags);
    places.try_fold(0, |count, (index, flag)| {
        results.set_element(index, new_flag(thread, class, flag)?);
        Ok(count + 1)
    })
}

fn new_flag(thread: &mut Thread, class: ClassId, flag: Flag) -> JResult<Obj> {
    let value = match flag.value {
        Value::Switch(is_on) => thread.box_value(BasicType::Boolean, is_on.into())?,
        Value::Number(number) => thread.box_value(BasicType::Long, number.into())?,
        Value::Percentage(percentage) => thread.box_value(BasicType::Double, percentage.into())?,
        Value::Text(text) => Some(strings::from_str(thread, &text)?),
    };
    let origins = ORIGIN.initialized(thread)?.mirror();
    let origin = if flag.was_given { &GIVEN } else { &DEFAULT }.get(thread, origins);
    let arguments =
        [strings::from_str(thread, flag.name)?.into(), value.into(), false.into(), true.into(), origin.into()];
    thread.construct(class, "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V", &arguments)
}
