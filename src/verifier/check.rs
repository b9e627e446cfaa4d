//! Verification by type checking (JVMS 4.10.1): one pass over the code, against the frames that the class declares.

use std::ops::Range;

use super::Verifier;
use super::code::Mark;
use super::error::{Outcome, malformed, require, unsafe_code};
use super::types::{Kind, Type};
use crate::classfile::version::JAVA_6;
use crate::classfile::{Code, FrameKind, Opcode, VerificationType};

/// A declared frame. Its ranges are of [`StackMaps`]' vectors.
#[derive(Clone)]
struct Declared {
    bci: u32,
    locals: Range<usize>,
    stack: Range<usize>,
    is_unconstructed: bool,
}

/// A method's declared frames, in order. Those that keep or drop locals share them with the one before.
#[derive(Default)]
pub struct StackMaps {
    frames: Vec<Declared>,
    locals: Vec<Type>,
    stacks: Vec<Type>,
}

impl StackMaps {
    fn at(&self, target: u32) -> Outcome<&Declared> {
        let found = self.frames.binary_search_by_key(&target, |frame| frame.bci).map(|index| &self.frames[index]);
        found.map_err(|_| unsafe_code(format_args!("Expecting a stackmap frame at branch target {target}")))
    }
}

impl Verifier<'_, '_> {
    pub(super) fn check_types(&mut self, code: &Code, maps: &mut StackMaps) -> Outcome {
        for variable in code.attributes.local_variables(self.class.pool) {
            let (start, length) = (u32::from(variable.start), u32::from(variable.length));
            let is_whole = self.method.is_marked(start, Mark::INSTRUCTION) && self.method.is_boundary(start + length);
            self.require_fit(is_whole, "Illegal local variable table range")?;
        }
        self.read_stack_maps(code, maps)?;
        let maps = &*maps;
        let (mut upcoming, mut is_reached) = (maps.frames.iter().peekable(), true);
        self.each_instruction(|verifier, instruction| {
            match upcoming.next_if(|frame| frame.bci == verifier.method.bci) {
                Some(declared) if is_reached => {
                    verifier.match_frame(maps, declared)?;
                    verifier.adopt_frame(maps, declared)?;
                }
                Some(declared) => verifier.adopt_frame(maps, declared)?,
                None => require!(is_reached, "Expecting a stack map frame"),
            }
            verifier.step_guarded(instruction, |verifier| verifier.match_handlers(maps))?;
            is_reached = instruction.falls_through();
            instruction.targets().try_for_each(|target| verifier.match_frame(maps, maps.at(target)?))
        })?;
        require!(!is_reached, "Control flow falls through code end");
        Ok(())
    }

    /// A table that does not fit the code is malformed, but leaves inference its chance where there is one.
    fn require_fit(&self, fits: bool, problem: &str) -> Outcome {
        require!(malformed unless fits || self.class.file.major == JAVA_6, "{problem}");
        require!(fits, "{problem}");
        Ok(())
    }

    fn adopt_frame(&mut self, maps: &StackMaps, declared: &Declared) -> Outcome {
        maps.locals[declared.locals.clone()].clone_into(&mut self.frame.locals);
        maps.stacks[declared.stack.clone()].clone_into(&mut self.frame.stack);
        self.frame.is_unconstructed = declared.is_unconstructed;
        self.frame.is_changed = true;
        self.class.spend(self.frame.size())
    }

    fn match_frame(&mut self, maps: &StackMaps, declared: &Declared) -> Outcome {
        self.match_locals(maps, declared)?;
        let stack = &maps.stacks[declared.stack.clone()];
        require!(stack.len() == self.frame.stack.len(), "Inconsistent stackmap frames\nThe stacks differ in size");
        let mut slots = self.frame.stack.iter().zip(stack);
        slots.try_for_each(|(&found, &wanted)| {
            self.class.require_assignable(found, wanted, "Inconsistent stackmap frames")
        })
    }

    fn match_locals(&mut self, maps: &StackMaps, declared: &Declared) -> Outcome {
        self.class.spend(1 + declared.locals.len() + declared.stack.len())?;
        for (index, &wanted) in maps.locals[declared.locals.clone()].iter().enumerate() {
            self.class.require_assignable(self.frame.local(index), wanted, "Inconsistent stackmap frames")?;
        }
        let forgets_this = self.frame.is_unconstructed && !declared.is_unconstructed;
        require!(
            !forgets_this,
            "Inconsistent stackmap frames\nThe frame at {} takes this for initialised",
            declared.bci
        );
        Ok(())
    }

    fn match_handlers(&mut self, maps: &StackMaps) -> Outcome {
        for guard in self.method.current_guards() {
            let (_, handler) = self.method.guards[guard];
            let declared = maps.at(handler.target)?;
            self.match_locals(maps, declared)?;
            require!(
                declared.stack.len() == 1,
                "Stack map does not match the one at exception handler {}",
                declared.bci
            );
            let wanted = maps.stacks[declared.stack.start];
            self.class.require_assignable(
                handler.caught,
                wanted,
                "Stack map does not match the one at exception handler",
            )?;
        }
        Ok(())
    }

    fn read_stack_maps(&mut self, code: &Code, maps: &mut StackMaps) -> Outcome {
        maps.frames.clear();
        maps.stacks.clear();
        maps.locals.clone_from(&self.frame.locals);
        let (mut locals, mut is_unconstructed) = (0..maps.locals.len(), self.frame.is_unconstructed);
        for frame in code.attributes.stack_map_table(self.class.pool) {
            let (frame, stack_start) = (frame?, maps.stacks.len());
            match frame.kind {
                FrameKind::Same => {}
                FrameKind::SameLocalsOneStackItem(item) => is_unconstructed |= self.expand([item], &mut maps.stacks)?,
                FrameKind::Chop(count) => {
                    for _ in 0..count {
                        let last = maps.locals[locals.clone()].last();
                        let last =
                            last.ok_or_else(|| malformed(format_args!("StackMapTable format error: bad chop")))?;
                        locals.end -= 1 + usize::from(*last == Type::SECOND_HALF);
                    }
                    self.class.spend(locals.len())?;
                    is_unconstructed =
                        is_unconstructed && maps.locals[locals.clone()].contains(&Type::UNINITIALIZED_THIS);
                }
                FrameKind::Append(items) => {
                    if locals.end != maps.locals.len() {
                        self.class.spend_on_storing(locals.len())?;
                        let kept = std::mem::replace(&mut locals, maps.locals.len()..0);
                        maps.locals.extend_from_within(kept);
                    }
                    is_unconstructed |= self.expand(items, &mut maps.locals)?;
                    locals.end = maps.locals.len();
                }
                FrameKind::Full { locals: items, stack } => {
                    locals.start = maps.locals.len();
                    is_unconstructed = self.expand(items, &mut maps.locals)? | self.expand(stack, &mut maps.stacks)?;
                    locals.end = maps.locals.len();
                }
            }
            let stack = stack_start..maps.stacks.len();
            let fits = locals.len() <= self.method.max_locals && stack.len() <= self.method.max_stack;
            self.require_fit(fits, "StackMapTable format error: bad type array size")?;
            require!(self.method.is_marked(frame.bci, Mark::INSTRUCTION), "StackMapTable error: bad offset");
            maps.frames.push(Declared { bci: frame.bci, locals: locals.clone(), stack, is_unconstructed });
        }
        Ok(())
    }

    /// Appends the slots of some items, and says whether `this` is among them uninitialised.
    fn expand(&mut self, items: impl IntoIterator<Item = VerificationType>, slots: &mut Vec<Type>) -> Outcome<bool> {
        let start = slots.len();
        for item in items {
            let expanded = match item {
                VerificationType::Top => Type::TOP,
                VerificationType::Integer => Type::INT,
                VerificationType::Float => Type::FLOAT,
                VerificationType::Double => Type::DOUBLE,
                VerificationType::Long => Type::LONG,
                VerificationType::Null => Type::NULL,
                VerificationType::UninitializedThis => Type::UNINITIALIZED_THIS,
                VerificationType::Object(index) => {
                    let class = self.class.class_at(index);
                    class.map_err(|_| malformed(format_args!("StackMapTable format error: bad class index")))?
                }
                VerificationType::Uninitialized(bci) => {
                    let is_new = self.method.is_marked(bci.into(), Mark::INSTRUCTION)
                        && self.method.bytecode[usize::from(bci)] == Opcode::New as u8;
                    self.require_fit(is_new, "StackMapTable format error: bad offset for Uninitialized")?;
                    Type::new(Kind::Uninitialized, bci.into())
                }
            };
            slots.extend(expanded.slots());
        }
        Ok(slots[start..].contains(&Type::UNINITIALIZED_THIS))
    }
}
