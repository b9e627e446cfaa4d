//! What a run has used of the bootstrap loader's classes, as text, and making the same ready in another VM.
//!
//! The lines are in the order of first use, so that what every start needs lies together. A class's is `class`, whether
//! it was initialised, and its name. A method's is `method`, its class, its index there, its heat, and a word for each
//! instruction: `-` if it never ran, or else any branch counts.

use std::collections::BTreeMap;

use crate::interpreter::instruction::{Instruction, Op};
use crate::interpreter::{BodyId, link, profile};
use crate::jdk::image::rewind::all_classes;
use crate::jit;
use crate::runtime::{ClassId, JResult, Loader, Symbol, Thread};

pub fn all_bodies() -> impl Iterator<Item = BodyId> {
    all_classes().flat_map(|class| class.methods.get()).filter_map(|method| method.body.get())
}

pub fn forget_heat() {
    all_bodies().for_each(jit::forget_heat);
}

pub fn capture() -> String {
    let word = |at: Instruction| match at.op() {
        op if op.is_unlinked() || matches!(op, Op::CheckCastNull | Op::InstanceOfNull) => " -".into(),
        _ => format!(" {}", at.branch_counts().map_or(0, profile::condensed)),
    };
    // One arena holds them all, so addresses tell the order.
    let mut lines = BTreeMap::new();
    for class in Loader::boot().classes().filter(|class| !class.innermost().is_hidden && !class.is_primitive()) {
        lines.insert(class.bits(), format!("class {} {}\n", class.is_initialized(), class.name));
        for (index, body) in class.methods.iter().enumerate().filter_map(|(index, it)| Some((index, it.body.get()?))) {
            let words: String = body.instructions().map(word).collect();
            lines.insert(body.bits(), format!("method {} {index} {}{words}\n", class.name, jit::heat_spent(body)));
        }
    }
    lines.into_values().collect()
}

/// A recording whose classes have been loaded and whose methods have been translated.
#[derive(Default)]
pub struct Replay<'a> {
    pub initialized: Vec<ClassId>,
    /// With the heat of each, and the words for its instructions.
    pub bodies: Vec<(BodyId, u32, &'a str)>,
}

impl<'a> Replay<'a> {
    /// Classes that cannot be found by name, as the generated ones, are left out.
    pub fn load(thread: &mut Thread, recording: &'a str) -> JResult<Self> {
        let mut replay = Self::default();
        let find = |thread: &mut Thread, name| thread.scope(|thread| Loader::boot().find(thread, Symbol::intern(name)));
        for line in recording.lines() {
            match line.splitn(5, ' ').collect::<Vec<_>>()[..] {
                ["class", is_initialized, name] => {
                    replay.initialized.extend(find(thread, name)?.filter(|_| is_initialized == "true"));
                }
                ["method", name, index, heat, words]
                    if let (Some(class), Ok(index)) = (find(thread, name)?, index.parse()) =>
                {
                    replay.bodies.push((class.methods.id(index).translated(thread)?, heat.parse().unwrap_or(0), words));
                }
                _ => {}
            }
        }
        Ok(replay)
    }

    /// Links every instruction that ran, and gives the branches their counts.
    pub fn link(&self, thread: &mut Thread) {
        for &(body, _, words) in &self.bodies {
            let ran = body.instructions().zip(words.split(' ')).filter_map(|(at, word)| Some((at, word.parse().ok()?)));
            for (at, counts) in ran.collect::<Vec<(Instruction, u64)>>() {
                if at.branch_counts().is_some() {
                    profile::set_branch_counts(body, at.pc, counts);
                } else if body.instruction(at.pc).op().is_unlinked() {
                    // What cannot be linked now fails again when it runs.
                    thread
                        .scope(|thread| link::link(thread, body, &at))
                        .unwrap_or_else(|thrown| thread.discard(thrown));
                }
            }
        }
    }
}
