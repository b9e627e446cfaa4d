//! All that differs between JDK releases: the boot sequence, and the classes and fields that the VM knows.

pub mod boot;
pub mod built_in;
pub mod callers;
pub mod continuations;
pub mod digests;
pub mod hints;
pub mod installation;
pub mod invoke;
pub mod jni;
pub mod known;
pub mod loaders;
pub mod management;
pub mod mirrors;
pub mod modules;
pub mod program;
pub mod properties;
pub mod references;
pub mod reflection;
pub mod scoped_values;
pub mod security;
pub mod signals;
pub mod strings;
pub mod threads;
pub mod tools;
pub mod traces;
pub mod walking;
