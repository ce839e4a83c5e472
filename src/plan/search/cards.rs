//! Which of a machine's cards a launch may use, and in which order.

use crate::hardware::Machine;
use crate::launch::Launch;
use crate::memory::gpus_in_use;
use crate::model::Model;
use crate::plan::Wishes;
use crate::speed::GpuRates;

/// With more cards than this, there are too many sets to try them all.
const MOST_CARDS_FOR_ALL_SETS: usize = 4;

/// The cards that the user has chosen for `base`, or else every list that is worth trying.
pub fn card_lists(
    model: &Model,
    machine: &Machine,
    wishes: &Wishes,
    base: &Launch,
) -> Vec<Vec<usize>> {
    if wishes.fixes_cards() {
        vec![gpus_in_use(base, machine)]
    } else {
        worthwhile_lists(machine, !model.is_unsafe_to_spread(wishes.engine))
    }
}

/// The shortest first.
///
/// A list has the fastest card first, as that gets the most layers. The first card also receives the weights in RAM
/// for each ubatch of a prompt, so a list comes a second time where another card has a faster PCIe link.
fn worthwhile_lists(machine: &Machine, can_spread: bool) -> Vec<Vec<usize>> {
    let rates: Vec<GpuRates> = machine.gpus.iter().map(GpuRates::of).collect();
    let mut by_speed: Vec<usize> = (0..rates.len()).collect();
    by_speed.sort_by(|a, b| rates[*b].bandwidth.total_cmp(&rates[*a].bandwidth));

    let mut lists = Vec::new();
    for set in sets_of(&by_speed) {
        if set.len() > 1 && !can_spread {
            continue;
        }
        let mut best_link = 0;
        for (index, card) in set.iter().enumerate() {
            if rates[*card].link > rates[set[best_link]].link {
                best_link = index;
            }
        }
        let mut reordered = set.clone();
        reordered[..=best_link].rotate_right(1);
        for list in [set, reordered] {
            let is_alike = |other: &Vec<usize>| are_alike(machine, other, &list);
            if !lists.iter().any(is_alike) {
                lists.push(list);
            }
        }
    }
    lists.sort_by_key(Vec::len);
    lists
}

/// Every set, or else each card alone, the fastest few, and all but one.
fn sets_of(cards: &[usize]) -> Vec<Vec<usize>> {
    let count = cards.len();
    let mut sets = Vec::new();
    if count <= MOST_CARDS_FOR_ALL_SETS {
        for members in 1..1usize << count {
            let indices = (0..count).filter(|index| members >> index & 1 == 1);
            sets.push(indices.map(|index| cards[index]).collect());
        }
    } else {
        for one in 0..count {
            sets.push(cards[..=one].to_vec());
            sets.push(vec![cards[one]]);
            sets.push([&cards[..one], &cards[one + 1..]].concat());
        }
    }
    sets
}

fn are_alike(machine: &Machine, a: &[usize], b: &[usize]) -> bool {
    let gpu = |card: &usize| &machine.gpus[*card];
    a.iter().map(gpu).eq(b.iter().map(gpu))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lists(names: &[&str]) -> Vec<Vec<usize>> {
        let add = |machine: Machine, name: &&str| machine.with_card(name).unwrap();
        worthwhile_lists(&names.iter().fold(Machine::default(), add), true)
    }

    #[test]
    fn equal_cards_count_once_and_the_slow_one_comes_last() {
        let expected: [&[usize]; 5] = [&[1], &[0], &[1, 2], &[1, 0], &[1, 2, 0]];
        assert_eq!(lists(&["P40", "3090", "3090"]), expected);
        assert_eq!(lists(&["3090"; 8]).len(), 8);
    }

    #[test]
    fn a_slower_card_with_a_faster_link_may_lead() {
        assert_eq!(lists(&["2080 Ti", "4070"])[2..], [[0, 1], [1, 0]]);
    }
}
