//! Telling the management beans of collections, and of the pools' thresholds, which are tested at each collection.

use std::sync::atomic::{AtomicBool, Ordering};

use super::known::{KnownField, OBJECT, known_classes, known_fields, known_methods};
use super::management::{Area, COLLECTOR_NAME, POOL, USAGE, USED};
use super::threads;
use crate::os::clock;
use crate::runtime::collections::{self, Collection, Moment};
use crate::runtime::{JResult, Obj, Thread, Value, strings, vm};

known_classes! {
    SENSOR = "sun/management/Sensor";
    EMITTER = "sun/management/NotificationEmitterSupport";
    INFO = "com/sun/management/GcInfo";
}

known_fields! {
    USAGE_THRESHOLD: i64 = POOL."usageThreshold";
    USAGE_SENSOR: Obj = POOL."usageSensor";
    COLLECTION_THRESHOLD: i64 = POOL."collectionThreshold";
    COLLECTION_SENSOR: Obj = POOL."gcSensor";
    IS_ON: bool = SENSOR."on";
}

known_methods! {
    TRIGGER = SENSOR."trigger" "(ILjava/lang/management/MemoryUsage;)V";
    CLEAR = SENSOR."clear" "()V";
    HAS_LISTENERS = EMITTER."hasListeners" "()Z";
}

const NOTIFY: &str = "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V";

/// Starts the thread that sends the notifications, unless it runs already.
pub fn start(thread: &mut Thread) -> JResult<()> {
    static IS_STARTED: AtomicBool = AtomicBool::new(false);
    if IS_STARTED.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    let mut number = vm().heap.collections();
    threads::start_service(thread, "Notification Thread", move |thread| {
        loop {
            let collection = thread.blocking(|| collections::next_after(number));
            number = collection.number;
            thread.scope(|thread| announce(thread, collection)).unwrap_or_else(|thrown| thread.discard(thrown));
        }
    })
}

fn announce(thread: &mut Thread, collection: Collection) -> JResult<()> {
    let Collection { before, after, .. } = collection;
    for (area, moment) in [(Area::Heap, before), (Area::Heap, after), (Area::Methods, after)] {
        test_threshold(thread, area, &USAGE_SENSOR, &USAGE_THRESHOLD, moment, false)?;
    }
    test_threshold(thread, Area::Heap, &COLLECTION_SENSOR, &COLLECTION_THRESHOLD, after, true)?;
    let collector = Area::Heap.manager(thread)?;
    if HAS_LISTENERS.call(thread, &[collector.into()])?.int() == 0 {
        return Ok(());
    }
    let builder = collector.class().methods.ids().find(|method| method.name.is("getGcInfoBuilder"));
    let Some(builder) = builder else { return Ok(()) };
    let builder = thread.call(builder, &[collector.into()])?;
    let action = if collection.was_full { "end of major GC" } else { "end of minor GC" };
    let mut arguments = vec![collector.into(), Value::Long(clock::since_epoch().as_millis() as i64)];
    for text in [COLLECTOR_NAME, action, collection.cause()] {
        arguments.push(strings::from_str(thread, text)?.into());
    }
    arguments.push(new_info(thread, builder, collection)?.into());
    let notify = thread.method_named(collector.class(), "createGCNotification", NOTIFY)?;
    thread.call(notify, &arguments).map(drop)
}

/// A sensor counts each time that usage rises to its threshold, or if it `repeats`, each time that usage is there.
fn test_threshold(
    thread: &mut Thread,
    area: Area,
    sensor: &KnownField<Obj>,
    threshold: &KnownField<i64>,
    moment: Moment,
    repeats: bool,
) -> JResult<()> {
    let (pool, usage) = (area.pool(thread)?, area.usage(thread, moment)?);
    let sensor = thread.non_null(sensor.get(thread, pool))?;
    match ((1..=USED.get(usage)).contains(&threshold.get(pool)), IS_ON.get(sensor)) {
        (true, is_on) if repeats || !is_on => TRIGGER.call(thread, &[sensor.into(), 1.into(), usage.into()]).map(drop),
        (false, true) => CLEAR.call(thread, &[sensor.into()]).map(drop),
        _ => Ok(()),
    }
}

/// A `GcInfo`, whose class wants the `GcInfoBuilder` of the collector's bean.
pub fn new_info(thread: &mut Thread, builder: Value, collection: Collection) -> JResult<Obj> {
    let Collection { number, before, after, .. } = collection;
    let (class, usage, object) = (INFO.load(thread)?, USAGE.load(thread)?, OBJECT.load(thread)?);
    let mut arguments = vec![builder];
    arguments.extend([number as i64, before.time.as_millis() as i64, after.time.as_millis() as i64].map(Value::Long));
    for moment in [before, after] {
        let usages = thread.new_object_array(usage, Area::ALL, |thread, area| area.usage(thread, moment).map(Some));
        arguments.push(usages?.into());
    }
    arguments.push(thread.new_array_of(object, 0)?.into());
    let builder_class = thread.non_null(builder.object())?.class().name;
    let usages = "[Ljava/lang/management/MemoryUsage;";
    thread.construct(class, &format!("(L{builder_class};JJJ{usages}{usages}[Ljava/lang/Object;)V"), &arguments)
}
