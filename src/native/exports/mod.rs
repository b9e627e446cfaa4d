//! The symbols that the JDK's C libraries import from `libjvm.so`, whose place this executable takes.
//!
//! They are called by C code, so the thread is safe. Most belong to natives that the registry implements itself, and
//! exist only because the libraries bind eagerly; see `unreached`.

#![allow(non_snake_case)]

mod io;
mod libraries;
mod management;
mod print;
mod system;
mod unreached;
