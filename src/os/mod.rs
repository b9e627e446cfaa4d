//! All that depends on the operating system.

pub mod abi;
pub mod clock;
pub mod library;
pub mod memory;
pub mod signals;
pub mod stack;

use std::num::NonZero;
use std::sync::LazyLock;

/// How many processors this process may use.
pub fn processors() -> usize {
    static COUNT: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
    *COUNT
}
