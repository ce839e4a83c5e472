//! `graph_optimize` on Metal and Vulkan: within a split, nodes that wait for nothing are pulled forward, to run beside
//! the current ones. Their results are then allocated earlier. Follows `ggml_metal_graph_optimize_reorder` and
//! `ggml_vk_graph_optimize`.

use super::graph::{Graph, Kind};

pub struct Reorder<'a> {
    graph: &'a Graph,
    reach: usize,
    passes_barriers: bool,
    /// The nodes of the split that have yet to run, or that run now.
    is_pending: Vec<bool>,
}

impl<'a> Reorder<'a> {
    pub fn new(graph: &'a Graph, reach: usize, passes_barriers: bool) -> Self {
        Self {
            graph,
            reach,
            passes_barriers,
            is_pending: vec![false; graph.nodes.len()],
        }
    }

    /// Reorders the next split.
    pub fn apply(&mut self, split: &mut [u32]) {
        for node in &*split {
            self.is_pending[*node as usize] = true;
        }
        let mut first = 0;
        while first < split.len() {
            let mut end = first + 1;
            let mut last_taken = first;
            for ahead in first + 1..split.len().min(first + self.reach) {
                let node = split[ahead];
                let follows = last_taken + 1 == ahead && self.is_fused(split[end - 1], node);
                let waits = self.waits(node, &split[first..ahead], follows.then(|| split[end - 1]));
                let is_barrier =
                    self.graph.nodes[node as usize].is_barrier && !self.passes_barriers;
                if is_barrier && ahead > end {
                    break;
                }
                if !waits {
                    split[end..=ahead].rotate_right(1);
                    (end, last_taken) = (end + 1, ahead);
                }
            }
            for node in &split[first..end] {
                self.is_pending[*node as usize] = false;
            }
            first = end;
        }
    }

    /// A norm and its weight, or a run of additions, are one kernel.
    fn is_fused(&self, previous: u32, node: u32) -> bool {
        let kind = |node: u32| self.graph.nodes[node as usize].kind;
        kind(previous) == Kind::InPlace && kind(node) == Kind::InPlace
    }

    fn waits(&self, node: u32, earlier: &[u32], fused_with: Option<u32>) -> bool {
        let Graph { nodes, sources, .. } = self.graph;
        let has_write = || {
            earlier
                .iter()
                .any(|it| nodes[*it as usize].kind == Kind::Write)
        };
        for at in nodes[node as usize].sources() {
            let mut source = sources[at].node;
            if nodes[source as usize].kind == Kind::Slice {
                source = sources[nodes[source as usize].sources().start].node;
            }
            if self.is_pending[source as usize] && fused_with != Some(source) {
                return true;
            }
            // The graph does not say which cache a write goes to.
            if nodes[source as usize].kind == Kind::State && has_write() {
                return true;
            }
        }
        false
    }
}
