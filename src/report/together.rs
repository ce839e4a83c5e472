//! What several launches need when they are all loaded at once.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::hardware::Machine;
use crate::memory::Footprint;
use crate::units::Bytes;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    pub needed: Bytes,
    pub capacity: Bytes,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Together {
    pub text: String,
    pub fits: bool,
    /// Named as in a launch that sees every card.
    pub devices: BTreeMap<String, Budget>,
}

/// One server's memory.
pub(super) struct Share {
    pub footprint: Footprint,
    /// For each GPU that it sees, its index among the machine's.
    pub indices: Vec<usize>,
    pub is_certain: bool,
}

impl Together {
    /// `launches` counts those that could not be sized too.
    pub(super) fn of(machine: &Machine, shares: &[Share], launches: usize) -> Self {
        let empty = |card: &crate::hardware::Gpu| Budget {
            needed: Bytes::ZERO,
            capacity: card.total,
        };
        let mut gpus: Vec<Budget> = machine.gpus.iter().map(empty).collect();
        let mut host = Budget {
            needed: Bytes::ZERO,
            capacity: machine.usable_ram(),
        };
        for share in shares {
            host.needed += share.footprint.host.needed();
            for (used, index) in share.footprint.gpus.iter().zip(&share.indices) {
                if used.total().is_zero() {
                    continue;
                }
                // The desktop is paid for once, but each server has a context of its own.
                let context = machine.gpus[*index].context();
                let reserve = if gpus[*index].needed.is_zero() {
                    used.reserve
                } else {
                    used.reserve.min(context)
                };
                gpus[*index].needed += used.needed().saturating_sub(used.reserve) + reserve;
            }
        }

        let mut needs = Vec::new();
        for (Budget { needed, capacity }, card) in gpus.iter().zip(&machine.gpus) {
            needs.push(format!("{needed} of the {capacity} on the {}", card.name));
        }
        needs.push(format!("{} of the {} of RAM", host.needed, host.capacity));
        let holds = |budget: &Budget| budget.needed <= budget.capacity;
        let has_room = gpus.iter().all(holds) && holds(&host);
        let is_certain = shares.len() == launches && shares.iter().all(|share| share.is_certain);
        let conclusion = match (has_room, is_certain) {
            (true, true) => "They fit together.",
            (true, false) => "That is not all that they need, as some cannot be sized in full.",
            (false, _) => "They do not fit together, so load fewer at a time.",
        };
        let mut devices = BTreeMap::from([("Host".to_owned(), host)]);
        for (index, budget) in gpus.into_iter().enumerate() {
            devices.insert(machine.device_name(index).to_string(), budget);
        }
        Self {
            text: format!(
                "Loaded together, these {} launches need {}. {conclusion}",
                shares.len(),
                needs.join(", and ")
            ),
            fits: has_room && is_certain,
            devices,
        }
    }
}
