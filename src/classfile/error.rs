//! Why a class file is refused, in the words that `java` uses.

use super::version::PREVIEW_MINOR;

/// What becomes a `ClassFormatError` or an `UnsupportedClassVersionError`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} (at byte {offset})", self.message("<Unknown>"))]
pub struct FormatError {
    offset: usize,
    problem: Problem,
}

/// The variants differ in where the class's name goes in the message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Problem {
    Truncated,
    /// The text, then "in class file" and the name.
    InFile(String),
    /// The name between two texts.
    Around(String, String),
    Version {
        major: u16,
        minor: u16,
        reason: VersionProblem,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum VersionProblem {
    TooOld,
    TooNew { max_major: u16 },
    ForeignPreview { max_major: u16 },
    PreviewDisabled,
    NonZeroMinor,
}

impl FormatError {
    #[cold]
    pub(super) fn new(offset: usize, problem: Problem) -> Self {
        Self { offset, problem }
    }

    pub fn is_unsupported_version(&self) -> bool {
        matches!(self.problem, Problem::Version { .. })
    }

    /// Where in the file the faulty piece lies.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The message of the Java error, given the class's internal name.
    pub fn message(&self, class_name: &str) -> String {
        match &self.problem {
            Problem::Truncated => "Truncated class file".to_owned(),
            Problem::InFile(text) => format!("{text} in class file {class_name}"),
            Problem::Around(before, after) => format!("{before}{class_name}{after}"),
            Problem::Version { major, minor, reason } => {
                reason.message(class_name, &format!("(class file version {major}.{minor})"))
            }
        }
    }
}

impl VersionProblem {
    fn message(self, class: &str, version: &str) -> String {
        match self {
            Self::TooOld => format!("{class} {version} was compiled with an invalid major version"),
            Self::TooNew { max_major } => format!(
                "{class} has been compiled by a more recent version of the Java Runtime {version}, \
                 this version of the Java Runtime only recognizes class file versions up to {max_major}.0"
            ),
            Self::ForeignPreview { max_major } => format!(
                "{class} {version} was compiled with preview features that are unsupported. This version of the \
                 Java Runtime only recognizes preview features for class file version {max_major}.{PREVIEW_MINOR}"
            ),
            Self::PreviewDisabled => {
                format!("Preview features are not enabled for {class} {version}. Try running with '--enable-preview'")
            }
            Self::NonZeroMinor => format!("{class} {version} was compiled with an invalid non-zero minor version"),
        }
    }
}
