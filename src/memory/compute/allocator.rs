//! ggml's allocator for one buffer: best fit among the gaps, else at the end.

const ALIGNMENT: u64 = 128;

#[derive(Clone, Debug, Default)]
pub struct Arena {
    /// The start and size of each gap, in order.
    gaps: Vec<(u64, u64)>,
    end: u64,
    live: u64,
    /// The buffer's size.
    pub high_water: u64,
    /// Its size if there were no gaps.
    pub most_live: u64,
    pub largest_freed: u64,
}

impl Arena {
    pub fn allocate(&mut self, size: u64) -> u64 {
        let size = size.next_multiple_of(ALIGNMENT);
        self.live += size;
        self.most_live = self.most_live.max(self.live);
        // Of equal gaps, the last wins.
        let best = self.gaps.iter().enumerate().rev().filter(|(_, gap)| gap.1 >= size).min_by_key(|(_, gap)| gap.1);
        let Some((index, &(start, room))) = best else {
            self.end += size;
            self.high_water = self.high_water.max(self.end);
            return self.end - size;
        };
        if room == size {
            self.gaps.remove(index);
        } else {
            self.gaps[index] = (start + size, room - size);
        }
        start
    }

    pub fn free(&mut self, mut start: u64, size: u64) {
        let mut size = size.next_multiple_of(ALIGNMENT);
        self.live -= size;
        self.largest_freed = self.largest_freed.max(size);
        let mut index = self.gaps.iter().take_while(|gap| gap.0 < start).count();
        if self.gaps.get(index).is_some_and(|next| next.0 == start + size) {
            size += self.gaps.remove(index).1;
        }
        if index > 0 && self.gaps[index - 1].0 + self.gaps[index - 1].1 == start {
            index -= 1;
            let before = self.gaps.remove(index);
            (start, size) = (before.0, before.1 + size);
        }
        if start + size == self.end {
            self.end = start;
        } else {
            self.gaps.insert(index, (start, size));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_tensor_behind_a_large_one_costs_another_large_one() {
        let mut arena = Arena::default();
        let large = arena.allocate(1024);
        arena.allocate(128);
        arena.free(large, 1024);
        assert_eq!(arena.allocate(128), large);
        arena.allocate(1024);
        assert_eq!((arena.high_water, arena.most_live), (2176, 1280));
    }

    #[test]
    fn neighbouring_gaps_join() {
        let mut arena = Arena::default();
        let starts = [256; 4].map(|size| arena.allocate(size));
        [0, 2, 1].into_iter().for_each(|index| arena.free(starts[index], 256));
        assert_eq!((arena.allocate(768), arena.high_water), (0, 1024));
    }
}
