//! Shares layers out over several cards by their bytes. llama.cpp splits by count, which with experts in RAM would
//! gather all the heavy layers on the last card.

use super::bisect::least;
use crate::hardware::Machine;
use crate::launch::Launch;
use crate::memory::{Device, Footprint, Layout};
use crate::model::Model;
use crate::units::Bytes;

/// A card's compute buffer depends on its layers, so a split is corrected by what the one before it needed.
const ROUNDS: usize = 4;

pub fn across_cards(
    model: &Model,
    machine: &Machine,
    mut launch: Launch,
) -> Option<(Launch, Footprint)> {
    let cards = machine.gpus.len();
    launch.tensor_split = vec!["1".into(); cards];
    let mut overheads = vec![Bytes::ZERO; cards];
    for round in 0..ROUNDS {
        let layout = Layout::new(model, &launch, machine);
        let floor = layout.floor();
        if floor.vram_needed() > floor.gpus.iter().map(|gpu| gpu.capacity).sum() {
            return None;
        }
        let footprint = layout.complete(floor);
        let slots = &layout.main.placement.slots;
        let offloaded = slots.iter().filter(|device| device.is_gpu()).count();
        if (round > 0 || offloaded == 0) && footprint.fits_vram() {
            return footprint.starts().then_some((launch, footprint));
        }
        let sizes = layout.slot_sizes();
        for (card, (overhead, used)) in overheads.iter_mut().zip(&footprint.gpus).enumerate() {
            let held = sizes
                .iter()
                .zip(slots)
                .filter(|(_, device)| **device == Device::Gpu(card as u8));
            *overhead = used
                .needed()
                .saturating_sub(held.map(|(size, _)| *size).sum())
                .max(*overhead);
        }
        let room =
            |(gpu, overhead): (&crate::hardware::Gpu, &Bytes)| gpu.total.saturating_sub(*overhead);
        let rooms: Vec<Bytes> = machine.gpus.iter().zip(&overheads).map(room).collect();
        let counts =
            balance(&sizes[sizes.len() - offloaded..], &rooms).filter(|_| offloaded > 0)?;
        launch.tensor_split = counts.iter().map(usize::to_string).collect();
    }
    None
}

/// The count of consecutive layers for each card that leaves the fullest card the most room.
fn balance(sizes: &[Bytes], rooms: &[Bytes]) -> Option<Vec<usize>> {
    let most_spare_mib = rooms.iter().max()?.whole_mib().min(1 << 30) as u32;
    let fill = |given_up_mib: u32| {
        let spare = Bytes::mib((most_spare_mib - given_up_mib).into());
        let mut rest = sizes;
        let mut take = |room: &Bytes| {
            let mut held = spare;
            let count = rest
                .iter()
                .take_while(|size| {
                    held += **size;
                    held <= *room
                })
                .count();
            rest = &rest[count..];
            count
        };
        let counts: Vec<usize> = rooms.iter().map(&mut take).collect();
        rest.is_empty().then_some(counts)
    };
    least(0, most_spare_mib, fill).map(|(_, counts)| counts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn light_layers_and_heavy_layers_fill_equal_cards_equally() {
        let sizes = [vec![Bytes::mib(10); 20], vec![Bytes::mib(400); 10]].concat();
        assert_eq!(balance(&sizes, &[Bytes::mib(2300); 2]), Some(vec![25, 5]));
        assert_eq!(balance(&sizes, &[Bytes::mib(2100); 2]), None);
    }
}
