//! Writes class files, well formed or not.

use crate::classfile::pool::tag;
use crate::classfile::{ClassFile, FormatError, ParseOptions, version};

pub const OPTIONS: ParseOptions = ParseOptions { max_major: version::JAVA_17, allow_preview: false, trusted: false };
pub const RETURN: &[u8] = &[0xb1];

pub fn words(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

pub fn table(entries: &[Vec<u8>]) -> Vec<u8> {
    [words(&[entries.len() as u16]), entries.concat()].concat()
}

fn sized(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

/// Starts as the legal `public class Sample`.
#[derive(Default)]
pub struct Builder {
    pub minor: u16,
    pub major: u16,
    pub flags: u16,
    pub this_class: u16,
    pub super_class: u16,
    pub interfaces: Vec<u16>,
    pool: Vec<Vec<u8>>,
    fields: Vec<Vec<u8>>,
    methods: Vec<Vec<u8>>,
    attributes: Vec<Vec<u8>>,
}

impl Builder {
    pub fn new() -> Self {
        let mut class = Self { major: version::JAVA_17, flags: 0x21, pool: vec![vec![]], ..Self::default() };
        class.this_class = class.class("Sample");
        class.super_class = class.class("java/lang/Object");
        class
    }

    pub fn constant(&mut self, tag: u8, body: &[u8]) -> u16 {
        let index = self.pool.len() as u16;
        self.pool.push([&[tag], body].concat());
        if matches!(tag, tag::LONG | tag::DOUBLE) {
            self.pool.push(vec![]);
        }
        index
    }

    pub fn utf8(&mut self, text: impl AsRef<[u8]>) -> u16 {
        let text = text.as_ref();
        self.constant(tag::UTF8, &[&words(&[text.len() as u16]), text].concat())
    }

    pub fn class(&mut self, name: &str) -> u16 {
        let name = self.utf8(name);
        self.constant(tag::CLASS, &words(&[name]))
    }

    pub fn name_and_type(&mut self, name: &str, descriptor: &str) -> u16 {
        let body = words(&[self.utf8(name), self.utf8(descriptor)]);
        self.constant(tag::NAME_AND_TYPE, &body)
    }

    pub fn member_ref(&mut self, tag: u8, name: &str, descriptor: &str) -> u16 {
        let body = words(&[self.this_class, self.name_and_type(name, descriptor)]);
        self.constant(tag, &body)
    }

    pub fn method_handle(&mut self, kind: u8) -> u16 {
        let body = [vec![kind], words(&[self.member_ref(tag::METHOD_REF, "run", "()V")])].concat();
        self.constant(tag::METHOD_HANDLE, &body)
    }

    pub fn attribute(&mut self, name: &str, body: &[u8]) -> Vec<u8> {
        [words(&[self.utf8(name)]), sized(body)].concat()
    }

    pub fn class_attribute(&mut self, name: &str, body: &[u16]) {
        let attribute = self.attribute(name, &words(body));
        self.attributes.push(attribute);
    }

    /// A `Code` attribute with two locals.
    pub fn code(&mut self, bytecode: &[u8], handlers: &[[u16; 4]], attributes: &[Vec<u8>]) -> Vec<u8> {
        let handlers: Vec<_> = handlers.iter().map(|handler| words(handler)).collect();
        self.attribute("Code", &[words(&[1, 2]), sized(bytecode), table(&handlers), table(attributes)].concat())
    }

    fn member(&mut self, flags: u16, name: &str, descriptor: &str, attributes: &[Vec<u8>]) -> Vec<u8> {
        [words(&[flags, self.utf8(name), self.utf8(descriptor)]), table(attributes)].concat()
    }

    pub fn field(&mut self, flags: u16, name: &str, descriptor: &str, attributes: &[Vec<u8>]) {
        let field = self.member(flags, name, descriptor, attributes);
        self.fields.push(field);
    }

    pub fn method(&mut self, flags: u16, name: &str, descriptor: &str, attributes: &[Vec<u8>]) {
        let method = self.member(flags, name, descriptor, attributes);
        self.methods.push(method);
    }

    pub fn empty_method(&mut self, flags: u16, name: &str, descriptor: &str) {
        let code = self.code(RETURN, &[], &[]);
        self.method(flags, name, descriptor, &[code]);
    }

    pub fn bytes(&self) -> Vec<u8> {
        [
            words(&[0xcafe, 0xbabe, self.minor, self.major]),
            table(&self.pool),
            words(&[self.flags, self.this_class, self.super_class, self.interfaces.len() as u16]),
            words(&self.interfaces),
            table(&self.fields),
            table(&self.methods),
            table(&self.attributes),
        ]
        .concat()
    }

    pub fn error(&self) -> Option<FormatError> {
        ClassFile::parse(&self.bytes(), OPTIONS).err()
    }
}

/// A legal class with a bit of everything.
pub fn sample() -> Vec<u8> {
    let mut class = Builder::new();
    let (this, other) = (class.this_class, class.class("Sample$Inner"));
    let (name, int) = (class.utf8("x"), class.utf8("I"));
    class.interfaces.push(other);

    let value = class.constant(tag::LONG, &(-5i64).to_be_bytes());
    let initial = class.attribute("ConstantValue", &words(&[value]));
    class.field(0x18, "LIMIT", "J", &[initial]);

    let nested =
        [words(&[class.utf8("LFirst;"), 1, name]), b"[\0\x01@".to_vec(), words(&[int, 1, name]), b"e\0\0\0\0".to_vec()];
    let annotations = table(&[nested.concat(), words(&[class.utf8("LSecond;"), 0])]);
    let inside = [
        class.attribute("LineNumberTable", &words(&[1, 2, 20])),
        class.attribute("LineNumberTable", &words(&[1, 0, 10])),
        class.attribute("LocalVariableTable", &words(&[1, 0, 4, name, int, 1])),
        class.attribute("LocalVariableTypeTable", &words(&[1, 0, 4, name, int, 1])),
        class.attribute("StackMapTable", &[0, 3, 65, 1, 253, 0, 0, 4, 8, 0, 7, 255, 0, 0, 0, 1, 5, 0, 0]),
    ];
    let attributes = [
        class.code(&[0x1b, 0x57, 0x00, 0xb1], &[[0, 2, 3, other]], &inside),
        class.attribute("Exceptions", &words(&[1, other])),
        class.attribute("MethodParameters", &[vec![1], words(&[name, 0x10])].concat()),
        class.attribute("RuntimeVisibleAnnotations", &annotations),
    ];
    class.method(0x01, "run", "(I)V", &attributes);

    let (handle, site, source) = (class.method_handle(6), class.name_and_type("get", "()I"), class.utf8("Sample.java"));
    class.constant(tag::INVOKE_DYNAMIC, &words(&[0, site]));
    class.class_attribute("BootstrapMethods", &[1, handle, 2, value, this]);
    class.class_attribute("SourceFile", &[source]);
    class.class_attribute("InnerClasses", &[1, other, this, name, 0x608]);
    class.class_attribute("EnclosingMethod", &[other, site]);
    class.class_attribute("NestMembers", &[1, other]);
    class.class_attribute("PermittedSubclasses", &[1, other]);
    class.class_attribute("Record", &[1, name, int, 0]);
    class.class_attribute("Module", &[name, 0, 0, 1, name, 0x20, 0, 1, name, 0, 1, name, 0, 0, 1, this, 1, other]);
    class.bytes()
}
