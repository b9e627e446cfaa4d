//! The natives of `java.lang.reflect`, and of the JDK's internal package that implements it.

pub mod array;
pub mod constant_pool;
pub mod invocation;
pub mod members;
mod widening;
