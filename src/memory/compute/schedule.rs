//! ggml's scheduler: an operation without a weight or a cache of its own joins its neighbours, a GPU's first.

use super::graph::{Graph, Kind, Node};
use crate::memory::Device;

pub fn assign_devices(graph: &mut Graph, first_gpu: Option<Device>) {
    for spreads_host in [false, true] {
        spread(&mut graph.nodes.iter_mut(), spreads_host);
        spread(&mut graph.nodes.iter_mut().rev(), spreads_host);
        if graph.nodes.iter().all(|node| node.device.is_some() || node.is_leaf()) {
            return;
        }
    }
    for node in &mut graph.nodes {
        let fallback = if node.kind == Kind::HostOnly { None } else { first_gpu };
        node.device.get_or_insert(fallback.unwrap_or(Device::Host));
    }
}

fn spread<'a>(nodes: &mut impl Iterator<Item = &'a mut Node>, spreads_host: bool) {
    let mut current = None;
    for node in nodes.filter(|node| !node.is_leaf()) {
        match node.device {
            Some(Device::Host) if !spreads_host => current = None,
            Some(device) => current = Some(device),
            None if node.kind == Kind::HostOnly && current != Some(Device::Host) => {}
            None => node.device = current,
        }
    }
}
