//! The dominator tree, to which blocks are added after their dominators.

use super::{BlockId, Graph, Predecessors};

#[derive(Clone, Copy)]
struct Link {
    parent: BlockId,
    /// An ancestor further up, chosen so that climbing takes logarithmic time.
    skip: BlockId,
    depth: u32,
}

const ROOT: Link = Link { parent: BlockId(0), skip: BlockId(0), depth: 0 };

pub struct Dominators(Vec<Link>);

impl Default for Dominators {
    /// A tree of the entry alone, which is block 0.
    fn default() -> Self {
        Self(vec![ROOT])
    }
}

impl Dominators {
    /// The iterative algorithm of Cooper, Harvey and Kennedy, for an order in which dominators come first.
    pub fn of(graph: &Graph, predecessors: &[Predecessors]) -> Self {
        let (mut position, mut parents) = (vec![0; graph.blocks.len()], vec![None; graph.blocks.len()]);
        graph.order.iter().enumerate().for_each(|(at, block)| position[block.index()] = at);
        parents[0] = Some(BlockId(0));
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &block in &graph.order[1..] {
                let known = predecessors[block.index()].iter().copied().filter(|from| parents[from.index()].is_some());
                let common = known.reduce(|mut first, mut second| {
                    while first != second {
                        let later =
                            if position[first.index()] > position[second.index()] { &mut first } else { &mut second };
                        *later = parents[later.index()].unwrap_or(BlockId(0));
                    }
                    first
                });
                has_changed |= std::mem::replace(&mut parents[block.index()], common) != common;
            }
        }
        let mut tree = Self(vec![ROOT; graph.blocks.len()]);
        graph.order[1..].iter().for_each(|&block| tree.add(block, parents[block.index()].unwrap_or(BlockId(0))));
        tree
    }

    pub fn add(&mut self, block: BlockId, parent: BlockId) {
        let above = self.0[parent.index()];
        let middle = self.0[above.skip.index()];
        let is_even = above.depth - middle.depth == middle.depth - self.0[middle.skip.index()].depth;
        self.0.resize(self.0.len().max(block.index() + 1), ROOT);
        self.0[block.index()] =
            Link { parent, skip: if is_even { middle.skip } else { parent }, depth: above.depth + 1 };
    }

    pub fn parent(&self, block: BlockId) -> BlockId {
        self.0[block.index()].parent
    }

    pub fn dominates(&self, upper: BlockId, mut lower: BlockId) -> bool {
        let depth = self.0[upper.index()].depth;
        while self.0[lower.index()].depth > depth {
            let link = self.0[lower.index()];
            lower = if self.0[link.skip.index()].depth >= depth { link.skip } else { link.parent };
        }
        lower == upper
    }

    pub fn common(&self, mut first: BlockId, second: BlockId) -> BlockId {
        while !self.dominates(first, second) {
            let link = self.0[first.index()];
            first = if self.dominates(link.skip, second) { link.parent } else { link.skip };
        }
        first
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dominance_agrees_with_walking_up_the_tree() {
        let (mut random, mut tree, mut parents) = (fastrand::Rng::with_seed(7), Dominators::default(), vec![0]);
        for block in 1..300u32 {
            parents.push(random.u32(block.saturating_sub(4)..block));
            tree.add(BlockId(block), BlockId(parents[block as usize]));
        }
        let ancestors = |block: u32| {
            std::iter::successors(Some(block), |&block| (block != 0).then(|| parents[block as usize]))
                .collect::<Vec<_>>()
        };
        for _ in 0..2000 {
            let (first, second) = (random.u32(..300), random.u32(..300));
            let above_second = ancestors(second);
            let common = ancestors(first).into_iter().find(|block| above_second.contains(block));
            assert_eq!(tree.dominates(BlockId(first), BlockId(second)), above_second.contains(&first));
            assert_eq!(Some(tree.common(BlockId(first), BlockId(second)).0), common);
        }
    }
}
