//! Finds where the pieces of a class file lie.

use super::error::{Problem, VersionProblem};
use super::pool::tag;
use super::reader::{Item, Reader, items};
use super::version::{JAVA_1, JAVA_5, JAVA_11, JAVA_12, PREVIEW_MINOR};
use super::{AccessFlags, Attributes, ConstantPool, CpIndex, FormatError, check};

const MAGIC: u32 = 0xcafe_babe;

#[derive(Clone, Copy, Debug)]
pub struct ParseOptions {
    /// The newest version that the JDK in use knows.
    pub max_major: u16,
    pub allow_preview: bool,
    /// Skips every check that is not needed to delimit the structure: for the JDK's own classes.
    pub trusted: bool,
}

items! {
    /// A field or a method.
    #[derive(Copy)]
    pub struct Member<'a> {
        pub flags: AccessFlags,
        pub name: CpIndex,
        pub descriptor: CpIndex,
        pub attributes: Attributes<'a>,
    }
}

/// The flags of the class and its members are those that count, not always those that were written.
#[derive(Clone, Debug)]
pub struct ClassFile<'a> {
    pub bytes: &'a [u8],
    pub minor: u16,
    pub major: u16,
    /// For each index the offset of its tag, or 0 if the index is unusable.
    pub pool_offsets: Vec<u32>,
    pub flags: AccessFlags,
    pub this_class: CpIndex,
    pub super_class: Option<CpIndex>,
    pub interfaces: Vec<CpIndex>,
    pub fields: Vec<Member<'a>>,
    pub methods: Vec<Member<'a>>,
    pub attributes: Attributes<'a>,
}

impl<'a> ClassFile<'a> {
    pub fn parse(bytes: &'a [u8], options: ParseOptions) -> Result<Self, FormatError> {
        let mut parser = Parser { bytes, reader: Reader::new(bytes) };
        let (minor, major) = parser.header(options)?;
        let mut class = Self {
            bytes,
            minor,
            major,
            pool_offsets: parser.pool_offsets()?,
            flags: parser.read()?,
            this_class: parser.read()?,
            super_class: parser.read()?,
            interfaces: parser.list()?,
            fields: parser.list()?,
            methods: parser.list()?,
            attributes: parser.read()?,
        };
        if !parser.reader.rest().is_empty() {
            return Err(parser.error(Problem::Around("Extra bytes at the end of class file ".into(), String::new())));
        }
        class.normalise_flags();
        if !options.trusted {
            check::check(&class)?;
        }
        Ok(class)
    }

    /// Whether this is a `module-info`, of which only the pool is checked and no class may be defined.
    pub fn is_module(&self) -> bool {
        self.flags.contains(AccessFlags::MODULE)
    }

    fn normalise_flags(&mut self) {
        let (pool, major) = (ConstantPool::new(self.bytes, &self.pool_offsets), self.major);
        // Before there was a flag for it, there was an attribute.
        let synthetic = |attributes: Attributes| {
            if major < JAVA_5 && attributes.is_synthetic(pool) { AccessFlags::SYNTHETIC } else { AccessFlags::empty() }
        };
        self.flags = self.flags.of_class(major) | synthetic(self.attributes);
        for field in &mut self.fields {
            field.flags = field.flags.of_field() | synthetic(field.attributes);
        }
        for method in &mut self.methods {
            method.flags = match pool.utf8(method.name) {
                Some(b"<clinit>") => method.flags.of_class_initialiser(major),
                _ => method.flags.of_method() | synthetic(method.attributes),
            };
        }
    }

    #[inline]
    pub fn pool(&self) -> ConstantPool<'a, '_> {
        ConstantPool::new(self.bytes, &self.pool_offsets)
    }
}

struct Parser<'a> {
    bytes: &'a [u8],
    reader: Reader<'a>,
}

impl<'a> Parser<'a> {
    fn offset(&self) -> usize {
        self.bytes.len() - self.reader.rest().len()
    }

    fn error(&self, problem: Problem) -> FormatError {
        FormatError::new(self.offset(), problem)
    }

    #[inline]
    fn read<T: Item<'a>>(&mut self) -> Result<T, FormatError> {
        self.reader.read().ok_or_else(|| self.error(Problem::Truncated))
    }

    fn list<T: Item<'a>>(&mut self) -> Result<Vec<T>, FormatError> {
        let count: u16 = self.read()?;
        let mut list = Vec::with_capacity(count.into());
        for _ in 0..count {
            list.push(self.read()?);
        }
        Ok(list)
    }

    /// Gives the minor and the major version.
    fn header(&mut self, options: ParseOptions) -> Result<(u16, u16), FormatError> {
        let (magic, minor, major): (u32, u16, u16) = (self.read()?, self.read()?, self.read()?);
        if magic != MAGIC {
            return Err(FormatError::new(0, Problem::InFile(format!("Incompatible magic value {magic}"))));
        }
        match version_problem(major, minor, options) {
            Some(reason) => Err(FormatError::new(size_of_val(&MAGIC), Problem::Version { major, minor, reason })),
            None => Ok((minor, major)),
        }
    }

    fn pool_offsets(&mut self) -> Result<Vec<u32>, FormatError> {
        let count = usize::from(self.read::<u16>()?);
        if count == 0 {
            return Err(self.error(Problem::InFile("Illegal constant pool size 0".into())));
        }
        let mut offsets = vec![0; count];
        let mut index = 1;
        while index < count {
            offsets[index] = u32::try_from(self.offset()).map_err(|_| self.error(Problem::Truncated))?;
            let (length, indices) = match self.read()? {
                tag::UTF8 => (self.read::<u16>()?.into(), 1),
                tag::CLASS | tag::STRING | tag::METHOD_TYPE | tag::MODULE | tag::PACKAGE => (2, 1),
                tag::METHOD_HANDLE => (3, 1),
                tag::INTEGER
                | tag::FLOAT
                | tag::FIELD_REF..=tag::NAME_AND_TYPE
                | tag::DYNAMIC
                | tag::INVOKE_DYNAMIC => (4, 1),
                tag::LONG | tag::DOUBLE if index + 1 < count => (8, 2),
                tag::LONG | tag::DOUBLE => {
                    return Err(self.error(Problem::InFile(format!("Invalid constant pool entry {index}"))));
                }
                unknown => return Err(self.error(Problem::InFile(format!("Unknown constant tag {unknown}")))),
            };
            self.reader.take(length).ok_or_else(|| self.error(Problem::Truncated))?;
            index += indices;
        }
        Ok(offsets)
    }
}

fn version_problem(major: u16, minor: u16, options: ParseOptions) -> Option<VersionProblem> {
    let ParseOptions { max_major, allow_preview, trusted } = options;
    match minor {
        _ if major < JAVA_1 => Some(VersionProblem::TooOld),
        _ if major > max_major => Some(VersionProblem::TooNew { max_major }),
        0 => None,
        PREVIEW_MINOR if major == max_major && major >= JAVA_11 => {
            (!allow_preview && !trusted).then_some(VersionProblem::PreviewDisabled)
        }
        // Before preview features, a minor version simply made a class newer.
        _ if major < JAVA_12 => (major == max_major).then_some(VersionProblem::TooNew { max_major }),
        PREVIEW_MINOR => Some(VersionProblem::ForeignPreview { max_major }),
        _ => Some(VersionProblem::NonZeroMinor),
    }
}
