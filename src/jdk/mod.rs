//! All that differs between JDK releases: the boot sequence, and the classes and fields that the VM knows.

pub mod boot;
pub mod hints;
pub mod installation;
pub mod invoke;
pub mod jni;
pub mod known;
pub mod loaders;
pub mod mirrors;
pub mod reflection;
pub mod strings;
pub mod threads;
