//! Arithmetic and comparisons, simplified as they are made.

use super::Builder;
use crate::classfile::BasicType;
use crate::jit::ir::{BinaryOp, BlockId, Constant, Kind, Op, Place, Relation, Test, UnaryOp, Value};

/// A test in the one form under which its answer is filed.
#[derive(Clone, Copy)]
pub struct Question {
    pub test: Test,
    pub inputs: [Value; 2],
    pub is_negated: bool,
}

impl Question {
    pub fn negated(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }
}

impl Builder<'_> {
    pub(super) fn constant(&mut self, constant: Constant, kind: Kind) -> Value {
        self.built.graph.intern(constant, kind)
    }

    pub(super) fn number(&mut self, kind: Kind, bits: i64) -> Value {
        self.built.graph.number(kind, bits)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        use BinaryOp::*;
        let (kind, graph) = (self.kind(left), self.graph());
        match (op, graph.integer(left), graph.integer(right)) {
            (_, Some(left), Some(right)) if let Some(result) = op.evaluate(kind, left, right) => {
                self.number(kind, result)
            }
            (Add | Mul | And | Or | Xor | Min | Max, Some(_), None) => self.binary(op, right, left),
            (Add | Sub | Or | Xor | Shl | Shr | Ushr, _, Some(0)) | (Mul | Div, _, Some(1)) | (And, _, Some(-1)) => {
                left
            }
            (Mul | And, _, Some(0)) => right,
            (And, _, Some(1)) if self.is_boolean(left) => left,
            (Sub, None, Some(constant)) => self.binary_with(Add, left, constant.wrapping_neg()),
            (Mul, _, Some(factor @ 1..)) if factor.count_ones() == 1 => {
                self.binary_with(Shl, left, factor.ilog2().into())
            }
            (Add, _, Some(outer))
                if graph[left].op == Op::Binary(Add)
                    && let Some(inner) = graph.integer(graph[left].inputs[1]) =>
            {
                self.binary_with(Add, graph[left].inputs[0], inner.wrapping_add(outer))
            }
            _ => self.pure(Op::Binary(op), kind, &[left, right]),
        }
    }

    pub(super) fn binary_with(&mut self, op: BinaryOp, left: Value, constant: i64) -> Value {
        let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr);
        let right = self.number(if is_shift { Kind::Int } else { self.kind(left) }, constant);
        self.binary(op, left, right)
    }

    /// Whether a value is sure to be 0 or 1.
    pub(super) fn is_boolean(&self, value: Value) -> bool {
        matches!(self.graph()[value].op, Op::Test(_)) || matches!(self.graph().integer(value), Some(0 | 1))
    }

    pub(super) fn unary(&mut self, op: UnaryOp, input: Value, kind: Kind) -> Value {
        let node = &self.graph()[input];
        let folded = self.graph().integer(input).filter(|_| !kind.is_floating()).and_then(|constant| match op {
            UnaryOp::Neg => Some(constant.wrapping_neg()),
            UnaryOp::Convert => Some(constant),
            UnaryOp::Narrow(BasicType::Byte) => Some((constant as i8).into()),
            UnaryOp::Narrow(BasicType::Char) => Some((constant as u16).into()),
            UnaryOp::Narrow(BasicType::Short) => Some((constant as i16).into()),
            _ => None,
        });
        match (op, node.op) {
            _ if let Some(result) = folded => self.number(kind, result),
            (UnaryOp::Narrow(narrow), Op::Load(_, loaded) | Op::Unary(UnaryOp::Narrow(loaded))) if narrow == loaded => {
                input
            }
            (UnaryOp::Convert, Op::Unary(UnaryOp::Convert))
                if (self.kind(node.inputs[0]), node.kind, kind) == (Kind::Int, Kind::Long, Kind::Int) =>
            {
                node.inputs[0]
            }
            _ => self.pure(Op::Unary(op), kind, &[input]),
        }
    }

    pub(super) fn order(&mut self, left: Value, right: Value, if_unordered: i8) -> Value {
        match (self.graph().integer(left), self.graph().integer(right)) {
            (Some(left), Some(right)) => self.number(Kind::Int, left.cmp(&right) as i64),
            _ => self.pure(Op::Order { if_unordered }, Kind::Int, &[left, right]),
        }
    }

    pub(super) fn compare(&self, relation: Relation, left: Value, right: Value) -> Question {
        use Relation::*;
        let (graph, plain) = (self.graph(), |test, inputs| Question { test, inputs, is_negated: false });
        let (node, is_constant) = (&graph[left], |value| graph.constant(value).is_some());
        match (relation, node.op, graph.integer(right)) {
            (Ne, ..) => self.compare(Eq, left, right).negated(),
            (Ge, ..) => self.compare(Lt, left, right).negated(),
            (Le, ..) => self.compare(Gt, left, right).negated(),
            (NotBelow, ..) => self.compare(Below, left, right).negated(),
            (Eq, Op::Test(test), Some(wanted @ (0 | 1))) => {
                Question { test, inputs: [node.inputs[0], node.inputs[1]], is_negated: wanted == 0 }
            }
            (Eq | Lt | Gt, Op::Order { if_unordered }, Some(0)) if self.kind(node.inputs[0]).is_floating() => {
                let if_unordered = relation.holds(if_unordered.into(), 0);
                plain(Test::CompareFloating { relation, if_unordered }, [node.inputs[0], node.inputs[1]])
            }
            (Eq | Lt | Gt, Op::Order { .. }, Some(0)) => self.compare(relation, node.inputs[0], node.inputs[1]),
            (Eq, ..) if is_constant(left) && !is_constant(right) => self.compare(Eq, right, left),
            (Lt, ..) if is_constant(left) && !is_constant(right) => self.compare(Gt, right, left),
            (Gt, ..) if is_constant(left) && !is_constant(right) => self.compare(Lt, right, left),
            _ => plain(Test::Compare(relation), [left, right]),
        }
    }

    pub(super) fn compare_with(&mut self, relation: Relation, left: Value, constant: i64) -> Question {
        let right = self.number(self.kind(left), constant);
        self.compare(relation, left, right)
    }

    /// The question's answer on the current path, if that is known.
    pub(super) fn answer(&self, question: Question) -> Option<bool> {
        let (graph, [left, right]) = (self.graph(), question.inputs);
        let derived = match (question.test, graph.integer(left), graph.integer(right)) {
            (Test::Compare(relation), Some(left), Some(right)) => Some(relation.holds(left, right)),
            (Test::Compare(relation), ..) if left == right => Some(relation.holds(0, 0)),
            // Equal constants are one node.
            (Test::Compare(Relation::Eq), ..) if graph.constant(left).and(graph.constant(right)).is_some() => {
                Some(false)
            }
            (Test::Compare(Relation::Eq), _, Some(0)) if self.is_non_null(left) => Some(false),
            (Test::Compare(Relation::Lt), _, Some(..=0)) if self.is_non_negative(left) => Some(false),
            (Test::Instance { if_null }, ..) => self.is_instance(left, right, if_null),
            _ => None,
        };
        let filed = || self.answers.all(&self.dominators, self.path.block, &(question.test, question.inputs)).next();
        derived.or_else(filed).map(|answer| answer != question.is_negated)
    }

    fn is_non_negative(&self, value: Value) -> bool {
        let (graph, node) = (self.graph(), &self.graph()[value]);
        match node.op {
            Op::Load(Place::LENGTH, _) | Op::Load(_, BasicType::Char) => true,
            Op::Binary(BinaryOp::And) => graph.integer(node.inputs[1]).is_some_and(|mask| mask >= 0),
            _ => false,
        }
    }

    pub(super) fn learn_answer(&mut self, block: BlockId, question: Question, answer: bool) {
        let (holds, [left, right]) = (answer != question.is_negated, question.inputs);
        self.answers.add(block, (question.test, question.inputs), holds);
        self.learn_types_from(block, question.test, [left, right], holds);
        // A bounds check answers the comparisons with which the library checks an index.
        if question.test == Test::Compare(Relation::Below) && holds && self.is_non_negative(right) {
            let zero = self.number(self.kind(left), 0);
            self.answers.add(block, (Test::Compare(Relation::Lt), [left, zero]), false);
            self.answers.add(block, (Test::Compare(Relation::Lt), [left, right]), true);
        }
    }

    /// 1 if the question is true, else 0.
    pub(super) fn truth(&mut self, question: Question) -> Value {
        if let Some(answer) = self.answer(question) {
            return self.number(Kind::Int, answer.into());
        }
        let holds = self.pure(Op::Test(question.test), Kind::Int, &question.inputs);
        self.binary_with(BinaryOp::Xor, holds, question.is_negated.into())
    }
}
