use crate::classfile::{BasicType, descriptor, mutf8};

#[test]
fn every_unit_survives_encoding() {
    let units: Vec<u16> = (0..=u16::MAX).collect();
    let bytes = mutf8::encode(&units);
    assert!(mutf8::is_valid(&bytes));
    assert_eq!(mutf8::decode(&bytes), units);
}

#[test]
fn nul_and_surrogates_differ_from_utf8() {
    let bytes = b"a\xc0\x80\xed\xa0\xbd\xed\xb8\x80";
    assert_eq!(*mutf8::from_str("a\0😀"), *bytes);
    assert_eq!(mutf8::to_string(bytes), "a\0😀");
    for malformed in [&b"\0"[..], b"\x80", b"\xe0\x80", b"\xc1\x81", "😀".as_bytes()] {
        assert!(!mutf8::is_valid(malformed), "{malformed:?}");
    }
}

#[test]
fn descriptors_come_apart() {
    let method = b"(J[[Lodd)name;Z)[Ljava/lang/String;";
    assert!(descriptor::is_method_descriptor(method));
    assert!(descriptor::parameters(method).map(descriptor::java_name).eq(["long", "odd)name[][]", "boolean"]));
    assert_eq!(descriptor::parameter_slots(method), 4);
    assert_eq!(descriptor::java_name(descriptor::return_type(method)), "java.lang.String[]");
    for basic in BasicType::PRIMITIVES {
        assert_eq!(BasicType::of_descriptor(&[basic.descriptor_char()]), basic);
    }
}

#[test]
fn illegal_descriptors_are_recognised() {
    let too_deep = "[".repeat(256) + "I";
    assert!(descriptor::is_field_descriptor(&too_deep.as_bytes()[1..]));
    for field in ["", "V", "II", "[", "L;", "La", "La//b;", "L/a;", "La/;", "La.b;", "La[;", &too_deep] {
        assert!(!descriptor::is_field_descriptor(field.as_bytes()), "{field}");
    }
    for method in ["", ")V", "()", "(V)V", "(I", "()VV", "(L;)V", "()[V"] {
        assert!(!descriptor::is_method_descriptor(method.as_bytes()), "{method}");
    }
}
