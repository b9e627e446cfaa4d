use super::builder::{Builder, OPTIONS, sample, words};
use crate::classfile::*;

#[test]
fn class_attributes_are_decoded() {
    let bytes = sample();
    let class = ClassFile::parse(&bytes, OPTIONS).unwrap();
    let (pool, attributes, inner) = (class.pool(), class.attributes, class.interfaces[0]);
    assert_eq!(pool.class_name(inner).unwrap(), b"Sample$Inner");
    assert_eq!(attributes.source_file(pool).unwrap(), b"Sample.java");
    assert_eq!(attributes.nest_host(pool), None);
    assert!(attributes.nest_members(pool).eq([inner]));
    assert!(attributes.permitted_subclasses(pool).unwrap().eq([inner]));
    assert_eq!(attributes.inner_classes(pool).next().unwrap().outer, Some(class.this_class));
    assert_eq!(attributes.enclosing_method(pool).unwrap().class, inner);
    assert_eq!(pool.utf8(attributes.record_components(pool).unwrap().next().unwrap().name).unwrap(), b"x");
    assert!(attributes.module(pool).unwrap().provides.next().unwrap().with.eq([inner]));

    let bootstrap = attributes.bootstrap_methods(pool).next().unwrap();
    let Some(Constant::MethodHandle { kind, reference }) = pool.get(bootstrap.method) else { panic!("no handle") };
    assert_eq!(kind, RefKind::InvokeStatic);
    assert_eq!(
        pool.member_ref(reference),
        Some(MemberRef { class: class.this_class, name: b"run", descriptor: b"()V" })
    );

    let value = class.fields[0].attributes.constant_value(pool).unwrap();
    assert!(bootstrap.arguments().eq([value, class.this_class]));
    assert_eq!(pool.get(value), Some(Constant::Long(-5)));
    assert_eq!([0, value.0 + 1, u16::MAX].map(|index| pool.get(CpIndex(index))), [None; 3]);
}

#[test]
fn method_attributes_are_decoded() {
    let bytes = sample();
    let class = ClassFile::parse(&bytes, OPTIONS).unwrap();
    let (pool, attributes) = (class.pool(), Attributes::new(class.methods[0].attributes.raw()));
    assert!(attributes.exceptions(pool).eq(class.interfaces.clone()));
    assert!(attributes.annotation_types(pool).eq([&b"LFirst;"[..], b"LSecond;"]));
    assert_eq!(attributes.method_parameters(pool).unwrap().next().unwrap().flags, AccessFlags::FINAL);

    let code = attributes.code(pool).unwrap();
    assert_eq!((code.max_stack, code.max_locals, code.bytecode.len()), (1, 2, 4));
    assert!(code.handlers().eq([ExceptionHandler {
        start: 0,
        end: 2,
        handler: 3,
        catch_type: Some(class.interfaces[0])
    }]));
    assert_eq!([0, 1, 2, 3].map(|bci| code.attributes.line_number(pool, bci).unwrap()), [10, 10, 20, 20]);
    assert!(code.attributes.local_variables(pool).map(|variable| variable.slot).eq([1]));

    let frames: Vec<_> = code.attributes.stack_map_table(pool).map(Result::unwrap).collect();
    assert!(frames.iter().map(|frame| frame.bci).eq([1, 2, 3]));
    assert!(matches!(frames[0].kind, FrameKind::SameLocalsOneStackItem(VerificationType::Integer)));
    let FrameKind::Append(locals) = frames[1].kind.clone() else { panic!("not an append frame") };
    assert!(locals.eq([VerificationType::Long, VerificationType::Uninitialized(7)]));
}

#[test]
fn annotations_may_nest_deeply() {
    let mut class = Builder::new();
    let body = [words(&[1, class.utf8("LDeep;"), 1, 0]), b"[\0\x01".repeat(1_000_000), b"I\0\0".to_vec()].concat();
    let annotations = class.attribute("RuntimeVisibleAnnotations", &body);
    class.field(0, "x", "I", &[annotations]);
    let bytes = class.bytes();
    let class = ClassFile::parse(&bytes, OPTIONS).unwrap();
    assert!(class.fields[0].attributes.annotation_types(class.pool()).eq([b"LDeep;"]));
}

#[test]
fn old_classes_are_read_by_old_rules() {
    let mut class = Builder::new();
    (class.major, class.flags) = (version::JAVA_1, 0x220);
    class.utf8(b"\xc1\x81");
    class.empty_method(0x0503, "<clinit>", "()V");
    class.class_attribute("NestHost", &[999]);
    class.class_attribute("InnerClasses", &[0, 0]);
    let bytes = class.bytes();
    let class = ClassFile::parse(&bytes, OPTIONS).unwrap();
    assert!(class.flags.contains(AccessFlags::ABSTRACT));
    assert_eq!(class.methods[0].flags, AccessFlags::STATIC);
    assert_eq!(class.attributes.nest_host(class.pool()), None);
}
