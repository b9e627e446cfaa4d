use super::builder::{Builder, OPTIONS, RETURN, sample, words};
use crate::classfile::pool::tag;
use crate::classfile::{ClassFile, ParseOptions};

/// The change makes a legal class illegal, in a way that a trusted parse does not look for.
#[track_caller]
fn refused<T>(expected: &str, change: impl FnOnce(&mut Builder) -> T) {
    let mut class = Builder::new();
    change(&mut class);
    let error = class.error().expect("the class was accepted");
    assert!(error.message("Sample").starts_with(expected), "{error}");
    assert!(!error.is_unsupported_version());
    assert!(ClassFile::parse(&class.bytes(), ParseOptions { trusted: true, ..OPTIONS }).is_ok());
}

#[test]
fn broken_structure() {
    let message = |bytes: &[u8]| ClassFile::parse(bytes, OPTIONS).unwrap_err().message("Text");
    let bytes = sample();
    for length in 0..bytes.len() {
        assert_eq!(message(&bytes[..length]), "Truncated class file");
    }
    assert_eq!(message(&[bytes, vec![0]].concat()), "Extra bytes at the end of class file Text");
    assert_eq!(message(b"this is not a class"), "Incompatible magic value 1952999795 in class file Text");
}

#[test]
fn versions() {
    for (major, minor, expected) in [
        (
            99,
            0,
            "(class file version 99.0), this version of the Java Runtime only recognizes class file versions up to 61.0",
        ),
        (44, 0, "invalid major version"),
        (61, 1, "invalid non-zero minor version"),
        (60, 0xffff, "preview features for class file version 61.65535"),
        (61, 0xffff, "Try running with '--enable-preview'"),
    ] {
        let mut class = Builder::new();
        (class.major, class.minor) = (major, minor);
        let error = class.error().unwrap();
        assert!(error.is_unsupported_version() && error.message("Sample").ends_with(expected), "{error}");
        let with_preview = ClassFile::parse(&class.bytes(), ParseOptions { allow_preview: true, ..OPTIONS }).is_ok();
        assert_eq!(with_preview, (major, minor) == (61, 0xffff));
    }
}

#[test]
fn bad_constants() {
    refused("Illegal UTF8 string", |class| class.utf8(b"\xc1\x81"));
    refused("Invalid constant pool index 2", |class| class.constant(tag::STRING, &[0, 2]));
    refused("Unknown constant tag 19", |class| class.constant(tag::MODULE, &[0, 1]));
    refused("Illegal class name \"a.b\" in class file Sample", |class| class.class("a.b"));
    refused("Illegal field name \"a;\" in class Sample", |class| class.member_ref(tag::FIELD_REF, "a;", "I"));
    refused("Bad method name", |class| class.member_ref(tag::METHOD_REF, "<clinit>", "()V"));
    refused("Method \"<init>\" in class Sample has illegal", |class| {
        class.member_ref(tag::METHOD_REF, "<init>", "()I")
    });
    refused("Bad method handle kind", |class| class.method_handle(10));
    refused("Bad constructor name", |class| class.method_handle(8));
    refused("Class file version does not support constant tag 15", |class| (class.major = 50, class.method_handle(6)));
    refused("Missing BootstrapMethods", |class| {
        let site = class.name_and_type("x", "I");
        class.constant(tag::DYNAMIC, &words(&[0, site]))
    });
}

#[test]
fn bad_classes() {
    refused("Illegal class modifiers in class Sample: 0x410", |class| class.flags = 0x410);
    refused("Invalid superclass index 0", |class| class.super_class = 0);
    refused("Duplicate interface name \"I\"", |class| class.interfaces = vec![class.class("I"), class.class("I")]);
    refused("Wrong SourceFile attribute length 4", |class| class.class_attribute("SourceFile", &[1, 1]));
    refused("Multiple 'Signature'", |class| [1, 1].map(|index| class.class_attribute("Signature", &[index])));
    refused("Class is both outer and inner", |class| class.class_attribute("InnerClasses", &[1, 2, 2, 0, 0]));
    refused("Conflicting", |class| {
        (class.class_attribute("NestHost", &[2]), class.class_attribute("NestMembers", &[0]))
    });
}

#[test]
fn bad_members() {
    refused("Illegal field modifiers", |class| class.field(0x50, "x", "I", &[]));
    refused("Field \"x\" in class Sample has illegal signature \"V\"", |class| class.field(0, "x", "V", &[]));
    refused("Duplicate field name \"x\"", |class| [0, 8].map(|flags| class.field(flags, "x", "I", &[])));
    refused("Inconsistent constant value type", |class| {
        let value = class.attribute("ConstantValue", &[0, 1]);
        class.field(8, "x", "I", &[value]);
    });
    refused("Method f in class Sample has illegal modifiers: 0x3", |class| class.empty_method(3, "f", "()V"));
    refused("Method <clinit> is not static", |class| class.empty_method(0, "<clinit>", "()V"));
    refused("Absent Code attribute", |class| class.method(0, "f", "()V", &[]));
    refused("Code attribute in native", |class| class.empty_method(0x100, "f", "()V"));
    refused("Arguments can't fit", |class| class.empty_method(0, "f", "(J)V"));
    refused("Too many arguments", |class| class.method(0x100, "f", &format!("({})V", "I".repeat(255)), &[]));
}

#[test]
fn bad_code() {
    let refused_code = |expected, bytecode: &[u8], handlers: &[[u16; 4]], name, body: &[u16]| {
        refused(expected, |class| {
            let attribute = class.attribute(name, &words(body));
            let code = class.code(bytecode, handlers, &[attribute]);
            class.method(0, "f", "()V", &[code]);
        });
    };
    refused_code("Invalid method Code length 0", &[], &[], "Other", &[]);
    refused_code("Illegal exception table range", RETURN, &[[0, 2, 0, 0]], "Other", &[]);
    refused_code("Illegal exception table handler", RETURN, &[[0, 1, 1, 0]], "Other", &[]);
    refused_code("Catch type", RETURN, &[[0, 1, 0, 1]], "Other", &[]);
    refused_code("Invalid pc in LineNumberTable", RETURN, &[], "LineNumberTable", &[1, 1, 7]);
    refused_code("Invalid index 2", RETURN, &[], "LocalVariableTypeTable", &[1, 0, 1, 1, 1, 2]);
}
