//! A compute graph reduced to what allocation depends on: sizes, order, sources and devices.

use std::ops::Range;

use super::allocator::ALIGNMENT;
use crate::memory::Device;
use crate::memory::scratch::Operation;
use crate::units::Bytes;

/// Sizes are cut to this, far beyond any machine, so that a graph's sums cannot overflow.
const LARGEST_TENSOR: u64 = 1 << 44;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Filled by the host before the batch runs.
    Input,
    /// These two have their own buffers, and take room only as copies on another device.
    Weight,
    State,
    /// It lies within its source.
    Slice,
    Operation,
    /// It overwrites a source of its own size that nothing else needs (`ggml_op_can_inplace`).
    InPlace,
    /// It writes into a source, or into a cache, and takes no room.
    Write,
    /// An operation that no GPU has a kernel for.
    HostOnly,
}

/// A tensor, or a view of one.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub node: u32,
    pub is_view: bool,
}

impl Value {
    /// A reshape or a slice. It takes no room, and no operation can work in place on it.
    pub fn view(self) -> Self {
        Self {
            is_view: true,
            ..self
        }
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub size: u64,
    /// What a GPU allocates behind the result, for the kernel to work in (`get_alloc_size`).
    pub extra_on_gpu: u64,
    pub device: Option<Device>,
    /// It is read after the batch, and so never freed.
    pub is_output: bool,
    /// It is none of the operations that Metal moves other nodes across (`h_safe`).
    pub is_barrier: bool,
    is_ordered: bool,
    first_source: u32,
    source_count: u8,
}

impl Node {
    pub fn set_extra(&mut self, extra: Bytes) {
        let padded = |size: u64| size.next_multiple_of(ALIGNMENT);
        self.extra_on_gpu = padded(self.size + extra.0.min(LARGEST_TENSOR)) - padded(self.size);
    }

    pub fn is_leaf(&self) -> bool {
        matches!(
            self.kind,
            Kind::Input | Kind::Weight | Kind::State | Kind::Slice
        )
    }

    /// The indices of its sources in `Graph::sources`.
    pub fn sources(&self) -> Range<usize> {
        self.first_source as usize..self.first_source as usize + self.source_count as usize
    }
}

#[derive(Debug)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub sources: Vec<Value>,
    /// The operations in the order in which they run.
    pub order: Vec<u32>,
    /// The nodes whose kernels take temporaries.
    pub operations: Vec<(Value, Operation)>,
    /// Each block's flash attention.
    pub flash_attentions: Vec<(usize, Value)>,
    /// Nodes that read a buffer on one GPU which is not a weight. No other GPU supports them, and they do not draw
    /// their neighbours there.
    pub tied_to_gpu: Vec<(Value, Device)>,
    /// Some operation is on the CPU as it is too large for the back end.
    pub exceeds_limit: bool,
}

impl Graph {
    pub fn with_room_for(nodes: usize) -> Self {
        Self {
            nodes: Vec::with_capacity(nodes),
            sources: Vec::with_capacity(2 * nodes),
            order: Vec::with_capacity(nodes),
            operations: Vec::new(),
            flash_attentions: Vec::new(),
            tied_to_gpu: Vec::new(),
            exceeds_limit: false,
        }
    }

    pub fn push(
        &mut self,
        kind: Kind,
        size: Bytes,
        device: Option<Device>,
        used: &[Value],
    ) -> Value {
        let (size, first_source) = (size.0.min(LARGEST_TENSOR), self.sources.len() as u32);
        self.nodes.push(Node {
            kind,
            size,
            device,
            extra_on_gpu: 0,
            is_output: false,
            is_barrier: false,
            is_ordered: false,
            first_source,
            source_count: 0,
        });
        self.add_sources_to_last(used)
    }

    pub fn add_sources_to_last(&mut self, used: &[Value]) -> Value {
        let node = self.nodes.len() - 1;
        self.nodes[node].source_count += used.len() as u8;
        self.sources.extend_from_slice(used);
        Value {
            node: node as u32,
            is_view: false,
        }
    }

    pub fn operations_on(&self, device: Device) -> Vec<&Operation> {
        let here = self
            .operations
            .iter()
            .filter(|(value, _)| self.nodes[value.node as usize].device == Some(device));
        here.map(|(_, operation)| operation).collect()
    }

    /// The largest weight that is copied to this device.
    pub fn largest_staged_weight(&self, device: Device) -> Bytes {
        let mut largest = 0;
        for node in self.nodes.iter().filter(|node| node.device == Some(device)) {
            for source in &self.sources[node.sources()] {
                let source = &self.nodes[source.node as usize];
                if source.kind == Kind::Weight && source.device != node.device {
                    largest = largest.max(source.size);
                }
            }
        }
        Bytes(largest)
    }

    pub fn node(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value.node as usize]
    }

    pub fn barrier(&mut self, value: Value) -> Value {
        self.node(value).is_barrier = true;
        value
    }

    pub fn size(&self, value: Value) -> Bytes {
        Bytes(self.nodes[value.node as usize].size)
    }

    pub fn input(&mut self, size: Bytes) -> Value {
        self.push(Kind::Input, size, Some(Device::Host), &[])
    }

    pub fn state(&mut self, size: Bytes, device: Device) -> Value {
        self.push(Kind::State, size, Some(device), &[]).view()
    }

    pub fn operation(&mut self, size: Bytes, sources: &[Value]) -> Value {
        self.push(Kind::Operation, size, None, sources)
    }

    /// An operation that gives half of its source, such as a cast from f32 to f16.
    pub fn half(&mut self, source: Value) -> Value {
        self.operation(Bytes(self.size(source).0 / 2), &[source])
    }

    /// `ggml_concat`.
    pub fn concat(&mut self, first: Value, second: Value) -> Value {
        self.operation(self.size(first) + self.size(second), &[first, second])
    }

    /// An element-wise operation, with the size of its first source.
    pub fn in_place(&mut self, sources: &[Value]) -> Value {
        self.push(Kind::InPlace, self.size(sources[0]), None, sources)
    }

    /// A view that crosses to another device on its own, as `span` bytes.
    pub fn slice(&mut self, of: Value, span: Bytes) -> Value {
        self.push(Kind::Slice, span, None, &[of]).view()
    }

    /// Writes into a cache, on the cache's device.
    pub fn store(&mut self, device: Device, sources: &[Value]) {
        self.write(Some(device), sources);
    }

    pub fn write(&mut self, device: Option<Device>, sources: &[Value]) {
        let stored = self.push(Kind::Write, Bytes::ZERO, device, sources);
        self.expand(stored);
    }

    /// `ggml_build_forward_expand`: an operation joins the order once its result is asked for, after its sources.
    pub fn expand(&mut self, value: Value) {
        let node = self.node(value);
        if std::mem::replace(&mut node.is_ordered, true) {
            return;
        }
        let is_leaf = node.is_leaf();
        for at in node.sources() {
            self.expand(self.sources[at]);
        }
        if !is_leaf {
            self.order.push(value.node);
        }
    }
}
