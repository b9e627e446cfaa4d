//! Tests without a VM. The fixtures compare verdicts with `java`'s.

use super::{Hierarchy, Rejection, Unloadable, verify};
use crate::classfile::ClassFile;
use crate::classfile::tests::builder::{Builder, OPTIONS, sample, table, words};
use crate::classfile::version::{JAVA_5, JAVA_6, JAVA_8};

const STATIC: u16 = 8;

/// A world in which every class extends every other, and which notes what it is asked.
#[derive(Default)]
struct Agreeable(Vec<String>);

impl<'a> Hierarchy<'a> for Agreeable {
    fn is_interface(&mut self, class: &[u8]) -> Result<bool, Unloadable> {
        self.0.push(format!("interface {}", class.escape_ascii()));
        Ok(false)
    }

    fn is_subclass(&mut self, class: &[u8], ancestor: &[u8]) -> Result<bool, Unloadable> {
        self.0.push(format!("{} extends {}", class.escape_ascii(), ancestor.escape_ascii()));
        Ok(true)
    }

    fn common_superclass(&mut self, _: &[u8], _: &[u8]) -> Result<&'a [u8], Unloadable> {
        Ok(b"Common")
    }

    fn is_protected(&mut self, _: &[u8], _: &[u8], _: &[u8]) -> bool {
        false
    }
}

/// The questions that were asked about a class with one method, which has as many locals as there can be.
fn questions(major: u16, descriptor: &str, bytecode: &[u8]) -> Result<Vec<String>, Rejection> {
    let mut class = Builder::new();
    class.major = major;
    let length = (bytecode.len() as u32).to_be_bytes().to_vec();
    let code =
        class.attribute("Code", &[words(&[2, u16::MAX]), length, bytecode.to_vec(), table(&[]), table(&[])].concat());
    class.method(STATIC, "run", descriptor, &[code]);
    let (bytes, mut world) = (class.bytes(), Agreeable::default());
    verify(&ClassFile::parse(&bytes, OPTIONS).unwrap(), b"Sample", &mut world).map(|()| world.0)
}

#[test]
fn classes_are_asked_about_only_when_names_differ() {
    let return_argument = [0x2a, 0xb0];
    for major in [JAVA_5, JAVA_8] {
        let asked = |descriptor| questions(major, descriptor, &return_argument).unwrap();
        assert!(asked("(LA;)LA;").is_empty() && asked("([[LA;)[Ljava/lang/Object;").is_empty());
        assert_eq!(asked("([LA;)[LB;"), ["interface B", "A extends B"]);
    }
}

#[test]
fn only_version_50_falls_back_on_inference() {
    let jump_without_a_frame = [0xa7, 0, 3, 0xb1];
    let verdicts = [JAVA_5, JAVA_6, JAVA_8].map(|major| questions(major, "()V", &jump_without_a_frame).is_ok());
    assert_eq!(verdicts, [true, true, false]);
}

#[test]
fn a_message_names_the_instruction_and_the_types() {
    let message = "Bad type on operand stack\nException Details:\n  Location:\n    Sample.run()I @1: ireturn\n  \
                   Reason:\n    Type float is not assignable to integer";
    assert_eq!(questions(JAVA_8, "()I", &[0x0b, 0xac]), Err(Rejection::Unsafe(message.into())));
}

#[test]
fn a_method_whose_frames_would_fill_memory_is_refused() {
    let (store_last_local, jump_on) = ([0x03, 0xc4, 0x36, 0xff, 0xfe], [0xa7, 0, 3]);
    let verdict = |jumps| questions(JAVA_5, "()V", &[&store_last_local, &jump_on.repeat(jumps)[..], &[0xb1]].concat());
    assert!(verdict(100).is_ok());
    assert!(matches!(verdict(20_000), Err(Rejection::Unsafe(message)) if message.contains("too complex")));
}

#[test]
fn mutants_never_panic() {
    let (original, mut random) = (sample(), fastrand::Rng::with_seed(4));
    let mut rejected = 0;
    for _ in 0..50_000 {
        let mut bytes = original.clone();
        bytes[random.usize(..original.len())] = random.u8(..);
        let Ok(file) = ClassFile::parse(&bytes, OPTIONS) else { continue };
        rejected += usize::from(verify(&file, b"Sample", &mut Agreeable::default()).is_err());
    }
    assert!(rejected > 1000);
}
