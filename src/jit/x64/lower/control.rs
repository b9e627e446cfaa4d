//! Conditions, and the exits of blocks.

use regalloc2::OperandPos;

use super::Lowering;
use crate::jit::ir::{BlockId, Constant, Exit, Relation, Test, Value};
use crate::jit::x64::assembler::Cond;
use crate::jit::x64::lir::{Comparison, Condition, Inst, Source};

impl Lowering<'_> {
    pub(super) fn exit(&mut self, id: BlockId) {
        let (exit, current) = (&self.graph[id].exit, self.lir.blocks.len());
        self.successors.extend(exit.successors().iter().map(|next| (current, self.first_blocks[next.index()])));
        if !matches!(exit, Exit::Branch { .. }) {
            self.release_load();
        }
        match *exit {
            Exit::Jump(_, ref arguments) => {
                for &argument in arguments {
                    let register = self.fetch(argument);
                    self.passed.push((current, register));
                }
                self.push(Inst::Jump);
            }
            Exit::Branch { test, inputs: [left, right], .. } => {
                let condition = self.condition(test, left, right);
                self.release_load();
                self.push(Inst::Branch(condition));
            }
            Exit::Switch { key, .. } => {
                let (key, table) = (self.register(key), self.temporary());
                self.push(Inst::Switch { key, table, origin: id });
            }
            Exit::Catch { .. } => self.push(Inst::Catch),
            Exit::Return(result) => self.return_(result),
            Exit::Unwind => self.push(Inst::Unwind),
            Exit::Deoptimize(reason, state) => {
                let site = self.site(state, OperandPos::Early);
                self.push_instruction(Inst::Deoptimize(reason), Some(site));
            }
        }
    }

    pub(super) fn condition(&mut self, test: Test, left: Value, right: Value) -> Condition {
        match test {
            Test::Compare(relation) => Condition::Flags(self.compare(relation, left, right)),
            Test::CompareFloating { relation, if_unordered } => {
                let comparison = self.compare_floating(relation, if_unordered, left, right);
                match (relation, if_unordered) {
                    (Relation::Eq, false) | (Relation::Ne, true) => Condition::OrderedEquality(comparison),
                    _ => Condition::Flags(comparison),
                }
            }
            Test::Instance { if_null } => {
                let (class, needs_table) = match self.graph.constant(right) {
                    Some(constant @ Constant::Class(class)) => {
                        (Source::Constant(constant), !class.is_leaf() && class.display_offset == 0)
                    }
                    _ => (Source::Operand(self.register(right)), true),
                };
                let object = self.register(left);
                Condition::Instance { object, class, table: needs_table.then(|| self.temporary()), if_null }
            }
        }
    }

    fn compare(&mut self, relation: Relation, left: Value, right: Value) -> Comparison {
        let cond = match relation {
            Relation::Eq => Cond::Equal,
            Relation::Ne => Cond::NotEqual,
            Relation::Lt => Cond::Less,
            Relation::Ge => Cond::GreaterEqual,
            Relation::Gt => Cond::Greater,
            Relation::Le => Cond::LessEqual,
            Relation::Below => Cond::Below,
            Relation::NotBelow => Cond::AboveEqual,
        };
        let is_constant = |value| self.graph.constant(value).is_some();
        let is_swapped = !is_constant(right) && (is_constant(left) || self.held_load == Some(left));
        let (cond, left, right) = if is_swapped { (cond.swapped(), right, left) } else { (cond, left, right) };
        let kind = self.graph[left].kind;
        let left = match self.small_integer(right) {
            Some(_) if self.held_load == Some(left) => self.source(left),
            _ => Source::Operand(self.register(left)),
        };
        Comparison { cond, kind, left, right: self.source(right) }
    }

    /// A NaN compares as below, so the sides are put in the order for which that is the answer.
    fn compare_floating(&mut self, relation: Relation, if_unordered: bool, left: Value, right: Value) -> Comparison {
        let (cond, holds_for_nan) = match relation {
            Relation::Eq => (Cond::Equal, if_unordered),
            Relation::Ne => (Cond::NotEqual, if_unordered),
            Relation::Lt | Relation::Below => (Cond::Below, true),
            Relation::Le => (Cond::BelowEqual, true),
            Relation::Gt => (Cond::Above, false),
            Relation::Ge | Relation::NotBelow => (Cond::AboveEqual, false),
        };
        let (cond, left, right) =
            if holds_for_nan == if_unordered { (cond, left, right) } else { (cond.swapped(), right, left) };
        let kind = self.graph[left].kind;
        Comparison { cond, kind, left: Source::Operand(self.register(left)), right: self.source(right) }
    }

    pub(super) fn order(&mut self, value: Value, left: Value, right: Value, if_unordered: i8) {
        let comparison = match self.graph[left].kind.is_floating() {
            true => self.compare_floating(Relation::Gt, if_unordered > 0, left, right),
            false => self.compare(Relation::Gt, left, right),
        };
        let dst = self.define(value);
        self.push(Inst::Order { dst, comparison });
    }

    pub(super) fn select(&mut self, value: Value, relation: Relation, [left, right, then, otherwise]: [Value; 4]) {
        let (dst, then) = (self.define_over(value, otherwise), self.anywhere(then));
        let comparison = self.compare(relation, left, right);
        self.push(Inst::Select { dst, comparison, then });
    }
}
