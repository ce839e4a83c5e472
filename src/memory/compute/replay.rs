//! Cuts a scheduled graph into splits, copies what crosses between devices, and allocates every tensor.

use super::allocator::Arena;
use super::graph::{Graph, Kind, Node};
use crate::memory::{Context, Device};

/// A pipeline keeps this many copies of everything that enters a split.
const PIPELINE_COPIES: u64 = 4;
/// In May 2026 a full split was cut, but a node that brought the count past this aborted.
const EARLY_MAX_SPLIT_INPUTS: u32 = 30;

/// A node's result, or its copy on another device.
#[derive(Clone, Copy, Default)]
struct Tensor {
    arena: usize,
    size: u64,
    start: u64,
    uses_left: u32,
    /// It holds room that its last use gives back.
    is_owned: bool,
    /// The node's copies form a chain; 0 ends it.
    next_copy: u32,
}

/// A node with the tensors that it really reads, or the copying of a tensor at the start of a split.
enum Step {
    Copy { from: u32, to: u32 },
    Run { node: u32, sources: std::ops::Range<usize> },
}

struct Replay<'a> {
    graph: &'a Graph,
    devices: Vec<Device>,
    arenas: Vec<Arena>,
    tensors: Vec<Tensor>,
    steps: Vec<Step>,
    sources: Vec<u32>,
    overflows: bool,
}

/// Each device's buffer, and whether a split has more inputs than the engine can take.
pub fn allocate(graph: &Graph, context: &Context) -> (Vec<(Device, Arena)>, bool) {
    let gpus = context.placement.gpus.iter().map(|gpu| Device::Gpu(*gpu as u8));
    let devices: Vec<Device> = std::iter::once(Device::Host).chain(gpus).collect();
    let tensor = |node: &Node| {
        let arena = devices.iter().position(|device| Some(*device) == node.device).unwrap_or(0);
        Tensor { arena, size: node.size, ..Tensor::default() }
    };
    let mut replay = Replay {
        graph,
        tensors: graph.nodes.iter().map(tensor).collect(),
        arenas: vec![Arena::default(); devices.len()],
        steps: Vec::with_capacity(graph.nodes.len()),
        sources: Vec::with_capacity(2 * graph.nodes.len()),
        devices,
        overflows: false,
    };
    replay.split(context.engine.is_current());
    replay.run(context.is_pipelined);
    (replay.devices.into_iter().zip(replay.arenas).collect(), replay.overflows)
}

impl Replay<'_> {
    /// A split is a run of nodes on one device. Each weight from elsewhere starts a new one, to reuse the room.
    fn split(&mut self, is_current: bool) {
        let (mut arena, mut pending, mut inputs) = (0, Vec::new(), 0);
        for index in self.graph.order.iter().map(|index| *index as usize) {
            let (node, here) = (&self.graph.nodes[index], self.tensors[index].arena);
            let needs_own_split = node.sources().iter().any(|source| {
                let is_foreign = self.tensors[self.graph.whole(source.node) as usize].arena != here;
                let is_weight = self.graph.nodes[source.node as usize].kind == Kind::Weight;
                let is_full = !is_current && inputs == EARLY_MAX_SPLIT_INPUTS;
                is_foreign
                    && (is_weight && (is_current || inputs > 0) || is_full && self.copy_on(source.node, here).is_err())
            });
            if here != arena || needs_own_split {
                self.steps.append(&mut pending);
                (arena, inputs) = (here, 0);
            }
            let first = self.sources.len();
            for source in node.sources() {
                let whole = self.graph.whole(source.node);
                let is_local = self.tensors[whole as usize].arena == here;
                let tensor =
                    if is_local { Ok(whole) } else { self.copy_on(source.node, here) }.unwrap_or_else(|last| {
                        let copy = self.tensors.len() as u32;
                        self.tensors[last].next_copy = copy;
                        self.tensors.push(Tensor { arena: here, size: self.tensors[last].size, ..Tensor::default() });
                        self.tensors[whole as usize].uses_left += 1;
                        self.steps.push(Step::Copy { from: whole, to: copy });
                        inputs += 1;
                        self.overflows |= !is_current && inputs > EARLY_MAX_SPLIT_INPUTS;
                        copy
                    });
                self.tensors[tensor as usize].uses_left += 1;
                self.sources.push(tensor);
            }
            pending.push(Step::Run { node: index as u32, sources: first..self.sources.len() });
        }
        self.steps.append(&mut pending);
    }

    /// The node's copy on a device, or else the end of its chain of copies.
    fn copy_on(&self, node: u32, arena: usize) -> Result<u32, usize> {
        let mut at = node as usize;
        loop {
            match self.tensors[at].next_copy {
                0 => return Err(at),
                copy if self.tensors[copy as usize].arena == arena => return Ok(copy),
                copy => at = copy as usize,
            }
        }
    }

    fn run(&mut self, is_pipelined: bool) {
        let nodes = &self.graph.nodes;
        let is_copy = |index: usize| index >= nodes.len();
        for index in (0..self.tensors.len()).filter(|index| is_copy(*index) || nodes[*index].kind == Kind::Input) {
            let Tensor { arena, size, .. } = self.tensors[index];
            if is_pipelined {
                self.arenas[arena].allocate(size * PIPELINE_COPIES);
            } else if !is_copy(index) {
                self.place(index);
            }
        }
        for step in std::mem::take(&mut self.steps) {
            match step {
                Step::Copy { from, to } => {
                    self.release(from as usize);
                    if !is_pipelined {
                        self.place(to as usize);
                    }
                }
                Step::Run { node, sources } => {
                    let node = node as usize;
                    if nodes[node].kind != Kind::Write && !self.take_over_source(node, sources.start) {
                        self.place(node);
                    }
                    self.tensors[node].is_owned &= !nodes[node].is_output;
                    sources.for_each(|source| self.release(self.sources[source] as usize));
                }
            }
        }
    }

    fn place(&mut self, index: usize) {
        let tensor = &mut self.tensors[index];
        (tensor.start, tensor.is_owned) = (self.arenas[tensor.arena].allocate(tensor.size), true);
    }

    fn take_over_source(&mut self, index: usize, first_source: usize) -> bool {
        let node = &self.graph.nodes[index];
        if node.kind != Kind::InPlace {
            return false;
        }
        for (value, &source) in node.sources().iter().zip(&self.sources[first_source..]) {
            let tensor = &mut self.tensors[source as usize];
            if !value.is_view && tensor.is_owned && tensor.uses_left == 1 && tensor.size == node.size {
                let start = tensor.start;
                tensor.is_owned = false;
                (self.tensors[index].start, self.tensors[index].is_owned) = (start, true);
                return true;
            }
        }
        false
    }

    fn release(&mut self, index: usize) {
        let tensor = &mut self.tensors[index];
        tensor.uses_left -= 1;
        if tensor.uses_left == 0 && tensor.is_owned {
            self.arenas[tensor.arena].free(tensor.start, tensor.size);
        }
    }
}
