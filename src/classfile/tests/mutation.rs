//! Damaged classes are refused or read, and never cause a panic.

use std::hint::black_box;

use super::builder::{OPTIONS, sample};
use crate::classfile::*;

fn drain(items: impl IntoIterator) {
    items.into_iter().for_each(|item| drop(black_box(item)));
}

fn read_attributes(attributes: Attributes<'_>, pool: ConstantPool<'_, '_>) {
    black_box((attributes.constant_value(pool), attributes.source_file(pool), attributes.signature(pool)));
    black_box((attributes.nest_host(pool), attributes.enclosing_method(pool), attributes.line_number(pool, 1)));
    black_box((attributes.module(pool), attributes.module_main_class(pool), attributes.source_debug_extension(pool)));
    drain(attributes.exceptions(pool).chain(attributes.nest_members(pool)).chain(attributes.module_packages(pool)));
    drain(attributes.permitted_subclasses(pool).unwrap_or_default());
    drain(attributes.method_parameters(pool).unwrap_or_default());
    drain(attributes.inner_classes(pool));
    drain(attributes.bootstrap_methods(pool).flat_map(|method| method.arguments()));
    drain(attributes.local_variables(pool).chain(attributes.local_variable_types(pool)));
    drain(attributes.stack_map_table(pool));
    drain(attributes.annotation_types(pool));
    for component in attributes.record_components(pool).unwrap_or_default() {
        read_attributes(component.attributes, pool);
    }
    if let Some(code) = attributes.code(pool) {
        drain(code.handlers());
        drain((0..=code.bytecode.len() as u32).map(|bci| decode(code.bytecode, bci)));
        read_attributes(code.attributes, pool);
    }
}

fn read_class(class: &ClassFile<'_>) {
    let pool = class.pool();
    for index in (0..=pool.len()).map(|index| CpIndex(index as u16)) {
        black_box((pool.class_name(index), pool.member_ref(index)));
        let text = pool.utf8(index).unwrap_or_default();
        black_box((mutf8::to_string(text), descriptor::java_name(text), descriptor::return_type(text)));
    }
    read_attributes(class.attributes, pool);
    class.fields.iter().chain(&class.methods).for_each(|member| read_attributes(member.attributes, pool));
}

#[test]
fn mutants_never_panic() {
    const MUTANTS: usize = 50_000;
    let (original, mut random) = (sample(), fastrand::Rng::with_seed(0xcafe_babe));
    let mut accepted = 0;
    for _ in 0..MUTANTS {
        let mut bytes = original.clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            match random.u8(..8) {
                0 => _ = bytes.remove(at),
                1 => bytes[at] = 0xff,
                2 | 3 => bytes[at] = random.u8(..),
                4 | 5 => bytes[at] = random.u8(..70),
                _ => bytes[at] ^= 1 << random.u8(..8),
            }
        }
        let trusted = ClassFile::parse(&bytes, ParseOptions { trusted: true, ..OPTIONS });
        trusted.iter().for_each(read_class);
        match ClassFile::parse(&bytes, OPTIONS) {
            Ok(_) => accepted += 1,
            Err(error) => assert!(error.offset() <= bytes.len(), "{error}"),
        }
    }
    assert!((MUTANTS / 20..MUTANTS / 2).contains(&accepted), "{accepted} mutants were accepted");
}
