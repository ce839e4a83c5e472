//! Pass 2 of `ggml_backend_sched_split_graph`: an operation without a weight or a cache takes the device of its
//! neighbours. GPUs are spread first, then the CPU.

use super::graph::{Graph, Kind, Node};
use crate::backend::Rules;
use crate::memory::Device;
use crate::memory::scratch::Operation;
use crate::units::Bytes;

pub fn assign_devices(graph: &mut Graph, first_gpu: Option<Device>) {
    spread_devices(graph, first_gpu);
    for (value, device) in &graph.tied_to_gpu {
        graph.nodes[value.node as usize].device = Some(*device);
    }
}

/// Sends to the CPU what is too large for the back end (`supports_op`), and gives sorting its working rows.
/// With `is_filling`, results are at the largest size that stays on the GPU, which they reach as the context fills.
pub fn apply_limits(graph: &mut Graph, rules: &Rules, is_filling: bool) {
    if let Some(largest) = rules.largest_tensor {
        for index in &graph.order {
            let node = &mut graph.nodes[*index as usize];
            if is_filling {
                node.size = node.size.min(largest.0);
            }
            let own_size = node.size;
            let sources = graph.sources[node.sources()].iter();
            let sizes = sources.map(|source| graph.size(*source).0);
            if sizes.fold(own_size, u64::max) > largest.0 {
                graph.nodes[*index as usize].device = Some(Device::Host);
                graph.exceeds_limit = true;
            }
        }
    }
    for (value, operation) in &graph.operations {
        if let Operation::TopK { row_length, rows } = operation
            && rules.works_behind_results
        {
            graph.nodes[value.node as usize].set_extra(Bytes(8) * *row_length * *rows);
        }
    }
}

fn spread_devices(graph: &mut Graph, first_gpu: Option<Device>) {
    let Graph { nodes, order, .. } = graph;
    for spreads_host in [false, true] {
        spread(nodes, order.iter(), spreads_host);
        spread(nodes, order.iter().rev(), spreads_host);
        if order
            .iter()
            .all(|node| nodes[*node as usize].device.is_some())
        {
            return;
        }
    }
    for node in nodes {
        let fallback = if node.kind == Kind::HostOnly {
            None
        } else {
            first_gpu
        };
        node.device.get_or_insert(fallback.unwrap_or(Device::Host));
    }
}

fn spread<'a>(nodes: &mut [Node], order: impl Iterator<Item = &'a u32>, spreads_host: bool) {
    let mut current = None;
    for index in order {
        let node = &mut nodes[*index as usize];
        match node.device {
            Some(Device::Host) if !spreads_host => current = None,
            Some(device) => current = Some(device),
            None if node.kind == Kind::HostOnly && current != Some(Device::Host) => {}
            None => node.device = current,
        }
    }
}
