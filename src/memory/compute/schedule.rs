//! Pass 2 of `ggml_backend_sched_split_graph`: an operation without a weight or a cache takes the device of its
//! neighbours. GPUs are spread first, then the CPU.

use super::graph::{Graph, Kind, Node};
use crate::memory::Device;

pub fn assign_devices(graph: &mut Graph, first_gpu: Option<Device>) {
    spread_devices(graph, first_gpu);
    for (value, device) in &graph.tied_to_gpu {
        graph.nodes[value.node as usize].device = Some(*device);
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
