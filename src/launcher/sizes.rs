//! The sizes of the heap and the stacks: as given, or else by the machine's memory.

use super::cmd::Cmd;
use super::error::LaunchError;
use super::settings::checked;
use crate::heap::LARGEST_HEAP;
use crate::options::Stream;
use crate::options::flags::{Flags, parse_size};
use crate::os::{limits, memory};

const KB: u64 = 1024;
const MB: u64 = 1024 * KB;
const MIN_MAX_HEAP: u64 = 2 * MB;
const MIN_INITIAL_HEAP: u64 = MB;
const MIN_STACK: u64 = 136 * KB;
const MAX_STACK: u64 = 1024 * MB;
/// `MinRAMPercentage` sizes the heaps that are smaller than this.
const SMALL_HEAP: u64 = 126 * MB;

pub fn settle(cmd: &Cmd, flags: &mut Flags) -> Result<(), LaunchError> {
    let positive = |text: &str| parse_size(text).filter(|size| *size > 0);
    let max = checked(&cmd.max_heap, "Invalid maximum heap size: -Xmx", positive)?;
    let initial = checked(&cmd.initial_heap, "Invalid initial heap size: -Xms", parse_size)?.filter(|size| *size > 0);
    let stack = |text: &str| parse_size(text).filter(|size| *size <= MAX_STACK);
    let stack = checked(&cmd.stack_size, "Invalid thread stack size: -Xss", stack)?;
    settle_stack(stack, flags)?;
    let refuse = |reason: &str| Err(LaunchError::CannotStart(reason.into()));
    match (max, initial) {
        (Some(..MIN_MAX_HEAP), _) => return refuse("Too small maximum heap"),
        (_, Some(..MIN_INITIAL_HEAP)) => return refuse("Too small initial heap"),
        (Some(max), Some(initial)) if initial > max => {
            return refuse("Initial heap size set to a larger value than the maximum heap size");
        }
        _ => settle_heap(max, initial, flags),
    }
    Ok(())
}

fn settle_stack(given: Option<u64>, flags: &mut Flags) -> Result<(), LaunchError> {
    flags.stack_kilobytes = match given.unwrap_or(flags.stack_kilobytes.saturating_mul(KB)).min(MAX_STACK) {
        0 => Flags::default().stack_kilobytes,
        1..MIN_STACK => {
            let message =
                format!("The Java thread stack size specified is too small. Specify at least {}k", MIN_STACK / KB);
            return Err(LaunchError::BadOption(message));
        }
        size => size.div_ceil(KB),
    };
    given.inspect(|_| flags.note_given("ThreadStackSize"));
    Ok(())
}

fn settle_heap(max: Option<u64>, initial: Option<u64>, flags: &mut Flags) {
    if flags.memory == 0 {
        flags.memory = limits::memory(flags.respects_container);
    }
    if flags.was_given("MaxRAMFraction") && !flags.was_given("MaxRAMPercentage") {
        flags.max_percentage = 100.0 / flags.max_fraction.max(1) as f64;
    }
    let share = |percentage: f64| (flags.memory as f64 * percentage / 100.0) as u64 / MB * MB;
    let default_max = || {
        let usual = share(flags.max_percentage).max(SMALL_HEAP);
        let size = Some(share(flags.small_percentage)).filter(|&size| size < SMALL_HEAP).unwrap_or(usual);
        size.min(memory::address_space_limit().unwrap_or(u64::MAX) / 4).max(initial.unwrap_or(MIN_MAX_HEAP))
    };
    let max_heap = max.unwrap_or_else(default_max).clamp(MIN_MAX_HEAP, LARGEST_HEAP as u64);
    if let Some(wanted) = max.or(initial).filter(|&wanted| wanted > max_heap) {
        let (wanted, largest) = (wanted.div_ceil(MB), max_heap / MB);
        Stream::Stderr.say(&format!("rjvm: a heap of {wanted} MB is beyond 32-bit references; using {largest} MB"));
    }
    (flags.initial_heap, flags.max_heap) = (initial.unwrap_or(share(flags.initial_percentage)).min(max_heap), max_heap);
    max.inspect(|_| flags.note_given("MaxHeapSize"));
    initial.inspect(|_| flags.note_given("InitialHeapSize"));
}
